"""Conversations from hosts' logs and chat exports: listing them, and extracting one."""
