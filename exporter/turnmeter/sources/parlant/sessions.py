"""Turns a session and its new events into one update."""

import hashlib
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from operator import itemgetter
from typing import Any, NamedTuple

from turnmeter.errors import BadRecord
from turnmeter.ledger.sessions import Position
from turnmeter.ledger.sql import digest
from turnmeter.model.sessions import OUTSIDE_AGENT
from turnmeter.model.times import MINUTE
from turnmeter.model.turns import Lifespan, Outcome
from turnmeter.pipeline.updates import EventRange
from turnmeter.sources import fields
from turnmeter.sources.parlant.tool_events import Channel, Ruler, ToolEvent, read_failure, read_result
from turnmeter.sources.parlant.turns import (
    ParlantSession,
    ParlantTurn,
    Record,
    UsageSource,
    dated,
    read_record,
    read_running_total,
)

# --- Its events

NO_TRACE = "<main>"
_SHORT_MESSAGE = 1000  # Characters. Messages only explain growth, and for these a rough size will do.
_AGENT_SIDE = ("ai_agent", "system")
_STOP_REASONS = {"cost_control": "budget_denied", "session_mode": "handed_off"}  # By a key in `ready`.
_ENDINGS = ("stage", *_STOP_REASONS)  # A bare `ready` may only follow a preamble.


def numbered(events: list[Any]) -> list[dict[str, Any]]:
    """The events that have an offset, in its order."""
    found = [e for e in events if type(e) is dict and type(at := e.get("offset")) is int and 0 <= at < 2**53]
    return sorted(found, key=itemgetter("offset"))


def event_digest(event: dict[str, Any]) -> int:
    """Tells an event from another that has taken its offset, as happens after a restore from a backup."""
    return digest(fields.outline([event.get(key) for key in ("offset", "id", "creation_utc")]))


def agent_trace(event: dict[str, Any]) -> str | None:
    trace = event.get("trace_id")
    return trace if isinstance(trace, str) and event.get("source") in _AGENT_SIDE else None


class EventReader:
    """Takes one session's events in order. `spare` counts messages that no turn has answered yet."""

    def __init__(self, position: Position, default: Lifespan, ruler: Ruler) -> None:
        self.turns: dict[str, ParlantTurn] = {}
        self._replied: set[str] = set()  # The turns whose latest message is no preamble.
        self.next_offset, self.last_event = position.next_offset, position.last_event
        self.spare = position.spare_message_tokens
        self.skipped = 0
        self.awaiting_agent = False  # The last event is a customer's.
        self._default, self._ruler = default, ruler

    def read(self, events: list[Any], streams_finished_before: float) -> None:
        ordered, last = numbered(events), None
        self.skipped += len(events) - len(ordered)
        for event in ordered:
            if event["offset"] < self.next_offset:
                continue
            try:
                time = fields.timestamp(event.get("creation_utc"), "creation_utc")
                data = fields.mapping(event.get("data"), "data")
                if "chunks" in data and time > streams_finished_before and _is_streaming(event, ordered[-1]):
                    break  # It changes in place, so it is read again once it is whole.
                self._take(event, data, time)
            except (BadRecord, RecursionError):
                self.skipped += 1
            self.next_offset, last = event["offset"] + 1, event
        if last:
            self.last_event = event_digest(last)

    def _take(self, event: dict[str, Any], data: dict[str, Any], time: float) -> None:
        kind, trace, source = event.get("kind"), event.get("trace_id"), event.get("source")
        if event.get("deleted") or kind == "custom":
            return
        self.awaiting_agent = source == "customer"
        if source not in _AGENT_SIDE or trace == NO_TRACE:
            # Parlant 3 may give a customer's message no trace, and in manual mode no turn follows it.
            self.spare += self._message_tokens(data) if kind == "message" else 0
            return
        turn = self.turns.get(trace) if isinstance(trace, str) else None
        if turn is None:
            turn = ParlantTurn(fields.name(trace, "trace_id"), start=time)
            self.turns[turn.id] = turn
        turn.end = max(turn.end or 0, time)
        if (first := _private(event.get("metadata")).get("turn_trace_id")) and first != trace:
            turn.follows = fields.name(first, "turn_trace_id")
        if kind == "status":
            self._take_status(turn, data)
        elif kind == "tool":
            turn.conversational = True
            self._take_calls(turn, data.get("tool_calls"), time)
        elif source == "system" and _private(event.get("metadata")).get("source") == "compacter":
            turn.compacted = True
        elif kind == "message":
            turn.conversational = True
            is_preamble = isinstance(tags := data.get("tags"), list) and "__preamble__" in tags
            (self._replied.discard if is_preamble else self._replied.add)(turn.id)
            turn.message_tokens += self.spare + self._message_tokens(data)
            self.spare = 0

    def _take_status(self, turn: ParlantTurn, data: dict[str, Any]) -> None:
        status, detail = data.get("status"), data.get("data")
        if status == "acknowledged":
            turn.conversational = True
            turn.message_tokens += self.spare
            self.spare = 0
        elif status == "ready":
            keys = detail.keys() if isinstance(detail, dict) else ()
            turn.ended |= turn.id in self._replied or any(key in keys for key in _ENDINGS)
            for key, reason in _STOP_REASONS.items():
                if key in keys:
                    turn.stop_reason, turn.conversational = reason, True
        elif status == "cancelled":
            turn.cancelled = turn.ended = True
        elif status == "error":
            turn.failed = turn.ended = True

    def _take_calls(self, turn: ParlantTurn, calls: object, time: float) -> None:
        if not isinstance(calls, list):
            raise BadRecord("tool_calls must be a list")
        for call in calls:
            try:
                turn.tool_events += (self._tool_event(fields.mapping(call, "tool call"), time),)
            except BadRecord:
                self.skipped += 1

    def _tool_event(self, call: dict[str, Any], time: float) -> ToolEvent:
        tool = fields.name(call.get("tool_id"), "tool_id")
        result = fields.mapping(call.get("result"), "result")
        data = result.get("data")
        if data not in ("Tool call error", "Tool call timed out"):
            return read_result(Channel.EVENT, tool, time, result, self._default, self._ruler)
        metadata = fields.mapping(result.get("metadata"), "metadata")
        reason = _private(metadata).get("error_details") or metadata.get("error_details")
        failure = read_failure(Channel.EVENT, tool, time, reason if isinstance(reason, str) else "")
        return failure._replace(outcome=Outcome.TIMEOUT) if data == "Tool call timed out" else failure

    def _message_tokens(self, data: dict[str, Any]) -> int:
        text = data.get("message")
        if not isinstance(text, str):
            return 0
        is_long = len(text) > _SHORT_MESSAGE
        return self._ruler.count(text) if is_long else len(text.encode(errors="replace")) // 4


