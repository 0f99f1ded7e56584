from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.backends import promtool, samples, scraped
from tests.support.facts import Keeper, reading, result, session, settings, turn
from turnmeter.alerts.checks import Checker
from turnmeter.ledger import servers
from turnmeter.ledger.database import Ledger, LedgerUnavailable
from turnmeter.model.times import DAY, HOUR
from turnmeter.model.turns import Outcome
from turnmeter.model.usage import ModelUsage, Usage
from turnmeter.sources.parlant.turns import PARLANT, UsageSource
from turnmeter.telemetry.snapshot import scrape


def by(label, text, name, **labels):
    return {found[label]: value for found, value in samples(text, name, **labels)}


def test_token_kinds_do_not_overlap_and_money_is_exact(both, clock):
    both.book(turn(clock(), ModelUsage("acme", "large", Usage(2, 1000, 800, 100, 0, 50))))
    text = both.scrape()
    kinds = {"uncached_input": 100, "cache_read": 800, "cache_write": 100, "output": 50}
    assert by("kind", text, "turnmeter_tokens_total") == kinds
    assert (
        'turnmeter_cost_total{agent="support",model="large",provider="acme",server="main"} 0.00111\n' in text
    )
    assert scraped(text, "turnmeter_requests_total") == 2
    assert scraped(text, "turnmeter_turn_cached_ratio_sum") == 0.8
    ratios = by("le", text, "turnmeter_turn_cached_ratio_bucket")
    assert (ratios["0.7"], ratios["0.8"], ratios["+Inf"]) == (0, 1, 1)


def test_an_unpriced_model_is_not_free(rig):
    rig.spend(1_000_000, model="acme:new")
    text = rig.scrape()
    assert scraped(text, "turnmeter_unpriced_tokens_total") == 1_000_000
    assert scraped(text, "turnmeter_cost_total") is None
    assert scraped(text, "turnmeter_spend_today") is None
    assert scraped(text, "turnmeter_turn_cost_count") == 0


def test_missing_usage_stays_out_of_averages_and_no_input_has_no_ratio(rig, clock):
    rig.book(turn(clock()), turn(clock(), reading(0)))
    text = rig.scrape()
    assert scraped(text, "turnmeter_turns_total") == 2
    assert scraped(text, "turnmeter_unmetered_turns") == 1
    assert scraped(text, "turnmeter_turn_input_tokens_count") == 1
    assert scraped(text, "turnmeter_turn_cached_ratio_count") == 0


def test_history_is_in_the_gauges_and_starts_counters_at_zero(both, clock):
    before = clock() - HOUR
    both.book(turn(before, reading(1_000_000), tool_events=(result("local:report", 5000, before),)))
    text = both.scrape()
    assert scraped(text, "turnmeter_spend_today") == 2
    for name in ("tokens_total", "cost_total", "turns_total", "findings_total", "tool_result_tokens_count"):
        assert scraped(text, f"turnmeter_{name}") == 0, name


def test_a_revised_turn_moves_counters_but_is_observed_once(rig, clock):
    for tokens in (1000, 1500, 1500):
        rig.book(turn(clock(), reading(tokens), id="t", source=UsageSource.METADATA))
    text = rig.scrape()
    assert scraped(text, "turnmeter_tokens_total") == 1500
    assert scraped(text, "turnmeter_turns_total") == scraped(text, "turnmeter_turn_input_tokens_count") == 1


def test_a_tool_charge_is_cost_without_tokens(rig, clock):
    rig.book(turn(clock(), reading(0, requests=0, model="tool:search", cost="0.25")))
    text = rig.scrape()
    assert scraped(text, "turnmeter_cost_total", provider="tool", model="search") == 0.25
    assert scraped(text, "turnmeter_tokens_total") is None


def test_a_tools_findings_start_at_zero_with_its_first_call(rig, clock):
    rig.book(turn(clock(), reading(), tool_events=(result("local:export", 10, clock()),)))
    assert scraped(rig.scrape(), "turnmeter_findings_total", tool="local:export", kind="payload_cap") == 0
    failure = result("local:export", None, clock(), outcome=Outcome.PAYLOAD_CAP, limit=16)
    rig.book(turn(clock(), reading(), tool_events=(failure,)))
    text = rig.scrape()
    assert scraped(text, "turnmeter_findings_total", tool="local:export", kind="payload_cap") == 1
    assert scraped(text, "turnmeter_tool_result_tokens_count", lifespan="session") == 1


def test_replay_metrics_equal_the_ledger(rig, clock):
    now = clock()
    rig.book(
        turn(now, reading(1000)), turn(now + 1, reading(1000), tool_events=(result("local:big", 3000, now),))
    )
    clock.advance(10)
    rig.spend(8000, requests=2, turns=3)
    with rig.ledger.read() as tx:
        totals = servers.all_servers(tx)["main"].totals
    text = rig.scrape()
    assert scraped(text, "turnmeter_replayed_tokens_total", tool="local:big") == totals.replayed_tokens > 0
    assert scraped(text, "turnmeter_replay_cost_total", tool="local:big") == totals.replay_cost / 1e9 > 0


