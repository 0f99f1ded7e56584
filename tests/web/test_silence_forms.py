"""Who may add and end a silence on the page of alerts."""

import pytest

from tests.support.web import Site

FORM = {"subject": "agent:support", "duration": "2h", "comment": "load test"}
OURS = {"Origin": "http://localhost:9464"}


def silences(site):
    return site.client.get("/api/v1/silences", headers={"Authorization": "Bearer t0ken"}).json()["items"]


@pytest.mark.parametrize("token", [None, "t0ken"])
@pytest.mark.parametrize(
    ("headers", "is_taken"),
    [
        (OURS, True),
        ({"Origin": "https://meter.example.com"}, True),
        ({"Origin": "https://proxy.example.com", "Sec-Fetch-Site": "same-origin"}, True),
        ({"Origin": "https://other.example.com"}, False),
        ({"Origin": "http://localhost:3000"}, False),
        ({"Origin": "null"}, False),
        (OURS | {"Sec-Fetch-Site": "same-site"}, False),
    ],
)
def test_only_our_own_pages_can_post(sqlite_ledger, clock, token, headers, is_taken):
    site = Site(sqlite_ledger, clock, api_token=token, public_url="https://meter.example.com")
    site.client.post("/sign-in", data={"token": "t0ken"}, headers=OURS)
    reply = site.client.post("/alerts", data=FORM, headers=headers)
    assert (reply.status_code == 303, len(silences(site))) == (is_taken, is_taken)


def test_a_form_needs_the_sign_in_and_the_cookie_writes_nowhere_else(sqlite_ledger, clock):
    site = Site(sqlite_ledger, clock, api_token="t0ken")
    assert site.client.post("/alerts", data=FORM, headers=OURS).headers["Location"].startswith("/sign-in")
    site.client.post("/sign-in", data={"token": "t0ken"})
    assert site.client.post("/alerts", data=FORM).status_code == 401
    assert site.client.post("/api/v1/silences", json=FORM, headers=OURS).status_code == 401
    assert silences(site) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"duration": "2"}, "needs a unit"),
        ({"duration": "1M"}, "minutes or months"),
        ({"duration": ""}, "write it like"),
        ({"subject": ""}, "needs a rule"),
        ({"rule": "x"}, "none named"),
    ],
)
def test_a_mistake_is_named_and_what_was_typed_is_kept(sqlite_ledger, clock, change, said):
    reply = Site(sqlite_ledger, clock).client.post("/alerts", data=FORM | change, headers=OURS)
    assert reply.status_code == 422 and said in reply.text and 'value="load test"' in reply.text


def test_an_ended_silence_keeps_its_row_and_no_longer_counts(sqlite_ledger, clock):
    site = Site(sqlite_ledger, clock)
    site.client.post("/alerts", data=FORM, headers=OURS)
    assert "1 silence" in (before := site.get("/alerts")) and "Ended" not in before
    after = site.client.post("/alerts", data={"end": silences(site)[0]["id"]}, headers=OURS).text
    assert "0 silences" in after and "Ended" in after and "load test" in after
    assert "load test" not in site.get("/alerts")
