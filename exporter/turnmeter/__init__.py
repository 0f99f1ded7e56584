"""Token, cost and budget monitoring for AI agents."""

__version__ = "0.3.0"
