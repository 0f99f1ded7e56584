"""Parlant's REST API and log stream, in versions 3 and 4."""
