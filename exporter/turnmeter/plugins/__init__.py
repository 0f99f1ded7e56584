"""Files that run inside an agent server. They import nothing from Turnmeter."""
