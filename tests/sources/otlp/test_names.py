"""Whose a request is, and how long it waits to learn that."""

import pytest

from tests.support.facts import reading, session, turn
from tests.support.spans import Span, Tracing, chat, run_of, tool
from turnmeter.errors import UserError


def who(site):
    return {
        name: (each["agent"], each["customer"], each["release"]) for name, each in site.sessions().items()
    }


def test_names_come_from_ancestors_that_arrive_later_and_from_the_resource(site, clock):
    root = Span(clock() - 9, clock(), {"user.id": 7, "session.id": "web"})
    run = run_of(clock() - 8, clock(), "support", parent=root)
    resource = {"service.name": "shop", "service.version": "1.2"}
    assert site.send(chat(clock() - 7, session=None, parent=run, resource=resource), wait=20)["turns"] == 0
    site.send(run, root, wait=1)
    assert who(site) == {"web": ("support", "7", "1.2")}


def test_a_request_that_knows_all_waits_for_no_root(site, clock):
    names = {"gen_ai.agent.name": "support", "user.id": "ada"}
    assert site.send(chat(clock() - 2, more=names, parent=run_of(0, 0, "x")), wait=1)["turns"] == 1


def test_the_wait_is_bounded_and_time_spent_stopped_does_not_count(site, clock):
    site.send(chat(clock() - 2, session=None, parent=(never := run_of(0, 0, "x"))))
    clock.advance(3600)
    site.restart()
    assert site.wait(29)["turns"] == 0
    assert site.wait(1)["turns"] == 1
    assert who(site) == {f"{never.id:032x}": ("shop", None, None)}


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
