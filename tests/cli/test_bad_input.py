"""Through the real command: one message with the fix, no traceback and no secret."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.service import COMMAND, Turnmeter, run

SECRET = "hunter2"


def refusal(folder, *arguments, env=None):
    done = run(*arguments, cwd=folder, env={"TURNMETER_LISTEN": "127.0.0.1:0", **(env or {})})
    said = done.stdout + done.stderr
    assert done.returncode == 1, said
    assert done.stderr.startswith("Error: ") and said.count("Error") == 1 and len(said.splitlines()) <= 2, (
        said
    )
    assert SECRET not in said and "\x1b" not in said
    return said


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("retenton: 30d", "did you mean `retention`?"),
        ("api_token: ${NO_SUCH_TOKEN}", "NO_SUCH_TOKEN is not set. Set it"),
        (f"api_token: {SECRET}\n  listen: 1", "line 2"),
        ('prices: {"\\e[2J": {}}', "prices.\\x1b[2J: `input` is missing"),
        ("servers: [{url: 127.0.0.1:1, ca_file: none.pem}]", "ca_file: is not a file; check the path"),
        ("servers: [{url: 127.0.0.1:1, ca_file: bad.yaml}]", "holds no certificate in PEM format"),
        ("destinations: [{name: a, type: webhook, url: 127.0.0.1:1, ca_file: bad.yaml}]", "PEM"),
    ],
)
def test_a_mistake_in_the_file(tmp_path, text, words):
    (tmp_path / "bad.yaml").write_text(text)
    assert words in refusal(tmp_path, "serve", "--config", "bad.yaml")


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--parlant-url", f"http://me:{SECRET}@127.0.0.1:port", "--parlant-url: is not a URL; write it like"),
        ("--session-budget", "two", "--session-budget: cannot read 'two'; write it like 2.00"),
        ("--config", "none.yaml", "Cannot read the configuration none.yaml"),
        ("--database", f"mysql://me:{SECRET}@127.0.0.1/db", "write it like sqlite:///"),
        ("--database", "none/ledger.db", "does not exist. Create it"),
    ],
)
def test_a_bad_flag(tmp_path, flag, value, words):
    assert words in refusal(tmp_path, "serve", flag, value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "words"),
    [("gone.pem", "cannot be read: No such file"), (__file__, "holds no certificate")],
    ids=["missing", "not PEM"],
)
def test_a_bad_file_of_authorities_is_blamed_on_its_variable(tmp_path, name, words):
    said = refusal(tmp_path, "serve", "--parlant-url", "127.0.0.1:1", env={"SSL_CERT_FILE": name})
    assert f"SSL_CERT_FILE: the file {words}" in said


@pytest.mark.parametrize("is_terminal", ["0", "1"])
def test_an_error_is_shown_though_the_terminal_is_said_to_have_no_width(tmp_path, is_terminal):
    assert "no ledger" in refusal(tmp_path, "report", env={"COLUMNS": "0", "TTY_COMPATIBLE": is_terminal})


def test_a_web_server_that_cannot_start_ends_the_process(tmp_path):
    (tmp_path / "websockets.py").write_text("raise RuntimeError('damaged')")
    done = run("serve", "--listen", "127.0.0.1:0", cwd=tmp_path, timeout=60)
    assert done.returncode == 1 and "damaged" in done.stderr


@pytest.mark.parametrize("command", ["report", "rules test --format json"])
def test_output_to_a_full_disk(sqlite_ledger, sqlite_url, command):
    with Path("/dev/full").open("w") as full:
        arguments = [*COMMAND, *command.split(), "--database", sqlite_url]
        done = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "Error: The output is incomplete: No space left on device.\n",
    )


def test_a_reader_that_has_gone_is_no_error_to_show(sqlite_ledger, sqlite_url):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        arguments = [*COMMAND, "rules", "test", "--format", "json", "--database", sqlite_url]
        assert subprocess.run(arguments, stdout=pipe, stderr=subprocess.PIPE, text=True).stderr == ""


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = refusal(tmp_path, "serve", "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert "in use" in said and "--listen" in said


def test_a_second_service_on_one_sqlite_file_is_refused_and_the_doctor_is_not(tmp_path):
    with Turnmeter(tmp_path) as first:
        said = refusal(tmp_path, "serve")
        assert "turnmeter.db" in said and "PostgreSQL" in said
        checkup = run("doctor", cwd=tmp_path)
        assert checkup.returncode == 0 and "turnmeter.db holds 0 turns" in checkup.stdout
        assert first.http.get("/readyz").is_success


def test_a_name_that_the_locale_cannot_show(tmp_path):
    (tmp_path / "a.yaml").write_text("rules: [{name: Zoë, kind: finding}]", encoding="utf-8")
    done = run("doctor", "--config", "a.yaml", cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})
    assert "Rules: Zo\\xeb." in done.stdout and done.returncode == 0
