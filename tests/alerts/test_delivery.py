"""Grouping, retries, silences and replicas."""

import asyncio
import threading

import pytest

from tests.support import facts
from tests.support.receivers import HANG, Answer
from tests.support.timeline import says, timeline
from turnmeter.alerts import checks
from turnmeter.alerts.checks import Checker, recipients
from turnmeter.alerts.delivery import Alerting, DeliveryQueue
from turnmeter.alerts.destinations.webhook import Webhook
from turnmeter.alerts.silencing import add_silence, remove_silence
from turnmeter.ledger.database import Ledger, LedgerUnavailable
from turnmeter.model.times import DAY, HOUR, MINUTE, iso

CAP = {"name": "cap", "kind": "spend", "per": "session", "limit": 2, "levels": [50, 100]}
BURN = {"name": "burn", "kind": "spend", "per": "session", "window": "10s", "limit": 1}
DEFAULT = ("2s", "1m")
QUIET = {"failing_destination": False}


def silence(t, rule=None, subject=None, seconds=10 * MINUTE):
    t.keeper.book("main", [facts.session("known")])
    return add_silence(
        t.ledger, rule, subject, duration=seconds, comment="", now=t.clock(), settings=t.settings
    )


def test_two_messages_wait_only_for_company_and_a_third_for_the_interval(t):
    t.configure(CAP, BURN | {"limit": 50}, grouping=DEFAULT)
    assert t.spend("s1", 2) == t.wait(1) == t.spend("s2", 3) == []
    says(t.wait(1), "`s1`", "`s2`")
    assert t.spend("s3", 50) == []
    says(t.wait(2), "`burn`", "`cap`")  # A session's alerts go together.
    assert t.spend("s4", 2) == []
    t.configure(CAP, BURN | {"limit": 50, "to": []}, grouping=DEFAULT)
    says(t.wait(2), "`s4`")
    assert t.spend("s5", 2) == t.wait(59) == []
    says(t.wait(1), "`s5`")


def test_500_sessions_that_cross_together_make_at_most_three_messages(t):
    t.configure(CAP, grouping=DEFAULT)
    waves = iter([range(start, start + 50) for start in range(0, 500, 50)])

    def wave():
        turns = {n: facts.turn(t.clock(), facts.reading(cost=2 + n)) for n in next(waves, ())}
        t.keeper.book("main", [facts.session(f"s{n}", turn) for n, turn in turns.items()])

    first, _, last = t.run(130, every=2, each=wave)
    assert first.index("`s99`") < first.index("`s95`") < first.index("And 95 more firing.")
    assert last.index("`s499`") < last.index("`s495`") < last.index(" more firing.")
    assert t.deliveries() == ["sent"] * 500


def test_429_is_not_final_and_its_wait_survives_a_restart(t):
    t.configure(CAP)
    t.slack.answer(429, headers={"Retry-After": "2"})
    assert t.spend("s1", 2) == t.wait(1.9) == []
    assert len(t.slack.requests) == 1
    says(t.wait(0.1), "`s1`")


def test_a_long_outage_ends_in_one_current_message(t):
    t.configure(CAP, standing_alerts=QUIET)
    t.slack.default = Answer(503)
    for _ in range(6):
        t.spend("s1", 1)
        t.spend("s2", "0.25")
        t.wait(HOUR)
    assert t.gauges().destinations["ops"].waiting == 2
    t.slack.default = Answer()
    message = t.wait(MINUTE)
    says(message, "$6.00", "$1.50", "idle for an hour")
    assert "esolved" not in message[0]


def test_a_failing_destination_backs_off_as_a_whole(quick):
    quick.configure(CAP, BURN, standing_alerts=QUIET)
    quick.slack.default = Answer(500)
    quick.book("s1", facts.reading(cost=2))
    quick.run(120, every=1)
    assert 6 <= len(quick.slack.requests) <= 8


