"""Reconciling the copies of a note with the journals. No I/O."""
