"""One process watches a server for each fault, which also shows that none of them holds up another."""

from collections import Counter
from contextlib import ExitStack

import pytest

from tests.support.backends import scraped
from tests.support.faults.checks import complaints, server, status_of, wait_for_bill
from tests.support.programs import eventually
from tests.support.service import Turnmeter
from tests.support.simulated import BAD_GATEWAY, CUT, HANG, HTML, Simulated

CAUSES = {
    "down": "the connection was refused",
    "slow": "did not answer in time",
    "html": "a web page",
    "gateway": "answered 502",
    "cut": "the connection failed",
    "key": "refused the key",
}


def spoil(parlants):
    parlants["down"].stop()
    parlants["key"].app.admin_key = "changed"
    for name, fault in (("slow", HANG), ("html", HTML), ("gateway", BAD_GATEWAY), ("cut", CUT)):
        parlants[name].fault = fault


def mend(parlants):
    for parlant in parlants.values():
        parlant.fault, parlant.app.admin_key = None, "right"
        parlant.start()


def play_everywhere(parlants):
    for parlant in parlants.values():
        parlant.play(parlant.open_session())
    return sum((parlant.bill for parlant in parlants.values()), Counter())


@pytest.mark.parametrize("when", ["from the start", "later"])
def test_a_server_that_fails_gets_one_clear_line_is_shown_unhealthy_and_recovers(tmp_path, when):
    # A request's time runs out after half a minute, and once is enough.
    causes = {name: cause for name, cause in CAUSES.items() if name != "slow" or when == "later"}
    with ExitStack() as parts:
        parlants = {name: parts.enter_context(Simulated(key="right")) for name in (*CAUSES, "fine")}
        bill = play_everywhere(parlants)
        if when == "from the start":
            spoil(parlants)
        servers = [server(parlant, name, api_key="right") for name, parlant in parlants.items()]
        turnmeter = parts.enter_context(Turnmeter(tmp_path, config={"servers": servers}))
        if when == "later":
            wait_for_bill(turnmeter, bill)
            turnmeter.wait_for_logs()
            spoil(parlants)
        bill = play_everywhere(parlants)

        for name, cause in causes.items():
            eventually(lambda name=name, cause=cause: cause in status_of(turnmeter, name)["problem"])
            assert status_of(turnmeter, name)["healthy"] is False
            assert scraped(turnmeter.metrics(), "turnmeter_server_up", server=name) == 0
        eventually(lambda: parlants["html"].faulted > 5 and status_of(turnmeter, "fine")["turns"] == 2)
        assert status_of(turnmeter, "fine")["healthy"] and turnmeter.http.get("/readyz").is_success
        lines = complaints(turnmeter)

        mend(parlants)
        wait_for_bill(turnmeter, bill)
        eventually(lambda: all(each["healthy"] for each in turnmeter.get("summary")["servers"]))
        turnmeter.wait_for_logs()

    assert "Traceback" not in turnmeter.log and "Please report" not in turnmeter.log
    for name, cause in causes.items():
        own = [line for line in lines if f" {name}: " in line]
        of_the_api = [line for line in own if "/logs" not in line]
        assert sum(cause in line for line in of_the_api) == 1, own
        # A server that goes down can also break a request that is under way.
        assert len(of_the_api) <= 1 + (name == "down" and when == "later"), own
        assert len(own) - len(of_the_api) <= 1, own
        assert f"{name}: {parlants[name].url} can be read again" in turnmeter.log
