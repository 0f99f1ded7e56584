"""`turnmeter doctor`: where the figures can fall short of the bill, and what to do about it."""
