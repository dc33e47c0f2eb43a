"""What happened: the timeline, `why`, `undo`, and settling concurrent edits."""
