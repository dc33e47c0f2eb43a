"""Decay, and moving sessions to the archive and back."""
