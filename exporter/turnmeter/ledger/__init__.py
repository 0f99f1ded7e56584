"""The ledger: its schema, migrations and queries. The only package with SQL."""
