import asyncio
import json
import threading
import time
from contextlib import contextmanager

import pytest
from websockets.sync.server import serve

from tests.support import facts
from tests.support.facts import Keeper
from tests.support.parlant4.server import SimulatedParlant
from tests.support.parlant4.simulation import Agent, Simulation, stamp
from tests.support.parlant4.turns import Turn, play
from tests.support.ports import reserved_port
from tests.support.receivers import Answer, Receiver
from turnmeter.config.settings import Server
from turnmeter.config.values import Address
from turnmeter.doctor.parlant import SESSIONS, check_server
from turnmeter.ledger import servers
from turnmeter.service.listening import open_socket, serving, url_of

KEY = "hunter2"
RECORD = {"openai:gpt-4.1": {"input_tokens": 100, "output_tokens": 5, "requests": 1}}
ECHO = Answer(403, {"detail": f"Authorization failed: OPERATION=list_sessions, HEADERS=Bearer {KEY}"})


@pytest.fixture
def simulation(clock):
    clock.now = time.time() - 100
    return Simulation(clock)


@pytest.fixture
async def parlant4(simulation):
    app = SimulatedParlant(simulation, KEY)
    with open_socket(Address("127.0.0.1", 0)) as listener:
        async with serving(app, listener):
            app.url = url_of(listener)
            yield app


@pytest.fixture
def visit(doctor, parlant4, clock, monkeypatch):
    async def visit(key=KEY):
        clock.now = time.time()
        monkeypatch.setenv("PARLANT_ADMIN_API_KEY", key)
        return await asyncio.to_thread(doctor, "--parlant-url", parlant4.url)

    return visit


async def test_a_sound_parlant4_is_asked_for_little(visit, parlant4, simulation):
    play(simulation, simulation.open_session(Agent("rare", "Rare", "acme:large")))
    for _ in range(40):
        play(simulation, simulation.open_session(Agent("usual", "Usual")), private="4111")
    done = await visit()
    for words in (
        "with the key",
        "Parlant 4. Usage comes from",
        "- Requests that were cancelled",
        "accepts a",
    ):
        assert words in done.output
    assert "Priced: anthropic:claude-sonnet-4-5, openai:gpt-4.1-mini." in done.output
    assert "No price for acme:large." in done.output and "1 problem," in done.output and done.exit_code == 1
    assert parlant4.requests == {"sessions": 1, "session": SESSIONS, "events": SESSIONS, "agents": 1}
    assert KEY not in done.output and "no usage record" not in done.output


@pytest.mark.parametrize(("key", "words"), [("wrong", "refused the key"), ("", "needs a key")])
async def test_a_key_that_does_not_work(visit, key, words):
    done = await visit(key)
    assert words in done.output and "PARLANT_ADMIN_API_KEY" in done.output and done.exit_code == 1


async def test_an_empty_server_is_not_guessed_at(visit):
    done = await visit()
    assert "It has no session to show its version" in done.output and done.exit_code == 0


async def test_missing_and_malformed_records(visit, simulation):
    session = simulation.open_session(Agent("a", "A"))
    session.usage["broken"] = {"requests": 5}
    Turn(simulation, session).begin().reply()
    done = await visit()
    assert "has no usage record" in done.output and "1 record of recent sessions" in done.output


def parlant3(*usages, ended=True, version="3.3.2"):
    """One session for each `metadata.usage`, newest first, with a turn whose trace is `t`."""

    def answer(request):
        route = request.path.partition("?")[0].split("/")[1:]
        if route == ["sessions"]:
            items = [
                {"id": str(n), "agent_id": "a", "metadata": {"usage": usage}}
                for n, usage in enumerate(usages)
            ]
            return Answer(body={"items": items, "has_more": False})
        if route[-1] == "events" and ended:
            common = {"trace_id": "t", "creation_utc": stamp(time.time() - 100 * (int(route[1]) + 1))}
            events = [
                {"kind": "status", "source": "ai_agent", "data": {"status": "acknowledged"}},
                {"kind": "message", "source": "ai_agent", "data": {"message": "Hello"}},
                {
                    "kind": "status",
                    "source": "ai_agent",
                    "data": {"status": "ready", "data": {"stage": "completed"}},
                },
            ]
            return Answer(body=[event | common | {"offset": n} for n, event in enumerate(events)])
        if route == ["openapi.json"]:
            return Answer(body={"info": {"version": version}})
        return Answer(404) if route == ["logs"] else Answer(body=[])

    return Receiver(answer)


@contextmanager
def log_stream():
    """Yields its address, and the Authorization header of each subscriber."""
    keys = []

    def note(_connection, request):
        keys.append(request.headers.get("Authorization"))

    with serve(list, "127.0.0.1", 0, process_request=note) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.socket.getsockname()[1]}", keys


def config(server, **more):
    return json.dumps({"servers": [{"url": server.url, **more}]})


