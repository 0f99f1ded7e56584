"""From a source's news to every answer: `ingest` stores the facts, and `derive` works out the rest."""
