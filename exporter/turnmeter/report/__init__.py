"""What commands print: the report as a table, JSON or CSV, and the tables of the others."""
