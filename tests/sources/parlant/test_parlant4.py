import asyncio

import httpx
import pytest

from tests.support.following import AGENT, Faulty, assert_equals_bill
from tests.support.parlant4.simulation import Agent
from tests.support.parlant4.turns import Tool, Turn, play, warm_up
from tests.support.watching import Watching, frame
from turnmeter.model.times import DAY, HOUR
from turnmeter.sources.parlant.api import SourceError


async def test_history_and_live_turns_equal_the_bill(ledger, clock, sim, parlant):
    rig = Watching(ledger, clock, Faulty(parlant))
    sessions = [sim.open_session(AGENT, f"c{number}", ("vip",)) for number in range(120)]
    old = [play(sim, session, Tool("lookup", charge="0.002")) for session in sessions]
    clock.advance(DAY)
    await rig.start()
    sim.subscribers.append(rig.hear)
    await rig.step()
    live = play(sim, sessions[0], Tool("report", 3400, "session"))
    await rig.wait(6)

    assert_equals_bill(rig, sim)
    assert rig.totals.reported_cost == rig.totals.cost > 0
    assert [rig.turns[turn.trace].history for turn in (old[0], live)] == [True, False]
    assert rig.findings == {("oversized_result", "local:report"): 1}
    row = rig.sessions[sessions[0].id]
    assert (row.agent, row.agent_id, row.customer, row.labels) == ("Support", "a1", "c0", ["vip"])
    assert (rig.server.kind, rig.server.sessions, rig.server.reading_history) == ("parlant4", 120, False)


async def test_an_empty_server_is_healthy_until_it_can_be_told_apart(rig, sim):
    await rig.start()
    await rig.step()
    assert (rig.server.kind, rig.server.problem, rig.server.last_poll) == (None, None, rig.clock())
    play(sim, sim.open_session(AGENT))
    await rig.wait(4)
    assert_equals_bill(rig, sim)


async def test_an_idle_poll_is_one_request_and_a_changed_session_two_more(rig, sim, parlant):
    sessions = [sim.open_session(AGENT) for _ in range(250)]
    await rig.start()
    await rig.wait(14)
    parlant.requests.clear()
    await rig.step()
    assert parlant.requests == {"sessions": 1}
    play(sim, sessions[7])
    await rig.wait(10)
    assert parlant.requests == {"sessions": 6, "session": 1, "events": 1}


@pytest.mark.parametrize(("delay", "late"), [(6, 0), (60, 1)])
async def test_usage_saved_after_ready_is_booked(rig, sim, session, delay, late):
    turn = Turn(sim, session).begin().reply()
    await rig.wait(delay)
    assert (rig.totals.turns, rig.totals.unmetered_turns) == (late, late)
    turn.save()
    await rig.step()
    assert_equals_bill(rig, sim)
    assert (rig.totals.unmetered_turns, rig.turns[turn.trace].breakdown.exported.late) == (0, late)


async def test_a_turn_that_waits_for_a_slow_tool_stays_open_until_it_is_abandoned(rig, sim, session):
    Turn(sim, session).begin()
    await rig.wait(4)
    await rig.step(300)
    assert rig.totals.turns == 0
    await rig.step(400)
    assert (rig.totals.turns, rig.totals.unmetered_turns) == (1, 1)


async def test_more_without_a_cursor_falls_back_to_the_whole_list(rig, sim, parlant):
    parlant.gives_cursors = False
    sessions = [sim.open_session(AGENT) for _ in range(130)]
    await rig.start()
    await rig.wait(4)
    for session in sessions:
        play(sim, session)
    await rig.step()
    assert_equals_bill(rig, sim)


async def test_a_session_deleted_between_listing_and_reading_is_passed_over(rig, sim, session):
    play(sim, session)
    await rig.step()
    booked, doomed = rig.totals, sim.open_session(AGENT)
    play(sim, session), play(sim, doomed)

    def delete_once_listed(request):
        if request.url.path.startswith("/sessions/") and sim.sessions:
            sim.delete_session(session), sim.delete_session(doomed)

    rig.transport.fault = delete_once_listed
    await rig.step()
    assert (rig.totals, rig.server.problem, rig.server.sessions) == (booked, None, 1)


