import pytest

from tests.support.timeline import timeline


@pytest.fixture
def t(ledger, clock):
    with timeline(ledger, clock) as line:
        yield line


@pytest.fixture
def quick(sqlite_ledger, clock):
    """A timeline for tests in which the database plays no part."""
    with timeline(sqlite_ledger, clock) as line:
        yield line
