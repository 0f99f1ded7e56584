"""What every HTTP destination does alike."""

import logging
import ssl
import traceback

import pytest
import trustme

from tests.support.notices import message
from tests.support.receivers import DROP, HANG, Answer, Receiver
from turnmeter.errors import Rejected, TryLater, UserError

SECRET = "hunter2" * 4 + "0000"
TYPES = {
    "slack webhook": lambda url: {"type": "slack", "webhook_url": f"{url}/services/{SECRET}"},
    "slack bot": lambda url: {"type": "slack", "api_url": url, "token": SECRET, "channel": "C1"},
    "webhook": lambda url: {"type": "webhook", "url": f"{url}/?key={SECRET}", "headers": {"X-Key": SECRET}},
    "pagerduty": lambda url: {"type": "pagerduty", "url": url, "routing_key": SECRET},
    "alertmanager": lambda url: {"type": "alertmanager", "url": url.replace("//", f"//me:{SECRET}@")},
}


@pytest.fixture(params=TYPES)
def config(request, receiver):
    receiver.default = Answer(body={"ok": True})
    return TYPES[request.param](receiver.url)


async def test_failures_are_told_apart_and_quote_no_secret(config, sender, receiver, caplog):
    caplog.set_level(logging.INFO)
    destination = sender(**config)
    verdicts = dict.fromkeys((400, 401, 403, 404, 408, 410, 429, 500, 503, DROP.status), TryLater)
    for status, verdict in (verdicts | dict.fromkeys((413, 422), Rejected)).items():
        reason = "no such key" if verdict is TryLater else "too long"
        receiver.answer(status, f"{reason}: {SECRET}")
        with pytest.raises(verdict, match=str(status or "connection failed")) as failure:
            await destination.send(message())
        assert not status or f"{reason}: ***" in str(failure.value)
        assert SECRET not in "".join(traceback.format_exception(failure.value))
    await destination.send(message())
    assert (len(receiver.requests), len(receiver.accepted)) == (13, 1)
    assert SECRET not in caplog.text


async def test_retry_after_reaches_the_loop(config, sender, receiver):
    receiver.answer(429, headers={"Retry-After": "2"})
    with pytest.raises(TryLater) as failure:
        await sender(**config).send(message())
    assert failure.value.retry_after == 2


async def test_a_redirect_is_not_followed(config, sender, receiver):
    receiver.answer(307, headers={"Location": f"{receiver.url}/elsewhere"})
    with pytest.raises(TryLater, match="redirects are not followed"):
        await sender(**config).send(message())
    assert len(receiver.requests) == 1


@pytest.mark.parametrize(
    "page", ["<!DOCTYPE html><title>Sign in</title>", "\ufeff\n<!-- SSO --><HTML><form>"]
)
async def test_a_sign_in_page_is_no_delivery(config, sender, receiver, page):
    receiver.answer(200, page)
    with pytest.raises(TryLater, match="web page"):
        await sender(**config).send(message())


async def test_silence_and_refusal_are_tried_later(config, sender, receiver):
    receiver.answer(HANG)
    with pytest.raises(TryLater, match="did not answer in time"):
        await sender(**config, timeout="100ms").send(message())
    receiver.stop()
    with pytest.raises(TryLater, match="refused"):
        await sender(**config).send(message())


async def test_the_doctor_sends_an_alert_only_when_asked(config, sender, receiver):
    destination = sender(**config)
    assert {result.status for result in await destination.check(False)} == {"ok"}
    assert not any(b"test alert" in request.body for request in receiver.requests)
    assert {result.status for result in await destination.check(True)} == {"ok"}
    assert sum(b"test alert" in request.body for request in receiver.requests) == 1

    receiver.default = Answer(403, "")
    check = (await destination.check(True))[-1]
    assert (check.status, check.text) == ("problem", "Destination ops: it answered 403 Forbidden")
    assert check.fix.startswith("Check")


async def test_a_private_authority_is_trusted_through_ca_file(sender, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Receiver(tls=tls) as receiver:
        with pytest.raises(TryLater, match="certificate is not trusted"):
            await sender(type="webhook", url=receiver.url).send(message())
        await sender(type="webhook", url=receiver.url, ca_file=tmp_path / "ca.pem").send(message())
    assert len(receiver.accepted) == 1


async def test_a_ca_file_that_is_none_is_named(sender, receiver):
    with pytest.raises(UserError, match="ca_file of 'ops'"):
        sender(type="webhook", url=receiver.url, ca_file=__file__)
