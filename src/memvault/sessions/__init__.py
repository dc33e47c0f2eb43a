"""Sessions, daily logs, lasting memories and their history."""