def _is_streaming(event: dict[str, Any], last: dict[str, Any]) -> bool:
    """A message whose last chunk has not come, and after which nothing has happened."""
    chunks = event["data"]["chunks"]
    unfinished = isinstance(chunks, list) and not (chunks and chunks[-1] is None)
    return unfinished and event.get("kind") == "message" and event is last


def _private(metadata: object) -> dict[str, Any]:
    private = metadata.get("__parlant__") if isinstance(metadata, dict) else None
    return private if isinstance(private, dict) else {}


# --- The session

ABANDONED_AFTER = 10 * MINUTE  # Longer than any tool's default timeout. A turn this silent will never end.
_SPENT_AFTER = 2 * MINUTE  # A turn that ended this long ago needs no quiet period.
_GUEST = "guest"  # Parlant's stand-in for every anonymous customer.


class ParlantVersion(StrEnum):
    PARLANT4 = "parlant4"
    PARLANT4_ALPHA = "parlant4_alpha"
    PARLANT3 = "parlant3"

    @property
    def label(self) -> str:
        return self.replace("parlant", "Parlant ").replace("_", " ")

    @property
    def has_feed(self) -> bool:
        return self is not ParlantVersion.PARLANT3


def kind_of(session: Mapping[str, Any], *, listed: bool = False) -> ParlantVersion:
    """By the reply's shape, since builds that differ share a version number. A listing has no `usage`."""
    if "usage" in session:
        return ParlantVersion.PARLANT4
    if "modified_utc" not in session:
        return ParlantVersion.PARLANT3
    is_alpha = not listed or "consumption_offsets" in session
    return ParlantVersion.PARLANT4_ALPHA if is_alpha else ParlantVersion.PARLANT4


def ruler_for(kind: ParlantVersion, count: Callable[[str], int]) -> Ruler:
    return Ruler(count, escaped=kind is not ParlantVersion.PARLANT4)


class ListedSession(NamedTuple):
    id: str
    modified: float | None
    body: dict[str, Any]

    def content_digest(self) -> str:
        """A digest of everything that a Parlant 3 listing can show to have changed."""
        shown = _running_totals(self.body), *map(self.body.get, ("agent_id", "customer_id", "labels"))
        return hashlib.blake2b(fields.outline(shown).encode(), digest_size=8).hexdigest()


def read_listed(item: object) -> ListedSession:
    body = fields.mapping(item, "a session")
    stamp = body.get("modified_utc")
    modified = None if stamp is None else fields.timestamp(stamp, "modified_utc")
    return ListedSession(fields.name(body.get("id"), "id"), modified, body)


