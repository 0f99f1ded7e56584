"""Small pushes that arrive together."""

import asyncio

import httpx
import pytest

from tests.support.push import record
from tests.support.web import Site
from turnmeter.ledger.database import LedgerUnavailable


@pytest.fixture
def site(sqlite_ledger, clock, monkeypatch):
    """`commits` has the number of records in each booking, and `failures` makes that many of them fail."""
    site = Site(sqlite_ledger, clock)
    site.commits, site.failures, book = [], 0, site.keeper.save

    def counted(server, profile, updates):
        site.commits.append(len(updates))
        if len(updates) > 1 and site.failures:
            site.failures -= 1
            raise LedgerUnavailable("The ledger cannot be used")
        return book(server, profile, updates)

    monkeypatch.setattr(site.keeper, "save", counted)
    return site


async def push(site, bodies):
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(site.app), base_url="http://localhost"
    ) as client:
        return await asyncio.gather(*(client.post("/api/v1/usage", json=body) for body in bodies))


async def test_they_share_commits_and_each_gets_its_own_answer(site):
    bodies = [*map(record, range(30)), record(29), [record(30), {"id": "bad"}], "no record"]
    answers = [reply.json() for reply in await push(site, bodies)]
    assert sum(site.commits) == 32 and len(site.commits) < 8
    assert [(each["accepted"], each["duplicates"]) for each in answers] == [
        *[(1, 0)] * 30,
        (0, 1),
        (1, 0),
        (0, 0),
    ]
    assert [[each["index"] for each in answer["rejected"]] for answer in answers[-3:]] == [[], [1], [0]]
    assert site.get("/api/v1/summary")["turns"] == 31


async def test_none_is_acknowledged_by_a_commit_that_failed(site):
    site.failures = 2
    statuses = [reply.status_code for reply in await push(site, map(record, range(20)))]
    assert statuses.count(503) == 2 and statuses.count(200) == site.get("/api/v1/summary")["turns"] == 18
