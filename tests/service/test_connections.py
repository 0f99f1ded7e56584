"""The ways in which a server and its log streams can be reached."""

import json
from unittest.mock import patch

import trustme

from tests.support.backends import scraped
from tests.support.faults.checks import complaints, server, status_of, wait_for_bill
from tests.support.faults.scene import SITE_PATH
from tests.support.parlant4.turns import Tool, Turn
from tests.support.programs import eventually
from tests.support.receivers import Answer, Receiver
from tests.support.service import Turnmeter
from tests.support.simulated import Simulated
from turnmeter.sources.parlant.streams import MAX_FRAME_BYTES

DEMOTED = Tool("find_products", 1300)  # Only the log stream shows it.


def wait_for_demotions(turnmeter, count):
    eventually(lambda: turnmeter.get("summary")["findings"].get("demoted_result", 0) >= count)
    assert turnmeter.get("summary")["findings"]["demoted_result"] == count


def play_on(pod, parlant):
    """A turn in the shared store, whose log only `pod` streams."""
    with patch.object(parlant.simulation, "subscribers", pod.simulation.subscribers):
        parlant.play(parlant.open_session(), DEMOTED)


def wait_for_streams(turnmeter, count):
    wanted = {"log_streams": count, "log_streams_connected": count}
    eventually(lambda: wanted.items() <= status_of(turnmeter).items())


def test_a_private_ca_a_header_of_its_own_and_a_base_path(tmp_path):
    authority, pem = trustme.CA(), tmp_path / "server.pem"
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    (tmp_path / "key").write_text("right\n")
    gateway = {"key": "right", "header": "X-Api-Key", "base_path": "/agents/parlant", "tls": pem}
    with Simulated(**gateway) as parlant, Simulated(**gateway) as untrusted:
        access = {"api_key": f"${{file:{tmp_path / 'key'}}}", "auth_header": "X-Api-Key"}
        servers = [server(parlant, ca_file="ca.pem", **access), server(untrusted, "untrusted", **access)]
        with Turnmeter(tmp_path, config={"servers": servers}) as turnmeter:
            eventually(lambda: parlant.simulation.subscribers)
            parlant.play(parlant.open_session(), DEMOTED)
            wait_for_bill(turnmeter, parlant.bill)
            wait_for_demotions(turnmeter, 1)
            eventually(lambda: "Set `ca_file`" in status_of(turnmeter, "untrusted")["problem"])
        assert not untrusted.app.requests


def test_log_urls_are_all_followed_and_one_that_is_down_is_shown(tmp_path, parlant):
    with Simulated() as first, Simulated() as second:
        config = {"servers": [server(parlant, log_urls=[first.url, f"{second.url}/logs"])]}
        with Turnmeter(tmp_path, config=config) as turnmeter:
            wait_for_streams(turnmeter, 2)
            play_on(first, parlant)
            play_on(second, parlant)
            wait_for_demotions(turnmeter, 2)
            assert not parlant.simulation.subscribers

            def missed():
                return scraped(turnmeter.metrics(), "turnmeter_log_stream_disconnected_seconds_total")

            before = missed()
            second.stop()
            eventually(lambda: str(second.port) in status_of(turnmeter)["log_problem"])
            assert scraped(turnmeter.metrics(), "turnmeter_log_stream_connected") == 0
            second.start()
            wait_for_streams(turnmeter, 2)
            assert missed() > before


def test_log_dns_follows_pods_as_they_come_and_go(tmp_path, parlant):
    def publish(*pods):
        (tmp_path / "new").write_text(json.dumps({"pods.test": [pod.host for pod in pods]}))
        (tmp_path / "new").replace(tmp_path / "hosts")

    with Simulated(host="127.0.0.2") as old, Simulated(host="127.0.0.3", port=old.port) as new:
        publish(old)
        env = {"PYTHONPATH": SITE_PATH, "HOSTS_FILE": str(tmp_path / "hosts")}
        config = {"servers": [server(parlant, log_dns=f"pods.test:{old.port}")]}
        with Turnmeter(tmp_path, config=config, env=env) as turnmeter:
            wait_for_streams(turnmeter, 1)
            publish(new)
            wait_for_streams(turnmeter, 2)  # The old pod has left DNS, and is still finishing its turns.
            play_on(old, parlant)
            play_on(new, parlant)
            wait_for_demotions(turnmeter, 2)
            old.stop()
            wait_for_streams(turnmeter, 1)
            assert status_of(turnmeter)["log_problem"] is None


def test_frames_of_many_megabytes_are_read_and_one_over_the_limit_costs_one_reconnection(tmp_path, parlant):
    def large_turn():
        turn = Turn(parlant.simulation, parlant.simulation.sessions[session.id]).begin()
        for _ in range(3):
            parlant.simulation.log("TRACE", turn.trace, "Prompt:\n" + "word " * 4_000_000)
        result = json.dumps({"data": "word " * 1_000_000, "control": {"lifespan": "response"}})
        parlant.simulation.log("DEBUG", turn.trace, f"Tool local:dump completed with result {result}")
        turn.call(DEMOTED).reply().save()

    session = parlant.open_session()
    with Turnmeter(tmp_path, config={"servers": [server(parlant)]}) as turnmeter:
        turnmeter.wait_for_logs()
        parlant.do(large_turn)
        wait_for_demotions(turnmeter, 1)
        (dump,) = (tool for tool in turnmeter.get("tools")["items"] if tool["tool"] == "local:dump")
        assert 900_000 < dump["max_tokens"] < 1_300_000
        assert [line for line in complaints(turnmeter) if " main: " in line] == []

        (before,) = parlant.simulation.subscribers
        parlant.log("TRACE", "trace", "x" * MAX_FRAME_BYTES)
        eventually(lambda: parlant.simulation.subscribers[-1] is not before)
        parlant.play(session, DEMOTED)
        wait_for_demotions(turnmeter, 2)
        wait_for_bill(turnmeter, parlant.bill)
        assert sum("a frame of over 64 MiB" in line for line in complaints(turnmeter)) == 1


def test_a_log_stream_that_redirects_is_not_followed_with_the_key(tmp_path, parlant):
    with Receiver() as elsewhere, Receiver(Answer(307, "", {"Location": f"{elsewhere.url}/logs"})) as proxy:
        config = {"servers": [server(parlant, api_key="secret", log_urls=[proxy.url])]}
        with Turnmeter(tmp_path, config=config) as turnmeter:
            eventually(lambda: "answered 307" in (status_of(turnmeter)["log_problem"] or ""))
        assert proxy.requests
        assert not elsewhere.requests
