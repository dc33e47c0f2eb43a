"""Erasing a leaked text for good."""