@pytest.mark.parametrize(
    ("server", "words", "absent"),
    [
        (parlant3({}), ["without the plug-in", "Embedding requests", "PARLANT_SDK_MODULE="], "Priced"),
        (parlant3({"t": RECORD}, {}), ["with the plug-in", "Priced: openai:gpt-4.1."], "PARLANT_SDK_MODULE"),
        (
            parlant3({}, {"t": RECORD}),
            ["no usage record", "every process has PARLANT_SDK"],
            "without the plug",
        ),
        (parlant3({}, ended=False), ["whether the plug-in is installed"], "Usage comes"),
        (
            parlant3({}, version="3.2.2"),
            ["Parlant 3.2.2, which cannot load the plug-in"],
            "PARLANT_SDK_MODULE",
        ),
    ],
    ids=["stock", "plug-in", "plug-in removed", "no turns", "too old for it"],
)
def test_parlant3_is_told_apart(doctor, server, words, absent):
    with server, log_stream() as (address, _):
        done = doctor(config=config(server, log_urls=address))
    assert [word for word in words if word not in done.output] == []
    assert absent not in done.output and done.exit_code == 0


def test_each_log_stream_is_tried(doctor):
    with parlant3({}) as server, log_stream() as (address, _):
        done = doctor(config=config(server, log_urls=[address, server.url]))
    assert f"ws://{address}/logs accepts" in done.output
    assert f"{server.port}/logs" in done.output and "usage is missed" in done.output and done.exit_code == 1


@pytest.mark.parametrize(("usage", "status"), [({}, 1), ({"t": RECORD}, 0)])
def test_switching_logs_off_matters_only_without_the_plug_in(doctor, usage, status):
    with parlant3(usage) as server:
        done = doctor(config=config(server, logs=False))
    assert "`logs` is off" in done.output and done.exit_code == status
    assert not any(request.path == "/logs" for request in server.requests)


@pytest.mark.parametrize(
    ("refusal", "broadcast"), [(ECHO, True), (Answer(403, {"detail": "Refused: OPERATION=list"}), False)]
)
def test_a_key_that_production_refuses_is_sent_once(doctor, refusal, broadcast):
    with Receiver(refusal) as server, log_stream() as (address, keys):
        done = doctor(config=config(server, api_key=KEY, log_urls=address))
    assert len(server.requests) == 1 and keys == [None]
    assert "refused the key" in done.output and ("broadcast" in done.output) == broadcast
    assert KEY not in done.output and done.exit_code == 1


@pytest.mark.parametrize("route", ["/events", "/agents"])
def test_a_later_refusal_is_the_keys_last_outing(doctor, route):
    with parlant3({}, {}) as server, log_stream() as (address, _):
        usual = server.default
        server.default = lambda request: ECHO if route in request.path else usual(request)
        done = doctor(config=config(server, api_key=KEY, log_urls=address))
    assert [request.status for request in server.requests] == [200] * (len(server.requests) - 1) + [403]
    assert "broadcast" in done.output and done.exit_code == 1


def test_production_without_a_key_works_and_the_ledger_knows_of_the_plug_in(doctor, sqlite_ledger, clock):
    with Receiver(ECHO) as server, log_stream() as (address, _):
        before = doctor(config=config(server, log_urls=address))
        booked = facts.session("s", facts.turn(clock(), facts.reading()))
        Keeper(sqlite_ledger, facts.settings(), clock).book("main", [booked])
        with sqlite_ledger.write("server:main") as tx:
            servers.set_status(tx, "main", kind="parlant3", usage_source="metadata")
        after = doctor("--database", sqlite_ledger.name, config=config(server, log_urls=address))
    assert "cannot be told" in before.output and "#production-mode" in before.output and before.exit_code == 0
    assert "with the plug-in" in after.output and "off public networks" in after.output


def test_servers_that_are_not_parlant_do_not_hide_each_other(doctor, tmp_path):
    (tmp_path / "ca.pem").write_text("no certificate")
    with Receiver(Answer(body="<html>")) as page, Receiver(Answer(302)) as moved:
        urls = page.url, moved.url, f"127.0.0.1:{reserved_port()}"
        found = [{"name": f"s{n}", "url": url} for n, url in enumerate(urls)]
        done = doctor(config=json.dumps({"servers": [*found, {"url": f"{page.url}/a", "ca_file": "ca.pem"}]}))
    for words in ("a web page", "redirects", "connection was refused", "PEM", "4 problems"):
        assert words in done.output


async def test_a_clock_that_is_far_out():
    with parlant3({}) as server:
        probes, _ = await check_server(Server(url=server.url, logs=False), None, lambda: time.time() - 7300)
    assert "2 hours ahead" in probes[1].text


def test_an_adapter_that_logs_no_usage_is_a_problem(doctor, ledger, database_url, clock):
    keeper, outcomes = Keeper(ledger, facts.settings(), clock), []
    history, live = facts.turn(clock() - 600), facts.turn(clock() + 1)
    with parlant3({}) as server, log_stream() as (address, _):
        for turn in (history, live, facts.turn(clock() + 2, facts.reading())):
            keeper.book("main", [facts.session("s", turn)])
            with ledger.write("server:main") as tx:
                servers.set_status(tx, "main", usage_source="logs")
            done = doctor("--database", database_url, config=config(server, log_urls=address))
            outcomes.append((done.exit_code, "no turn has any usage" in done.output))
    assert outcomes == [(0, False), (1, True), (0, False)]
