import asyncio
import itertools
import threading

import httpx
import pytest

from tests.support.facts import reading, session, turn
from tests.support.push import app_for
from tests.support.web import Site


@pytest.fixture
def site(sqlite_ledger, clock):
    return Site(sqlite_ledger, clock, servers=[{"url": "localhost:8800"}])


def working(site, **columns):
    now = site.clock()
    good = {"kind": "parlant4", "usage_source": "record", "last_poll": now, "log_checked": now}
    site.set_status(**good | {"log_streams": 1, "log_streams_connected": 1} | columns)


def server(site):
    return site.get("/api/v1/summary")["servers"][0]


def test_a_server_that_never_answered_is_unhealthy(site):
    found = server(site)
    assert (found["name"], found["healthy"], found["kind"], found["cost"]) == ("main", False, None, None)
    assert "not answered" in found["problem"]
    assert "main is unhealthy" in site.get("/")
    site.get("/readyz")


def test_a_healthy_server_still_says_what_it_lost(site):
    working(site, log_disconnected_seconds=12.5, skipped_records=3, unattributed_tokens=30_340)
    found = server(site)
    assert (found["healthy"], found["problem"], found["log_problem"]) == (True, None, None)
    losses = [found[name] for name in ("log_disconnected_seconds", "skipped_records", "unattributed_tokens")]
    assert losses == [12.5, 3, 30_340]
    assert "cancelled" in found["misses"][0]
    page = site.get("/")
    assert all(text in page for text in ("12 seconds in all", "30,340", "1 of 1 connected"))
    assert "unhealthy" not in page


def test_a_failed_poll_is_shown(site):
    working(site, problem="It refused the key.")
    assert (server(site)["healthy"], server(site)["problem"]) == (False, "It refused the key.")


def test_a_worker_that_stopped_writing_is_not_believed(site, clock):
    working(site)
    clock.advance(61)
    assert (server(site)["healthy"], server(site)["log_streams_connected"]) == (False, 0)


@pytest.mark.parametrize(("source", "healthy"), [("logs", False), ("metadata", True)])
def test_a_lost_log_stream_is_fatal_only_if_usage_comes_from_it(site, source, healthy):
    working(site, kind="parlant3", usage_source=source, log_streams=2, log_problem="Connection refused.")
    assert (server(site)["healthy"], server(site)["log_problem"]) == (healthy, "Connection refused.")


def test_parlant_3_without_usage_points_to_the_plug_in(sqlite_ledger, clock):
    site = Site(sqlite_ledger, clock, servers=[{"url": "localhost:8800", "logs": False}])
    site.set_status(kind="parlant3", last_poll=clock())
    usage, logs = server(site)["misses"]
    assert "turnmeter plugin" in usage
    assert "`logs` is off" in logs


def test_pushed_usage_and_former_servers_stay_in_the_totals(site, clock):
    for name in ("push", "old"):
        site.book(session("s", turn(clock(), reading())), server=name)
    summary = site.get("/api/v1/summary")
    assert {s["name"]: s["healthy"] for s in summary["servers"]} == {"main": False, "old": None, "push": True}
    assert (summary["sessions"], summary["cost"]) == (2, "0.004")


async def test_scrapes_that_arrive_together_share_one_rendering(sqlite_ledger, clock, monkeypatch):
    renderings, arrived, all_here = itertools.count(1), itertools.count(1), threading.Event()

    def render(*_):
        assert all_here.wait(30)
        return str(next(renderings))

    def shield(task, shield=asyncio.shield):
        if next(arrived) == 5:
            all_here.set()
        return shield(task)

    monkeypatch.setattr("turnmeter.web.app.scrape", render)
    monkeypatch.setattr(asyncio, "shield", shield)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app_for(sqlite_ledger, clock))) as client:
        together = await asyncio.gather(*(client.get("http://127.0.0.1/metrics") for _ in range(5)))
        afterwards = await client.get("http://127.0.0.1/metrics")
    assert [reply.text for reply in [*together, afterwards]] == ["1"] * 5 + ["2"]
