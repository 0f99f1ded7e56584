import pytest

from tests.support.facts import reading
from tests.support.receivers import Answer
from tests.support.timeline import says, timeline
from tests.support.web import Site

CAP = {"name": "cap", "kind": "spend", "per": "session", "limit": "2.00", "levels": [80, 100]}


@pytest.fixture
def t(ledger, clock):
    with timeline(ledger, clock) as line:
        line.configure(CAP, hook=True)
        yield line


@pytest.fixture
def site(ledger, clock):
    return Site(ledger, clock, rules=[CAP])


def test_an_alert_shows_its_figures_and_each_delivery(t, site):
    t.hook.default = Answer(503, "")
    t.spend("s1", "1.70")
    (item,) = site.get("/api/v1/alerts")["items"]
    assert item.pop("id") == t.hook.requests[0].json["data"]["id"]
    assert item == {
        "rule": "cap",
        "kind": "spend",
        "subject": "session:main/s1",
        "state": "firing",
        "reason": None,
        "severity": "warning",
        "title": "Session `s1` of agent `support` has spent $1.70, 85% of its $2.00 budget",
        "value": "1.7",
        "limit": "2",
        "unit": "USD",
        "level": "80",
        "server": "main",
        "agent": "support",
        "session": "s1",
        "period_start": None,
        "period_end": None,
        "fired_at": "2026-12-01T10:00:00.000Z",
        "ended_at": None,
        "deliveries": [
            {
                "destination": "hook",
                "state": "waiting",
                "sent_at": None,
                "problem": "it answered 503 Service Unavailable",
            },
            {"destination": "ops", "state": "sent", "sent_at": "2026-12-01T10:00:00.000Z", "problem": None},
        ],
    }


def test_pages_and_filters(t, site):
    t.spend("old", 2)
    t.clock.advance(3600.123456)
    for number in range(4):
        t.book(f"s{number}", reading(cost=2))
    t.run()
    sessions, cursor = [], ""
    while cursor is not None:
        page = site.get("/api/v1/alerts", limit=2, cursor=cursor)
        sessions, cursor = sessions + [item["session"] for item in page["items"]], page["next_cursor"]
    assert (sorted(sessions[:4]), sessions[4:]) == (["s0", "s1", "s2", "s3"], ["old"])
    for query, count in [({"state": "idle"}, 1), ({"subject": "session:main/s2"}, 1), ({"rule": "other"}, 0)]:
        assert len(site.get("/api/v1/alerts", **query)["items"]) == count
    for field, value in [("cursor", "x"), ("limit", 0), ("state", "loud"), ("rule", "a\0")]:
        reply = site.client.get("/api/v1/alerts", params={field: value})
        assert (reply.status_code, field in reply.json()["detail"]) == (422, True)


def test_a_silence_is_added_listed_and_removed(t, site):
    reply = site.client.post(
        "/api/v1/silences", json={"rule": "cap", "duration": "2h", "comment": "load test"}
    )
    assert (reply.status_code, reply.json()["expires_at"]) == (201, "2026-12-01T12:00:00.000Z")
    assert site.get("/api/v1/silences")["items"] == [reply.json()]
    assert t.spend("s1", 2) == []
    path = f"/api/v1/silences/{reply.json()['id']}"
    assert [site.client.delete(p).status_code for p in (path, path, "/api/v1/silences/%00")] == [
        204,
        404,
        404,
    ]
    assert site.get("/api/v1/silences")["items"] == []
    says(t.run(), "`s1`")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "a rule, a subject or both"),
        ({"rule": "cpa"}, "choose from cap"),
        ({"subject": "s1"}, "like session:main/abc123"),
        ({"subject": "session:s1"}, "like session:main/s1"),
        ({"rule": "cap", "duration": "2y"}, "at most 366d"),
        ({"rule": "cap", "duration": "soon"}, "duration"),
        ({"rule": "cap", "comment": "a\0b"}, "printable"),
        ({"rule": "cap", "until": "x"}, "until"),
    ],
)
def test_a_silence_that_could_not_work_is_refused(sqlite_ledger, clock, body, cause):
    client = Site(sqlite_ledger, clock, rules=[CAP]).client
    reply = client.post("/api/v1/silences", json={"duration": "1h", **body})
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]
