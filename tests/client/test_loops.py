"""The real SDKs, the client, the endpoint and the ledger together, against the scripted model's own bill."""

import re
import subprocess
import sys

import pytest

from tests.support import loops
from tests.support.loops import LOOPS, ChatLoop, MessagesLoop, report
from tests.support.models import MODEL
from tests.support.programs import ROOT
from tests.support.push import rows, totals
from turnmeter.client import Meter, session


@pytest.fixture
def meter(service_url):
    with Meter(service_url) as meter:
        yield meter


@pytest.fixture
def booked(meter, sqlite_ledger):
    """Call it for the rows of a table, once everything is in."""

    def booked(table):
        assert meter.flush(60)
        assert meter.dropped == 0
        return rows(sqlite_ledger, table)

    return booked


def findings(booked, kind):
    return [finding for finding in booked("findings") if finding.kind == kind]


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("compress", [False, True], ids=["plain", "gzip"])
async def test_totals_equal_the_bill(model, meter, booked, loop, stream, compress):
    model.compress = compress
    with session("sync"), meter.attach(loop.client(model.url), agent="coder") as client:
        loop().run(client, 4, stream=stream)
    async with meter.attach(loop.client(model.url, sync=False), agent="coder") as client:
        with session("async", agent="reviewer", customer=7, labels=["nightly"]):
            await loop().arun(client, 3, stream=stream)

    (server,) = booked("servers")
    assert {name: getattr(server, name) for name in model.bill} == model.bill
    assert model.bill["cache_read_tokens"] > 0
    assert {(row.id, row.agent, row.customer, *row.labels, row.turns) for row in booked("sessions")} == {
        ("sync", "coder", "", 4),
        ("async", "reviewer", "7", "nightly", 3),
    }
    assert [(row.tool, row.calls) for row in booked("tools")] == [("read_file", 5)]


def test_a_stream_without_usage_is_unmetered(model, meter, booked, caplog):
    client = meter.attach(ChatLoop.client(model.url))
    assert len(list(client.chat.completions.create(**ChatLoop().request(), stream=True))) == 2
    (turn,) = booked("turns")
    assert (turn.unmetered_turns, turn.requests, turn.priced_charges) == (1, 0, 0)
    assert "include_usage" in caplog.text


def test_an_abandoned_anthropic_stream_is_a_lower_bound(model, meter, booked):
    client = meter.attach(MessagesLoop.client(model.url))
    with client.messages.create(**MessagesLoop().request(), stream=True) as events:
        next(events)
    (turn,) = booked("turns")
    assert (turn.lower_bound_turns, turn.input_tokens) == (1, model.bill["input_tokens"])


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize(
    ("habit", "causes"),
    [
        (loops.WELL_ORDERED, []),
        (loops.TIMESTAMP, ["system"]),
        (loops.REORDERED, ["tools"]),
        (loops.TRIMMED, ["trimming"]),
        (loops.TRIMMED_RARELY, []),
    ],
)
def test_what_broke_the_cache(model, meter, booked, loop, habit, causes):
    loop(habit).run(meter.attach(loop.client(model.url)), 22)
    breaks = findings(booked, "cache_break")
    assert [found.detail["cause"] for found in breaks] == causes
    assert all(found.cost > 0 for found in breaks)


@pytest.mark.parametrize("loop", LOOPS)
def test_an_edited_message_is_named(model, meter, booked, loop):
    client, run = meter.attach(loop.client(model.url)), loop()
    run.run(client, 4)
    run.messages[0]["content"] = "Fix the other test."
    run.run(client, 2)
    (found,) = findings(booked, "cache_break")
    assert (found.detail["cause"], found.detail["message"]) == ("message", 2 if loop is ChatLoop else 1)
    lost = model.uses[3].input - model.uses[4].read
    assert found.tokens == pytest.approx(lost, rel=0.05)


@pytest.mark.parametrize("loop", LOOPS)
def test_a_heavy_tool_is_blamed(model, meter, booked, loop):
    loop(result=lambda number: report(number, rows=150)).run(meter.attach(loop.client(model.url)), 7)
    assert [found.tool for found in findings(booked, "oversized_result")] == ["read_file"] * 6
    assert {found.tool for found in findings(booked, "replay_growth")} == {"read_file"}
    assert findings(booked, "cache_break") == []


def test_a_loop_is_warned_before_its_limit(model, meter, booked):
    ChatLoop(result=lambda number: report(number, rows=1500)).run(meter.attach(ChatLoop.client(model.url)), 8)
    found = findings(booked, "context_limit")[0]
    sizes = [use.input for use in model.uses]
    size = sizes[found.turn_number - 1]
    assert sizes[found.turn_number - 2] < 150_000 < sizes[-1]
    assert found.detail["rounds_left"] == (262_144 - size) // (sizes[-1] - sizes[-2])


def test_the_example_in_the_docs(model, service_url, sqlite_ledger):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/tool-loops.md").read_text(), re.DOTALL)[1]
    example = example.replace("http://127.0.0.1:9464", service_url).replace("gpt-5.5", MODEL)
    environment = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "k"}
    result = subprocess.run([sys.executable, "-c", example], env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert totals(sqlite_ledger).cost == model.bill["cost"] > 0
    assert [(row.id, row.agent) for row in rows(sqlite_ledger, "sessions")] == [("run-7", "coder")]
    assert rows(sqlite_ledger, "tools")


def test_a_release_is_stamped_on_the_charges_that_it_made(model, meter, booked):
    client = meter.attach(ChatLoop.client(model.url))
    for release in (None, 41, "v42"):
        with session("run", release=release):
            ChatLoop().run(client, 1)
    assert [charge.release for charge in booked("charges")] == ["", "41", "v42"]
