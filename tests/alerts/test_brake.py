"""One limit and one use, whoever asks; and alerts that are timely and quiet."""

import re
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import facts
from tests.support.spans import Tracing, chat
from tests.support.timeline import says
from tests.support.web import Site
from turnmeter.alerts.checks import Checker
from turnmeter.doctor.checkup import check_settings
from turnmeter.ledger.database import Ledger
from turnmeter.model.times import DAY, HOUR
from turnmeter.model.turns import Finding
from turnmeter.settings import load_settings

CAP = {"name": "cap", "kind": "spend", "per": "session", "limit": 2, "stop": True}


def shared(per, limit, *overrides, **more):
    listed = [{"match": match, "limit": own} for match, own in overrides]
    return CAP | {"per": per, "period": "day", "limit": limit, "overrides": listed} | more


def site_of(t, *rules):
    t.configure(*rules)
    return Site(t.ledger, t.clock, rules=rules)


def allowance(site, **names):
    return site.get("/api/v1/allowance", **names)


def shown(site):
    return {each["subject"]: (each["spent"], each["limit"]) for each in site.get("/api/v1/budgets")["items"]}


def test_a_session_is_refused_at_its_limit_and_only_a_refusal_is_called_one(t):
    site = site_of(t, CAP | {"levels": [50]})
    t.spend("s", "1.99"), t.spend("other", 1)
    within = {
        "allowed": True,
        "rule": "cap",
        "spent": "1.99",
        "limit": "2",
        "resets_at": None,
        "message": None,
    }
    assert allowance(site, session="s") == within
    says(t.spend("s", "0.01"), "stop rule `cap` has been passed", "none has been yet", "raise the limit")
    assert not allowance(site, session="s", peek=True)["allowed"]
    assert "none has been yet" in site.get("/sessions/main/s")
    site.client.post("/api/v1/silences", json={"rule": "cap", "duration": "1h"}).raise_for_status()
    assert "is at $2.00 of $2.00" in allowance(site, server="main", session="s")["message"]
    assert "It has stopped 1 request" in site.get("/sessions/main/s")
    assert 'turnmeter_brake_refusals_total{rule="cap"} 1' in site.get("/metrics")
    assert all(allowance(site, session=name)["allowed"] for name in ("other", "unknown", ""))
    assert allowance(site_of(t, CAP | {"limit": 3}), session="s")["allowed"]
    assert allowance(site_of(t, CAP | {"stop": False}), session="s") == dict.fromkeys(within) | {
        "allowed": True
    }


@pytest.mark.parametrize(
    ("rule", "names", "others"),
    [
        (shared("customer", 2), {"customer": "ada"}, {"customer": "bob"}),
        (shared("agent", 2), {"agent": "coder"}, {"agent": "other"}),
        (shared("model", 2), {"model": "large"}, {"model": "small"}),
        (shared("all", 2, match={"label": "a"}), {"label": ["b", "a"]}, {"label": "b"}),
        (shared("server", 2, period=None, window="1d"), {"server": "main"}, {"server": "push"}),
    ],
)
def test_a_shared_budget_stops_new_sessions_until_it_starts_again(t, rule, names, others):
    site = site_of(t, rule)
    t.spend("s", 2, agent="coder", customer="ada", labels=("a",))
    refused = allowance(site, session="new", **names)
    assert not (refused["allowed"] or allowance(site, session="s")["allowed"])
    assert (
        (refused["resets_at"] is not None) == ("It resets at" in refused["message"]) == bool(rule["period"])
    )
    assert allowance(site, session="new", **others)["allowed"]
    t.clock.advance(DAY + 1)
    assert allowance(site, session="s")["allowed"]


def test_whoever_asks_has_their_own_override(t):
    site = site_of(t, shared("customer", 2, ({"label": "paid"}, 50)))
    t.spend("s", 3, customer="ada")
    assert not allowance(site, customer="ada")["allowed"]
    assert allowance(site, session="s", label="paid")["limit"] == "50"


def test_spans_count_as_soon_as_they_are_acknowledged(ledger, clock):
    site = Tracing(ledger, clock, rules=[CAP | {"unit": "tokens", "limit": 1000}])
    assert site.send(chat(clock() - 1))["turns"] == 0
    assert allowance(site, session="s")["spent"] == "1040"


def test_a_shared_budget_keeps_the_override_of_its_latest_spend_that_counts(t):
    site = site_of(t, shared("model", 100, ({"agent": "nightly"}, 2)))
    says(t.spend("n", 5, agent="nightly"), "250% of its $2.00")
    assert shown(site) == {"model:acme:large": ("5", "2")}
    site = site_of(t, shared("customer", 200, ({"label": "trial"}, 5), match={"not": {"label": "test"}}))
    (
        t.spend("a", 6, customer="ada", labels=("trial",)),
        t.wait(HOUR),
        t.spend("b", "0.01", customer="ada", labels=("test",)),
    )
    assert shown(site)["customer:ada"] == ("6", "5")
    site = site_of(t, shared("agent", 100, ({"label": "trial"}, 4)))
    t.spend("c", 5, agent="small", labels=("trial",)), t.clock.advance(1)
    t.keeper.book(
        "main", [facts.session(f"s{n}", facts.turn(t.clock(), facts.reading())) for n in range(1100)]
    )
    assert shown(site)["agent:small"] == ("5", "4")


