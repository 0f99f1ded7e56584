"""Pushed records, and Turnmeter's web application to push them to."""

import json
import time

from sqlalchemy import select

from tests.support.facts import Keeper
from tests.support.models import MODEL, PRICES
from turnmeter.config.settings import PUSH_SERVER
from turnmeter.ledger import servers
from turnmeter.ledger.schema import metadata
from turnmeter.model.usage import Totals
from turnmeter.settings import Settings
from turnmeter.web.app import create_app
from turnmeter.web.lookups import Context

USAGE = {"prompt_tokens": 1000, "completion_tokens": 50}


def record(id="req-1", **more):
    return {"id": id, "session": "run-7", "provider": "openai", "model": MODEL, "usage": USAGE} | more


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def app_for(ledger, clock=time.time, **more):
    settings = Settings.model_validate({"prices": {MODEL: PRICES}, **more})
    return create_app(Context(ledger, settings, clock, Keeper(ledger, settings, clock)))


def totals(ledger):
    with ledger.read() as tx:
        row = servers.all_servers(tx).get(PUSH_SERVER)
    return row.totals if row else Totals()


def rows(ledger, table):
    with ledger.read() as tx:
        table = metadata.tables[table]
        return tx.execute(select(table).order_by(*table.primary_key)).all()
