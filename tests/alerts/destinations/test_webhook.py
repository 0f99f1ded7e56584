import base64
import time

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.notices import message

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@pytest.mark.parametrize("typed", [SECRET, SECRET.removeprefix("whsec_"), SECRET.rstrip("=")])
async def test_the_reference_library_accepts_the_signature(sender, receiver, clock, typed):
    clock.now = time.time()  # The library refuses an old timestamp.
    await sender(type="webhook", url=receiver.url, secret=typed).send(message(agent="Zoë 😀"))
    (request,) = receiver.requests
    assert Webhook(SECRET).verify(request.body, dict(request.headers))["data"]["agent"] == "Zoë 😀"
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(request.body.replace(b"2.1", b"0.1"), dict(request.headers))


async def test_the_event(sender, receiver):
    webhook = sender(type="webhook", url=receiver.url, headers={"Authorization": "Bearer t"})
    await webhook.send(message(state="resolved", resolved=1796119170.0))
    (request,) = receiver.requests
    assert request.headers["Authorization"] == "Bearer t"
    assert request.headers["Content-Type"] == "application/json"
    assert "webhook-signature" not in request.headers
    assert request.json == {
        "type": "alert.resolved",
        "timestamp": "2026-12-01T09:59:30.000Z",
        "data": {
            "id": "alert-s1",
            "rule": "session-cap",
            "kind": "spend",
            "per": "session",
            "subject": "main/s1",
            "state": "resolved",
            "severity": "critical",
            "early": False,
            "title": "Session `s1` spent $2.10 of $2.00",
            "lines": ["Agent `support` on server `main`."],
            "cause": "`local:fetch_report` keeps 3,400 tokens in the history.",
            "fix": "Give its result the `response` lifespan.",
            "link": "https://turnmeter.example.com/sessions/main/s1",
            "value": "2.1",
            "limit": "2",
            "unit": "USD",
            "server": "main",
            "session": "s1",
            "agent": "support",
            "started_at": "2026-12-01T09:59:00.000Z",
            "resolved_at": "2026-12-01T09:59:30.000Z",
        },
    }


async def test_a_retry_keeps_its_id_and_other_news_gets_another(sender, receiver, clock):
    webhook = sender(type="webhook", url=receiver.url)
    for changes in (
        {},
        {"value": "3"},
        {"delivery": "2"},
        {"state": "fired_and_resolved"},
        {"session": "s2"},
    ):
        await webhook.send(message(raised=1796119150.0, **changes))
        clock.advance(60)
    ids = [request.headers["webhook-id"] for request in receiver.requests]
    assert ids[0] == ids[1] and len(set(ids)) == 4
    assert {request.json["timestamp"] for request in receiver.requests} == {"2026-12-01T09:59:10.000Z"}
    assert len({request.headers["webhook-timestamp"] for request in receiver.requests}) == 5
