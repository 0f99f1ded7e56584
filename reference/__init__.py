"""Generates `docs/reference/`: the prose of `pages/`, with names, defaults and figures from the code."""
