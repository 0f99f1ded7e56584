"""Checks the rules against the ledger and delivers the alerts."""
