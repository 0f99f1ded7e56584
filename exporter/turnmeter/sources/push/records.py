"""Turns one pushed record into news of one turn. Fields that are not named here are dropped unread."""

import contextlib
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import msgspec

from turnmeter.clock import DAY
from turnmeter.errors import BadRecord
from turnmeter.model.tools import ToolCall
from turnmeter.model.turns import Prompt, ToolResult
from turnmeter.pipeline.updates import SessionUpdate, TurnUpdate
from turnmeter.sources import fields
from turnmeter.sources.fields import EARLIEST_TIME
from turnmeter.sources.push.entries import MAX_RECORD_LENGTH, TOO_LONG
from turnmeter.sources.usage.reader import Beside, count, read_usage, tier_name

USAGE_SOURCE = "push"
MAX_DEPTH = 32
MAX_LABELS = 50
MAX_ITEMS = 5000  # Messages or tool results in one record.

_USAGE_KEYS = ("usage", "usageMetadata", "usage_metadata")
_EPOCH_TEXT = re.compile(r"[0-9]{10,19}(\.[0-9]{1,20})?")
_SECONDS_TEXT = re.compile(r"[0-9]{1,19}(\.[0-9]{1,20})?")
_UNDECODED = re.compile("[\udc80-\udcff]")
_FINGERPRINTS = re.compile(r"[A-Za-z0-9+/=_-]{1,64}+(?: [A-Za-z0-9+/=_-]{1,64}+)*+")


class _Results(msgspec.Struct, array_like=True):
    items: list[ToolResult]  # msgspec remembers the type of a field, but not one that it is given directly.


def read_record(text: str, now: float, *, imported: bool = False) -> SessionUpdate:
    """The update's `time` is the record's own, and None if it has none."""
    if len(text) > MAX_RECORD_LENGTH:
        raise BadRecord(TOO_LONG)
    record = fields.loads(text, exact=True)
    if not isinstance(record, dict):
        raise BadRecord("a record must be a JSON object")
    if text.count("{") + text.count("[") > MAX_DEPTH and _is_too_deep(record):
        raise BadRecord(f"the record is nested more than {MAX_DEPTH} levels deep")
    turn_id, session = _required(record, "id"), _required(record, "session")
    time = None if record.get("time") in (None, "") else _time(record["time"], now)
    return SessionUpdate(
        session,
        turns=(_turn(record, turn_id, time or now),),
        agent=_optional(record, "agent"),
        customer=_optional(record, "customer"),
        release=_optional(record, "release"),
        labels=_labels(record.get("labels")),
        time=time,
        imported=imported,
    )


def _turn(record: dict[str, Any], turn_id: str, end: float) -> TurnUpdate:
    provider, model = (_optional(record, "provider") or "").strip().lower(), _model(record)
    if record.keys().isdisjoint(_USAGE_KEYS):
        raise BadRecord("usage is missing; write null if the provider gave none")
    usage = next((usage for usage in map(record.get, _USAGE_KEYS) if usage is not None), None)
    return TurnUpdate(
        turn_id,
        start=end - _duration(record.get("duration_seconds")),
        end=end,
        source=USAGE_SOURCE,
        usages=() if usage is None else read_usage(usage, provider, model, _beside(record, turn_id)),
        calls=tuple(
            ToolCall.in_history(each.tool, end, each.tokens)
            for each in _results(record.get("tool_results"), "tool_results")
        ),
        prompt=_prompt(record.get("prompt")),
        lower_bound=_flag(record, "lower_bound"),
        failed=_flag(record, "failed"),
    )


def _beside(record: dict[str, Any], turn_id: str) -> Beside:
    return Beside(
        request_id=turn_id,
        service_tier=tier_name(record.get("service_tier"), "service_tier"),
        region=_optional(record, "inference_region") or "",
        server_tool_use=record.get("server_tool_use"),
    )


def _model(record: dict[str, Any]) -> str:
    return fields.name(_required(record, "model").strip(), "model")


def _is_too_deep(record: dict[str, Any]) -> bool:
    level: list[Any] = [record]
    for _ in range(MAX_DEPTH):
        contents = (part.values() if type(part) is dict else part for part in level if part)
        level = [item for items in contents for item in items if type(item) in (dict, list)]
        if not level:
            return False
    return True


def _required(record: dict[str, Any], field: str) -> str:
    if field not in record:
        raise BadRecord(f"{field} is missing")
    return _name(record[field], field)


def _optional(record: dict[str, Any], field: str) -> str | None:
    value = record.get(field)
    return None if value is None or value == "" else _name(value, field)


