import json
import time
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from tests.billing.providers import PRICES
from tests.support.facts import expire
from turnmeter.cli import app
from turnmeter.ledger.database import Ledger
from turnmeter.model.times import DAY


class Books:
    """The commands, on a ledger whose days are far from those of UTC."""

    def __init__(self, folder, url, clock):
        self.folder, self.url, self.clock = folder, url, clock
        self.configure()

    def configure(self, **more):
        settings = {"database": self.url, "timezone": "Pacific/Auckland", "prices": PRICES, **more}
        (self.folder / "turnmeter.yaml").write_text(json.dumps(settings))

    def run(self, *words):
        return CliRunner().invoke(app, [*map(str, words), "-c", str(self.folder / "turnmeter.yaml")])

    def json(self, *words):
        result = self.run(*words, "--format", "json")
        assert result.exit_code == 0, (result.exception, result.output)
        return json.loads(result.stdout)

    def file(self, name, text):
        (self.folder / name).write_text(text, newline="")
        return self.folder / name

    def store(self, records):
        assert (
            self.run("import", self.file("usage.jsonl", "\n".join(map(json.dumps, records)))).exit_code == 0
        )

    def grow_old(self, days):
        self.clock.advance(days * DAY)
        ledger = Ledger.open(self.url, "USD")
        expire(ledger, self.clock, 90 * DAY)
        ledger.close()


@pytest.fixture
def today(clock, monkeypatch):
    clock.now = datetime(2026, 12, 20, tzinfo=UTC).timestamp()
    monkeypatch.setattr(time, "time", clock)
    return clock


@pytest.fixture
def books(tmp_path, sqlite_url, today):
    return Books(tmp_path, sqlite_url, today)


@pytest.fixture
def any_books(tmp_path, database_url, today):
    return Books(tmp_path, database_url, today)
