"""The command line, scripts, MCP server, host hooks and scheduler."""
