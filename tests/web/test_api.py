from decimal import Decimal
from urllib.parse import quote

import httpx
import pytest

from tests.support.facts import reading, result, session, turn
from tests.support.web import Site, runaway, serving
from turnmeter.ledger.database import Ledger
from turnmeter.model.turns import Finding, Outcome
from turnmeter.model.usage import ModelUsage, Usage
from turnmeter.sources.parlant.tool_events import Channel, ToolEvent
from turnmeter.sources.parlant.turns import UsageSource


@pytest.fixture
def site(ledger, clock):
    return Site(ledger, clock)


@pytest.fixture
def quick(sqlite_ledger, clock):
    return Site(sqlite_ledger, clock)


def part(document, **expected):
    assert {name: document[name] for name in expected} == expected


def test_an_empty_ledger_has_no_cost_and_no_ratio(site):
    part(
        site.get("/api/v1/summary"),
        turns=0,
        sessions=0,
        cost=None,
        cached_ratio=None,
        servers=[],
        findings={},
    )
    assert site.get("/api/v1/sessions") == {"items": [], "next_cursor": None}
    assert site.get("/api/v1/tools") == {"items": []}


def test_cache_tokens_are_part_of_the_input(site, clock):
    site.book(session("s", turn(clock(), ModelUsage("acme", "large", Usage(1, 1000, 800, 100, 0, 50)))))
    detail = site.get("/api/v1/sessions/main/s")
    summary = site.get("/api/v1/summary")
    listed = site.get("/api/v1/sessions")["items"][0]
    for totals in (summary, summary["servers"][0], listed, detail, detail["timeline"][0]):
        part(totals, turns=1, requests=1, input_tokens=1000, cache_read_tokens=800, cache_write_tokens=100)
        part(totals, output_tokens=50, cached_ratio=0.8, cost="0.00111", currency="USD")
    part(detail["timeline"][0], time="2026-12-01T10:00:00.000Z", number=1, usage_source="record")
    part(detail["timeline"][0]["charges"][0], provider="acme", model="large", cost="0.00111", origin="prices")


def test_totals_say_how_sure_they_are(site, clock):
    now = clock()
    site.book(
        session(
            "s",
            turn(now, reading(cost="0.10")),
            turn(now, reading(1000)),
            turn(now, reading(2000), lower_bound=True),
            turn(now, reading(1_000_000, model="acme:new")),
            turn(now),
            turn(now, reading(450_000, requests=3, model="anthropic:claude-sonnet-4-5")),
        )
    )
    detail = site.get("/api/v1/sessions/main/s")
    tiered = detail["timeline"][5]
    assert tiered["charges"][0]["estimated"]
    for totals in (detail, site.get("/api/v1/summary")):
        part(totals, reported_cost="0.1", computed_cost="0.006", estimated_cost=tiered["cost"])
        part(
            totals,
            lower_bound_cost="0.004",
            lower_bound_turns=1,
            unpriced_tokens=1_000_000,
            unmetered_turns=1,
        )
        assert Decimal(totals["cost"]) == Decimal("0.106") + Decimal(tiered["cost"])
    part(detail["timeline"][3], cost=None, unpriced_tokens=1_000_000)
    part(detail["timeline"][4], cost=None, cached_ratio=None, usage_source=None, charges=[])


def test_an_open_turn_has_charges_but_is_not_counted(site, clock):
    for tokens in (1000, 3000):
        update = turn(clock(), reading(tokens), id="t", source=UsageSource.METADATA, ended=False, close=False)
        site.book(session("s", update))
    detail = site.get("/api/v1/sessions/main/s")
    part(detail, turns=0, cost="0.006")
    assert not detail["timeline"][0]["closed"]
    assert [(c["input_tokens"], c["cost"]) for c in detail["timeline"][0]["charges"]] == [(3000, "0.006")]


def test_pages_of_sessions_are_most_expensive_first_and_repeat_nothing(site, clock):
    site.book(*(session(f"s{n}", turn(clock(), reading(1000 * (n % 4)))) for n in range(12)))
    pages = [site.get("/api/v1/sessions", limit=4)]
    site.book(session("larger", turn(clock(), reading(10**6))))  # An offset would now repeat a session.
    while cursor := pages[-1]["next_cursor"]:
        pages.append(site.get("/api/v1/sessions", limit=4, cursor=cursor))
    items = [item for page in pages for item in page["items"]]
    assert len(pages) == 3
    assert sorted(item["id"] for item in items) == sorted(f"s{n}" for n in range(12))
    assert [item["input_tokens"] for item in items] == [3000] * 3 + [2000] * 3 + [1000] * 3 + [0] * 3


def test_a_timeline_is_paged_and_keeps_the_whole_totals(site, clock):
    site.book(runaway("s", clock(), turns=6))
    first = site.get("/api/v1/sessions/main/s", limit=3)
    second = site.get("/api/v1/sessions/main/s", limit=3, cursor=first["next_cursor"])
    turns = first["timeline"] + second["timeline"]
    assert [turn["number"] for turn in turns] == [1, 2, 3, 4, 5, 6]
    assert second["next_cursor"] is None
    assert sum(Decimal(turn["cost"]) for turn in turns) == Decimal(first["cost"]) == Decimal(second["cost"])
    part(turns[2]["tool_calls"][0], tool="local:fetch_report", tokens=3400, kept=True)
    assert turns[2]["findings"] == {"oversized_result": 1}
    part(turns[3]["replays"][0], tool="local:fetch_report", tokens=4 * 3400)
    assert first["blame"]["tool"] == "local:fetch_report"


