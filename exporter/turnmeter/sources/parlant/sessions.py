"""Turns a session and its new events into one update."""

import hashlib
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from turnmeter.clock import MINUTE
from turnmeter.errors import BadRecord
from turnmeter.ledger.sessions import Position
from turnmeter.model.sessions import OUTSIDE_AGENT
from turnmeter.model.tools import Lifespan
from turnmeter.pipeline.updates import EventRange
from turnmeter.sources import fields
from turnmeter.sources.parlant.events import NO_TRACE, EventReader, TurnEvents
from turnmeter.sources.parlant.outside import dated
from turnmeter.sources.parlant.records import Record, UsageSource, read_record, read_running_total
from turnmeter.sources.parlant.results import CountTokens, Ruler
from turnmeter.sources.parlant.turns import ParlantSession, ParlantTurn

ABANDONED_AFTER = 10 * MINUTE  # Longer than any tool's default timeout. A turn this silent will never end.
_SPENT_AFTER = 2 * MINUTE  # A turn that ended this long ago needs no quiet period.
_GUEST = "guest"  # Parlant's stand-in for every anonymous customer.


class ParlantVersion(StrEnum):
    PARLANT4 = "parlant4"
    PARLANT4_ALPHA = "parlant4_alpha"
    PARLANT3 = "parlant3"

    @property
    def has_feed(self) -> bool:
        return self is not ParlantVersion.PARLANT3


def kind_of(session: Mapping[str, Any], *, listed: bool = False) -> ParlantVersion:
    """By the reply's shape, since builds that differ share a version number. A listing has no `usage`."""
    if "usage" in session:
        return ParlantVersion.PARLANT4
    if "modified_utc" not in session:
        return ParlantVersion.PARLANT3
    return (
        ParlantVersion.PARLANT4
        if listed and "consumption_offsets" not in session
        else ParlantVersion.PARLANT4_ALPHA
    )


def ruler_for(kind: ParlantVersion, count: CountTokens) -> Ruler:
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
    count: CountTokens,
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
                records[fields.name(trace, "a trace id")] = (read_record if final else read_running_total)(
                    record
                )
            except BadRecord:
                marks.remove(mark)
                bad.add(mark)
    return records, marks, bad


def _turn(
    trace: str, events: TurnEvents | None, record: Record | None, eventless: bool, now: float
) -> ParlantTurn:
    source, usages, time, unmetered, context = record or (None, (), None, 0, ())
    final = source is UsageSource.RECORD
    if events is None:
        return ParlantTurn(
            trace,
            end=time,
            source=source,
            usages=usages,
            unmetered_requests=unmetered,
            context=context,
            conversational=eventless,
            ended=final,
            close=final,
        )
    long_over = events.end < now - (_SPENT_AFTER if events.ended else ABANDONED_AFTER)
    return ParlantTurn(
        trace,
        start=events.start,
        end=max(events.end, time or 0),
        source=source,
        usages=usages,
        unmetered_requests=unmetered,
        context=context,
        tool_events=tuple(events.tool_events),
        message_tokens=events.message_tokens,
        conversational=events.conversational,
        ended=events.ended or final,
        cancelled=events.cancelled,
        failed=events.failed,
        compacted=events.compacted,
        stop_reason=events.stop_reason,
        follows=events.follows,
        close=final or long_over,
    )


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
