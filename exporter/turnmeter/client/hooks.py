"""Listens to an SDK at its HTTP client, which every method, helper, retry and copy goes through.

The SDKs use `httpx` or `httpx2`. Neither is imported here: their classes are taken from the objects at hand.
"""

import functools
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from importlib import import_module
from typing import Any

from turnmeter.client.brake import Brake
from turnmeter.client.exchanges import Exchange, endpoint_of, provider_of, region_of
from turnmeter.client.log import guarded
from turnmeter.client.pipeline import Pipeline
from turnmeter.client.prompts import Api
from turnmeter.client.sessions import current_session

_EXTENSION = "turnmeter"
_MODEL = re.compile(rb'"model": ?"([\w.:/@-]{1,200})"')
_CAN_HOLD_USAGE = re.compile("json|event-?stream")


class Listener:
    def __init__(
        self,
        parts: Callable[[], tuple[Pipeline, Brake]],
        sdk: str,
        usual: str,
        agent: str | None,
        provider: str | None,
    ):
        self._parts, self._sdk, self._usual, self._agent, self._provider = parts, sdk, usual, agent, provider
        self._is_async = False

    def install(self, http: Any) -> None:
        """Takes the place of an earlier listener, so that nothing is counted twice."""
        self._is_async = hasattr(http, "aclose")
        hooks: dict[str, object] = {"request": self._on_request, "response": self._on_response}
        if self._is_async:
            hooks = {"request": self._on_async_request, "response": self._on_async_response}
        others = {
            event: [hook for hook in given if not isinstance(getattr(hook, "__self__", None), Listener)]
            for event, given in http.event_hooks.items()
        }
        # Last to see the request, which others may change, and first to see the reply, which they may read.
        http.event_hooks = {
            "request": [*others["request"], hooks["request"]],
            "response": [hooks["response"], *others["response"]],
        }

    def _on_request(self, request: Any) -> None:
        if wait := self._watch(request):
            wait()

    async def _on_async_request(self, request: Any) -> None:
        if wait := self._watch(request):
            await import_module("anyio.to_thread").run_sync(wait)  # As the SDKs do. It serves Trio too.

    @guarded
    def _watch(self, request: Any) -> Callable[[], None] | None:
        """Returns what the request must wait for."""
        request.extensions.pop(_EXTENSION, None)  # A redirect inherits the extensions.
        if request.method != "POST":
            return None
        session, endpoint = current_session(), endpoint_of(request.url.path)
        exchange = Exchange(
            session._replace(agent=session.agent or self._agent),
            self._provider or provider_of(request.url.host, self._usual),
            endpoint,
            _body(request),
            region=region_of(request.url.host, request.url.path),
        )
        named, (pipeline, brake) = _MODEL.search(exchange.request), self._parts()
        exchange.use.model = named[1].decode() if named else ""
        watch = _Watch(pipeline, exchange, request.extensions.get("trace"))
        request.extensions[_EXTENSION] = watch
        request.extensions["trace"] = watch.async_trace if self._is_async else watch.trace
        return None if endpoint.api is Api.UNKNOWN else brake.admit(exchange.session, exchange.use, self._sdk)

    @guarded
    def _on_response(self, response: Any) -> None:
        watch: _Watch | None = response.request.extensions.pop(_EXTENSION, None)
        if watch is None or not response.is_success:  # Providers do not bill an error.
            return
        pipeline, exchange = watch.pipeline, watch.exchange
        exchange.content_type = response.headers.get("content-type", "")
        exchange.service_tier = response.headers.get("x-amzn-bedrock-service-tier")
        if exchange.endpoint.api is Api.UNKNOWN and not _CAN_HOLD_USAGE.search(exchange.content_type):
            return
        pipeline.begin(exchange)
        if response.is_stream_consumed:  # A mock or a cache.
            exchange.feed(response.content)
            pipeline.finish(exchange)
            pipeline.hand_over()
            return
        if (encoding := response.headers.get("content-encoding", "identity")) != "identity":
            exchange.decode = functools.partial(_decode, type(response), encoding)
        stream_class: type = type(response.stream)
        tap = _tap_class(stream_class, self._is_async)
        response.stream = tap(response.stream, pipeline, exchange)

    async def _on_async_response(self, response: Any) -> None:
        self._on_response(response)


def _body(request: Any) -> bytes:
    try:
        return b"" if "multipart" in request.headers.get("content-type", "") else bytes(request.content)
    except RuntimeError:  # It is streamed, and reading it here would use it up.
        return b""


def _decode(response_class: Any, encoding: str, data: bytes) -> Iterator[bytes]:
    """By the HTTP library's own decoders, since it asks only for the encodings that it can read."""
    yield from response_class(200, headers={"content-encoding": encoding}, content=iter([data])).iter_bytes()


class _Watch:
    """Notices a request that was sent in full and then given up on. The provider may well bill it."""

    def __init__(self, pipeline: Pipeline, exchange: Exchange, trace: Any) -> None:
        self.pipeline, self.exchange = pipeline, exchange
        earlier = getattr(trace, "__self__", None)
        self._trace: Any = earlier._trace if isinstance(earlier, _Watch) else trace

    def trace(self, event: str, info: dict[str, Any]) -> None:
        self._notice(event, info)
        if self._trace:
            self._trace(event, info)

    async def async_trace(self, event: str, info: dict[str, Any]) -> None:
        self._notice(event, info)
        if self._trace:
            await self._trace(event, info)

    @guarded
    def _notice(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith("receive_response_headers.failed"):
            error = info["exception"]
            # Other errors are mostly an idle connection that the server had already closed.
            if type(error).__name__ == "ReadTimeout" or not isinstance(error, Exception):
                self.exchange.failed = True
                self.pipeline.begin(self.exchange)
                self.pipeline.finish(self.exchange)


class _Tap:
    """Passes a reply's bytes on untouched, and keeps a copy."""

    def __init__(self, stream: Any, pipeline: Pipeline, exchange: Exchange) -> None:
        self._stream, self._pipeline, self._exchange = stream, pipeline, exchange

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_stream"), name)

    @guarded
    def _feed(self, chunk: bytes) -> None:
        self._exchange.feed(chunk)

    @guarded
    def _finish(self) -> None:
        self._pipeline.finish(self._exchange)

    __del__ = _finish  # A stream may be dropped without being closed.


class _SyncTap(_Tap):
    def __iter__(self) -> Iterator[bytes]:
        try:
            for chunk in self._stream:
                self._feed(chunk)
                yield chunk
        except Exception:
            self._exchange.failed = True
            raise

    def close(self) -> None:
        self._finish()
        self._pipeline.hand_over()
        self._stream.close()


class _AsyncTap(_Tap):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = aiter(self._stream)
        try:
            async for chunk in chunks:
                self._feed(chunk)
                yield chunk
        except Exception:
            self._exchange.failed = True
            raise
        finally:
            if isinstance(chunks, AsyncGenerator):
                await chunks.aclose()

    async def aclose(self) -> None:
        self._finish()
        self._pipeline.hand_over()
        await self._stream.aclose()


@functools.lru_cache(maxsize=32)
def _tap_class(stream_class: type, is_async: bool) -> type[_Tap]:
    """The HTTP library accepts only streams of its own base class."""
    name, tap = ("AsyncByteStream", _AsyncTap) if is_async else ("SyncByteStream", _SyncTap)
    base = next(parent for parent in stream_class.__mro__ if parent.__name__ == name)
    return type(tap.__name__, (tap, base), {})
