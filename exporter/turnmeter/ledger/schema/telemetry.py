"""Tables of metric totals and of spans that are owed."""
