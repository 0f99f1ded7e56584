"""Pure functions: no I/O, and they are given the time."""
