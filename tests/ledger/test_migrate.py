import re
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import JSON, Text, create_engine

from turnmeter.errors import UserError
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.migrate import FORMATS, VERSION_TABLE, alembic_config
from turnmeter.ledger.schema import metadata


def defaults_differ(context, stored_column, column, stored, default, declared):
    """Alembic cannot compare empty text on SQLite, or JSON on PostgreSQL. None leaves the rest to it."""
    if isinstance(column.type, Text | JSON):
        return ((stored or "").partition("::")[0].strip("'()")) != (default.arg if default else "")
    return None


def test_the_migrations_build_the_schema(ledger):
    with ledger.read() as tx:
        options = {"version_table": VERSION_TABLE, "compare_server_default": defaults_differ}
        assert compare_metadata(MigrationContext.configure(tx, opts=options), metadata) == []
        revisions = ScriptDirectory.from_config(alembic_config(tx)).walk_revisions()
    assert tuple(revision.revision for revision in revisions)[::-1] == FORMATS


def test_partial_indexes_and_table_options_match_too(sqlite_ledger):
    """Alembic's comparison sees neither, nor the order of a primary key."""

    def shape(tx):
        query = (
            "SELECT name, type, sql FROM sqlite_master WHERE name != 'turnmeter_version' AND sql IS NOT NULL"
        )
        return {
            name: sql
            if kind == "index"
            else re.findall(r"PRIMARY KEY \(.*?\)|WITHOUT ROWID|AUTOINCREMENT", sql)
            for name, kind, sql in tx.exec_driver_sql(query)
        }

    with create_engine("sqlite://").begin() as direct, sqlite_ledger.read() as migrated:
        metadata.create_all(direct)
        assert shape(migrated) == shape(direct)


def test_a_ledger_from_a_newer_version_is_refused(ledger, database_url):
    with ledger.write("test") as tx:
        tx.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(UserError, match="newer Turnmeter"):
        Ledger.open(database_url, "USD")


def test_another_currency_is_refused(ledger, database_url):
    with pytest.raises(UserError, match="kept in USD, not EUR"):
        Ledger.open(database_url, "EUR")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (f"CREATE TABLE {VERSION_TABLE} (version_num); INSERT INTO {VERSION_TABLE} VALUES ('9999')", "newer"),
        ("CREATE TABLE orders (id)", "not a Turnmeter ledger"),
        (None, "not a database"),
    ],
)
def test_a_file_that_is_refused_is_untouched(tmp_path, script, words):
    path = tmp_path / "other.db"
    if script:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    else:
        path.write_text("A shopping list, long enough to be looked at. " * 5)
    before = path.read_bytes()
    with pytest.raises(UserError, match=words):
        Ledger.open(str(path), "USD")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
