import gzip
import json
import os
import pty
import subprocess
import time
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from tests.support.push import USAGE, lines, record, rows, totals
from tests.support.service import COMMAND
from turnmeter.cli.ledger import import_usage
from turnmeter.errors import UserError
from turnmeter.ledger import exports, properties

TEN = 1764583200  # 2025-12-01T10:00:00Z
RECORDS = [record(n, time=TEN + n, agent="Zoë") for n in range(3)]


@pytest.fixture
def run(tmp_path, monkeypatch, sqlite_url):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(import_usage)

    def run(data, *more, database=sqlite_url):
        Path("[red]usage").write_bytes(data if isinstance(data, bytes) else data.encode())
        return CliRunner().invoke(app, ["[red]usage", *more, "--database", database], catch_exceptions=False)

    return run


def test_it_is_history_and_safe_to_repeat(run, ledger, database_url):
    body = lines(*(record(n, time=TEN + n) for n in range(700)))
    first, second = run(body, database=database_url), run(body, database=database_url)
    assert (first.exit_code, first.stderr, second.exit_code) == (0, "", 0)
    assert first.stdout.endswith(": 700 accepted, 0 already stored, 0 rejected.\n")
    assert second.stdout.endswith(": 0 accepted, 700 already stored, 0 rejected.\n")
    assert totals(ledger).input_tokens == 700_000
    assert all(turn.history for turn in rows(ledger, "turns"))


@pytest.mark.parametrize(
    "data",
    [
        lines(*RECORDS).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        json.dumps(RECORDS, indent=4, ensure_ascii=False).encode("utf-16"),
        gzip.compress(lines(*RECORDS).encode("utf-8-sig")),
        lines(*(r | {"usage": USAGE | {"prompt_tokens_details": None}, "labels": None} for r in RECORDS)),
        lines(*(r | {"time": f"2025-12-01T11:00:0{r['id']}+01:00"} for r in RECORDS)),
    ],
    ids=["windows", "powershell", "gzip", "nulls", "offsets"],
)
def test_files_as_people_save_them(run, sqlite_ledger, data):
    assert run(data).exit_code == 0
    assert [(turn.id, turn.time, turn.input_tokens) for turn in rows(sqlite_ledger, "turns")] == [
        (str(n), TEN + n, 1000) for n in range(3)
    ]
    assert [session.agent for session in rows(sqlite_ledger, "sessions")] == ["Zoë"]


def test_rejected_records_are_named_by_line(run, sqlite_ledger):
    latin = json.dumps(RECORDS[1], ensure_ascii=False).encode("latin-1")
    result = run(b"\n".join([json.dumps(RECORDS[0]).encode(), b"", latin, b'{"id": "hush']))
    assert result.exit_code == 1
    assert result.stderr.splitlines() == [
        "[red]usage: line 3 (record 2): agent is not UTF-8 text; save it as UTF-8",
        "[red]usage: line 4 (record 3): not valid JSON: Unterminated string starting at column 8",
    ]
    assert totals(sqlite_ledger).turns == 1


def test_a_file_of_another_kind_does_not_flood_the_terminal(run):
    result = run("id,session\n" * 1200)
    assert result.stderr.splitlines()[100:] == ["... and 1,100 more."]
    assert "1,200 rejected" in result.stdout


@pytest.mark.parametrize(
    ("data", "error", "kept"),
    [
        (json.dumps(RECORDS, indent=1)[:-30], "not valid JSON", 2),
        (gzip.compress(lines(*RECORDS).encode())[:-20], "gzip data is damaged", 0),
    ],
    ids=["array", "gzip"],
)
def test_a_cut_file_fails_and_the_next_is_still_read(run, sqlite_ledger, tmp_path, data, error, kept):
    (tmp_path / "next").write_text(lines(record("undated")))
    result = run(data, "next")
    assert result.exit_code == 1
    assert error in result.stderr
    assert "No `time` was given for 1 of them" in result.stderr
    assert totals(sqlite_ledger).turns == kept + 1


@pytest.mark.parametrize(("name", "error"), [("nowhere", "There is no file nowhere"), (".", "is a folder")])
def test_a_wrong_name_makes_no_ledger(run, tmp_path, name, error):
    with pytest.raises(UserError, match=error):
        run("", name)
    assert not (tmp_path / "ledger.db").exists()


def test_two_imports_at_once_from_standard_input(sqlite_ledger, sqlite_url):
    body = lines(*(record(n, time=TEN + n, session=n % 9) for n in range(2000))).encode()
    command = [*COMMAND, "import", "-", "--database", sqlite_url]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]
    for process in processes:
        process.stdin.write(body)
    accepted = [process.communicate()[0].split()[1].replace(b",", b"") for process in processes]
    assert sum(map(int, accepted)) == totals(sqlite_ledger).turns == 2000


def test_a_terminal_gets_a_progress_bar(tmp_path, sqlite_url):
    (tmp_path / "usage").write_text(lines(*RECORDS))
    screen, terminal = pty.openpty()
    command = [*COMMAND, "import", tmp_path / "usage", "--database", sqlite_url]
    subprocess.run(command, stderr=terminal, env={"TERM": "xterm", "COLUMNS": "200"}, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"100%" in shown.read(2**16)


@pytest.mark.parametrize(("service", "shell"), [("yes", ""), ("no", "http://127.0.0.1:4318")])
def test_the_service_and_not_the_shell_decides_on_spans(run, sqlite_ledger, monkeypatch, service, shell):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", shell)
    with sqlite_ledger.write(exports.EXPORT_SCOPE) as tx:
        properties.put(tx, exports.SPANS_WANTED, service)
    assert run(lines(record(time=time.time() - 60))).exit_code == 0
    assert bool(rows(sqlite_ledger, "span_outbox")) == (service == "yes")
