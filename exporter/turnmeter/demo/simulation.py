"""The state of a simulated Parlant 4, modelled on its source, and the bill that a provider would send."""

import random
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from turnmeter.clock import Clock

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
    modified: float  # Moves with usage and patches, but not with events.
    changed: float  # Moves with events too. Only the change feed shows it.
    labels: list[str]
    mode: str = "auto"
    metadata: Json = field(default_factory=dict)
    events: list[Json] = field(default_factory=list)
    usage: Json = field(default_factory=dict)
    history: int = 0  # Tokens of messages and kept results.
    cached: dict[str, int] = field(default_factory=dict)  # By model: how much of the prompt the provider has.


class Simulation:
    def __init__(self, clock: Clock, seed: int = 0) -> None:
        self.clock = clock
        self.random = random.Random(seed)
        self.agents: dict[str, Agent] = {}
        self.sessions: dict[str, Session] = {}
        self.subscribers: list[Callable[[Json], None]] = []
        self.bill: Counter[str] = Counter()  # Of saved records, under the names of the API's totals.
        self.findings: Counter[str] = Counter()  # What a monitor that missed nothing would have found.
        self._by_change: OrderedDict[str, Session] = OrderedDict()
        self._last_time = 0.0

    def now(self) -> float:
        """Never the same twice, as on a real server, even if the clock stands still."""
        time = self.clock()
        self._last_time = time if abs(time - self._last_time) > 1 else max(time, self._last_time + 2e-6)
        return self._last_time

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
        self._by_change[session_id] = session
        return session

    def delete_session(self, session: Session) -> None:
        del self.sessions[session.id], self._by_change[session.id]

    def touch(self, session: Session, *, stored: bool) -> float:
        session.changed = self.now()
        session.modified = session.changed if stored else session.modified
        if session.id in self._by_change:
            self._by_change.move_to_end(session.id)
        return session.changed

    def changed_since(self, text: str) -> Iterator[Session]:
        """Latest first. Like Parlant, it compares the times as text."""
        for session in reversed(self._by_change.values()):
            if stamp(session.changed) < text:
                return
            yield session

    def emit(self, session: Session, trace: str, kind: str, source: str, data: Json, **metadata: Any) -> Json:
        time, offset = stamp(self.touch(session, stored=False)), len(session.events)
        event = {"id": f"{session.id}-{offset}", "source": source, "kind": kind, "offset": offset}
        event |= {"creation_utc": time, "modified_utc": time, "trace_id": trace, "data": data}
        session.events.append(event | {"metadata": metadata, "deleted": False})
        return session.events[-1]

    def log(self, level: str, trace: str, text: str) -> None:
        for subscriber in self.subscribers:
            subscriber({"level": level, "trace_id": trace, "message": f"[T+0.5s][Engine] {text}"})
