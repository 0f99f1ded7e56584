"""Whatever the change feed misses is found and booked."""

import contextlib

import httpx
import pytest

from tests.support.following import AGENT, assert_equals_bill
from tests.support.parlant4.turns import Tool, Turn, play
from turnmeter.model.times import DAY, HOUR, MINUTE
from turnmeter.sources.parlant.api import SourceError


async def struggle(rig, steps):
    for _ in range(steps):
        for step in (rig.follower.poll, rig.follower.sweep):
            with contextlib.suppress(SourceError):
                await step()


@pytest.mark.parametrize(
    ("body", "paths"),
    [
        ({"message": "no route"}, "/sessions/"),
        ({"message": "no route"}, "/events"),
        ({"message": "no route"}, "/agents"),
        ({"detail": "Not Found"}, ""),
    ],
)
async def test_a_gateway_s_404_does_not_mean_that_a_session_is_gone(rig, sim, body, paths):
    for _ in range(300):
        play(sim, sim.open_session(AGENT), Tool("lookup"))
    await rig.start()
    await rig.follower.detect()
    listing = "/sessions"  # It goes on working, so that the reads of its sessions meet the fault.
    rig.transport.fault = lambda request: (
        httpx.Response(404, json=body) if paths in request.url.path and request.url.path != listing else None
    )
    await struggle(rig, 1)
    assert "404" in rig.server.problem

    rig.transport.fault = lambda request: None
    await rig.wait(30)
    assert_equals_bill(rig, sim)
    assert (rig.tools["local:lookup"].calls, rig.server.problem) == (300, None)
    assert {row.agent for row in rig.sessions.values()} == {"Support"}


@pytest.mark.parametrize("behind", [8, 5 * MINUTE])
async def test_the_turns_of_a_pod_whose_clock_is_behind_are_booked_in_two_minutes(rig, sim, session, behind):
    for _ in range(10):
        play(sim, session)
        await rig.step()
        with sim.stamping(-behind):
            play(sim, sim.open_session(AGENT))
        await rig.wait(8)
    assert rig.totals.turns < 20
    await rig.wait(100)
    assert_equals_bill(rig, sim)
    assert rig.server.recovered_turns == 10


@pytest.mark.parametrize(("first", "second", "pause"), [(0, -30, 10), (0, -300, 280), (300, -300, 580)])
@pytest.mark.parametrize("others", [0, 250], ids=["quiet", "busy"])
async def test_a_turn_that_does_not_move_its_session_s_stamp_is_booked(
    rig, sim, session, first, second, pause, others
):
    with sim.stamping(first):
        play(sim, session)
    await rig.step()
    for _ in range(pause // 10):
        await rig.step(10)
    for _ in range(others):
        play(sim, sim.open_session(AGENT))
    listed = session.changed
    with sim.stamping(second):
        hidden = play(sim, session, Tool("lookup"))
    assert session.changed == listed

    for _ in range(10):
        await rig.step(10)
    assert_equals_bill(rig, sim)
    assert not rig.turns[hidden.trace].warmup
    assert rig.tools["local:lookup"].calls == 1


async def test_a_change_that_commits_late_at_a_page_s_edge_is_booked(rig, sim, session, clock):
    sessions = [sim.open_session(AGENT) for _ in range(101)]
    for each in sessions:
        play(sim, each)
        clock.advance(0.1)

    def commit_late(request):
        if "cursor" in request.url.params and not session.usage:
            with sim.stamping(-9):
                play(sim, session)

    rig.transport.fault = commit_late
    await rig.wait(100)
    assert (rig.totals.turns, rig.server.recovered_turns) == (102, 1)
    assert_equals_bill(rig, sim)


async def test_a_turn_from_a_clock_that_is_far_out_is_found_by_the_sweep(rig, sim, session):
    play(sim, session)
    await rig.step(HOUR)
    await rig.wait(4)
    with sim.stamping(-DAY):
        play(sim, session)
    await rig.wait(100)
    assert rig.totals.turns == 1
    await rig.follower.sweep()
    await rig.step()
    assert_equals_bill(rig, sim)
    assert rig.server.recovered_turns == 1


async def test_what_repair_costs(rig, sim, session, parlant):
    for _ in range(250):
        play(sim, sim.open_session(AGENT))
    await rig.wait(4)

    async def requests_in_90_seconds():
        parlant.requests.clear()
        await rig.wait(90)
        return dict(parlant.requests)

    await rig.wait(10)
    # The polls, three pages of recent sessions, and three of the plain listing that clear them.
    assert await requests_in_90_seconds() == {"sessions": 45 + 3 + 3}
    for _ in range(4):
        await requests_in_90_seconds()
    assert await requests_in_90_seconds() == {"sessions": 45 + 1}
    assert rig.server.recovered_turns == 0


@pytest.mark.parametrize("turns_after", [1, 2, 5])
async def test_after_a_restore_new_turns_are_diagnosed_though_offsets_are_used_again(
    rig, sim, session, turns_after
):
    play(sim, session, Tool("lookup"))
    backup = sim.backup()
    for _ in range(2):
        play(sim, session, Tool("lookup"))
    await rig.wait(4)

    sim.restore(backup)
    sim.subscribers.clear()  # The events alone must tell.
    for _ in range(turns_after):
        play(sim, sim.sessions[session.id], Tool("report", 3400, "session"))
    await rig.wait(10)
    assert_equals_bill(rig, sim)
    assert not any(turn.warmup for turn in rig.turns.values())
    assert rig.findings == {("oversized_result", "local:report"): turns_after}
    assert rig.tools["local:lookup"].calls == 3


async def test_deleting_the_last_events_repeats_none_of_the_others(rig, sim, session):
    turn = Turn(sim, session).begin().call(Tool("lookup")).status("typing")
    await rig.wait(4)
    session.events[-1]["deleted"] = True
    turn.call(Tool("lookup")).reply().save()
    await rig.wait(10)
    assert rig.tools["local:lookup"].calls == 2
