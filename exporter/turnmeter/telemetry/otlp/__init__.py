"""The OTLP protocol: its settings, messages and transports. Nothing here touches the ledger."""
