"""Loads a sample ledger, which is a dump of a SQLite file, into either database in its own format."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from alembic.command import upgrade
from sqlalchemy import MetaData, create_engine

from turnmeter.ledger.copy import _continue_sequence, _copy_rows
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.migrate import VERSION_TABLE, alembic_config

FOLDER = Path(__file__).parents[1] / "surface/ledgers"


def restore(name, database_url):
    """Returns what was recorded of the sample."""
    script = (FOLDER / f"{name}.sql").read_text()
    with closing(Ledger(database_url)) as ledger:
        if ledger.is_sqlite:
            with closing(sqlite3.connect(ledger.name)) as connection:
                connection.executescript(script)
        else:
            _restore_to_postgres(script, name.partition("-")[0], ledger)
    return json.loads((FOLDER / f"{name}.json").read_text())


def _restore_to_postgres(script, version, ledger):
    with create_engine("sqlite://").connect() as sample, ledger.write_alone() as tx:
        sample.connection.driver_connection.executescript(script)
        config = alembic_config(tx)
        config.attributes |= {"timezone": "UTC", "say": lambda text: None}
        upgrade(config, version)
        tx.exec_driver_sql("DELETE FROM properties")
        tables = MetaData()
        tables.reflect(sample)
        for table in tables.sorted_tables:
            if table.name != VERSION_TABLE:
                _copy_rows(table, sample, tx)
                _continue_sequence(tx, table)


def as_then(now, then):
    """Leaves out the fields that later versions added, sentences, whose wording may change, and advice."""
    if isinstance(then, dict):
        prose = ("text", "cause", "fix", "title", "misses", "problem", "advice", "blame")
        if then.get("name") == "push":  # Its `kind` and `usage_source` were wrongly null in format 0001.
            prose += ("kind", "usage_source")
        return {key: None if key in prose else as_then(now[key], then[key]) for key in then}
    return [as_then(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now
