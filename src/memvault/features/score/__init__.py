"""The governance score, the provenance audit and the report."""
