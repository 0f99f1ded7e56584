import asyncio
import gzip
from contextlib import aclosing

import httpx
import pytest

from tests.support.ports import reserved_port
from tests.support.receivers import Receiver
from tests.support.watching import InProcess
from turnmeter.config.settings import Server
from turnmeter.sources.parlant import api
from turnmeter.sources.parlant.api import ParlantApi, SourceError, UnreadableReply


def client(handler, **server):
    return ParlantApi(
        Server(**{"url": "http://parlant", **server}), transport=InProcess(httpx.MockTransport(handler))
    )


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (httpx.Response(200, text="<!doctype html>"), "web page"),
        (httpx.Response(404, text="<h1>nginx</h1>"), "with a 404"),
        (httpx.Response(404, json={"detail": "Not Found"}), "base path"),
        (httpx.Response(200, json={"hello": 1}), "a list of sessions"),
        (httpx.Response(200, text="{"), "not valid JSON"),
        (httpx.Response(302, headers={"location": "http://elsewhere"}), "redirects"),
        (httpx.Response(401, text="the-key"), "refused the key"),
        (httpx.Response(429, text="HEADERS=the-key"), "limits our requests"),
        (httpx.Response(502, text="the-key"), "answered 502"),
    ],
)
async def test_a_failure_names_its_cause_and_never_quotes_the_reply(response, words):
    with pytest.raises(SourceError, match=words) as failure:
        await client(lambda _: response, api_key="the-key").page()
    assert "the-key" not in str(failure.value)


async def test_a_closed_port_is_named():
    parlant = ParlantApi(Server(url=f"127.0.0.1:{reserved_port()}"))
    with pytest.raises(SourceError, match="connection was refused"):
        await parlant.page()
    await parlant.aclose()


async def test_a_proxys_own_404_is_not_a_deleted_session():
    def answering(**body):
        return client(
            lambda r: (
                httpx.Response(200, json={}) if r.url.path == "/healthz" else httpx.Response(404, **body)
            )
        )

    assert await answering(json={"detail": "gone"}).session("s") is None
    for gateway in (
        answering(text="default backend - 404"),
        answering(json={"message": "no route"}),
        client(lambda _: httpx.Response(404, json={"detail": "Not Found"})),
    ):
        with pytest.raises(SourceError, match="404"):
            await gateway.session("s")


async def test_a_reply_is_limited_after_decompression(monkeypatch):
    monkeypatch.setattr(api, "MAX_REPLY_BYTES", 1000)
    with Receiver() as server:
        server.answer(200, gzip.compress(b" " * 50_000_000), {"Content-Encoding": "gzip"})
        async with aclosing(ParlantApi(Server(url=server.url))) as parlant:
            with pytest.raises(UnreadableReply, match="over"):
                await parlant.events("s", 0)


async def test_the_base_path_the_id_and_a_custom_header_are_sent_as_meant_and_no_further():
    with Receiver() as server:
        server.answer(307, b"", {"Location": f"{server.url}/elsewhere"})
        settings = Server(url=f"{server.url}/agents/", api_key="k", auth_header="X-Key")
        async with aclosing(ParlantApi(settings)) as parlant:
            with pytest.raises(SourceError, match="redirects"):
                await parlant.events("../a?b", 4)
    (request,) = server.requests
    assert request.path == "/agents/sessions/%2E%2E%2Fa%3Fb/events?min_offset=4&wait_for_data=0"
    assert (request.headers["x-key"], request.headers.get("authorization")) == ("k", None)


async def test_no_more_requests_are_in_flight_than_allowed():
    flying = peak = 0

    async def answer(_):
        nonlocal flying, peak
        flying += 1
        peak = max(peak, flying)
        await asyncio.sleep(0)
        flying -= 1
        return httpx.Response(200, json={})

    parlant = client(answer)
    await asyncio.gather(*(parlant.session("s") for _ in range(20)))
    assert peak == 4
