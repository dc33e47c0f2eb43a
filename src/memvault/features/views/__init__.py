"""Files that are derived from the notes and journals."""
