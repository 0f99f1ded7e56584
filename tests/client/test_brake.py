import asyncio
import io
import json
import pickle
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.loops import ChatLoop, MessagesLoop, ResponsesLoop
from tests.support.ports import bound_socket
from tests.support.programs import ROOT
from tests.support.push import app_for, record
from tests.support.web import serving
from turnmeter.client import BudgetExceeded, Meter, brake, hook, session

LIMIT = 20_000
CAP = {"name": "cap", "kind": "spend", "per": "session", "unit": "tokens", "limit": LIMIT, "stop": True}


@contextmanager
def metering(ledger, *rules):
    app = app_for(ledger, rules=rules)
    with serving(app) as url, Meter(url) as meter:
        meter.app, meter.url = app, url
        yield meter


def after_the_limit(model, limit=LIMIT):
    """How many requests began when the limit had been reached."""
    sizes = [use.input + use.output for use in model.uses]
    assert sum(sizes) >= limit
    return sum(sum(sizes[:count]) >= limit for count in range(len(sizes)))


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("sync", [True, False])
@pytest.mark.parametrize("kind", [ChatLoop, ResponsesLoop, MessagesLoop])
def test_a_loop_is_stopped_with_at_most_one_more_request(sqlite_ledger, model, kind, sync, stream):
    with metering(sqlite_ledger, CAP) as meter:
        client = meter.attach(kind.client(model.url, sync=sync, max_retries=3)).with_options(timeout=9)

        def run(rounds):
            return (
                kind().run(client, rounds, stream=stream)
                if sync
                else asyncio.run(kind().arun(client, rounds, stream=stream))
            )

        with session("runaway"), pytest.raises(BudgetExceeded, match="`cap` is spent") as stopped:
            run(100)
        assert after_the_limit(model) <= 1 and pickle.loads(pickle.dumps(stopped.value)).limit == str(LIMIT)
        if sync:
            with session("other"):
                run(2)


def test_a_raised_limit_releases_it_and_no_refusal_is_tried_again(sqlite_ledger, model):
    with metering(sqlite_ledger, CAP) as meter, session("s"):
        client = meter.attach(MessagesLoop.client(model.url, max_retries=5))
        for _ in range(2):
            with pytest.raises(BudgetExceeded):
                MessagesLoop().run(client, 100)
        context = meter.app.state.context
        meter.app.state.context = app_for(sqlite_ledger, rules=[CAP | {"limit": 10**6}]).state.context
        MessagesLoop().run(client, 3)
        with context.ledger.read() as tx:
            assert tx.exec_driver_sql("SELECT requests FROM refusals").scalar() == 2


def test_a_request_that_is_well_within_its_limits_waits_for_nothing(sqlite_ledger, model, monkeypatch):
    asked, ask = [], brake.ask
    monkeypatch.setattr(
        brake, "ask", lambda *given, **names: asked.append(names["peek"]) or ask(*given, **names)
    )
    with metering(sqlite_ledger, CAP | {"limit": 10**8}) as meter, session("s"):
        loop, client = ChatLoop(), meter.attach(ChatLoop.client(model.url))
        for _ in range(40):
            loop.run(client, 1)
            meter.flush()  # Usage that a busy machine has not read yet rightly makes a request wait.
    assert asked.count(False) <= 1  # A loop this quick can be ahead of the first answer.


@pytest.mark.parametrize("hangs", [False, True])
def test_every_session_goes_on_when_turnmeter_is_away(model, monkeypatch, hangs):
    monkeypatch.setattr(brake, "PATIENCE", 0.05)
    with bound_socket() as socket, Meter(f"127.0.0.1:{socket.getsockname()[1]}", exit_timeout=0) as meter:
        if hangs:
            socket.listen()
        ChatLoop().run(meter.attach(ChatLoop.client(model.url)), 10)
        meter.check("s")
    assert len(model.uses) == 10


WORKER = """
import sys
from tests.support.loops import ChatLoop
from turnmeter.client import Meter, session
with session(sys.argv[3], customer="ada"):
    ChatLoop().run(Meter(sys.argv[1]).attach(ChatLoop.client(sys.argv[2])), 200)
"""


@pytest.mark.slow
def test_a_shared_budget_stops_several_processes(sqlite_ledger, model):
    with metering(sqlite_ledger, CAP | {"per": "customer", "limit": 10 * LIMIT}) as meter:
        command = [sys.executable, "-c", WORKER, meter.url, model.url]
        workers = [subprocess.Popen([*command, name], cwd=ROOT, stderr=subprocess.PIPE) for name in "abc"]
        assert all(b"BudgetExceeded" in each.communicate(timeout=100)[1] for each in workers)
    assert after_the_limit(model, 10 * LIMIT) <= 2 * len(workers)


def test_check_and_the_hook_refuse_with_the_budget_and_its_reset(sqlite_ledger, monkeypatch, capsys):
    def run_hook(given):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
        hook.main()
        return json.loads(capsys.readouterr().out or "null")

    with metering(sqlite_ledger, CAP | {"per": "customer", "period": "day", "limit": 1000}) as meter:
        brake.call(meter._address, "", "usage", [json.dumps(record(customer="ada l")).encode()], 9)
        meter.check("new", customer="bob")
        with pytest.raises(BudgetExceeded, match="It resets at"):
            meter.check("run-7")
        monkeypatch.setattr(sys, "argv", ["hook", "--url", meter.url])
        assert [run_hook(given) for given in ('{"session_id": "new"}', "[]", "not JSON")] == [None] * 3
        monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "team=x, enduser.id=ada%20l")
        told = run_hook('{"session_id": "new", "hook_event_name": "UserPromptSubmit"}')
        assert (told["continue"], told["decision"]) == (False, "block") and "`cap` is spent" in told["reason"]
