import json

import pytest

from tests.support.backends import span_usage
from tests.support.facts import reading, result, turn
from turnmeter.model.times import HOUR
from turnmeter.model.turns import Finding, Outcome
from turnmeter.model.usage import ModelUsage, Usage
from turnmeter.sources.parlant.turns import UsageSource
from turnmeter.telemetry.attributes import ATTRIBUTES

TRACE = "89d1b5b3467c4ad98961fdbb1e770e98"


@pytest.fixture
def sent(rig, sink):
    """Exports, and returns the spans that are new."""
    rig.start(sink.url)

    async def sent():
        sink.requests.clear()
        await rig.export("traces")
        return sink.spans

    return sent


async def test_a_turn_lands_in_parlants_trace_with_a_child_for_each_charge_and_call(rig, sent, clock):
    now = clock.now = clock() + 10
    usages = (
        ModelUsage("acme", "large", Usage(3, 1000, 800, 100, 0, 50, 20)),
        reading(40, model="nobody:text-embedding-x"),
        reading(0, requests=0, model="tool:search", cost="0.25"),
    )
    calls = (
        result("local:report", 3400, now - 0.5),
        result("local:dump", None, now, outcome=Outcome.PAYLOAD_CAP),
    )
    rig.book(turn(now, *usages, id=TRACE, tool_events=calls), customer="c1", labels=("vip",))
    spans = {span.name: span for span in await sent()}
    root, chat = spans.pop("invoke_agent support"), spans["chat large"]

    names = {
        "chat large",
        "embeddings text-embedding-x",
        "execute_tool local:report",
        "execute_tool local:dump",
    }
    assert spans.keys() == names
    assert (root.trace_id, root.parent, root.start, root.end, root.status) == (TRACE, "", now - 1, now, 0)
    for span in spans.values():
        assert (span.trace_id, span.parent, span.attributes["gen_ai.conversation.id"]) == (
            TRACE,
            root.id,
            "s1",
        )
    assert len({span.id for span in spans.values()}) == 4
    assert span_usage([root]) == {}
    assert span_usage([chat]) == {
        "input_tokens": 1000,
        "cache_read.input_tokens": 800,
        "cache_write.input_tokens": 100,
        "cache_creation.input_tokens": 100,
        "output_tokens": 50,
        "reasoning.output_tokens": 20,
    }
    assert (chat.attributes["turnmeter.cost"], chat.attributes["turnmeter.cost_origin"]) == (
        0.00111,
        "prices",
    )
    assert chat.attributes["gen_ai.cost.estimated_total"] == 0.00111
    assert chat.attributes["gen_ai.response.model"] == "large"
    assert not any("cost" in name.split(".") for name in spans["embeddings text-embedding-x"].attributes)
    assert (
        root.attributes.items()
        >= {
            "turnmeter.turn.input_tokens": 1040,
            "turnmeter.turn.cost": 0.25111,
            "turnmeter.turn.tool_cost": 0.25,
            "turnmeter.turn.unpriced_tokens": 40,
            "turnmeter.turn.findings": ["oversized_result", "payload_cap"],
            "turnmeter.session.labels": ["vip"],
        }.items()
    )
    report, dump = spans["execute_tool local:report"], spans["execute_tool local:dump"]
    assert (report.status, report.attributes["turnmeter.tool.result_tokens"]) == (0, 3400)
    assert (dump.status, dump.attributes["error.type"]) == (2, "payload_cap")


async def test_cause_and_advice_are_on_the_spans(rig, sent, clock):
    rig.spend(1000)
    clock.advance(5)
    rig.book(turn(clock(), reading(1000), tool_events=(result("local:report", 3400, clock()),)))
    clock.advance(5)
    rig.spend(9000, requests=2, turns=3)
    roots = [span for span in await sent() if not span.parent]
    (finding,) = roots[1].events
    assert finding["turnmeter.finding.tokens"] == 3400
    assert "local:report" in finding["turnmeter.finding.cause"]
    assert finding["turnmeter.finding.fix"]
    last = roots[-1].attributes
    assert last["turnmeter.blame.tool"] == "local:report"
    assert "3,400" in last["turnmeter.blame.cause"]
    assert "response" in last["turnmeter.blame.fix"]
    assert json.loads(last["_dd.ml_obs.metadata"])["blame"]["fix"] == last["turnmeter.blame.fix"]
    assert last["turnmeter.turn.replayed_tokens"] == 6800


async def test_whatever_comes_late_is_a_further_child(rig, sent, clock):
    def revise(tokens, **more):
        rig.book(turn(clock(), reading(tokens), id=TRACE, source=UsageSource.METADATA, **more))

    revise(1000)
    root, first = await sent()
    revise(1500)
    revise(1800)
    revise(1800, findings=(Finding("oversized_variable", "profile", 2000, 1000),))
    revise(1800, compacted=True)
    late = await sent()
    assert [span.name for span in late] == ["chat large", "chat large", "update_turn", "update_turn"]
    assert all(span.parent == root.id and span.attributes["turnmeter.late"] for span in late)
    assert span_usage([first, *late])["input_tokens"] == 1800
    assert late[2].events[0]["turnmeter.finding.tool"] == "profile"
    assert late[3].attributes["gen_ai.conversation.compacted"]


async def test_an_open_turn_has_no_span_until_it_closes(rig, sent, clock):
    rig.book(turn(clock(), reading(), id=TRACE, source=UsageSource.METADATA, close=False))
    assert await sent() == []
    rig.book(turn(clock(), id=TRACE))
    assert span_usage(await sent())["input_tokens"] == 1000


async def test_a_turn_without_usage_has_no_counts(rig, sent, clock):
    rig.book(turn(clock(), failed=True))
    (root,) = await sent()
    assert (root.status, root.attributes["turnmeter.turn.unmetered"]) == (2, True)
    assert not root.attributes.keys() & {"turnmeter.turn.input_tokens", "turnmeter.turn.cost"}


@pytest.mark.parametrize(("server", "id"), [("push", TRACE), ("main", "req-1"), ("main", "0" * 32)])
async def test_other_ids_get_a_trace_of_their_own_in_each_session(rig, sent, clock, server, id):
    for session in ("a", "b"):
        rig.book(turn(clock(), reading(), id=id), server=server, session=session)
    spans = await sent()
    assert len({span.trace_id for span in spans} - {TRACE, "0" * 32}) == 2
    assert len({span.id for span in spans}) == 4


async def test_only_recent_history_is_sent(rig, sent, clock):
    rig.book(turn(clock() - 19 * HOUR, reading(7)), turn(clock() - 17 * HOUR, reading(5)))
    spans = await sent()
    assert span_usage(spans)["input_tokens"] == 5
    assert spans[0].attributes["turnmeter.turn.history"]
    assert rig.health("traces").expired == 0


@pytest.mark.parametrize("variables", [{}, {"METRICS_ENDPOINT": "http://127.0.0.1:1"}])
def test_nothing_is_queued_without_a_traces_endpoint(rig, variables):
    rig.start(**variables)
    rig.spend()
    assert rig.waiting == 0


def test_no_attribute_is_declared_twice():
    assert len({attribute.name for attribute in ATTRIBUTES}) == len(ATTRIBUTES)
