import pytest

from tests.support.parlant4.turns import prose
from tests.support.watching import ScriptedParlant3, Watching, frame, result_frame, started, usage_frames
from turnmeter.model.times import DAY
from turnmeter.sources.parlant import listener
from turnmeter.sources.parlant.source import ParlantSource

END = "Histogram 'eng.process' recorded duration=2.5 attributes=None"


@pytest.fixture
def parlant(clock):
    parlant = ScriptedParlant3(clock)
    parlant.open("s")
    return parlant


@pytest.fixture
async def rig(sqlite_ledger, clock, parlant):
    rig = await Watching(sqlite_ledger, clock, parlant, default_model="acme:large").start()
    await rig.step()
    return rig


def converse(rig, parlant, trace, *frames, session="s"):
    parlant.begin(session, trace)
    parlant.end(session, trace)
    for heard in (started(session), *frames):
        rig.hear(heard)


def usage(rig):
    totals = rig.totals
    return totals.turns, totals.requests, totals.input_tokens, totals.cache_read_tokens, totals.output_tokens


async def test_frames_are_booked_once_the_turn_has_gone_quiet(ledger, clock, parlant):
    rig = await Watching(ledger, clock, parlant).start()
    await rig.step()
    same = usage_frames("t", 1000, 50, 800, "gpt-4.1")
    converse(rig, parlant, "t", *same, *usage_frames("t", 300, 5, model=None, seconds=2))
    await rig.step()
    for heard in usage_frames("t", 1000, 50, 800, "gpt-4.1", seconds=3):  # Analysis goes on after `ready`.
        rig.hear(heard)
    await rig.step()
    assert usage(rig) == (0, 0, 0, 0, 0)
    await rig.wait(4)
    assert usage(rig) == (1, 3, 2300, 1600, 105)
    assert [(c.model, c.cost) for c in rig.charges] == [
        ("gpt-4.1", 1_200_000),
        ("unknown", None),
        ("gpt-4.1", 1_200_000),
    ]
    assert (rig.server.kind, rig.server.usage_source, rig.totals.lower_bound_turns) == ("parlant3", "logs", 0)


async def test_the_default_model_prices_frames_that_name_none(rig, parlant):
    converse(rig, parlant, "t", *usage_frames("t", 1000, 50, model=None))
    await rig.wait(8)
    assert [(c.provider, c.model, c.cost) for c in rig.charges] == [("acme", "large", 2_500_000)]


async def test_identical_frames_are_two_requests_but_a_second_subscription_adds_none(rig, parlant):
    frames = usage_frames("t", 100, model=None) * 2
    converse(rig, parlant, "t", *frames)
    rig.connection = listener.LogConnection(0)
    for heard in frames:
        rig.hear(heard)
    await rig.wait(8)
    assert usage(rig) == (1, 2, 200, 0, 0)


async def test_a_request_after_the_close_is_added_late(rig, parlant):
    converse(rig, parlant, "t", *usage_frames("t", 100))
    await rig.wait(8)
    for heard in usage_frames("t", 50, seconds=9):
        rig.hear(heard)
    await rig.wait(8)
    assert usage(rig) == (1, 2, 150, 0, 0)
    assert rig.turns["t"].breakdown.exported.late == 1


async def test_a_slow_model_keeps_the_turn_open_where_the_server_marks_ends(rig, parlant):
    converse(rig, parlant, "t1", *usage_frames("t1", 100), frame("TRACE", "t1", END))
    await rig.wait(8)
    converse(rig, parlant, "t2", *usage_frames("t2", 100))
    await rig.wait(20)
    for heard in (*usage_frames("t2", 50, seconds=20), frame("TRACE", "t2", END, 20)):
        rig.hear(heard)
    await rig.wait(8)
    assert usage(rig) == (2, 3, 250, 0, 0)
    assert rig.turns["t2"].breakdown.exported.late == 0


async def test_results_are_measured_and_paired_with_their_events(rig, parlant):
    cap = "Tool error (tool='dump'): url='u', arguments='{}', Response exceeds 16KB limit"
    parlant.begin("s", "t")
    parlant.tool("s", "t", "report", prose(3400))
    parlant.tool("s", "t", "dump", "Tool call error", error_details=cap)
    parlant.end("s", "t")
    for heard in (
        started("s"),
        result_frame("t", "report", prose(3400)),
        result_frame("t", "docs", prose(2600), lifespan="response"),
        result_frame("t", "help", prose(1500), lifespan="response"),
        frame("ERROR", "t", f"Execution::Result: Tool call failed (built-in:dump/c3)\n{[cap + chr(10)]}"),
        frame("ERROR", "t", f"Execution::Error: ToolId: built-in:dump', Arguments:\n{cap}"),
    ):
        rig.hear(heard)
    await rig.wait(8)
    assert rig.findings == {
        ("oversized_result", "built-in:report"): 1,
        ("oversized_result", "built-in:docs"): 1,
        ("payload_cap", "built-in:dump"): 1,
    }
    assert {tool: (row.calls, row.kept_calls) for tool, row in rig.tools.items()} == {
        "built-in:report": (1, 1),
        "built-in:docs": (1, 0),
        "built-in:help": (1, 0),
        "built-in:dump": (1, 0),
    }


