"""Connecting an agent host: the skill, the hooks, the MCP entry and a note in its instructions."""
