"""Keeping memory true: related claims at a write, the questions that need judgement, and their answers."""
