"""Usage from the OpenTelemetry spans of agent frameworks.

`route` takes an export, `spans` keeps the few facts that each span holds, and those wait in the ledger.
`source` later has `requests` decide which of them are model requests and whose, and stores each once.
"""
