"""Puts a cost on usage, from the configured prices or the catalog."""