NAMES = {"agent": ["a", "b"], "customer": ["ada", "bob"], "label": ["x", "y"], "release": ["1", "2"]}
MATCHES = st.sampled_from([{key: name} for key, names in NAMES.items() for name in names])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    per=st.sampled_from(["session", "customer", "agent", "model", "server", "all"]),
    overrides=st.lists(st.tuples(MATCHES, st.sampled_from([1, 3, 9, "none"])), max_size=3),
    excluded=st.none() | MATCHES,
    spends=st.lists(
        st.tuples(st.integers(1, 3), *map(st.sampled_from, NAMES.values())), min_size=1, max_size=5
    ),
)
def test_the_pages_the_metrics_the_alerts_and_the_brake_give_one_answer(
    tmp_path_factory, clock, per, overrides, excluded, spends
):
    overrides = [each for each in overrides if per in ("session", "customer") or "customer" not in each[0]]
    rule = shared(
        per,
        5,
        *overrides,
        period=None,
        window="1d",
        levels=["1%"],
        match={"not": excluded} if excluded else {},
    )
    ledger = Ledger.open(f"{tmp_path_factory.mktemp('one')}/l.db", "USD")
    site = Site(ledger, clock, rules=[rule])
    checker = Checker(ledger, site.settings, clock)
    for cost, agent, customer, label, release in spends:
        clock.advance(1)
        name, turn = agent + customer + label + release, facts.turn(clock(), facts.reading(cost=cost))
        site.book(facts.session(name, turn, agent=agent, customer=customer, labels=(label,), release=release))
        checker.check()
        limited = {subject: figures for subject, figures in shown(site).items() if figures[1]}
        alerts = site.get("/api/v1/alerts", state="firing")["items"]
        assert {each["subject"]: (each["value"], each["limit"]) for each in alerts} == limited
        told = allowance(site, session=name)
        own = {
            "session": f"main/{name}",
            "customer": customer,
            "agent": agent,
            "model": "acme:large",
            "server": "main",
        }
        counts = not excluded or next(iter(excluded.values())) not in (agent, customer, label, release)
        expected = limited.get(f"{per}:{own[per]}" if per in own else per) if counts else None
        assert (told["spent"], told["limit"]) == (expected or (None, None))
        assert told["allowed"] == (not expected or Decimal(expected[0]) < Decimal(expected[1]))
    checker.gauge_budgets()
    (gauge,) = re.findall(r"^turnmeter_budget_used\S* (.*)", site.get("/metrics"), re.MULTILINE)
    assert float(gauge) == pytest.approx(max((int(a) / int(b) for a, b in limited.values()), default=0))
    ledger.close()


def test_a_second_runaway_is_told_in_seconds_and_a_flood_in_three_messages(t):
    t.configure(CAP, grouping=("2s", "1m"))
    for name in ("first", "second"):
        says(t.spend(name, 3) + t.run(3, every=1), name)
    t.run(180)
    messages = []
    for wave in range(10):
        for number in range(50):
            t.book(f"s{wave}-{number}", facts.reading(cost=3))
        messages += t.run(3, every=1)
    assert len(messages + t.run(120)) == 3


def test_a_costly_tool_alerts_again_only_when_its_cost_has_doubled(t):
    t.configure({"name": "findings", "kind": "finding", "min_cost": 5})
    costly, told = Finding("replay_growth", "grep", 9000, cost=6 * 10**9), []
    for number in range(1, 11):
        told += [number] * len(
            t.turn(f"s{number}", facts.reading(), turn={"findings": (costly,)}) + t.wait(2 * HOUR)
        )
    assert told == [1, 2, 4, 8]


def test_the_doctor_says_when_the_default_rules_are_off():
    (ok, *_), (off, *_) = (check_settings(facts.settings(**more), None) for more in ({}, {"rules": [CAP]}))
    assert (ok.status, off.status) == ("ok", "warning") and "are off: growth, findings" in off.text


def test_stop_switches_a_parlant_session_to_manual_with_no_destination_of_its_own():
    (manual,) = load_settings(parlant_url="http://127.0.0.1:1", session_budget="2", stop=True).destinations
    assert (manual.type, manual.action, load_settings(session_budget="2", stop=True).destinations) == (
        "parlant",
        "manual",
        (),
    )


@pytest.mark.parametrize("subject", ["agent:Coder", "agent: coder", " Session : main/live-2"])
def test_a_silence_covers_what_it_seems_to(t, subject):
    site = site_of(t, CAP)
    t.spend("live-2", 1, agent="coder")
    site.client.post("/api/v1/silences", json={"subject": subject, "duration": "1h"}).raise_for_status()
    assert t.spend("live-2", 3, agent="coder") == []


@pytest.mark.parametrize(
    ("silence", "reason"),
    [
        ({"subject": "all"}, "only the subject of a budget `per: all`"),
        ({"subject": "session:push/live-2"}, "Write session:main/live-2"),
        ({"subject": "tool:mian/grep"}, "no server named 'mian'"),
        ({"subject": "customer:ada", "rule": "cap"}, "each about one session"),
    ],
)
def test_a_silence_that_can_cover_nothing_is_refused(t, silence, reason):
    site = site_of(t, CAP)
    t.spend("live-2", 1)
    assert reason in site.client.post("/api/v1/silences", json=silence | {"duration": "1h"}).json()["detail"]


def test_a_double_tap_acts_once(t):
    site, own = site_of(t, CAP), {"Sec-Fetch-Site": "same-origin"}
    for subject in ("agent:a", "agent:a", "agent:b"):
        t.clock.advance(0.3)
        site.client.post("/alerts", data={"subject": subject, "duration": "1h"}, headers=own)
    first, second = site.get("/api/v1/silences")["items"]
    page = site.client.post("/alerts", data={"end": first["id"]}, headers=own).text
    assert page.index("disabled>Ended") < page.index(f'value="{second["id"]}">End it')
    assert site.get("/api/v1/silences")["items"] == [second]
