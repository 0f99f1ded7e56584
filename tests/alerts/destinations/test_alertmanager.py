import time

import httpx
import pytest

from tests.support.notices import message, notice
from tests.support.ports import reserved_port
from tests.support.programs import eventually, program, running
from tests.support.receivers import Answer, Receiver
from turnmeter.errors import TryLater

ROUTES = """
route: {receiver: hook, group_by: [alertname], group_wait: 0s, group_interval: 1s}
receivers: [{name: hook, webhook_configs: [{url: "%s", send_resolved: true}]}]
"""


@pytest.fixture
def alertmanager(tmp_path, receiver, clock):
    """The URL of a real Alertmanager that notifies `receiver`."""
    (tmp_path / "routes.yml").write_text(ROUTES % receiver.url)
    address = f"127.0.0.1:{reserved_port()}"
    command = [
        program("prometheus-alertmanager", "alertmanager"),
        f"--config.file={tmp_path}/routes.yml",
        f"--storage.path={tmp_path}",
        f"--web.listen-address={address}",
        "--cluster.listen-address=",
    ]
    with running(command, tmp_path / "log"):
        eventually(lambda: httpx.get(f"http://{address}/-/ready").is_success)
        clock.now = time.time()
        yield f"http://{address}"


def active(url):
    return httpx.get(f"{url}/api/v2/alerts").json()


async def test_a_real_alertmanager_shows_it_firing_and_then_resolved(sender, alertmanager, receiver, clock):
    destination = sender(type="alertmanager", url=alertmanager, labels={"team": "agents"})
    assert [result.status for result in await destination.check(False)] == ["ok"]
    started = clock() - 60

    refs = await destination.send(message(started=started, severity="warning"))
    await destination.send(message(started=started, external_ref=refs[notice().key]))
    await destination.send(message(started=started, external_ref="critical", value="2.5", agent="sales"))
    (alert,) = active(alertmanager)
    assert alert["labels"] == {
        "alertname": "session-cap",
        "alert_id": "alert-s1",
        "service": "turnmeter",
        "team": "agents",
        "kind": "spend",
        "severity": "critical",
        "subject": "main/s1",
        "server": "main",
        "session": "s1",
    }
    assert (alert["annotations"]["value"], alert["generatorURL"]) == ("2.5", notice().link)
    eventually(lambda: receiver.requests[-1].json["status"] == "firing")

    await destination.send(message(started=started, external_ref="critical", state="resolved"))
    assert active(alertmanager) == []
    eventually(lambda: receiver.requests[-1].json["status"] == "resolved")


async def test_it_takes_awkward_names_and_tells_of_a_short_alert(sender, alertmanager, receiver, clock):
    awkward = notice(
        subject='"\0\ud800\n{}' * 999, title="\ud800", started=clock(), state="fired_and_resolved"
    )
    await sender(type="alertmanager", url=f"{alertmanager}/api/v2/alerts").send(message(awkward))
    (alert,) = eventually(lambda: receiver.requests[0].json["alerts"])
    assert alert["annotations"]["summary"].startswith("Fired, and now resolved")


async def test_a_firing_alert_outlives_three_lost_repeats(sender, receiver):
    destination = sender(type="alertmanager", url=f"{receiver.url}/prefix/")
    await destination.send(message(notice("s1"), notice("s2")))
    assert destination.traits.resend_every == 60
    assert receiver.requests[0].path == "/prefix/api/v2/alerts"
    assert [alert["endsAt"] for alert in receiver.requests[0].json] == ["2026-12-01T10:04:00.000Z"] * 2


async def test_every_instance_is_told_and_one_is_enough(sender, receiver, caplog):
    with Receiver(Answer(400)) as broken:
        destination = sender(type="alertmanager", urls=[broken.url, receiver.url])
        await destination.send(message())
        await destination.send(message())
        assert [request.body for request in broken.requests] == [r.body for r in receiver.accepted]
        assert caplog.text.count("URL 1: it answered 400") == 1
        assert [result.status for result in await destination.check(False)] == ["problem", "ok"]
        receiver.answer(503)
        with pytest.raises(TryLater, match="503"):
            await destination.send(message())
