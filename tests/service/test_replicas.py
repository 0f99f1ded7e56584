"""Two replicas on real PostgreSQL."""

import signal

import pytest

from tests.support.faults.audit import audit
from tests.support.faults.scene import Scene
from tests.support.postgres import Postgres
from tests.support.programs import eventually
from tests.support.receivers import HANG


@pytest.fixture(scope="module")
def own_postgres():
    """Not the shared one, since it is restarted."""
    with Postgres() as server:
        yield server


def holders(scene):
    return {scene.holder(f"server:{name}") for name in scene.parlants}


def wait_until_spread(scene):
    eventually(lambda: holders(scene) == set(scene.replicas))
    eventually(lambda: all(len(each.simulation.subscribers) == 1 for each in scene.parlants.values()))


def wait_until_it_does_everything(scene, replica):
    eventually(lambda: holders(scene) == {replica})
    turns, alerted = scene.bill["turns"], len(scene.webhook.accepted)
    eventually(lambda: replica.get("summary")["turns"] > turns and len(scene.webhook.accepted) > alerted)


def test_a_kill_a_freeze_and_a_database_restart_leave_totals_exact(tmp_path, own_postgres):
    with Scene(tmp_path, postgres=own_postgres, servers=2) as scene:
        with scene.traffic():
            wait_until_spread(scene)
            eventually(lambda: all(scene.pushes.acknowledged[replica] for replica in scene.replicas))

            scene.slack.answer(HANG)  # So that it dies with a message in flight.
            eventually(lambda: any(request.status == HANG.status for request in scene.slack.requests))
            active = eventually(lambda: scene.holder("destination:slack"))
            (other,) = set(scene.replicas) - {active}
            active.kill()
            wait_until_it_does_everything(scene, other)
            active.start()
            wait_until_spread(scene)

            other.process.send_signal(signal.SIGSTOP)
            wait_until_it_does_everything(scene, active)
            other.process.send_signal(signal.SIGCONT)
            wait_until_spread(scene)

            own_postgres.stop()
            for replica in scene.replicas:
                statuses = [
                    replica.http.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")
                ]
                assert statuses == [200, 503, 503]
            own_postgres.start()
            wait_until_spread(scene)
        audit(scene)


def test_two_replicas_that_both_see_11_of_10_send_one_message(tmp_path, own_postgres):
    rules = [{"name": "cap", "kind": "spend", "per": "session", "limit": 10}]
    with Scene(tmp_path, postgres=own_postgres, timeout=60, rules=rules) as scene:

        def push(replica, key, session, cost):
            usage = {"prompt_tokens": 0, "completion_tokens": cost * 100_000}
            record = {"id": key, "session": session, "provider": "acme", "model": "large", "usage": usage}
            return replica.http.post("/api/v1/usage", json=record).raise_for_status().json()["accepted"]

        first, second = scene.replicas
        assert [
            push(first, "a", "expensive", 5),
            push(second, "b", "expensive", 6),
            push(first, "b", "expensive", 6),
        ] == [
            1,
            1,
            0,
        ]
        assert [replica.get("summary")["cost"] for replica in scene.replicas] == ["11", "11"]
        eventually(lambda: scene.slack.accepted)

        # The other replica gets its turn at the check and at Slack, and a later alert shows that it had it.
        assert eventually(lambda: scene.holder("checks")).stop() == 0
        (other,) = (replica for replica in scene.replicas if replica.process.poll() is None)
        push(other, "c", "expensive", 1)
        push(other, "d", "later", 11)
        eventually(lambda: "`later`" in scene.slack.accepted[-1].json["text"])
        assert [b"`expensive`" in request.body for request in scene.slack.requests] == [True, False]
