from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.support import planted
from tests.support.turns import Watched, dropped, kept, prompt_of, reading
from turnmeter.diagnosis.state import MAX_TOOLS
from turnmeter.model.turns import BILL_KINDS, Replay, ToolResult, breakdown_of
from turnmeter.model.usage import Money


def with_report(server="main"):
    """A session whose second turn kept 3,000 tokens."""
    session = Watched(server)
    session.turn(reading(2000, 8))
    session.turn(reading(2400, 8) if server == "main" else reading(5000), calls=[kept("report", 3000)])
    return session


def test_a_kept_result_is_replayed_by_each_request_of_later_turns():
    session = with_report()
    assert session.changes[1].replays == []
    change = session.turn(
        reading(5100, 7), reading(5000, model="small"), reading(9000, model="text-embedding")
    )
    assert change.replays == [Replay("report", 24_000, 21_000 * 2000 + 3000 * 500)]
    session.turn(reading(5200, 2))
    ((tool, own),) = session.state.kept_results.items()
    assert (tool, own.added, own.results, own.first_turn) == ("report", 3000, 1, 2)
    assert (own.requests, own.replayed_tokens, own.cost) == (10, 30_000, 55_500_000)


def test_a_replay_is_priced_by_its_place_after_the_instructions():
    change = with_report().turn(reading(5000, cached=3500, written=500, output=900))
    assert change.replays == [Replay("report", 3000, 1500 * 200 + 500 * 2500 + 1000 * 2000)]


def test_a_reported_cost_is_shared_out():
    cent = Money(Decimal("0.01"), "USD")
    assert with_report().turn(reading(6000, reported=cent)).replays[0].cost == 5_000_000
    assert with_report().turn(reading(6000, model="new", reported=cent)).replays[0].cost == 5_000_000


def test_unpriced_requests_are_replayed_apart():
    session = with_report()
    change = session.turn(reading(5000, 2), reading(5000, model="new"))
    assert change.replays == [Replay("report", 6000, 12_000_000), Replay("report", 3000, None)]
    assert [kept.requests for kept in session.state.kept_results.values()] == [3]


def test_a_result_that_was_not_kept_is_not_replayed():
    session = Watched()
    session.turn(reading(5000), calls=[dropped("search", 3000)])
    assert session.turn(reading(5000)).replays == []
    assert not any(kept.added for kept in session.state.kept_results.values())


def test_replay_ends_with_the_turn_that_compacts():
    session = with_report()
    assert session.turn(reading(5000), calls=[kept("other", 500)], compacted=True).replays
    assert session.turn(reading(5000)).replays == []


def test_no_more_is_replayed_than_the_prompt_grew():
    session = Watched()
    session.turn(reading(2000, 8))
    session.turn(reading(3500, 8), calls=[kept("report", 3000)])
    allowance_for_noise = 2000 // 4
    assert session.turn(reading(2300, 8)).replays[0].tokens == (300 + allowance_for_noise) * 8


def test_a_mean_that_dips_with_the_mix_of_requests_is_not_capped():
    assert with_report().turn(reading(4600, 8)).replays[0].tokens == 3000 * 8


def test_a_small_request_replays_at_most_its_input():
    assert with_report().turn(reading(5000), reading(300, model="small")).replays[0].tokens == 3300


def test_uncounted_requests_are_taken_as_one():
    uncounted = replace(reading(11_000), usage=reading(11_000).usage._replace(requests=0))
    assert with_report().turn(uncounted).replays[0].tokens == 3000


def test_a_loop_replays_what_its_request_still_holds():
    def prompt(*sizes):
        return prompt_of(results=tuple(ToolResult("read", size, at) for at, size in enumerate(sizes)))

    session = Watched("push")
    session.turn(reading(5000), calls=[kept("read", 3000)], prompt=prompt(3000))
    second = session.turn(reading(7000, cached=5000), calls=[kept("read", 2000)], prompt=prompt(3000, 2000))
    trimmed = session.turn(reading(4010), prompt=prompt(10, 2000))
    assert session.changes[0].replays == []
    assert second.replays == [Replay("read", 3000, 3000 * 200)]
    assert trimmed.replays[0].tokens == 2010


def test_trimming_that_a_loop_does_not_report_shows_in_its_input():
    assert with_report("push").turn(reading(2400)).replays[0].tokens in (399, 400)


def test_a_result_seen_before_its_call_is_counted_once():
    session, prompt = Watched("push"), prompt_of(results=(ToolResult("read", 3000, 2),))
    session.turn(reading(5100), prompt=prompt)
    session.turn(reading(5000), prompt=prompt, calls=[kept("read", 3000)], gap=-5)
    read = session.state.kept_results["read"]
    assert (read.added, read.results) == (3000, 1)


def test_the_trend_of_a_long_session_stays_small_and_keeps_the_most_expensive():
    session = with_report()
    for number in range(1000):
        session.turn(reading(9000 + 20 * number, model=f"m{number % 7}"), calls=[kept(f"tool_{number}", 20)])
    assert len(session.stored) < 2500
    assert len(session.state.kept_results) == MAX_TOOLS
    assert max(session.state.kept_results.items(), key=lambda item: item[1].cost or 0)[0] == "report"


@st.composite
def turns(draw):
    prompt = draw(st.integers(0, 300_000))
    cached = draw(st.integers(0, prompt))
    model = draw(st.sampled_from(["large", "small", "new"]))
    results = st.tuples(st.sampled_from("abc"), st.integers(0, 50_000))
    marks = st.sampled_from([None, "x", "y"])
    listed = prompt_of(
        system=draw(marks),
        tools=draw(marks),
        messages=tuple(draw(st.lists(st.sampled_from("xy"), max_size=4))),
        results=tuple(ToolResult(*result, 0) for result in draw(st.lists(results, max_size=3))),
    )
    written = draw(st.integers(0, prompt - cached))
    return reading(prompt, draw(st.integers(1, 9)), cached, model, written), {
        "calls": [kept(*result) for result in draw(st.lists(results, max_size=3))],
        "gap": draw(st.integers(-100, 400)),
        "compacted": draw(st.integers(0, 9)) == 9,
        "prompt": draw(st.sampled_from([None, listed])),
    }


@given(st.sampled_from(["main", "push"]), st.lists(turns(), max_size=10))
def test_no_more_is_ever_attributed_than_was_billed(server, script):
    session = Watched(server)
    for one, fields in script:
        change = session.turn(one, **fields)
        assert all(replay.tokens > 0 and (replay.cost or 0) >= 0 for replay in change.replays)
        assert sum(replay.tokens for replay in change.replays) <= change.totals.input_tokens
        assert sum(replay.cost or 0 for replay in change.replays) <= change.totals.cost
        assert all(
            share.tokens > 0 and (share.cost or 0) >= 0 for share in change.shares if share.kind in BILL_KINDS
        )
        assert min(breakdown_of(change.shares, change.totals.input_tokens, change.totals.cost)["other"]) >= 0


def test_planted_causes_are_found_and_innocent_sessions_left_alone():
    sessions = 210
    score = planted.score(sessions)
    assert score["ranked_first"] >= 0.95 * sessions
    assert score["named"] >= 0.95 * sessions
    assert score["accused"] <= 0.02 * sessions
