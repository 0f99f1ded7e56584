"""Stops a session whose `stop` rule is spent, and makes no request wait that is well within its limits.

The allowance is looked at in the background while a request is under way. A request waits for an answer only
if the session was refused, or if the usage that the last answer had not seen could have used up the rest.
"""

import json
import math
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlencode

from turnmeter.client.exchanges import Use
from turnmeter.client.pipeline import Address, NotTaken, Pipeline, call
from turnmeter.client.sessions import Session

PATIENCE = 1  # Seconds, for the usage to be sent and again for the answer.
_LOOK_EVERY = 0.25  # Seconds, for each session.
_REST = 30  # Seconds without asking, after Turnmeter was away or had no `stop` rule.
_MOST_SESSIONS = 10_000


class BudgetExceeded(Exception):
    """A budget with `stop: true` is spent, so the request was not made."""

    def __init__(self, message: str, answer: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.rule, self.spent, self.limit, self.resets_at = map((answer or {}).get, _FIELDS)

    def __reduce__(self) -> tuple[Any, ...]:
        return BudgetExceeded, (str(self), {name: getattr(self, name) for name in _FIELDS})


_FIELDS = ("rule", "spent", "limit", "resets_at")


@cache
def _error_of(sdk: str) -> type[BudgetExceeded]:
    """An SDK lets its own errors through. It would take any other for a broken connection, and try again."""
    base = getattr(sys.modules[sdk], {"openai": "OpenAIError", "anthropic": "AnthropicError"}[sdk])
    return type(BudgetExceeded.__name__, (BudgetExceeded, base), {"__module__": "turnmeter.client"})


def ask(address: Address, token: str, **names: object) -> tuple[dict[str, Any], int | None] | None:
    """The allowance, and how many tokens fit in it if there are `stop` rules. None if there is no answer."""
    query = urlencode({name: value for name, value in names.items() if value}, doseq=True, errors="replace")
    try:
        body, headers = call(address, token, f"allowance?{query}", None, PATIENCE)
        answer, left = json.loads(body), headers.get("Turnmeter-Tokens-Left")
        return answer | {"allowed": answer["allowed"] is not False}, None if left is None else int(left)
    except (NotTaken, ValueError, LookupError, TypeError):
        return None


@dataclass(slots=True)
class _Standing:
    is_refused: bool
    tokens_left: int = 0  # It is 0 until it is known.
    looked: float = -math.inf
    answered: float = -math.inf  # When the question was begun whose answer this is.
    latest: Use = field(default_factory=Use)  # Of the requests that the answer counted.
    unseen: deque[Use] = field(default_factory=lambda: deque(maxlen=1000))

    def may_be_spent(self) -> bool:
        """The last request's usage may not have been read yet. It is taken to be like the one before."""
        ended = [each for each in self.unseen if each.has_ended]
        if len(ended) <= (not self.tokens_left):
            return False
        sizes = [
            math.inf if each.tokens is None or each.model != self.latest.model else each.tokens
            for each in ended[:-1]
        ]
        last = ended[-1].tokens or (sizes[-1] if sizes else self.latest.tokens or 0)
        return sum(sizes) + last >= self.tokens_left


class Brake:
    def __init__(self, address: Address, token: str, pipeline: Pipeline) -> None:
        self._address, self._token, self._pipeline = address, token, pipeline
        self._sessions: dict[Session, _Standing] = {}
        self._lock, self._looks = threading.Lock(), threading.BoundedSemaphore(4)
        self._rests_until = -math.inf
        self._may_wait = True  # The latest question showed `stop` rules, or there has been none.
        self._has_refused = False  # The latest answer did, so a shared budget may stop new sessions too.

    def admit(self, session: Session, use: Use, sdk: str) -> Callable[[], None] | None:
        """Notes a request that is about to be made. Returns what it must wait for, which may raise."""
        if (now := time.monotonic()) < self._rests_until:
            return None
        with self._lock:
            own = self._sessions[session] = self._sessions.pop(session, _Standing(self._has_refused))
            if len(self._sessions) > _MOST_SESSIONS:
                del self._sessions[next(iter(self._sessions))]
            must_wait = self._may_wait and (own.is_refused or own.may_be_spent())
            own.unseen.append(use)

        def wait() -> None:
            if not (answer := self._update(session, own, use, peek=False))["allowed"]:
                raise _error_of(sdk)(answer["message"], answer)

        def look() -> None:
            self._update(session, own, use, peek=True)
            self._looks.release()

        if not must_wait and now - own.looked > _LOOK_EVERY and self._looks.acquire(blocking=False):
            own.looked = now
            threading.Thread(target=look, name="turnmeter", daemon=True).start()
        return wait if must_wait else None

    def release(self) -> None:
        self._rests_until = math.inf

    def _update(self, session: Session, own: _Standing, use: Use, *, peek: bool) -> dict[str, Any]:
        with self._lock:
            began, counted = time.monotonic(), [each for each in own.unseen if each.has_ended]
        # A refusal needs no more usage, so it is worth asking even if some could not be sent.
        is_sent = self._pipeline.flush(PATIENCE)
        owner = {"agent": session.agent, "customer": session.customer, "label": session.labels}
        names = {"server": "push", "session": session.id, "model": use.model, **owner}
        told = ask(self._address, self._token, peek=peek, **names)
        answer, left = told or ({"allowed": True}, None)
        with self._lock:
            self._has_refused = not answer["allowed"]
            self._may_wait = self._has_refused or (is_sent and left is not None)
            if not self._may_wait:
                self._rests_until = max(time.monotonic() + _REST, self._rests_until)
                self._sessions.clear()
            if began >= own.answered:
                own.answered, own.tokens_left, own.is_refused = began, left or 0, self._has_refused
                own.latest = counted[-1] if counted else own.latest
                own.unseen = deque((each for each in own.unseen if each not in counted), own.unseen.maxlen)
        return answer