def test_labels_are_capped_with_a_lasting_other(both, clock):
    def book(numbers):
        updates = [
            session(f"s{n}", turn(clock(), reading(10, model=f"acme:m{n % 500}", cost="0.01")))
            for n in numbers
        ]
        Keeper(both.ledger, both.settings, clock).book("main", updates)

    book(range(600))
    first = by("model", both.scrape(), "turnmeter_cost_total").keys()
    book(reversed(range(600, 1000)))
    text = both.scrape()
    assert len(first) == 51
    assert by("model", text, "turnmeter_cost_total").keys() == first
    assert by("model", text, "turnmeter_spend_today") == by("model", text, "turnmeter_cost_total")
    assert scraped(text, "turnmeter_tokens_total", model="other") == 9000
    assert scraped(text, "turnmeter_tokens_total") == 10_000


def test_a_rollback_leaves_no_total_span_or_label(both, clock, sink):
    both.settings = settings(label_limit=1)
    both.start(sink.url)
    store = Keeper(both.ledger, both.settings, clock)
    lost = session("s", turn(clock(), reading()), agent="lost")
    with pytest.raises(ZeroDivisionError):
        store.save("main", PARLANT, [lost], lambda ingest, updates: (ingest.take(updates), 1 / 0))
    store.book("main", [session("s", turn(clock(), reading()), agent="kept")])
    assert by("agent", both.scrape(), "turnmeter_turns_total") == {"kept": 1}
    assert both.waiting == 2


def test_today_and_this_month_follow_the_time_zone(rig, clock):
    rig.settings = settings(timezone="America/New_York")
    clock.now = datetime(2027, 1, 1, 23, 59, tzinfo=ZoneInfo("America/New_York")).timestamp()
    rig.book(turn(clock() - DAY, reading(4_000_000)), turn(clock(), reading(500_000)))

    def spend():
        return [scraped(rig.scrape(), f"turnmeter_spend_{period}") for period in ("today", "this_month")]

    assert spend() == [1, 1]
    clock.advance(120)
    assert spend() == [0, 1]


def test_a_server_is_up_only_while_its_polls_work(rig, clock):
    rig.settings = settings(servers=[{"url": "localhost:8800"}, {"name": "new", "url": "localhost:8801"}])

    def state(**columns):
        with rig.ledger.write("any") as tx:
            servers.set_status(tx, "main", kind="parlant4", **columns)
        names = ("server_up", "log_stream_connected", "server_last_poll_age_seconds")
        return [scraped(rig.scrape(), f"turnmeter_{name}", server="main") for name in names]

    assert state() == [0, 0, None]
    assert state(last_poll=clock(), log_checked=clock(), log_streams=1, log_streams_connected=1) == [1, 1, 0]
    assert state(problem="It answered 503.") == [0, 1, 0]
    clock.advance(90)
    assert state(problem=None) == [0, 0, 90]  # Its worker is stuck.
    assert scraped(rig.scrape(), "turnmeter_server_up", server="new") == 0


def test_firing_alerts_and_waiting_deliveries_are_gauges(both, clock):
    both.settings = settings(
        rules=[{"name": "cap", "kind": "spend", "per": "session", "limit": "1"}],
        destinations=[{"name": "ops", "type": "slack", "webhook_url": "http://127.0.0.1:1/never-sent"}],
    )
    both.spend(1_000_000)
    Checker(both.ledger, both.settings, clock).check()
    clock.advance(30)
    text = both.scrape()
    assert scraped(text, "turnmeter_alerts_firing", rule="cap") == 1
    assert scraped(text, "turnmeter_deliveries_waiting", destination="ops") == 1
    assert scraped(text, "turnmeter_deliveries_age_seconds", destination="ops") == 30


@pytest.mark.parametrize("agent", ['say "hi"\\', "two\nlines", "{0}", "客服 🤖", "a,b=c"])
def test_names_stay_text_and_promtool_accepts_the_page(rig, clock, sink, agent):
    rig.settings = settings(servers=[{"url": "localhost:8800"}])
    rig.start(sink.url)
    rig.book(turn(clock(), reading(), tool_events=(result(agent, 5000, clock()),)), agent=agent)
    text = rig.scrape()
    assert by("agent", text, "turnmeter_turns_total") == {agent: 1}
    assert by("tool", text, "turnmeter_tool_result_tokens_sum") == {agent: 5000}
    promtool("check", "metrics", input=text)


def test_a_ledger_that_is_down_gives_no_zeros(tmp_path, clock):
    with pytest.raises(LedgerUnavailable):
        scrape(Ledger(f"sqlite:///{tmp_path}/gone/ledger.db"), settings(), clock())
