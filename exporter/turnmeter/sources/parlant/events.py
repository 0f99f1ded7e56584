"""Reads a session's events into news of its turns."""

from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from turnmeter.errors import BadRecord
from turnmeter.ledger.sessions import Position
from turnmeter.ledger.sql import digest
from turnmeter.model.tools import Lifespan, Outcome
from turnmeter.sources import fields
from turnmeter.sources.parlant.results import Ruler, read_failure, read_result
from turnmeter.sources.parlant.tool_events import Channel, ToolEvent

NO_TRACE = "<main>"
_SHORT_MESSAGE = 1000  # Characters. Messages only explain growth, and for these a rough size will do.
_AGENT_SIDE = ("ai_agent", "system")
_STOP_REASONS = {"cost_control": "budget_denied", "session_mode": "handed_off"}  # By a key in `ready`.
_ENDINGS = ("stage", *_STOP_REASONS)  # A bare `ready` may only follow a preamble.


@dataclass(slots=True)
class TurnEvents:
    start: float
    end: float
    tool_events: list[ToolEvent] = field(default_factory=list)
    message_tokens: int = 0
    conversational: bool = False
    replied: bool = False
    ended: bool = False
    cancelled: bool = False
    failed: bool = False
    compacted: bool = False
    stop_reason: str | None = None
    follows: str | None = None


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
        self.turns: dict[str, TurnEvents] = {}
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
            turn = self.turns[fields.name(trace, "trace_id")] = TurnEvents(time, time)
        elif time > turn.end:
            turn.end = time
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
            turn.replied = not (isinstance(tags := data.get("tags"), list) and "__preamble__" in tags)
            turn.message_tokens += self.spare + self._message_tokens(data)
            self.spare = 0

    def _take_status(self, turn: TurnEvents, data: dict[str, Any]) -> None:
        status, detail = data.get("status"), data.get("data")
        if status == "acknowledged":
            turn.conversational = True
            turn.message_tokens += self.spare
            self.spare = 0
        elif status == "ready":
            keys = detail.keys() if isinstance(detail, dict) else ()
            turn.ended |= turn.replied or any(key in keys for key in _ENDINGS)
            for key, reason in _STOP_REASONS.items():
                if key in keys:
                    turn.stop_reason, turn.conversational = reason, True
        elif status == "cancelled":
            turn.cancelled = turn.ended = True
        elif status == "error":
            turn.failed = turn.ended = True

    def _take_calls(self, turn: TurnEvents, calls: object, time: float) -> None:
        if not isinstance(calls, list):
            raise BadRecord("tool_calls must be a list")
        for call in calls:
            try:
                turn.tool_events.append(self._tool_event(fields.mapping(call, "tool call"), time))
            except BadRecord:
                self.skipped += 1

    def _tool_event(self, call: dict[str, Any], time: float) -> ToolEvent:
        tool, result = (
            fields.name(call.get("tool_id"), "tool_id"),
            fields.mapping(call.get("result"), "result"),
        )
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
        return (
            self._ruler.count(text) if len(text) > _SHORT_MESSAGE else len(text.encode(errors="replace")) // 4
        )


def _is_streaming(event: dict[str, Any], last: dict[str, Any]) -> bool:
    """A message whose last chunk has not come, and after which nothing has happened."""
    chunks = event["data"]["chunks"]
    unfinished = isinstance(chunks, list) and not (chunks and chunks[-1] is None)
    return unfinished and event.get("kind") == "message" and event is last


def _private(metadata: object) -> dict[str, Any]:
    private = metadata.get("__parlant__") if isinstance(metadata, dict) else None
    return private if isinstance(private, dict) else {}
