import asyncio
import gzip
import json
import zlib

import httpx
import pytest

from tests.support.push import USAGE, app_for, lines, record, rows, totals
from tests.support.web import Site
from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.sources import uploads
from turnmeter.sources.push.route import MAX_RECORDS
from turnmeter.sources.uploads import MAX_BODY_BYTES

GZIP = {"Content-Encoding": "gzip"}


def poster(app):
    async def post(content, headers=None):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.post("http://127.0.0.1/api/v1/usage", content=content, headers=headers)

    return post


@pytest.fixture
def post(sqlite_ledger, clock):
    return poster(app_for(sqlite_ledger, clock))


async def test_a_bad_record_is_rejected_and_the_others_are_kept(ledger, clock):
    post = poster(app_for(ledger, clock))
    other_usage = USAGE | {"prompt_tokens": 999}
    body = [record("a"), record("b", usage={}), record("a"), record("a", usage=other_usage), 7, record("c")]
    assert (await post(json.dumps(body))).json() == {
        "accepted": 2,
        "duplicates": 1,
        "rejected": [
            {
                "index": 1,
                "error": "usage has no prompt_tokens, input_tokens, inputTokens or promptTokenCount",
            },
            {"index": 3, "error": "this id is already stored in this session with other usage"},
            {"index": 4, "error": "a record must be a JSON object"},
        ],
    }
    assert (totals(ledger).input_tokens, totals(ledger).cost) == (2000, 5_000_000)
    assert rows(ledger, "servers")[0].skipped_records == 3


async def test_sending_again_changes_nothing(ledger, clock):
    post = poster(app_for(ledger, clock))
    advised = {
        "input_tokens": 9,
        "iterations": [{"type": "advisor_message", "model": "a", "input_tokens": 1}],
    }
    usages = [USAGE, None, {"prompt_tokens": 0}, advised]
    results = [{"tool": "grep", "tokens": 3000}]
    body = lines(*(record(n, usage=usages[n % 4], tool_results=results) for n in range(600)))
    assert (await post(body)).json() == {"accepted": 600, "duplicates": 0, "rejected": []}
    before = totals(ledger), rows(ledger, "tools"), rows(ledger, "finding_totals")
    clock.advance(60)
    assert (await post(body)).json() == {"accepted": 0, "duplicates": 600, "rejected": []}
    assert (totals(ledger), rows(ledger, "tools"), rows(ledger, "finding_totals")) == before


async def test_senders_that_race_book_each_record_once(ledger, clock):
    post = poster(app_for(ledger, clock))
    body = lines(*(record(n, session=n % 3) for n in range(50)))
    replies = await asyncio.gather(*(post(body) for _ in range(10)))
    assert sum(reply.json()["accepted"] for reply in replies) == totals(ledger).turns == 50


async def test_missing_usage_is_not_zero(post, sqlite_ledger):
    await post(lines(record("none", usage=None), record("zeros", usage={"prompt_tokens": 0})))
    sums = totals(sqlite_ledger)
    assert (sums.turns, sums.requests, sums.unmetered_turns, sums.cached_ratio) == (2, 1, 1, None)


async def test_a_live_push_is_never_history(post, sqlite_ledger):
    await post(json.dumps(record(time="2026-01-01T00:00:00Z"), indent=2))
    (turn,) = rows(sqlite_ledger, "turns")
    assert (turn.history, turn.time) == (False, 1767225600)


async def test_a_body_as_windows_saves_it(post, sqlite_ledger):
    usage = USAGE | {"prompt_tokens_details": None, "completion_tokens_details": None}
    text = lines(record("a", time="2026-12-01T04:00:00-05:00", usage=usage), record("b", time=1796115600))
    reply = await post((text + "oops").replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    assert reply.json()["rejected"] == [{"index": 2, "error": "not valid JSON: Expecting value at column 1"}]
    assert [(turn.time, turn.cost) for turn in rows(sqlite_ledger, "turns")] == [(1796115600, 2_500_000)] * 2


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("Deflate", zlib.compress)])
async def test_compressed_bodies(post, encoding, pack):
    body, headers = pack(lines(record()).encode()), {"Content-Encoding": encoding}
    assert (await post(body[:-6], headers)).status_code == 400
    assert (await post(body, headers)).json()["accepted"] == 1


async def test_an_empty_array_is_no_error(post):
    assert (await post("[]")).json() == {"accepted": 0, "duplicates": 0, "rejected": []}


@pytest.mark.parametrize(
    ("body", "headers", "status", "detail"),
    [
        ("", None, 400, "it is empty"),
        ("<html>\n</html>", None, 400, "no line of it is valid JSON"),
        (repr(record()), None, 400, "enclosed in double quotes at column 2"),
        (json.dumps([record()])[:-1], None, 400, "the array is never closed"),
        ("[" * 10**5, None, 400, "nested too deeply"),
        (gzip.compress(b"{}"), None, 400, "add the header `Content-Encoding: gzip`"),
        ("{}", GZIP, 400, "not whole gzip data"),
        ("{}", {"Content-Encoding": "br"}, 415, "must be gzip or deflate"),
        ("{}", {"Content-Length": str(MAX_BODY_BYTES + 1)}, 413, "over 10 MiB"),
        (gzip.compress(b" " * (MAX_BODY_BYTES + 1)), GZIP, 413, "over 10 MiB"),
        (lines(record()) * (MAX_RECORDS + 1), None, 413, "more than 10,000 records"),
    ],
    ids=range(11),
)
async def test_a_refused_body_books_nothing(post, sqlite_ledger, body, headers, status, detail):
    reply = await post(body, headers)
    assert reply.status_code == status
    assert detail in reply.json()["detail"]
    assert totals(sqlite_ledger).turns == 0