def read_agents(items: list[Any]) -> dict[str, str]:
    names = {}
    for item in items:
        with suppress(BadRecord):
            agent = fields.mapping(item, "an agent")
            names[fields.name(agent.get("id"), "id")] = fields.name(agent.get("name"), "name")
    return names


@dataclass(slots=True)
class SessionRead:
    update: ParlantSession
    marks: set[int] = field(default_factory=set)  # Of every record in the reply, for `known_records`.
    bad_marks: set[int] = field(default_factory=set)
    bad_events: int = 0
    awaiting_agent: bool = False
    gone: bool = False  # Deleted before the ledger heard of it.
    whole: bool = True  # Its events could be read too.


def read_session(
    session_id: str,
    body: dict[str, Any],
    events: list[Any],
    position: Position,
    kind: ParlantVersion,
    count: Callable[[str], int],
    now: float,
    known_records: Container[int] = frozenset(),
) -> SessionRead:
    """`events` must have been read after `body`, so that a turn with a record has all of its events.

    `known_records` holds the marks of records that need not be read again.
    """
    default = Lifespan.AUTO if kind.has_feed else Lifespan.SESSION
    reader = EventReader(position, default, ruler_for(kind, count))
    reader.read(events, now - _SPENT_AFTER)
    records, marks, bad_marks = _new_records(body, known_records)
    # Only a warm-up comes before the first event. More records than that mean that the events are gone.
    eventless = reader.next_offset == 0 and (len(records) > 1 or position.has_turns)
    turns = [
        _turn(trace, reader.turns.get(trace), records.get(trace), eventless, now)
        for trace in {**records, **reader.turns}
    ]
    if body.get("agent_id") == OUTSIDE_AGENT:
        turns = list(map(dated, turns))
    turns.sort(key=lambda turn: turn.start or turn.end or 0)
    labels, customer = body.get("labels"), _optional_name(body.get("customer_id"))
    update = ParlantSession(
        session_id,
        tuple(turns),
        agent_id=_optional_name(body.get("agent_id")),
        customer="" if customer == _GUEST else customer,
        release=_optional_name(_metadata(body).get("release")),
        labels=tuple(filter(None, map(_optional_name, labels[:100]))) if isinstance(labels, list) else None,
        time=None if position.has_turns else _session_time(body),
        events=EventRange(position.next_offset, reader.next_offset, reader.spare, reader.last_event),
    )
    return SessionRead(
        update,
        marks=marks,
        bad_marks=bad_marks,
        bad_events=reader.skipped,
        awaiting_agent=reader.awaiting_agent,
    )


def _metadata(body: dict[str, Any]) -> dict[str, Any]:
    metadata = body.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def _running_totals(body: dict[str, Any]) -> dict[str, Any]:
    usage = _metadata(body).get("usage")
    return usage if isinstance(usage, dict) else {}


def _new_records(body: dict[str, Any], known: Container[int]) -> tuple[dict[str, Record], set[int], set[int]]:
    written_once = body.get("usage") or {}
    records, marks, bad = {}, set(), set()
    if not isinstance(written_once, dict):
        written_once, bad = {}, {hash("usage")}
    for trace, record in (_running_totals(body) | written_once).items():
        final = trace in written_once
        mark = hash(trace) if final else hash((trace, fields.outline(record)))
        marks.add(mark)
        if mark not in known and trace != NO_TRACE:
            try:
                read = read_record if final else read_running_total
                records[fields.name(trace, "a trace id")] = read(record)
            except BadRecord:
                marks.remove(mark)
                bad.add(mark)
    return records, marks, bad


def _turn(
    trace: str, events: ParlantTurn | None, record: Record | None, eventless: bool, now: float
) -> ParlantTurn:
    turn = events or ParlantTurn(trace, conversational=eventless)
    if turn.end is not None:
        turn.close = turn.end < now - (_SPENT_AFTER if turn.ended else ABANDONED_AFTER)
    if record:
        turn.source, turn.usages, turn.context = record.source, record.usages, record.context
        turn.unmetered_requests = record.unmetered_requests
        turn.end = max(filter(None, (turn.end, record.time)), default=None)
        if record.source is UsageSource.RECORD:
            turn.ended = turn.close = True
    return turn


def _optional_name(value: object) -> str | None:
    try:
        return fields.name(value, "a name")
    except BadRecord:
        return None


def _session_time(body: dict[str, Any]) -> float | None:
    try:
        return fields.timestamp(body.get("modified_utc") or body.get("creation_utc"), "the session's time")
    except BadRecord:
        return None