@pytest.mark.parametrize("path", ["/api/v1/sessions", "/api/v1/sessions/main/s"])
@pytest.mark.parametrize(
    "query",
    [
        "limit=0",
        "limit=1001",
        "limit=ten",
        "cursor=x",
        "cursor=-1",
        "cursor=1_2_3",
        "cursor=%C2%B2",
        "cursor=%00",
    ]
    + [f"cursor={'9' * 39}{rest}" for rest in ("", "_1")],
)
def test_a_bad_parameter_is_named(quick, path, query):
    response = quick.client.get(f"{path}?{query}")
    assert response.status_code == 422
    assert response.json()["detail"].startswith(query.partition("=")[0] + ": ")


def test_an_id_may_be_any_text(site, clock):
    ids = [
        "a/b",
        "/lead/",
        "a//b",
        "a/../b",
        "100%",
        "%2F",
        "a?b#c",
        "a b+c",
        "会話🙂",
        "a\nb\n",
        "' OR 1=1 --",
    ]
    site.book(*(session(id, turn(clock(), reading())) for id in [*ids, ".."]), server="eu west")
    # A real server, since the test client decodes a path twice.
    with serving(site.app) as url, httpx.Client(base_url=f"{url}/api/v1/sessions/eu%20west/") as client:
        assert [client.get(quote(id, safe="")).json()["id"] for id in ids] == ids
    assert site.get("/api/v1/sessions/eu west/a/b")["id"] == "a/b"
    assert site.get("/api/v1/sessions/eu west/", session="..")["id"] == ".."


def test_an_unknown_session_is_not_found(site, clock):
    site.book(session("s", turn(clock(), reading())))
    for path in ("main/other", "other/s", "main/", "main/%00", "main/%ED%A0%80", "%00/s"):
        response = site.client.get(f"/api/v1/sessions/{path}")
        assert response.status_code == 404
        assert "no such session" in response.json()["detail"]


def test_tools_are_ranked_by_cost_with_advice(site, clock):
    now = clock()
    capped = ToolEvent(Channel.EVENT, "local:export", now, Outcome.PAYLOAD_CAP, limit=16)
    variable = Finding("oversized_variable", "profile", 5000, 1000)
    other = turn(now, reading(), tool_events=(result("local:small", 20, now), capped), findings=(variable,))
    site.book(session("other", other), runaway("s", now))
    site.book(runaway("s", now, model="acme:new"), server="eu")
    priced, small, unpriced, export = site.get("/api/v1/tools")["items"]
    part(
        priced,
        server="main",
        tool="local:fetch_report",
        calls=1,
        max_tokens=3400,
        replayed_tokens=7 * 4 * 3400,
    )
    assert priced["replay_cost"] == site.get("/api/v1/sessions/main/s")["replay_cost"] != "0"
    assert "response_lifespan" in {advice["code"] for advice in priced["advice"]}
    part(unpriced, server="eu", replay_cost=None, unpriced_replayed_tokens=7 * 4 * 3400)
    part(export, tool="local:export", findings={"payload_cap": 1})
    part(small, tool="local:small", replay_cost="0", advice=[])
    assert site.get("/api/v1/sessions/eu/s")["replay_cost"] is None
    part(site.get("/api/v1/summary")["findings"], oversized_result=2, payload_cap=1, oversized_variable=1)


def test_probes_and_metrics(site, clock):
    site.book(session("s", turn(clock(), reading(1000, 50))))
    assert site.client.get("/healthz").json() == site.client.get("/readyz").json() == {"status": "ok"}
    assert site.client.head("/healthz").status_code == site.client.head("/readyz").status_code == 200
    response = site.client.get("/metrics")
    assert response.headers["content-type"].startswith("text/plain")
    assert "turnmeter_tokens_total{" in response.text


def test_a_ledger_that_is_down_gives_503_and_never_zeros(tmp_path, clock, caplog):
    client = Site(Ledger(f"{tmp_path}/gone/ledger.db"), clock).client
    assert client.get("/healthz").status_code == 200
    reads = ["/api/v1/summary", "/api/v1/sessions", "/api/v1/sessions/main/s", "/api/v1/tools"]
    for path in ["/readyz", "/metrics", "/", "/sessions/main/s", *reads]:
        response = client.get(path)
        assert (response.status_code, response.headers["retry-after"]) == (503, "5")
        assert "The ledger cannot be used" in response.text
        assert str(tmp_path) not in response.text
    assert "unable to open database file" in caplog.text


def test_the_openapi_document_is_exact(quick):
    document = quick.get("/api/v1/openapi.json")
    assert all(
        path.startswith(("/api/v1/", "/v1/")) or path in ("/healthz", "/readyz", "/metrics")
        for path in document["paths"]
    )
    schemas = document["components"]["schemas"]
    assert "HTTPValidationError" not in schemas
    assert set(schemas["Summary"]["required"]) == set(quick.get("/api/v1/summary"))
    assert "/api/v1/sessions/{server}/{id}" in document["paths"]
    assert quick.client.get("/docs").status_code == 404
