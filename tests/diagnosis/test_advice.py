import pytest

from tests.support.turns import Watched, kept, prompt_of, reading
from turnmeter.config.settings import Thresholds
from turnmeter.diagnosis.findings.kinds import KINDS_BY_NAME, explain
from turnmeter.diagnosis.tools import advise
from turnmeter.model.turns import Finding, ToolStats, ToolUse
from turnmeter.sources.parlant.turns import PARLANT
from turnmeter.sources.push.source import PUSH

USE = ToolUse(2, 2, 8000, 8000, 80_000, 160_000_000, 0, 4000, 12_000)._replace(
    cap_saves_tokens=66_000, cap_saves_cost=120_000_000, trim_saves_tokens=30_000, trim_saves_cost=9_000_000
)
REPORT = ToolStats("main", "report", PARLANT, USE)


def blame_of(session):
    return next(iter(session.causes()), None)


def advice_for(evidence):
    return {advice.code: advice for advice in advise(evidence, Thresholds(), "USD")}


def session_keeping(tokens, later_turns, server="main", model="large"):
    session = Watched(server)
    session.turn(reading(2000, model=model))
    session.turn(reading(2000, model=model), calls=[kept("local:fetch_report", tokens)])
    for _ in range(later_turns):
        session.turn(reading(2000 + tokens, 8, model=model))
    return session


def test_blame_tells_what_a_tool_has_cost():
    assert blame_of(session_keeping(3400, 5))[:4] == (
        "tool",
        "local:fetch_report",
        "`local:fetch_report` put 3,400 tokens in the history at turn 2. "
        "They have been re-read by 40 requests since, and have cost about $0.28, 62% of this session.",
        "Return fewer fields, or set its lifespan to `response`.",
    )


def test_blame_without_a_price_speaks_of_tokens():
    cause = blame_of(session_keeping(3400, 5, model="new")).cause
    assert cause.endswith("cost about 138,000 tokens, 62% of the tokens of this session.")


def test_a_large_result_is_blamed_at_once_and_a_small_one_never():
    assert "Every later request will pay for them again" in blame_of(session_keeping(3400, 0)).cause
    assert blame_of(session_keeping(30, 20)) is None
    assert blame_of(Watched()) is None


def test_a_cache_that_keeps_breaking_takes_the_blame_with_its_whole_cost():
    session = Watched("push")
    for number in range(11):
        session.turn(reading(10_000), prompt=prompt_of(system=f"at {number}", tools="t", messages=("m",)))
    assert blame_of(session).cause == (
        "The system message changed. In all, 100,000 tokens missed the prompt cache, which added "
        "about $0.18, 81% of this session."
    )


def test_a_large_kept_result_gets_each_remedy_with_its_saving():
    advice = advice_for(REPORT)
    assert list(advice) == ["response_lifespan", "fewer_fields", "use_metadata", "return_reference"]
    assert advice["response_lifespan"][2:] == (80_000, 160_000_000)
    assert advice["fewer_fields"][2:] == (66_000, 120_000_000)
    assert advice["fewer_fields"].text.endswith(
        "That would have saved about 66,000 tokens ($0.12), if the agent does as well with 1,000."
    )
    assert "payload cap" in advice["use_metadata"].text


def test_a_result_that_is_not_kept_needs_no_other_lifespan():
    search = ToolStats(
        "main",
        "search",
        PARLANT,
        ToolUse(calls=10, result_tokens=30_000, max_tokens=3000, cap_saves_tokens=10_000),
    )
    assert list(advice_for(search)) == ["fewer_fields", "use_metadata"]
    assert advice_for(search)["fewer_fields"][2:] == (10_000, None)


def test_small_results_get_advice_only_once_they_pile_up():
    lookup = ToolStats(
        "main", "lookup", PARLANT, ToolUse(50, 50, 20_000, 20_000, 900_000, 10**9, 0, 500, 2000)
    )
    assert advice_for(lookup) == {}
    assert list(advice_for(lookup._replace(findings={"replay_growth": 1}))) == ["response_lifespan"]


def test_trimming_that_would_lose_money_is_not_advised():
    assert "trim_results" not in advice_for(
        REPORT._replace(profile=PUSH, use=USE._replace(trim_saves_cost=-1))
    )


def test_the_payload_cap_comes_first():
    near = advice_for(REPORT._replace(use=USE._replace(max_payload_bytes=14_000)))
    assert next(iter(near.values())).text.startswith(
        "Its largest result was 13.7 KB, and calls fail above 16 KB."
    )
    assert list(advice_for(ToolStats("main", "dump", PARLANT, ToolUse(2), findings={"payload_cap": 2}))) == [
        "over_payload_cap"
    ]


def test_a_loop_is_never_told_of_parlants_features():
    advice = advice_for(REPORT._replace(profile=PUSH, use=USE._replace(max_payload_bytes=10**6)))
    session = session_keeping(3400, 2, "push")
    findings = [*session.findings(), Finding("oversized_result", "t", detail={"lifespan": "session"})]
    said = str([advice, blame_of(session), [explain(finding, PUSH, "USD") for finding in findings]])
    assert "trim_results" in advice
    assert not any(word in said for word in ("lifespan", "metadata", "payload", "Parlant"))


@pytest.mark.parametrize("kind", KINDS_BY_NAME)
@pytest.mark.parametrize("fields", [(), ("a`b", 3400, 1000, 10**7)])
def test_every_kind_is_explained_with_or_without_evidence(kind, fields):
    for text in explain(Finding(kind, *fields), PARLANT, "USD"):
        assert text.endswith(".")
        assert "None" not in text
        assert text.count("`") % 2 == 0


@pytest.mark.parametrize(
    ("finding", "cause"),
    [
        (
            Finding("payload_cap", "dump", limit=64),
            "`dump` returned more than the 64 KB payload cap, so the call failed.",
        ),
        (
            Finding("cache_break", "", 5000, None, 9_000_000, {"cause": "message", "message": 4}),
            "Message 4 changed: 5,000 tokens missed the prompt cache, for about $0.0090 extra.",
        ),
        (
            Finding(
                "context_limit",
                "",
                9,
                500,
                None,
                {"measure": "messages", "size": 400, "rounds_left": 50},
            ),
            "A request holds 400 messages of the 500 allowed: about 50 rounds left at its present growth.",
        ),
    ],
)
def test_an_explanation_gives_the_evidence(finding, cause):
    assert explain(finding, PARLANT, "USD").cause == cause
