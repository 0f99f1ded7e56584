import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.facts import result
from turnmeter.config.settings import Thresholds
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.model.turns import Lifespan, Outcome
from turnmeter.settings import Settings
from turnmeter.sources.parlant.tool_events import Channel, ToolEvent, read_calls

SESSION, RESPONSE, AUTO = Lifespan.SESSION, Lifespan.RESPONSE, Lifespan.AUTO


def logged(tokens, lifespan, tool="local:a"):
    return result(tool, tokens, 0, lifespan, Channel.RESULT)


def kinds(*tool_events, **thresholds):
    analyst = Analyst(Settings(thresholds=Thresholds(**thresholds)))
    return [finding.kind for finding in analyst.check_calls(read_calls(tool_events, analyst.thresholds))]


@pytest.mark.parametrize(
    ("tokens", "lifespan", "found"),
    [
        (1000, SESSION, []),
        (1001, SESSION, ["oversized_result"]),
        (2000, RESPONSE, []),
        (2001, RESPONSE, ["oversized_result"]),
        (1000, AUTO, []),
        (1001, AUTO, ["demoted_result"]),
        (2001, AUTO, ["oversized_result", "demoted_result"]),
    ],
)
def test_a_measured_result_meets_parlants_thresholds(tokens, lifespan, found):
    assert kinds(logged(tokens, lifespan)) == found


def test_thresholds_can_be_changed():
    assert kinds(logged(600, SESSION), session_result_tokens=500) == ["oversized_result"]
    assert kinds(result("local:a", 3400, 0, SESSION, Channel.WARNING), session_result_tokens=5000) == []


def test_a_stored_result_was_not_demoted_whatever_we_measure():
    assert kinds(logged(1010, AUTO), result("local:a", 1010, 0, AUTO)) == []


def test_parlants_count_and_full_name_win():
    tool_events = result("a", 3300, 0), result("local:a", 3396, 0, SESSION, Channel.WARNING)
    (call,) = read_calls(tool_events, Thresholds())
    assert (call.tool, call.tokens, call.kept) == ("local:a", 3396, True)


def test_tools_of_one_name_in_two_services_stay_apart():
    assert len(read_calls([logged(5, SESSION, "crm:get"), result("shop:get", 5, 0)], Thresholds())) == 2


def test_a_failure_with_no_reason_pairs_with_the_one_that_has_it():
    bare = ToolEvent(Channel.EVENT, "local:a", 0, Outcome.ERROR)
    assert kinds(bare, ToolEvent(Channel.RESULT, "local:a", 0, Outcome.PAYLOAD_CAP, limit=16)) == [
        "payload_cap"
    ]


@given(
    st.lists(st.tuples(st.integers(0, 5000), st.sampled_from([SESSION, RESPONSE])), max_size=60), st.randoms()
)
def test_each_call_comes_out_once_in_whatever_order_it_was_seen(calls, random):
    tool_events = [logged(*call) for call in calls] + [
        result("a", size, 0) for size, life in calls if life is SESSION
    ]
    random.shuffle(tool_events)
    found = read_calls(tool_events, Thresholds())
    assert sorted((call.tokens, call.kept) for call in found) == sorted(
        (size, life is SESSION) for size, life in calls
    )
