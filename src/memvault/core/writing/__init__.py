"""The one write path, its rules and its plans."""
