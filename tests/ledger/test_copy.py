import shutil
from contextlib import closing

import pytest
from sqlalchemy import JSON, Text, cast, insert, null, select

from tests.support import facts
from tests.support.facts import Keeper
from turnmeter.cli.ledger import backup, copy
from turnmeter.errors import UserError
from turnmeter.ledger import copy as copying
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import Leases
from turnmeter.ledger.schema import metadata, properties, servers
from turnmeter.ledger.servers import all_servers

AWKWARD = "tab\t line\n \\N \\. 'ü😀' %s"


def book(ledger, clock, *sessions):
    updates = [
        facts.session(name, facts.turn(clock(), facts.reading(1000, 50), id=f"turn-{name}"))
        for name in sessions
    ]
    Keeper(ledger, facts.settings(), clock).book("main", updates)


def turns(ledger):
    with ledger.read() as tx:
        return all_servers(tx)["main"].totals.turns


def contents(url, currency="USD"):
    with closing(Ledger.open(url, currency)) as ledger, ledger.read() as tx:
        return {
            table.name: sorted(
                map(
                    tuple,
                    tx.execute(select(*(cast(c, Text) if isinstance(c.type, JSON) else c for c in table.c))),
                ),
                key=repr,
            )
            for table in metadata.sorted_tables
        }


def fill_every_table(ledger):
    """Three rows each: two of awkward values, and one with NULL wherever that is allowed."""

    def value(column, n):
        if n == 3 and column.nullable:
            return null()
        if isinstance(column.type, JSON):
            return {AWKWARD: [n]} if n != 2 else JSON.NULL
        samples = {str: f"{AWKWARD}{n}", int: n, float: n / 7, bool: n == 1, bytes: bytes([0, n, 92, 255])}
        return samples[column.type.python_type]

    with ledger.write("test") as tx:
        for table in metadata.sorted_tables:
            for n in (1, 2, 3):
                tx.execute(insert(table).values({column.name: value(column, n) for column in table.c}))


def test_every_value_of_every_table_survives_there_and_back(sqlite_url, postgres, tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "_BATCH", 2)
    with closing(Ledger.open(sqlite_url, "EUR")) as ledger:
        fill_every_table(ledger)
    there, back = postgres.new_database(), str(tmp_path / "back.db")
    copy(sqlite_url, there)
    copy(there, back)
    original = contents(sqlite_url, "EUR")
    assert all(len(rows) >= 3 for rows in original.values())
    assert original == contents(there, "EUR") == contents(back, "EUR")


def test_booking_goes_on_in_the_copy_and_repeats_nothing(sqlite_ledger, sqlite_url, postgres, clock, capsys):
    book(sqlite_ledger, clock, "a", "b")
    target = postgres.new_database()
    copy(sqlite_url, target.replace("postgres@", "postgres:hunter2@"))
    said = capsys.readouterr().out
    assert "2  sessions" in said and "hunter2" not in said
    with closing(Ledger.open(target, "USD")) as moved:
        book(moved, clock, "b", "c")
        assert turns(moved) == 3


def test_a_target_that_is_not_empty_is_left_alone(sqlite_ledger, sqlite_url, postgres, clock):
    book(sqlite_ledger, clock, "a")
    target = postgres.new_database()
    copy(sqlite_url, target)
    before = contents(target)
    book(sqlite_ledger, clock, "b")
    with pytest.raises(UserError, match="is not empty"):
        copy(sqlite_url, target)
    assert contents(target) == before


def test_a_ledger_in_use_is_refused_on_either_side(ledger, database_url, tmp_path):
    other = str(tmp_path / "other.db")
    Ledger.open(other, "USD").close()
    with closing(Leases(ledger)) as service:
        service.claim(["checks"])
        for pair in ((database_url, other), (other, database_url)):
            with pytest.raises(UserError, match="Stop it, then copy"):
                copy(*pair)


def test_a_copy_that_fails_keeps_nothing(sqlite_ledger, sqlite_url, postgres, clock):
    book(sqlite_ledger, clock, "a")
    with sqlite_ledger.write("test") as tx:
        tx.execute(insert(servers).values(name="nul\0", first_seen=0))
    target = postgres.new_database()
    with pytest.raises(UserError, match="did not take the rows of servers"):
        copy(sqlite_url, target)
    assert [name for name, rows in contents(target).items() if rows] == [properties.name]


def test_rows_that_go_missing_are_noticed(sqlite_ledger, sqlite_url, postgres, monkeypatch):
    monkeypatch.setattr(copying, "_copy_in", lambda *_: None)
    with pytest.raises(UserError, match=r"properties: 0 of \d rows arrived"):
        copy(sqlite_url, postgres.new_database())


def test_a_wrong_source_creates_nothing(sqlite_ledger, sqlite_url, tmp_path):
    (tmp_path / "empty.db").touch()
    (tmp_path / "notes.txt").write_text("not a database " * 99)
    for source, words in {
        "typo.db": "no ledger",
        "empty.db": "no ledger",
        "notes.txt": "not a database",
    }.items():
        with pytest.raises(UserError, match=words):
            copy(str(tmp_path / source), str(tmp_path / "new.db"))
    assert not (tmp_path / "typo.db").exists() and not (tmp_path / "new.db").exists()
    with pytest.raises(UserError, match="the same ledger"):
        copy(sqlite_url, sqlite_url)


def test_a_backup_of_a_live_ledger_restores(sqlite_ledger, sqlite_url, tmp_path, clock):
    book(sqlite_ledger, clock, "a", "b")
    committed = contents(sqlite_url)
    assert (tmp_path / "ledger.db-wal").stat().st_size > 0  # A plain copy of the file would miss this.
    with closing(Leases(sqlite_ledger)), sqlite_ledger.write("test") as tx:
        tx.execute(insert(servers).values(name="not committed yet", first_seen=0))
        backup(tmp_path / "backup.db", database=sqlite_url)
    assert [path.name for path in tmp_path.glob("*backup*")] == ["backup.db"]

    sqlite_ledger.close()
    for path in tmp_path.glob("ledger.db*"):
        path.unlink()
    shutil.copy(tmp_path / "backup.db", tmp_path / "ledger.db")
    assert contents(sqlite_url) == committed
    with closing(Ledger.open(sqlite_url, "USD")) as restored:
        book(restored, clock, "b", "c")
        assert turns(restored) == 3


def test_backups_that_are_refused(sqlite_ledger, sqlite_url, tmp_path):
    for file, database, words in [
        ("ledger.db", sqlite_url, "exists already"),
        ("nowhere/backup.db", sqlite_url, "No such file"),
        ("backup.db", str(tmp_path / "typo.db"), "no ledger"),
        ("backup.db", "postgresql://127.0.0.1/turnmeter", "pg_dump"),
    ]:
        with pytest.raises(UserError, match=words):
            backup(tmp_path / file, database=database)
    assert not (tmp_path / "backup.db").exists()
