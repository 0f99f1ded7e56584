"""The chart, and the generator of its schema."""