async def test_warm_ups_cancellations_and_compactions_are_marked(rig, sim, session):
    first = warm_up(sim, session)
    cancelled = Turn(sim, session).begin().cancel().save()
    compacted = Turn(sim, session).begin().reply().compact().save()
    await rig.step()
    turns = [rig.turns[turn.trace] for turn in (first, cancelled, compacted)]
    assert [(t.number, t.warmup, t.lower_bound, t.compacted) for t in turns] == [
        (1, True, False, False),
        (2, False, True, False),
        (3, False, False, True),
    ]
    assert rig.totals.lower_bound_turns == 1
    assert rig.totals.lower_bound_cost == turns[1].totals.cost > 0


async def test_each_kind_of_finding_counts_once_although_log_and_events_both_show_it(rig, sim, session):
    tools = [Tool("kept", 3400, "session"), Tool("passing", 2600, "response"), Tool("auto", 2600)]
    tools += [Tool("middling", 1400), Tool("huge", 9000), Tool("slow", fault="timeout"), Tool("small")]
    turn = Turn(sim, session).begin().load_variable("profile", 1500)
    for tool in [*tools, Tool("broken", fault="error"), Tool("broken", fault="error")]:
        turn.call(tool)
    turn.reply().save()
    await rig.wait(10)
    assert rig.findings == {
        ("oversized_result", "local:kept"): 1,
        ("oversized_result", "local:passing"): 1,
        ("oversized_result", "local:auto"): 1,
        ("demoted_result", "local:auto"): 1,
        ("demoted_result", "local:middling"): 1,
        ("payload_cap", "local:huge"): 1,
        ("tool_timeout", "local:slow"): 1,
        ("tool_error", "local:broken"): 2,
        ("oversized_variable", "profile"): 1,
    }
    assert {name: (row.calls, row.kept_calls) for name, row in rig.tools.items() if row.kept_calls} == {
        "local:kept": (1, 1),
        "local:small": (1, 1),
    }
    assert (rig.tools["local:kept"].max_tokens, rig.tools["local:broken"].calls) == (3400, 2)


async def test_frames_that_come_after_the_turn_closed_pair_with_its_events(rig, sim, session):
    held = []
    sim.subscribers[:] = [held.append]
    play(sim, session, Tool("kept", 3400, "session"), Tool("huge", 9000), Tool("passing", 2600, "response"))
    await rig.step()
    assert len(rig.findings) == 2
    for late in held:
        rig.hear(late)
    await rig.step()
    assert sorted(rig.findings.values()) == [1, 1, 1]
    assert [row.calls for row in rig.tools.values()] == [1, 1, 1]


async def test_a_warning_without_a_session_counts_once_even_if_its_turn_shows_up(rig, sim, session):
    turn = Turn(sim, session)
    rig.hear(frame("ERROR", turn.trace, "Tool call timed out after 180.0s (local:slow)"))
    await rig.wait(10)
    assert rig.findings == {("tool_timeout", "local:slow"): 1}
    sim.subscribers.clear()
    turn.begin().call(Tool("slow", fault="timeout")).reply().save()
    await rig.wait(10)
    assert rig.findings == {("tool_timeout", "local:slow"): 1}
    assert rig.tools["local:slow"].calls == 1


async def test_a_restart_between_any_two_steps_changes_nothing(rig, sim, session):
    turn = Turn(sim, session)
    for step in (turn.begin, lambda: turn.call(Tool("kept", 3400, "session")), turn.reply, turn.save):
        step()
        await rig.step()
        await rig.start()
    await rig.wait(30)
    assert_equals_bill(rig, sim)
    assert rig.findings == {("oversized_result", "local:kept"): 1}


async def test_two_watchers_of_one_server_count_once(ledger, clock, sim, parlant):
    rigs = [await Watching(ledger, clock, Faulty(parlant)).start() for _ in range(2)]
    sim.subscribers += [rig.hear for rig in rigs]
    session = sim.open_session(AGENT)
    for _ in range(4):
        play(sim, session, Tool("passing", 2600, "response"), Tool("broken", fault="error"))
        await asyncio.gather(*(rig.step() for rig in rigs))
    await asyncio.gather(*(rig.wait(6) for rig in rigs))
    assert_equals_bill(rigs[0], sim)
    assert rigs[0].findings == {("oversized_result", "local:passing"): 4, ("tool_error", "local:broken"): 4}


async def test_a_bad_record_is_counted_once_and_its_neighbours_go_on(rig, sim, session):
    session.usage["bad"] = {"requests": {"acme:large": {"input_tokens": -1}}}
    for _ in range(3):
        play(sim, session)
        await rig.step()
    assert_equals_bill(rig, sim)
    assert rig.server.skipped_records == 1