def _name(value: object, field: str) -> str:
    """Ids are often numbers. As such they mean the same as their digits."""
    if type(value) is str and not value.isascii() and _UNDECODED.search(value):
        raise BadRecord(f"{field} is not UTF-8 text; save it as UTF-8")
    return fields.name(str(value) if type(value) is int else value, field)


def _flag(record: dict[str, Any], field: str) -> bool:
    if (value := record.get(field)) is not None and not isinstance(value, bool):
        raise BadRecord(f"{field} must be true or false")
    return bool(value)


def _list(value: object, field: str, limit: int = MAX_ITEMS) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise BadRecord(f"{field} must be a list")
    if value and len(value) > limit:
        raise BadRecord(f"{field} has more than {limit:,} items")
    return value or []


def _number(value: object) -> float | None:
    """By way of Decimal, which turns a huge integer into infinity where `float` would raise."""
    return float(Decimal(value)) if isinstance(value, int | Decimal) and not isinstance(value, bool) else None


def _time(value: object, now: float) -> float:
    if isinstance(value, str):
        value = Decimal(text) if _EPOCH_TEXT.fullmatch(text := value.strip().upper()) else text
    seconds = _number(value)
    if seconds is None:
        seconds = fields.timestamp(value.removesuffix(" UTC") if isinstance(value, str) else value, "time")
    elif seconds >= 1000 * EARLIEST_TIME:  # Milliseconds. As seconds they would be 30,000 years away.
        seconds /= 1000
    if seconds < EARLIEST_TIME:
        raise BadRecord("time is before 2001; write it like 2026-12-01T10:00:00Z, or as epoch seconds")
    if seconds > now + DAY:
        raise BadRecord("time is more than a day ahead; check its unit and the sender's clock")
    return min(seconds, now)  # The request has ended, so a later time is a clock that runs fast.


def _duration(value: object) -> float:
    if value is None or value == "":
        return 0
    if isinstance(value, str) and _SECONDS_TEXT.fullmatch(value.strip()):
        value = Decimal(value)
    seconds = _number(value)
    if seconds is None or not 0 <= seconds <= 30 * DAY:
        raise BadRecord("duration_seconds must be a number from 0 to 30 days' worth")
    return seconds


def _labels(value: object) -> tuple[str, ...] | None:
    if value is None:
        return None
    if isinstance(value, str):
        value = [value] if value else []
    return tuple(sorted({_name(label, "a label") for label in _list(value, "labels", MAX_LABELS)}))


def _results(value: object, field: str) -> Sequence[ToolResult]:
    """Every request lists all its session's results again, so the usual form is read in one call."""
    if not (items := _list(value, field)):
        return ()
    with contextlib.suppress(ValueError):
        usual = msgspec.convert([items], _Results).items
        for tool in {result.tool for result in usual}:
            fields.name(tool, "tool")
        return usual
    results = []
    for place, item in enumerate(items):
        if not isinstance(item, dict):
            raise BadRecord(f"{field}[{place}] must be an object")
        try:
            tool = fields.name(item.get("tool"), "tool")
            results.append(ToolResult(tool, *(count(item.get(key), key) for key in ("tokens", "message"))))
        except BadRecord as error:
            raise BadRecord(f"{field}[{place}].{error}") from None
    return tuple(results)


def _optional_count(value: object, field: str) -> int:
    return 0 if value is None else count(value, field)


def _fingerprints(values: list[Any], field: str) -> tuple[str, ...]:
    """Their form is checked, so that a sender learns if it is sending a prompt's text."""
    with contextlib.suppress(TypeError):
        joined = " ".join(values)
        if not values or (_FINGERPRINTS.fullmatch(joined) and joined.count(" ") < len(values)):
            return tuple(values)
    raise BadRecord(f"{field} must be a hash of up to 64 hex or base64 characters")


def _prompt(value: object) -> Prompt | None:
    if not isinstance(value, dict):  # Logs often keep the prompt's text under this name.
        return None
    system, tools = (
        None if value.get(key) is None else _fingerprints([value[key]], f"prompt.{key}")[0]
        for key in ("system", "tools")
    )
    messages = _list(value.get("messages"), "prompt.messages")
    return Prompt.of(
        request_bytes=_optional_count(value.get("request_bytes"), "prompt.request_bytes"),
        message_count=_optional_count(value.get("message_count"), "prompt.message_count"),
        system=system,
        tools=tools,
        messages=_fingerprints(messages, "each of prompt.messages"),
        results=_results(value.get("results"), "prompt.results"),
    )