async def test_a_cancelled_turn_is_a_lower_bound(rig, parlant):
    parlant.begin("s", "t")
    parlant.status("s", "t", "cancelled")
    for heard in (started("s"), *usage_frames("t", 978)):
        rig.hear(heard)
    await rig.wait(8)
    assert (rig.totals.input_tokens, rig.totals.lower_bound_turns) == (978, 1)


async def test_a_turn_that_never_ends_is_a_lower_bound_once_another_follows_it(rig, parlant):
    parlant.begin("s", "cut")
    for heard in (started("s"), *usage_frames("cut", 100)):
        rig.hear(heard)
    await rig.wait(20)
    assert rig.totals.turns == 0
    converse(rig, parlant, "next", *usage_frames("next", 50))
    await rig.wait(30)
    assert usage(rig) == (2, 2, 150, 0, 0)
    assert [turn.lower_bound for turn in rig.turns.values()] == [True, False]


@pytest.mark.parametrize("fault", ["disconnect", "restart", "joined late", "overflow"])
async def test_a_turn_that_may_have_lost_frames_is_a_lower_bound(rig, parlant, fault, monkeypatch):
    converse(rig, parlant, "t", *usage_frames("t", 100, seconds=60 if fault == "joined late" else 0.1))
    if fault == "disconnect":
        rig.reconnect()
    elif fault == "overflow":
        monkeypatch.setattr(listener, "MAX_QUEUED_BYTES", 1)
        rig.hear(usage_frames("t", 5)[0])
    await rig.follower.flush()
    if fault == "restart":
        await rig.start()
    await rig.wait(10)
    assert (rig.totals.input_tokens, rig.totals.lower_bound_turns) == (100, 1)
    assert rig.server.skipped_records == (fault == "overflow")


async def test_a_turn_that_had_finished_before_a_disconnection_is_whole(rig, parlant):
    converse(rig, parlant, "t", *usage_frames("t", 100), frame("TRACE", "t", END))
    rig.reconnect()
    await rig.wait(8)
    assert (rig.totals.turns, rig.totals.lower_bound_turns) == (1, 0)


async def test_the_sweep_finds_turns_that_the_logs_missed_and_calls_them_unmetered(rig, parlant):
    parlant.begin("s", "t")
    parlant.end("s", "t")
    await rig.wait(12)
    assert (rig.totals.turns, rig.totals.unmetered_turns, rig.totals.known_cost) == (1, 1, None)
    assert rig.server.log_disconnected_seconds >= 9


async def test_the_plug_in_and_the_logs_together_count_once(rig, parlant):
    converse(rig, parlant, "t", *usage_frames("t", 1000, 50), *usage_frames("t", 500, 5, seconds=1))
    parlant.record("s", "t", 1000, 50)
    await rig.step()
    parlant.record("s", "t", 1500, 55, requests=2)
    await rig.wait(12)
    assert usage(rig) == (1, 2, 1500, 0, 55)
    assert (rig.totals.cost, rig.server.usage_source) == (3_550_000, "metadata")


async def test_a_record_that_comes_after_the_frames_were_booked_adds_only_what_they_missed(rig, parlant):
    converse(rig, parlant, "t", *usage_frames("t", 1000, 50, model="other-name"))
    rig.reconnect()
    await rig.wait(10)
    parlant.record("s", "t", 1500, 55, requests=2)
    await rig.wait(4)
    assert usage(rig) == (1, 2, 1500, 0, 55)
    assert rig.totals.lower_bound_turns == 0


async def test_the_plug_ins_history_is_read_with_what_it_could_not_meter(sqlite_ledger, clock, parlant):
    for number in range(150):
        parlant.open(f"s{number}")
        parlant.begin(f"s{number}", f"t{number}")
        parlant.end(f"s{number}", f"t{number}")
        parlant.record(f"s{number}", f"t{number}", 10, requests=3, unmetered=2 if number == 0 else 0)
    clock.advance(DAY)
    rig = await Watching(sqlite_ledger, clock, parlant).start()
    await rig.wait(4)
    assert usage(rig) == (150, 448, 1500, 0, 0)
    assert (rig.totals.unmetered_requests, rig.totals.lower_bound_turns) == (2, 1)
    assert all(turn.history for turn in rig.turns.values())
    await rig.wait(4)
    since = clock() + 1
    await rig.wait(8)
    assert parlant.counts(since) == {"sessions": 4}  # A page for each step, and no session is read again.


