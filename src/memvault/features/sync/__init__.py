"""Reconciling the whole vault, and carrying it by git."""
