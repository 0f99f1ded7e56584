"""Whose a request is, and how long it waits to learn that."""

import pytest

from tests.support.backends import samples
from tests.support.facts import reading, session, turn
from tests.support.rollups import recomputed, stored_rollups
from tests.support.spans import PROTOBUF, Span, Tracing, chat, export, run_of, tool
from tests.support.timeline import timeline
from turnmeter.errors import UserError


def who(site):
    return {
        name: (each["agent"], each["customer"], each["release"]) for name, each in site.sessions().items()
    }


def test_names_come_from_ancestors_that_arrive_later_and_from_the_resource(site, clock):
    root = Span(clock() - 9, clock(), {"user.id": 7, "session.id": "web"})
    run = run_of(clock() - 8, clock(), "support", parent=root)
    resource = {"service.name": "shop", "service.version": "1.2"}
    assert site.send(chat(clock() - 7, session=None, parent=run, resource=resource), wait=1)["turns"] == 1
    site.send(run, root, wait=1)
    assert who(site) == {"web": ("support", "7", "1.2")}


def test_a_request_that_knows_all_waits_for_no_root(site, clock):
    names = {"gen_ai.agent.name": "support", "user.id": "ada"}
    assert site.send(chat(clock() - 2, more=names, parent=run_of(0, 0, "x")), wait=1)["turns"] == 1


def counted(site):
    return {
        labels["agent"]: value for labels, value in samples(site.get("/metrics"), "turnmeter_requests_total")
    }


def test_only_counters_wait_for_names_and_time_spent_stopped_does_not_count(site, clock):
    site.send(chat(clock() - 2, session=None, parent=(never := run_of(0, 0, "x"))))
    clock.advance(3600)
    site.restart()
    assert (site.wait(29)["turns"], counted(site)) == (1, {})
    assert (site.wait(1)["turns"], counted(site)) == (1, {"shop": 1})
    assert who(site) == {f"{never.id:032x}": ("shop", None, None)}


def test_a_long_run_moves_to_its_names_after_a_restart_and_its_old_address_follows(site, ledger, clock):
    run = run_of(clock(), clock() + 95, "researcher", {"session.id": "web", "user.id": "ada"})
    for step in range(18):
        site.send(tool(clock(), "search", parent=run), wait=2)
        site.send(chat(clock() - 1, 1000 + 3000 * step, session=None, parent=run), wait=3)
    site.wait(5)
    site.restart()
    assert site.send(run, wait=1)["sessions"] == 1
    assert who(site) == {"web": ("researcher", "ada", None)}
    moved = site.get(f"/api/v1/sessions/otlp/{run.id:032x}")
    assert (moved["id"], moved["findings"]["oversized_result"]) == ("web", 17)
    assert [turn["number"] for turn in moved["timeline"]] == list(range(1, 19))
    spent = site.get("/api/v1/spend?by=agent,customer")["items"]
    assert [(each["agent"], each["customer"], each["requests"]) for each in spent] == [
        ("researcher", "ada", 18)
    ]
    assert sum(counted(site).values()) == 18 and stored_rollups(ledger) == recomputed(ledger)


@pytest.mark.parametrize("rule", [{"per": "session"}, {"per": "agent", "period": "day"}])
def test_a_run_alerts_within_seconds_and_only_once_though_its_names_come_last(ledger, clock, rule):
    with timeline(ledger, clock) as alerts:
        alerts.configure({"name": "cap", "kind": "spend", "limit": 2, **rule})
        site, said = Tracing(ledger, clock), []
        run = run_of(clock(), clock() + 50, "researcher", {"session.id": "web", "user.id": "ada"})
        for _ in range(10):
            site.send(chat(clock(), 150_000, session=None, parent=run), wait=1)
            said.append(len(alerts.run()))
            site.wait(4)
        site.send(run, wait=1)
        assert (said, alerts.run(), alerts.wait(60)) == ([0] * 6 + [1] + [0] * 3, [], [])
        assert [each.alert.subject.name for each in alerts.listed()] == [
            "researcher" if "period" in rule else "web"
        ]


def test_a_long_trace_holds_up_no_other(quick, clock):
    run = run_of(clock() - 3000, clock(), "busy")
    quick.client.post(
        "/v1/traces",
        content=export(
            [chat(clock() - 3000 + n, 1000 + n, parent=run) for n in range(2500)]
        ).SerializeToString(),
        headers=PROTOBUF,
    )
    clock.advance(0.1)
    quick.send(chat(clock() - 2, session="other"))
    clock.advance(1)
    quick.writer.store_some()
    assert "other" in quick.sessions() and quick.get("/api/v1/summary")["turns"] < 1500
    assert quick.wait(1)["turns"] == 2501


def test_a_clock_that_is_set_back_holds_nothing_up(site, clock):
    site.send(chat(clock() - 2))
    assert site.wait(-3600)["turns"] == 1


def test_a_long_run_keeps_the_agent_that_its_session_had(quick, clock):
    quick.send(chat(clock() - 9, more={"gen_ai.agent.name": "support"}), wait=2)
    quick.send(chat(clock() - 2, parent=run_of(0, 0, "x")), wait=30)
    assert [item["agent"] for item in quick.get("/api/v1/spend", by="agent")["items"]] == ["support"]


def test_the_operators_own_attributes_outrank_nearer_ones(sqlite_ledger, clock):
    site = Tracing(
        sqlite_ledger, clock, otlp={"session_attribute": "app.chat", "customer_attribute": "app.org, org"}
    )
    root = Span(clock() - 9, clock(), {"app.chat": "ours", "org": "acme"})
    site.send(chat(clock() - 5, more={"user.id": "ada", "gen_ai.agent.name": "a"}, parent=root), wait=10)
    site.send(root, wait=1)
    assert who(site) == {"ours": ("a", "acme", None)}


def test_an_agent_that_is_called_as_a_tool_spends_in_its_callers_session(quick, clock):
    call = tool(clock() - 8, "ask", {"gen_ai.conversation.id": "caller"}, seconds=5)
    run = run_of(clock() - 7, clock() - 4, "helper", parent=call)
    quick.send(chat(clock() - 6, session="made-up", parent=run), run, call, wait=2)
    assert who(quick) == {"caller": ("helper", None, None)}


def test_a_name_that_is_too_long_loses_no_usage(site, clock):
    site.send(*(chat(clock() - 2, session="\0" * 300 + end) for end in "ab"), wait=2)
    assert [len(name) for name in site.sessions()] == [256, 256]


@pytest.mark.parametrize("is_configured", [False, True])
def test_a_parlant_server_that_is_named_otlp_keeps_its_name(ledger, clock, is_configured):
    site = Tracing(ledger, clock, servers=[{"name": "otlp", "url": "localhost:8800"}] * is_configured)
    site.book(session("s", turn(clock(), reading())), server="otlp")
    site.restart()
    servers = site.send(chat(clock() - 2), wait=2)["servers"]
    assert [(each["name"], each["kind"] == "otlp", each["turns"]) for each in servers] == [
        ("otlp", False, 1),
        ("otlp-2", True, 1),
    ]
    with pytest.raises(UserError, match="choose another"):
        Tracing(ledger, clock, servers=[{"name": "otlp-2", "url": "localhost:8800"}])