async def test_an_endless_body_is_cut_off(post):
    async def endless():
        while True:
            yield b" " * 2**20

    assert (await post(endless())).status_code == 413


@pytest.mark.parametrize("sent", [10, 2 * uploads.SMALL_BODY_BYTES], ids=["at the start", "further on"])
async def test_stalled_uploads_are_timed_out_and_hold_up_no_small_push(post, monkeypatch, sent):
    monkeypatch.setattr(uploads, "QUEUE_TIMEOUT", 0.01)
    monkeypatch.setattr(uploads, "_STALL", 100)
    stalled = asyncio.Barrier(uploads.BODIES_AT_ONCE + 1)

    async def stalling():
        yield b" " * sent
        await stalled.wait()
        await asyncio.Event().wait()

    waiting = asyncio.gather(*(post(stalling()) for _ in range(uploads.BODIES_AT_ONCE)))
    await stalled.wait()
    assert (await post(lines(record()))).json()["accepted"] == 1
    assert {reply.status_code for reply in await waiting} == {408}
    assert (await post(lines(record()))).status_code == 200


async def test_no_receipt_without_a_commit(post, sqlite_ledger, monkeypatch):
    def locked(scope):
        raise LedgerUnavailable("database is locked")

    monkeypatch.setattr(sqlite_ledger, "write", locked)
    assert (await post(lines(record()))).status_code == 503


async def test_the_token_guards_it(sqlite_ledger, clock):
    post = poster(app_for(sqlite_ledger, clock, api_token="a-long-enough-token"))
    assert (await post(lines(record()))).status_code == 401
    assert (await post(lines(record()), {"Authorization": "Bearer a-long-enough-token"})).status_code == 200


async def test_fields_of_content_are_not_stored(post, tmp_path):
    content = {"messages": ["hush-4111"], "prompt": "hush-4111", "usage": USAGE | {"note": "hush-4111"}}
    assert (await post(lines(record(**content)))).json()["accepted"] == 1
    assert not any(b"hush-4111" in path.read_bytes() for path in tmp_path.glob("ledger.db*"))


async def test_the_api_shows_each_charge_s_stamps_and_the_session_s_latest(sqlite_ledger, clock):
    app = app_for(sqlite_ledger, clock)
    first = {"agent": "planner", "customer": "ada", "release": "1", "labels": ["vip"], "service_tier": "flex"}
    second = {"agent": "writer", "release": "2", "labels": [], "service_tier": "auto"}
    served = USAGE | {"service_tier": "Priority"}
    await poster(app)(lines(record("a", **first), record("b", usage=served, **second)))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
        shown = (await client.get("http://127.0.0.1/api/v1/sessions/push/run-7")).json()

    charges = [turn["charges"][0] for turn in shown["timeline"]]
    assert [{name: charge[name] for name in [*first, "request_id"]} for charge in charges] == [
        first | {"request_id": "a"},
        second | {"customer": "ada", "service_tier": "priority", "request_id": "b"},
    ]
    assert (shown["agent"], shown["release"]) == ("writer", "2")


async def test_a_record_as_people_type_it_is_booked_as_a_clean_one(post, sqlite_ledger):
    typed = record("b", provider=" OpenAI ", model=f" {record()['model']} ", duration_seconds="1.5")
    assert (await post(lines(record("a", duration_seconds=1.5), typed))).json()["accepted"] == 2
    assert len({(row.provider, row.model, row.cost) for row in rows(sqlite_ledger, "charges")}) == 1
    assert [row.time - row.start for row in rows(sqlite_ledger, "turns")] == [1.5, 1.5]


@pytest.mark.parametrize(
    ("more", "prices", "cost"),
    [
        ({}, {}, "1.6"),
        ({"service_tier": "batch"}, {}, "0.8"),
        ({}, {"gpt-6.3-astra": {"input": 1, "cache_write_12h": 3}}, "0.3"),
    ],
)
def test_twelve_hour_cache_writes_have_their_own_price(sqlite_ledger, clock, more, prices, cost):
    written = {"cache_write_tokens": 100_000, "cache_write_tokens_details": {"ttl_12h_tokens": 100_000}}
    usage = {"input_tokens": 100_000, "output_tokens": 0, "input_tokens_details": written}
    clock.advance(20 * 86400)
    site = Site(sqlite_ledger, clock, prices=prices)
    pushed = {"id": "r", "session": "s", "provider": "openai", "model": "gpt-6.3-astra", "usage": usage}
    site.client.post("/api/v1/usage", json=pushed | more).raise_for_status()
    summary = site.get("/api/v1/summary")
    assert (summary["cost"], summary["estimated_cost"]) == (cost, "0")
