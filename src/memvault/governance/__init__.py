"""Archiving, provenance, reflection, linking, decay and the score."""
