"""Follows one Parlant server: its change feed or listing, its sessions and its log streams."""
