import gc
import os
import shutil
from datetime import UTC, datetime

import hypothesis
import pytest

from tests.support.programs import ROOT, TOOLS
from turnmeter.ledger.database import Ledger

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100 if os.environ.get("CI") else 25,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# The developer's own settings must not reach a test, nor a process that a test starts.
for name in list(os.environ):
    if name.startswith(("TURNMETER_", "OTEL_", "PARLANT_", "SLACK_")) or name.lower().endswith("_proxy"):
        del os.environ[name]
os.environ.pop("PYTHONUNBUFFERED", None)  # It would hide a missing flush.
os.environ["TIKTOKEN_CACHE_DIR"] = str(TOOLS / "tiktoken")


# These start real processes, need a program from `make tools`, or try very many inputs. The longest come
# first, and run first, so that no worker is left alone with one at the end.
SLOW = (
    "tests/service/",
    "tests/deploy/",
    "tests/real_",
    "tests/dashboards/",
    "tests/web/test_browser",
    "tests/cli/test_bad_input",
    "tests/client/test_exits",
    "tests/client/test_loops",
    "tests/ledger/test_leases",
    "tests/alerts/test_service",
    "tests/alerts/destinations/test_real",
    "tests/sources/parlant/test_limits",
    "tests/sources/parlant/test_repair",
    "tests/surface/test_upgrade",
    "tests/surface/test_old_ledgers",
    "tests/report/test_one_read",
    "tests/alerts/test_backtest",
    "tests/alerts/test_defaults",
    "tests/cli/test_imports",
    "tests/client/test_meter",
    "tests/config/test_fuzz",
    "tests/alerts/test_delivery",
    "tests/alerts/test_overrides",
    "tests/alerts/test_who_spent",
    "tests/client/test_hooks",
    "tests/ledger/test_big_ledger",
    "tests/ledger/test_copy",
    "tests/ledger/test_spend",
    "tests/sources/otlp/test_copies",
    "tests/sources/otlp/test_route",
    "tests/web/test_usage_routes",
    "tests/sources/parlant/test_order",
    "tests/sources/push/test_fuzz",
    "tests/telemetry/test_metric_delivery",
    "tests/telemetry/test_span_delivery",
    "tests/telemetry/test_transports",
    "tests/web/test_spend",
)


def pytest_ignore_collect(collection_path, config):
    """The quick tests do not even import the slow ones, whose packages they do not install."""
    name = f"{collection_path.relative_to(ROOT)}/"
    return True if config.option.markexpr == "not slow" and name.startswith(SLOW) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW) or "postgres" in item.fixturenames or "postgresql" in item.name:
            item.add_marker("slow")
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW[:3]))


def pytest_collection_finish():
    """The modules are here to stay, and searching them for garbage would take a tenth of the tests' time."""
    gc.freeze()
    gc.set_threshold(50_000)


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


# Making a ledger takes longer than most tests do, so one is made of each kind, and a test gets a copy.
@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "ledger.db"
    Ledger.open(str(path), "USD").close()
    return path


@pytest.fixture(scope="session")
def postgres_template(postgres):
    url = postgres.new_database()
    Ledger.open(url, "USD").close()
    return url


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/ledger.db"


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, sqlite_url, tmp_path):
    """A database of each kind. It is empty, unless the test also asks for `ledger`."""
    has_ledger = "ledger" in request.fixturenames
    if request.param == "sqlite":
        if has_ledger:
            shutil.copy(request.getfixturevalue("sqlite_template"), tmp_path / "ledger.db")
        yield sqlite_url
    else:
        postgres = request.getfixturevalue("postgres")
        url = postgres.new_database(request.getfixturevalue("postgres_template") if has_ledger else None)
        yield url
        postgres.drop(url)


@pytest.fixture
def ledger(database_url):
    """A new ledger on each database."""
    ledger = Ledger.open(database_url, "USD")
    yield ledger
    ledger.close()


@pytest.fixture
def sqlite_ledger(sqlite_url, sqlite_template, tmp_path):
    """For tests in which the database plays no part."""
    if not (tmp_path / "ledger.db").exists():
        shutil.copy(sqlite_template, tmp_path / "ledger.db")
    ledger = Ledger.open(sqlite_url, "USD")
    yield ledger
    ledger.close()
