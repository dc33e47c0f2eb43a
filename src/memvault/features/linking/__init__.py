"""Related Memories: which projects resemble each other."""
