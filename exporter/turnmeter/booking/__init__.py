"""Books what the sources report: load, decide, write."""