async def test_a_session_that_fails_holds_up_no_other_and_is_read_after_a_restart(rig, sim, session):
    broken = sim.open_session(AGENT)
    play(sim, broken), play(sim, session)
    rig.transport.fault = lambda request: broken.id in request.url.path and httpx.Response(500)
    await rig.wait(20)
    assert rig.totals.turns == 1
    assert "answered 500" in rig.server.problem
    rig.transport.fault = lambda request: None
    await rig.start()
    await rig.step()
    assert_equals_bill(rig, sim)
    assert rig.server.problem is None


async def test_usage_is_booked_even_if_the_events_cannot_be_read(rig, sim, session):
    rig.transport.fault = lambda request: request.url.path.endswith("/events") and httpx.Response(500)
    play(sim, session, Tool("broken", fault="error"))
    await rig.wait(10)
    assert_equals_bill(rig, sim)
    rig.transport.fault = lambda request: None
    await rig.wait(4)
    assert rig.findings == {("tool_error", "local:broken"): 1}
    assert not rig.follower.state.progress.retry


async def test_an_outage_is_shown_and_loses_nothing(rig, sim, session, caplog):
    rig.transport.fault = lambda request: httpx.Response(200, text="<html>Maintenance</html>")
    good_poll = rig.server.last_poll
    for _ in range(3):
        play(sim, session)
        with pytest.raises(SourceError):
            await rig.step()
    assert rig.server.last_poll == good_poll
    assert "web page" in rig.server.problem
    assert caplog.text.count("web page") == 1
    rig.transport.fault = lambda request: None
    await rig.step()
    assert_equals_bill(rig, sim)


async def test_a_change_that_is_stored_behind_a_later_one_is_seen(rig, sim, session, clock):
    other = sim.open_session(AGENT)
    play(sim, other)
    await rig.step()
    sim.clock = lambda: clock() - 3.5
    play(sim, session)
    sim.clock = clock
    await rig.step()
    assert_equals_bill(rig, sim)


@pytest.mark.parametrize(("back", "next_poll"), [(HOUR, 2), (16, 8)])
async def test_the_feed_follows_a_server_whose_clock_is_set_back(rig, sim, session, clock, back, next_poll):
    play(sim, session)
    await rig.wait(12)
    sim.clock = lambda: clock() - back
    play(sim, sim.open_session(AGENT))
    await rig.step(next_poll)  # In the second case, its clock has passed the watermark again by then.
    await rig.wait(4)
    assert_equals_bill(rig, sim)


async def test_a_streamed_message_is_measured_once_it_is_whole(rig, sim, session):
    turn = Turn(sim, session).begin(0)
    event = sim.emit(session, turn.trace, "message", "ai_agent", {"message": "the", "chunks": ["the"]})
    await rig.step()
    event["data"] = {"message": "the box was sent", "chunks": ["the", " box was sent", None]}
    turn.status("ready", stage="completed").save()
    await rig.step()
    assert rig.turns[turn.trace].message_tokens == 4


async def test_a_renamed_agent_keeps_its_id_and_each_charge_the_name_of_its_time(rig, sim, session):
    play(sim, session)
    await rig.wait(6)
    sim.agents[AGENT.id] = Agent(AGENT.id, "Helpdesk")
    await rig.step(HOUR)  # Names are read again after this long.
    play(sim, session)
    await rig.wait(6)
    assert list(dict.fromkeys((charge.agent_id, charge.agent) for charge in rig.charges)) == [
        ("a1", "Support"),
        ("a1", "Helpdesk"),
    ]


async def test_a_session_s_release_wins_over_its_server_s_which_is_not_for_history(
    sqlite_ledger, clock, sim, parlant
):
    rig = Watching(sqlite_ledger, clock, Faulty(parlant), release="2.0")
    plain, marked = sim.open_session(AGENT), sim.open_session(AGENT)
    marked.metadata["release"] = "canary"
    play(sim, plain)
    clock.advance(DAY)
    await rig.start()
    await rig.wait(6)
    for session in (plain, marked):
        play(sim, session)
        await rig.wait(6)
    assert list(dict.fromkeys(charge.release for charge in rig.charges)) == ["", "2.0", "canary"]


async def test_signals_are_no_strays_if_their_turn_was_booked_a_moment_ago(rig, sim, session):
    turn = play(sim, session, Tool("report", 3400, "session"))
    await rig.follower.poll()
    await rig.follower.flush()
    await rig.follower.state.store_strays([turn.trace])  # As if the turn had been looked for before the poll.
    await rig.wait(10)
    assert rig.findings == {("oversized_result", "local:report"): 1}
