"""The state of a simulated Parlant 4, modelled on its source, and the bill that a provider would send."""

import copy
import itertools
import random
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from turnmeter.model.times import Clock

Json = dict[str, Any]


def stamp(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


@dataclass(frozen=True, slots=True)
class Agent:
    id: str
    name: str
    model: str = "anthropic:claude-sonnet-4-5"
    helper_model: str | None = "openai:gpt-4.1-mini"  # Matches rules, with one request a turn.
    instructions: int = 2400  # Tokens of every prompt before the history.


@dataclass(slots=True)
class Session:
    id: str
    agent: Agent
    customer: str
    created: float
    modified: float  # The stamp of the last write of usage or of a patch, whatever its clock said.
    changed: float  # The latest of all its stamps, those of events too. Only the change feed shows it.
    labels: list[str]
    mode: str = "auto"
    metadata: Json = field(default_factory=dict)
    events: list[Json] = field(default_factory=list)
    usage: Json = field(default_factory=dict)
    history: int = 0  # Tokens of messages and kept results.
    cached: dict[str, int] = field(default_factory=dict)  # By model: how much of the prompt the provider has.


def _creation(session: Session) -> tuple[float, str]:
    return session.created, session.id


class Simulation:
    def __init__(self, clock: Clock, seed: int = 0) -> None:
        self.clock = clock
        self.random = random.Random(seed)
        self.agents: dict[str, Agent] = {}
        self.sessions: dict[str, Session] = {}
        self.by_creation: list[Session] = []
        self.subscribers: list[Callable[[Json], None]] = []
        self.bill: Counter[str] = Counter()  # Of saved records, under the names of the API's totals.
        self.findings: Counter[str] = Counter()  # What a monitor that missed nothing would have found.
        self._by_change: list[tuple[float, str]] = []  # Each session's `changed` and id, in order.
        self._event_ids = itertools.count()
        self._skew = 0.0
        self._last_time = 0.0

    def now(self) -> float:
        """Never the same twice, as on a real server, even if the clock stands still."""
        time = self.clock()
        self._last_time = time if abs(time - self._last_time) > 1 else max(time, self._last_time + 2e-6)
        return self._last_time + self._skew

    @contextmanager
    def stamping(self, skew: float) -> Iterator[None]:
        """What happens in the block is stamped that far ahead, while the `Date` header stays right.

        A pod with another clock does this. So, with a negative skew, does a write that commits late.
        """
        self._skew = skew
        try:
            yield
        finally:
            self._skew = 0

    def backup(self) -> dict[str, Session]:
        return copy.deepcopy(self.sessions)

    def restore(self, backup: dict[str, Session]) -> None:
        """Later events are forgotten, so their offsets will be used again. The bill stays."""
        self.sessions = copy.deepcopy(backup)
        self.by_creation = sorted(self.sessions.values(), key=_creation)
        self._by_change = sorted((session.changed, session.id) for session in self.sessions.values())

    def new_trace(self) -> str:
        return f"{self.random.getrandbits(128):032x}"

    def open_session(self, agent: Agent, customer: str = "guest", labels: tuple[str, ...] = ()) -> Session:
        session_id = "".join(
            self.random.choices("ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz23456789", k=10)
        )
        now = self.now()
        self.agents[agent.id] = agent
        session = self.sessions[session_id] = Session(
            session_id, agent, customer, now, now, now, list(labels)
        )
        insort(self._by_change, (now, session_id))
        insort(self.by_creation, session, key=_creation)
        return session

    def delete_session(self, session: Session) -> None:
        del self.sessions[session.id], self._by_change[self._place(session)]
        del self.by_creation[bisect_left(self.by_creation, _creation(session), key=_creation)]

    def _place(self, session: Session) -> int:
        return bisect_left(self._by_change, (session.changed, session.id))

    def touch(self, session: Session, *, stored: bool) -> float:
        now = self.now()
        session.modified = now if stored else session.modified
        if now > session.changed and session.id in self.sessions:
            del self._by_change[self._place(session)]
            session.changed = now
            insort(self._by_change, (now, session.id))
        return now

    def changed_since(self, text: str) -> list[Session]:
        """Oldest first. Like Parlant, it compares the times as text."""
        first = bisect_left(self._by_change, text, key=lambda entry: stamp(entry[0]))
        return [self.sessions[session_id] for _, session_id in self._by_change[first:]]

    def emit(self, session: Session, trace: str, kind: str, source: str, data: Json, **metadata: Any) -> Json:
        time, offset = stamp(self.touch(session, stored=False)), len(session.events)
        event = {"id": f"event-{next(self._event_ids)}", "source": source, "kind": kind, "offset": offset}
        event |= {"creation_utc": time, "modified_utc": time, "trace_id": trace, "data": data}
        session.events.append(event | {"metadata": metadata, "deleted": False})
        return session.events[-1]

    def log(self, level: str, trace: str, text: str) -> None:
        for subscriber in self.subscribers:
            subscriber({"level": level, "trace_id": trace, "message": f"[T+0.5s][Engine] {text}"})
