"""What a host runs at the start of a chat, on each prompt, before a tool, before compaction and at the end."""
