import pytest

from tests.support.notices import message, notice
from tests.support.receivers import Answer


@pytest.fixture
def pagerduty(sender, receiver):
    receiver.default = Answer(202, {"status": "success"})
    return sender(type="pagerduty", routing_key="k" * 32, url=f"{receiver.url}/v2/enqueue")


def events(receiver):
    """Each event's action, and its key by order of first appearance."""
    keys = list(dict.fromkeys(request.json["dedup_key"] for request in receiver.requests))
    return [(r.json["event_action"], keys.index(r.json["dedup_key"])) for r in receiver.requests]


async def test_a_trigger_has_the_required_fields_within_their_limits(pagerduty, receiver):
    await pagerduty.send(message(title="ü\n" * 2000, link="https://example.com/s1"))
    event = receiver.requests[0].json
    payload = event["payload"]
    assert (receiver.requests[0].path, event["routing_key"]) == ("/v2/enqueue", "k" * 32)
    assert event["dedup_key"] == "turnmeter-alert-s1"
    assert payload["summary"].startswith("[session-cap] ü ü") and len(payload["summary"].encode()) <= 1024
    assert (payload["source"], payload["severity"], payload["component"]) == ("main", "critical", "support")
    assert "fetch_report" in payload["custom_details"]["cause"]
    assert event["links"][0]["href"] == "https://example.com/s1"


async def test_a_resolve_closes_only_its_own_alert(pagerduty, receiver):
    refs = await pagerduty.send(message())
    await pagerduty.send(message(session="s2"))
    await pagerduty.send(message(state="resolved", external_ref=refs[notice().key]))
    assert events(receiver) == [("trigger", 0), ("trigger", 1), ("resolve", 0)]


async def test_a_breach_pages_anew_and_closes_its_early_warning(pagerduty, receiver):
    refs = await pagerduty.send(message(early=True, severity="warning"))
    await pagerduty.send(message(external_ref=refs[notice().key]))
    assert events(receiver) == [("trigger", 0), ("trigger", 1), ("resolve", 0)]


async def test_a_short_alert_and_the_doctors_test_leave_nothing_open(pagerduty, receiver):
    await pagerduty.send(message(state="fired_and_resolved"))
    await pagerduty.check(True)
    assert events(receiver) == [("trigger", 0), ("resolve", 0), ("trigger", 1), ("resolve", 1)]
