"""Takes facts from the sources and books them in the ledger."""
