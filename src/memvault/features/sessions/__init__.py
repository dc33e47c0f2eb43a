"""Sessions and their items, daily logs, lasting memories and promotion."""
