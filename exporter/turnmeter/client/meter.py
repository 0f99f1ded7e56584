"""The client's public face, and its life in a process: start, fork and exit."""

import atexit
import functools
import hashlib
import os
import threading
import weakref
from collections.abc import Iterable
from typing import Self, TypeVar

from turnmeter.client.brake import PATIENCE, Brake, BudgetExceeded, ask
from turnmeter.client.exchanges import usual_provider
from turnmeter.client.exits import Exits
from turnmeter.client.hooks import Listener
from turnmeter.client.pipeline import Address, Pipeline, post, token_in_environment

Client = TypeVar("Client")

_PROCESS_KEY = os.urandom(32)
_meters: "weakref.WeakSet[Meter]" = weakref.WeakSet()


class Meter:
    """Sends the usage of the clients attached to it to the Turnmeter at `url`. Make one for a process.

    token: the `ingest_token` or `api_token`. TURNMETER_INGEST_TOKEN or TURNMETER_API_TOKEN by default.
    fingerprint_key: any secret text. Give processes the same one if they take turns in one session.
    queue_size: how many records may wait while Turnmeter is away.
    exit_timeout: the longest that closing, or the end of the process, waits for them, in seconds.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:9464",
        *,
        token: str | None = None,
        fingerprint_key: str | None = None,
        queue_size: int = 10_000,
        exit_timeout: float = 2,
    ) -> None:
        self._address, self._token = Address.parse(url), (token or token_in_environment()).strip()
        key = hashlib.sha256(fingerprint_key.encode()).digest() if fingerprint_key else _PROCESS_KEY
        send = functools.partial(post, self._address, self._token)
        self._new_pipeline = functools.partial(Pipeline, send, key, queue_size, _exits().listen)
        self._exit_timeout = exit_timeout
        self._closed = False
        self._reset()
        _meters.add(self)
        _exits().listen()

    def attach(self, client: Client, *, agent: str | None = None, provider: str | None = None) -> Client:
        """Meters an `openai` or `anthropic` client, sync or async, and its copies. Returns the same client.

        provider: whose prices apply. By default the owner of the client's host, or else the cloud or the
        maker that the client's class is for.
        """
        packages = (kind.__module__.partition(".")[0] for kind in type(client).__mro__)
        sdk = next((package for package in packages if package in ("openai", "anthropic")), None)
        http = getattr(client, "_client", None)
        if sdk is None or not hasattr(http, "event_hooks"):
            raise TypeError(
                f"attach() takes a client like OpenAI() or Anthropic(), not {type(client).__name__}"
            )
        Listener(self._running, sdk, usual_provider(type(client).__mro__, sdk), agent, provider).install(http)
        return client

    def check(
        self,
        session: str,
        *,
        agent: str | None = None,
        customer: str | None = None,
        model: str | None = None,
        labels: Iterable[str] = (),
        server: str | None = None,
    ) -> None:
        """Raises BudgetExceeded if a `stop` rule refuses the session's next request. It blocks briefly.

        Names that are left out come from the stored session. It returns if Turnmeter is away or slow.
        """
        self._pipeline.flush(PATIENCE)
        names = {"agent": agent, "customer": customer, "model": model, "server": server}
        label = [labels] if isinstance(labels, str) else list(labels)
        told = ask(self._address, self._token, session=session, label=label, **names)
        if told and not told[0]["allowed"]:
            raise BudgetExceeded(told[0]["message"], told[0])

    @property
    def dropped(self) -> int:
        """How many records were lost, because the queue was full or Turnmeter rejected them."""
        return self._pipeline.dropped

    def flush(self, timeout: float = 5) -> bool:
        """Waits until every finished request has been sent. False if Turnmeter is down or too slow."""
        return self._pipeline.flush(timeout)

    def close(self) -> None:
        """Sends what it can and stops. Attached clients go on working, unmetered."""
        with self._lock:
            self._closed = True
        self._brake.release()
        atexit.unregister(self.close)
        self._pipeline.close(self._exit_timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reset(self) -> None:
        self._pipeline, self._lock, self._started = self._new_pipeline(), threading.Lock(), False
        self._brake = Brake(self._address, self._token, self._pipeline)

    def _running(self) -> tuple[Pipeline, Brake]:
        with self._lock:
            if not (self._started or self._closed):
                self._pipeline.start()
                self._started = True
                atexit.register(self.close)
        return self._pipeline, self._brake


@functools.cache
def _exits() -> "Exits":
    def save(is_last: bool) -> None:
        for meter in list(_meters):
            meter._pipeline.save(meter._exit_timeout, is_last=is_last)

    return Exits(save)


def _start_afresh() -> None:
    """A forked child has none of the threads, perhaps a held lock, and records that its parent will send."""
    for meter in _meters:
        meter._pipeline.forsake()
        meter._reset()
        if meter._closed:
            meter.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
