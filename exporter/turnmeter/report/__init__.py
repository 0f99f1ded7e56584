"""The most expensive sessions and tools, as a table, JSON or CSV."""