@pytest.mark.parametrize("outage", [True, False])
def test_an_alert_that_came_and_went_while_it_waited_is_reported_as_both(t, outage):
    t.configure(BURN, grouping=("0s", "1m"))
    says(t.spend("first", 1))
    says(t.spend("earlier", 1))
    t.slack.default = Answer(503 if outage else 200)
    assert t.spend("s1", 1) == t.wait(11) == []
    if outage:
        assert t.wait(50) == []
    t.slack.default = Answer()
    says(
        t.wait(50),
        "Fired, and now resolved: Session `s1`",
        "Resolved: Session `earlier`",
        "$1.00 in 10 seconds",
    )


def test_news_that_comes_while_a_message_is_on_its_way_is_not_lost(t):
    def resolve_meanwhile(_request):
        t.slack.default = Answer()
        t.clock.advance(11)
        Checker(t.ledger, t.settings, t.clock).check()
        return Answer()

    t.configure(BURN)
    t.slack.default = resolve_meanwhile
    first, second = t.spend("s1", 1)
    assert "esolved" not in first
    assert "Resolved: " in second


def test_what_is_refused_or_expires_is_counted_and_logged(t, caplog):
    t.configure(CAP, standing_alerts=QUIET)
    t.slack.answer(400, "invalid_blocks")
    assert t.spend("s1", 2) == []
    t.clock.advance(1)
    t.slack.default = Answer(503)
    assert t.spend("s2", 2) == t.wait(DAY - 1) == []
    assert t.deliveries() == ["refused", "waiting"]
    t.slack.default = Answer()
    t.clock.advance(DAY)
    assert t.run() == []
    assert t.deliveries() == ["refused", "expired"]
    assert t.gauges().destinations["ops"][:4] == (0, None, 1, 1)
    assert "ops refused 1 of the alerts of cap" in caplog.text
    assert "Gave up on 1 of the deliveries to ops" in caplog.text


def test_a_refusal_that_is_recorded_twice_counts_once(t, monkeypatch):
    """As happens when the reply to its commit is lost."""
    refused = DeliveryQueue.refused
    monkeypatch.setattr(DeliveryQueue, "refused", lambda *arguments: [refused(*arguments) for _ in range(2)])
    t.configure(CAP, standing_alerts=QUIET)
    t.slack.answer(400, "invalid_blocks")
    t.spend("s1", 2)
    assert t.gauges().destinations["ops"].refused == 1


def test_removing_a_destination_cancels_what_it_was_owed(t):
    t.configure(CAP, hook=True)
    t.hook.default = Answer(503)
    t.spend("s1", 2)
    t.configure(CAP)
    t.run()
    assert t.deliveries("hook") == ["cancelled"]
    assert list(t.gauges().destinations) == ["ops"]


def test_a_message_that_always_fails_holds_up_no_other(t):
    t.configure(CAP, hook=True, standing_alerts=QUIET)
    t.hook.default = lambda request: Answer(500 if request.json["data"]["session"] == "bad" else 200)
    t.spend("bad", 2)
    t.clock.advance(0.1)
    t.spend("good", 2)
    t.run(10, every=5)
    assert t.deliveries("hook") == ["waiting", "sent"]
    assert len({r.headers["webhook-id"] for r in t.hook.requests}) == 2  # A retry keeps its id.


def test_a_clock_that_is_set_back_holds_nothing_up(quick):
    quick.configure(CAP, grouping=DEFAULT)
    quick.spend("s1", 2)
    says(quick.wait(2))
    quick.spend("s2", 2)
    quick.slack.answer(503)
    assert quick.wait(-DAY) == []
    says(quick.wait(-20 * MINUTE), "`s2`")


def test_an_unforeseen_error_is_retried_and_not_quoted(quick, monkeypatch, caplog):
    async def broken(*_):
        raise RuntimeError("https://example.invalid/secret")

    quick.configure(CAP, hook=True)
    with monkeypatch.context() as patch:
        patch.setattr(Webhook, "send", broken)
        quick.spend("s1", 2)
    quick.wait(1)
    assert quick.events() == ["firing"]
    assert "RuntimeError" in caplog.text
    assert "secret" not in caplog.text


