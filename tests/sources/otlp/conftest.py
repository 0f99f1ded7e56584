import pytest

from tests.support.spans import Tracing


@pytest.fixture
def site(ledger, clock):
    return Tracing(ledger, clock)


@pytest.fixture
def quick(sqlite_ledger, clock):
    """For tests in which the database plays no part."""
    return Tracing(sqlite_ledger, clock)
