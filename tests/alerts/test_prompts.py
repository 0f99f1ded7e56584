"""Timelines of the rules on growth, size, cached ratio and findings."""

import pytest

from tests.support.facts import add_strays, reading, result
from tests.support.timeline import says
from tests.support.web import runaway
from turnmeter.diagnosis.findings.kinds import KINDS_BY_NAME
from turnmeter.model.times import HOUR, MINUTE
from turnmeter.model.turns import Finding, Outcome

GROWTH = {"name": "growth", "kind": "prompt_growth", "tokens_per_turn": 1000, "turns": 3}
SIZE = {"name": "big", "kind": "prompt_size", "limit": "150k"}
COLD = {"name": "cold", "kind": "cached_ratio", "below": "50%", "turns": 3}
TOOLS = {"name": "tools", "kind": "finding", "findings": ["oversized_result", "payload_cap", "cache_break"]}


def prompts(t, *sizes, **more):
    return [message for size in sizes for message in t.turn("s1", reading(size), **more)]


def big(t, session, tool="local:report", **more):
    return t.turn(session, reading(), turn={"tool_events": (result(tool, 3400, t.clock()),)}, **more)


def test_growth_fires_again_only_after_a_clear_fall(t):
    t.configure(GROWTH, hook=True)
    assert prompts(t, 1000, 2000, 3000) == []
    says(prompts(t, 4000), "grow by 1,000 tokens a turn", "from 1,000 to 4,000 tokens in 3 turns")
    assert prompts(t, 4400, 6000) == []  # 800 a turn, then 1,000.
    assert prompts(t, 6000) == []
    assert (t.states(), t.events()) == (["resolved"], ["firing", "resolved"])
    says(prompts(t, 9000), "grow by 1,533")


def test_more_requests_warm_ups_and_turns_without_usage_are_not_growth(quick):
    quick.configure(GROWTH)
    assert prompts(quick, 10, turn={"conversational": False}) == []
    assert prompts(quick, 10, turn={"lower_bound": True}) == quick.turn("s1") == []
    assert quick.turn("s1", reading(0)) == []
    for requests in (1, 2, 4, 8):
        assert quick.turn("s1", reading(5000 * requests, requests=requests)) == []


def test_compaction_and_a_new_model_start_over(t):
    t.configure(GROWTH)
    assert prompts(t, 1000, 2000) == prompts(t, 3000, turn={"compacted": True}) == []
    assert prompts(t, 4000, 5000, 6000) == []
    says(prompts(t, 7000), "from 4,000")
    assert t.turn("s1", reading(50_000, model="acme:other", cost=1)) == []
    assert t.states() == ["resolved"]


def test_a_growth_alert_goes_idle_and_wakes_without_a_message(t):
    t.configure(GROWTH)
    says(prompts(t, 1000, 2000, 3000, 4000))
    assert t.wait(HOUR) == []
    assert t.states() == ["idle"]
    assert prompts(t, 5000) == []
    assert t.states() == ["firing"]


def test_a_growth_alert_names_the_tool_and_the_turns_left(t):
    t.configure(GROWTH, {"name": "cap", "kind": "spend", "per": "session", "limit": 1})
    t.keeper.book("main", [runaway("s1", t.clock(), turns=5)])
    says(t.run(), "`local:fetch_report` put 3,400 tokens", "Return fewer fields", "the budget `cap` in about")


def test_size(t):
    t.configure(SIZE)
    assert prompts(t, 149_999) == t.turn("s1", reading(200_000, requests=2)) == []
    says(prompts(t, 150_000), "sent a prompt of 150,000 tokens")
    assert prompts(t, 120_000) == prompts(t, 10, turn={"lower_bound": True}) == prompts(t, 160_000) == []
    assert prompts(t, 119_999) == []
    says(prompts(t, 170_000, turn={"lower_bound": True}), "170,000")


def test_cached_ratio(t):
    def turns(*shares):
        return [message for share in shares for message in t.turn("s1", reading(1000, cached=share * 10))]

    t.configure(COLD)
    assert turns(0, 50, 49, 40) == []  # A cold start is no fault.
    assert t.turn("s1") == t.turn("s1", reading(0)) == []  # Neither has a ratio.
    says(turns(31), "read 40% of its input from the cache, below 50%")
    assert turns(59, 59, 59, 10, 10, 10) == []
    assert turns(60, 60, 60) == []
    says(turns(0, 0, 0))
    assert t.states() == ["resolved", "firing"]


def test_a_finding_fires_once_for_its_tool_in_a_day(t):
    t.configure(TOOLS)
    says(big(t, "s1"), "Tool `local:report` returned an oversized result", "session `s1`", "3,400 tokens")
    assert t.wait(59 * MINUTE) == big(t, "s2") == t.wait(59 * MINUTE) == big(t, "s3") == []
    assert t.listed()[0].alert.value == 3
    assert t.wait(HOUR) == []
    assert (t.states(), big(t, "s4"), t.wait(22 * HOUR), t.states()) == (["idle"], [], [], ["ended"])
    says(big(t, "s4"))
    t.clock.advance(24 * HOUR)  # With no check in between.
    says(big(t, "s5"))


def test_another_tool_server_or_kind_is_another_alert(t):
    t.configure(TOOLS)
    says(big(t, "s1"))
    says(big(t, "s1", "local:other"), "`local:other`")
    says(big(t, "s1", server="eu"), "on `eu`")
    capped = result("local:report", None, t.clock(), outcome=Outcome.PAYLOAD_CAP, limit=16)
    says(t.turn("s1", turn={"tool_events": (capped,)}), "hit the payload cap", "16 KB")
    assert t.turn("s1", turn={"tool_events": (capped._replace(outcome=Outcome.ERROR),)}) == []


def test_a_finding_with_no_tool_is_the_agents(t):
    t.configure(TOOLS)
    broken = {"findings": (Finding("cache_break", tokens=5000),)}
    says(t.turn("s1", turn=broken), "Agent `support` broke the prompt cache")
    assert t.turn("s2", turn=broken) == []
    says(t.turn("s3", turn=broken, agent="sales"), "Agent `sales`")


def test_findings_of_idle_history_or_of_another_agent_are_silent(t):
    t.configure(TOOLS | {"match": {"agent": "support"}})
    assert big(t, "old", ago=2 * HOUR) == big(t, "s1", agent="sales") == []


@pytest.mark.parametrize("tool", ["", "local:x"])
def test_every_kind_of_finding_has_words_even_without_a_session(quick, tool):
    quick.configure({"name": "any", "kind": "finding"})
    for kind in KINDS_BY_NAME:
        add_strays(quick.keeper, [Finding(kind, tool)])
        says(quick.run(), "Last seen on `main`", "*Fix:*")


def test_the_default_rules_tell_of_a_large_result_that_parlant_keeps(quick):
    quick.configure(rules=type(quick.settings)().rules)
    quick.keeper.book("main", [runaway("s1", quick.clock(), turns=5)])
    says(quick.run(), "oversized result", "rule `findings`")