def test_alertmanager_hears_each_minute_of_what_is_firing_and_of_what_has_just_ended(t):
    t.configure(
        BURN | {"window": "150s"}, destinations=[{"name": "am", "type": "alertmanager", "url": t.hook.url}]
    )
    start = t.clock()
    times = []
    t.hook.default = lambda request: times.append((t.clock() - start, len(request.json))) or Answer()
    t.book("s1", facts.reading(cost=1))
    t.book("s2", facts.reading(cost=1))
    t.run(700, every=20)
    assert times == [(time, 2) for time in (0, 60, 120, 160, 220, 280, 340, 400)]
    ended = [
        all(alert["endsAt"] < iso(start + time) for alert in sent.json)
        for (time, _), sent in zip(times, t.hook.requests, strict=True)
    ]
    assert ended == [False] * 3 + [True] * 5


def test_parlant_gets_only_rules_that_name_it(quick):
    stop = {"name": "stop", "type": "parlant"}
    quick.configure(CAP)
    quick.spend("s1", 2)
    alert = quick.listed()[0].alert
    assert recipients(alert, facts.settings(rules=[CAP], destinations=[stop])) == []
    assert recipients(alert, facts.settings(rules=[CAP | {"to": "stop"}], destinations=[stop])) == ["stop"]


async def test_one_destination_that_hangs_holds_up_no_other(quick):
    quick.configure(CAP, hook=True)
    quick.slack.default = HANG
    quick.book("s1", facts.reading(cost=2))
    alerting = Alerting(quick.ledger, quick.settings, quick.clock)
    jobs = {job.name: job.run for job in alerting.jobs()}
    await jobs["checks"]()
    hanging = asyncio.create_task(jobs["destination:ops"]())
    await jobs["destination:hook"]()
    assert quick.events() == ["firing"]
    assert not hanging.done()
    hanging.cancel()
    await alerting.aclose()
    assert quick.deliveries() == ["waiting"]


async def test_a_ledger_that_cannot_be_written_causes_no_flood(quick, monkeypatch):
    def full(*_):
        raise LedgerUnavailable("the disk is full")

    def until_mended(*arguments):
        (sent if mended else full)(*arguments)

    sent, mended = DeliveryQueue.sent, False
    monkeypatch.setattr(DeliveryQueue, "sent", until_mended)
    quick.configure(CAP)
    quick.book("s1", facts.reading(cost=2))
    alerting = Alerting(quick.ledger, quick.settings, quick.clock)
    jobs = {job.name: job.run for job in alerting.jobs()}
    await jobs["checks"]()
    for _ in range(3):
        with pytest.raises(LedgerUnavailable):
            await jobs["destination:ops"]()
    mended = True
    await jobs["destination:ops"]()
    await alerting.aclose()
    assert (len(quick.slack.requests), quick.deliveries()) == (1, ["sent"])


# --- Replicas


