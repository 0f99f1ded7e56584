"""PARLANT_ENV=production, without and with the policy in examples/parlant3/."""

import pytest
from websockets.sync.client import connect

from tests.support.parlant3.checks import assert_equals_bill, closed, server
from tests.support.parlant3.server import Parlant
from tests.support.programs import eventually
from tests.support.service import Turnmeter

pytestmark = pytest.mark.timeout(600)

KEY = "a-key-for-the-monitor"
SIGNED = {"Authorization": f"Bearer {KEY}"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    variables = {"PARLANT_CHAINED_MODULES": "turnmeter_access", "PARLANT_MONITOR_KEY": KEY}
    folder = tmp_path_factory.mktemp("policy")
    with Parlant(folder, plugin=True, PARLANT_ENV="production", **variables) as parlant:
        yield parlant


def listen(parlant):
    return connect(parlant.url.replace("http", "ws") + "/logs", max_size=None, max_queue=None)


def frames_until(socket, text):
    frames = [socket.recv(60)]
    while text not in frames[-1]:
        frames.append(socket.recv(60))
    return frames


def test_without_the_policy_sessions_are_found_on_the_log_and_a_refused_key_is_sent_once(tmp_path):
    with Parlant(tmp_path, PARLANT_ENV="production") as parlant, listen(parlant) as socket:
        earlier = parlant.say(parlant.session())
        with Turnmeter(
            tmp_path / "turnmeter", config={"servers": [server(parlant, api_key=KEY)]}
        ) as turnmeter:
            turnmeter.wait_for_logs()
            first, second = parlant.session(), parlant.session()
            turns = [parlant.say(first, "@dump_all"), parlant.say(second), parlant.say(first)]
            assert_equals_bill(turnmeter, parlant, turns, "logs")

            summary = turnmeter.get("summary")
            assert summary["findings"] == {"payload_cap": 1}
            assert "refused the key" in summary["servers"][0]["problem"]
            assert any("list" in miss for miss in summary["servers"][0]["misses"])
            assert earlier.session not in {item["id"] for item in turnmeter.get("sessions")["items"]}
            assert KEY not in turnmeter.log

        last = parlant.say(second)
        frames = frames_until(socket, last.trace)
        assert sum(KEY in frame for frame in frames) == 1
        assert not [frame for frame in frames if "Rate limit exceeded" in frame]


def test_with_the_policy_turnmeter_also_reads_what_came_before_it(guarded, tmp_path):
    earlier = guarded.say(guarded.session(), "@get_balance")
    with Turnmeter(tmp_path, config={"servers": [server(guarded, api_key=KEY)]}) as turnmeter:
        turnmeter.wait_for_logs()
        later = guarded.say(guarded.session(), "@fetch_report")
        assert_equals_bill(turnmeter, guarded, [earlier, later], "metadata")
        assert closed(turnmeter, earlier)["history"]
        assert turnmeter.get(f"sessions/main/{later.session}")["agent"] == "Support"


def test_the_key_gives_reads_without_a_rate_limit_and_nothing_else(guarded):
    session = f"/sessions/{guarded.session()}"

    def status(method, path, headers):
        return guarded.http.request(method, path, headers=headers, json={}).status_code

    for path in ("/sessions", "/agents"):
        assert [status("GET", path, headers) for headers in (SIGNED, {}, {"Authorization": "Bearer x"})] == [
            200,
            403,
            403,
        ]
    assert {status("GET", session, SIGNED) for _ in range(40)} == {200}
    assert {status("GET", session, {}) for _ in range(40)} == {200, 429}
    assert [status(method, session, SIGNED) for method in ("PATCH", "DELETE")] == [403, 403]
    assert status("GET", "/customers", SIGNED) == 403


def test_the_policy_keeps_a_refused_key_off_the_log(guarded):
    with listen(guarded) as socket:
        guarded.say(guarded.session())  # By its end the subscription is in place.
        refusal = guarded.http.get("/customers", headers=SIGNED)
        assert KEY not in refusal.text
        assert KEY not in frames_until(socket, "Authorization error")[-1]


def test_the_agent_stops_replying_after_the_manual_mode_action_until_a_person_hands_it_back(tmp_path):
    variables = {
        "PARLANT_ENV": "production",
        "PARLANT_SDK_MODULE": "turnmeter_access",
        "PARLANT_MONITOR_KEY": KEY,
        "PARLANT_MONITOR_WRITES": "true",
    }
    config = {
        "check_interval": "0.5s",
        "rules": [
            {
                "name": "cap",
                "kind": "spend",
                "per": "session",
                "unit": "tokens",
                "limit": 25000,
                "to": ["stop"],
            }
        ],
        "destinations": [{"name": "stop", "type": "parlant", "action": "manual"}],
    }
    with (
        Parlant(tmp_path, **variables) as parlant,
        Turnmeter(
            tmp_path / "turnmeter", config=config | {"servers": [server(parlant, api_key=KEY)]}
        ) as turnmeter,
    ):
        turnmeter.wait_for_logs()
        costly, modest = parlant.session(), parlant.session()
        closed(turnmeter, parlant.say(modest))
        parlant.say(costly, "@fetch_report")
        eventually(lambda: parlant.http.get(f"/sessions/{costly}", headers=SIGNED).json()["mode"] == "manual")

        number, offset = parlant.post(costly)
        parlant.finish(costly)
        assert [event["source"] for event in parlant.events(costly, offset)] == ["customer"]
        assert parlant.model.bill(number) == {}
        assert parlant.read(modest)["mode"] == "auto"

        parlant.http.patch(f"/sessions/{costly}", json={"mode": "auto"}, headers=SIGNED).raise_for_status()
        assert_equals_bill(turnmeter, parlant, [parlant.say(costly)], "logs")
        assert parlant.read(costly)["mode"] == "auto"
