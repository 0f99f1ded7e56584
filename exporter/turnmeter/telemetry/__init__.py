"""Metrics and spans: their names, their totals and their export."""