def test_two_checks_of_one_snapshot_make_one_alert(t, monkeypatch):
    t.configure(CAP | {"limit": 10, "levels": [100]}, {"name": "tools", "kind": "finding"})
    t.run()
    t.book("s1", facts.reading(cost=11), turn={"tool_events": (facts.result("local:x", 3400, t.clock()),)})
    both_decided, commit, waited = threading.Barrier(2, timeout=60), Checker._commit, set()

    def together(self, *arguments):
        if self not in waited:
            waited.add(self)
            both_decided.wait()
        return commit(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(checks.Checker, "_commit", together)
        threads = [threading.Thread(target=Checker(t.ledger, t.settings, t.clock).check) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert len(waited) == 2
    assert sorted((listed.alert.notification_count, listed.alert.value) for listed in t.listed()) == [
        (1, 1),
        (1, 11 * 10**9),
    ]
    says(t.run(), "raised 2 alerts")


async def test_two_replicas_without_a_lease_send_each_message_once(postgres, clock):
    url = postgres.new_database()
    ledgers = [Ledger.open(url, "USD") for _ in range(2)]
    with timeline(ledgers[0], clock) as t:
        t.configure(CAP, hook=True)
        for number in range(10):
            t.book(f"s{number}", facts.reading(cost=11))
        replicas = [Alerting(ledger, t.settings, clock) for ledger in ledgers]
        for _ in range(3):
            for jobs in zip(*(replica.jobs() for replica in replicas), strict=True):
                await asyncio.gather(*(job.run() for job in jobs))
        assert (len(t.slack.requests), len(t.hook.requests)) == (1, 10)
    for replica, ledger in zip(replicas, ledgers, strict=True):
        await replica.aclose()
        ledger.close()


# --- Silences


@pytest.mark.parametrize(
    ("rule", "subject", "held"),
    [
        ("cap", None, True),
        (None, "session:main/s1", True),
        (None, "agent:support", True),
        ("cap", "server:main", True),
        ("cap", "session:main/s2", False),
        ("silent_server", "server:main", False),
    ],
)
def test_what_a_silence_covers(quick, rule, subject, held):
    quick.configure(CAP)
    silence(quick, rule, subject)
    assert len(quick.spend("s1", 2)) == (not held)
    assert quick.states() == ["firing"]


def test_what_still_fires_when_a_silence_ends_is_sent(t):
    t.configure(CAP, BURN)
    silence(t, subject="agent:support")
    longer = silence(t, subject="session:main/s2", seconds=DAY)
    assert t.spend("s1", 2) == t.spend("s2", 2) == t.wait(MINUTE) == []
    assert t.deliveries() == ["silenced"] * 4
    says(t.wait(9 * MINUTE), "`cap`", "`s1`")
    assert remove_silence(t.ledger, longer.id, t.clock())
    says(t.run(), "`cap`", "`s2`")


def test_a_silenced_alert_that_went_idle_is_sent_when_its_session_spends_again(t):
    t.configure(CAP)
    silence(t, "cap", seconds=2 * HOUR)
    assert t.spend("s1", 2) == t.wait(HOUR) == t.wait(2 * HOUR) == []
    says(t.spend("s1", 1), "$3.00")


def test_a_silence_leaves_no_incident_open(t):
    t.configure(BURN, hook=True)
    says(t.spend("s1", 1))
    silence(t, "burn")
    assert t.wait(MINUTE) == t.wait(HOUR) == []
    assert t.events() == ["firing", "resolved"]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_an_alert_waits_until_the_key_is_mended(t, caplog, status):
    t.configure({"name": "cap", "kind": "spend", "per": "session", "limit": 1})
    t.slack.default = Answer(status, "invalid_token")
    assert t.spend("s", 2) == t.run(50) == []
    assert f"it answered {status} invalid_token" in caplog.text
    t.slack.default = Answer()
    assert sum("has spent $2.00" in message for message in t.run(120)) == 1


@pytest.mark.parametrize(
    ("destination", "refusal"),
    [
        (
            {"type": "pagerduty", "routing_key": "k" * 32, "url": None},
            Answer(400, {"status": "invalid event", "errors": ["Invalid routing key"]}),
        ),
        ({"type": "slack", "webhook_url": None}, Answer(410, "channel_is_archived")),
        (
            {"type": "slack", "token": "xoxb-1", "channel": "#ops", "api_url": None},
            Answer(200, {"ok": False, "error": "is_archived"}),
        ),
    ],
)
def test_an_alert_waits_until_a_person_has_mended_its_destination(t, destination, refusal):
    destination = {key: value or t.hook.url for key, value in destination.items()}
    cap = {"name": "cap", "kind": "spend", "per": "session", "limit": 1}
    t.configure(cap, destinations=[{"name": "ops", "group_wait": 0, **destination}])
    t.hook.default = refusal
    t.spend("s", 2)
    assert (t.deliveries(), len(t.hook.requests)) == (["waiting"], 1)
    t.hook.default = Answer(200, {"ok": True})
    t.wait(30)
    assert t.deliveries() == ["sent"]
