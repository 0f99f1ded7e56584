"""Usage from the OpenTelemetry spans and logs of agent frameworks and coding agents.

`route` takes an export, `reader` keeps the few facts of each span or log, and those wait in the ledger.
`source` later has `requests` decide which of them are model requests and whose, and stores each once.
"""
