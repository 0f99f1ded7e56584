from contextlib import aclosing

import pytest

from tests.support.backends import OtlpSink
from tests.support.exporting import Rig


@pytest.fixture
async def rig(sqlite_ledger, clock, monkeypatch):
    async with aclosing(Rig(sqlite_ledger, clock, monkeypatch)) as rig:
        yield rig


@pytest.fixture
async def both(ledger, clock, monkeypatch):
    """A rig on each database."""
    async with aclosing(Rig(ledger, clock, monkeypatch)) as rig:
        yield rig


@pytest.fixture
def sink():
    with OtlpSink() as sink:
        yield sink
