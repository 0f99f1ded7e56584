import json
from pathlib import Path

from sqlalchemy import inspect

from tests.support import facts
from tests.support.facts import Keeper
from turnmeter.ledger import exports, servers
from turnmeter.ledger.database import Ledger, server_scope


def test_it_shows_what_the_ledger_lacks_while_a_writer_holds_it(doctor, ledger, database_url, clock):
    turns = (
        facts.turn(clock(), facts.reading(1000, 50, model="acme:new")),
        facts.turn(clock()),
        facts.turn(clock(), facts.reading(), cancelled=True),
    )
    Keeper(ledger, facts.settings(), clock).book("main", [facts.session("s", *turns)])
    with ledger.write(server_scope("main")) as tx:
        servers.add(tx, "main", skipped_records=2, unattributed_tokens=1500, log_disconnected_seconds=600)
        servers.set_status(tx, "main", usage_source="logs")
        exports.count(tx, "traces", refused=7)
    with ledger.write(server_scope("main")) as tx:
        servers.add(tx, "main", skipped_records=1)
        done = doctor("--database", database_url, config=json.dumps({"prices": facts.PRICES}))
    for words in (
        "holds 3 turns of 1 session",
        "10 minutes without the log stream; usage",
        "1 turn without usage",
        "1 lower-bound turn",
        "2 records skipped",
        "1,500 tokens on the log stream",
        "OTLP traces: 7 refused",
        '\n  "acme:new": {input: FILL_IN, output: FILL_IN}\n',
        "1 problem,",
    ):
        assert words in done.output


def test_it_creates_no_ledger(doctor, database_url, tmp_path):
    done = doctor("--database", database_url)
    assert "`turnmeter serve`" in done.output and done.exit_code == 0
    assert list(tmp_path.iterdir()) == []
    ledger = Ledger(database_url)
    assert inspect(ledger.engine).get_table_names() == []
    ledger.close()


def test_it_leaves_a_ledger_as_it_was(doctor, sqlite_ledger, tmp_path):
    sqlite_ledger.close()
    path = Path(sqlite_ledger.name)
    before = path.read_bytes()
    assert doctor("--database", path).exit_code == 0
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_a_ledger_that_the_service_would_refuse(doctor, sqlite_ledger, tmp_path):
    (tmp_path / "notes.txt").write_text("no database " * 100)
    for database, words in (
        (sqlite_ledger.name, "Set `currency: USD`"),
        ("notes.txt", "not a database"),
        ("none/ledger.db", "does not exist"),
    ):
        done = doctor("--database", database, config="currency: EUR")
        assert words in done.output and "Destinations" in done.output and done.exit_code == 1
