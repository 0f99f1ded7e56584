"""The dearest sessions and tools, as a table, JSON or CSV."""