async def test_sweeps_take_a_page_at_a_time_and_slow_down_as_pages_get_slower(rig, parlant, clock):
    for number in range(250):
        parlant.open(f"s{number}")
    since = clock() + 1
    await rig.step()
    assert parlant.counts(since)["sessions"] == 1
    assert [rig.follower.sweeper.pause(took) for took in (0.01, 0.5, 3)] == [2, 10, 60]


async def test_usage_outside_any_session_counts_but_a_turn_s_waits_for_its_session(rig):
    lost_turn = *usage_frames("lost", 100), frame("TRACE", "lost", END)
    for heard in (*usage_frames("<main>", 800, 10), *usage_frames("evaluation", 30), *lost_turn):
        rig.hear(heard)
    await rig.wait(70)
    assert {(charge.agent, charge.input_tokens) for charge in rig.charges} == {
        ("outside-sessions", 800),
        ("outside-sessions", 30),
    }
    assert (rig.server.unattributed_tokens, rig.totals.unmetered_turns) == (100, 0)
    assert all(turn.warmup for turn in rig.turns.values())


async def test_usage_outside_any_session_counts_once_with_the_plugin(rig, parlant, clock):
    parlant.open("own")
    parlant.sessions["own"]["agent_id"] = "outside-sessions"
    parlant.record("own", f"outside-{clock():.0f}", 800, 10)
    for heard in usage_frames("<main>", 800, 10):
        rig.hear(heard)
    await rig.wait(70)
    assert (usage(rig), rig.server.unattributed_tokens) == ((1, 1, 800, 0, 10), 0)


@pytest.mark.parametrize(("version", "advised"), [("3.3.2", True), ("3.2.2", False), (None, True)])
async def test_the_plugin_is_advised_only_where_it_can_be_loaded(sqlite_ledger, clock, version, advised):
    rig = await Watching(sqlite_ledger, clock, parlant := ScriptedParlant3(clock, version=version)).start()
    parlant.open("s")
    await rig.wait(4)
    status = ParlantSource().status(rig.server, rig.settings, clock())
    assert ["turnmeter plugin" in text for text in (status.fix_for_unmetered, status.no_usage)] == [
        advised
    ] * 2
    for missed in ("cancelled", "Start-up work", "Embedding", "context variables", "retrievers"):
        assert any(missed in sentence for sentence in status.misses)


async def test_an_utterance_is_found_in_a_recent_session(rig, parlant):
    converse(rig, parlant, "t1", *usage_frames("t1", 100))
    await rig.wait(8, sweep=False)
    parlant.end("s", "t2")
    rig.hear(usage_frames("t2", 50)[0])
    await rig.wait(16, sweep=False)
    assert usage(rig) == (2, 2, 150, 0, 0)


async def test_a_start_frame_that_comes_before_the_first_event_is_not_lost(rig, parlant):
    parlant.emit("s", "<main>", "message", {"message": "Hello"}, "customer")
    rig.hear(started("s"))
    await rig.step(sweep=False)
    parlant.status("s", "t", "acknowledged")
    parlant.end("s", "t")
    await rig.wait(10, sweep=False)
    assert rig.totals.turns == 1


async def test_production_stays_within_the_rate_limits_and_sends_a_refused_key_once(
    sqlite_ledger, clock, caplog
):
    parlant = ScriptedParlant3(clock, production=True)
    rig = await Watching(sqlite_ledger, clock, parlant, api_key="secret-key").start()
    await rig.step()
    for number in range(70):
        parlant.open(f"s{number}")
        converse(rig, parlant, f"t{number}", *usage_frames(f"t{number}", 10), session=f"s{number}")
    await rig.wait(200)
    assert usage(rig) == (70, 70, 700, 0, 0)
    assert rig.server.unattributed_tokens == 0
    assert [key for *_, key in parlant.log if key] == ["Bearer secret-key"]
    reads = [time for time, route, _ in parlant.log if route == "session"]
    assert all(later - earlier > 60 for earlier, later in zip(reads, reads[30:], strict=False))
    assert rig.server.listing_refused
    assert "broadcast" in rig.server.problem
    assert "secret-key" not in caplog.text + rig.server.problem


async def test_an_upgrade_to_a_version_with_a_feed_is_noticed(rig, parlant):
    parlant.sessions["s"] |= {"modified_utc": parlant.sessions["s"]["creation_utc"]}
    await rig.wait(6)
    assert (rig.server.kind, rig.server.usage_source) == ("parlant4_alpha", "metadata")
