import os
from datetime import UTC, datetime

import hypothesis
import pytest

from tests.support.programs import TOOLS
from turnmeter.ledger.database import Ledger

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# The developer's own settings must not reach a test, nor a process that a test starts.
for name in list(os.environ):
    if name.startswith(("TURNMETER_", "OTEL_", "PARLANT_", "SLACK_")) or name.lower().endswith("_proxy"):
        del os.environ[name]
os.environ["TIKTOKEN_CACHE_DIR"] = str(TOOLS / "tiktoken")


class FakeClock:
    def __init__(self):
        self.now = datetime(2026, 12, 1, 10, tzinfo=UTC).timestamp()

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Postgres

    with Postgres() as server:
        yield server


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/ledger.db"


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, sqlite_url):
    """An empty database of each kind."""
    return sqlite_url if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture
def ledger(database_url):
    """A new ledger on each database."""
    ledger = Ledger.open(database_url, "USD")
    yield ledger
    ledger.close()


@pytest.fixture
def sqlite_ledger(sqlite_url):
    """For tests in which the database plays no part."""
    ledger = Ledger.open(sqlite_url, "USD")
    yield ledger
    ledger.close()
