"""Explains a session's cost: what its turns replayed, what is wrong with them, and what to change."""
