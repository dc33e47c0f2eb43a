"""Signals, states and gates."""
