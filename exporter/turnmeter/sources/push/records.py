"""Turns a pushed or imported record into news of a turn. Fields that are not named here are dropped."""

import re
from decimal import Decimal
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct

from turnmeter.errors import BadRecord
from turnmeter.model.times import DAY
from turnmeter.model.turns import Count, Prompt, ToolCall, ToolResult
from turnmeter.model.usage import MAX_TOKENS
from turnmeter.pipeline.updates import SessionUpdate, TurnUpdate
from turnmeter.sources import fields
from turnmeter.sources.fields import EARLIEST_TIME
from turnmeter.sources.push.entries import MAX_RECORD_LENGTH, TOO_LONG
from turnmeter.sources.usage import Beside, read_usage, tier_name

USAGE_SOURCE = "push"
MAX_LABELS = 50
MAX_ITEMS = 5000  # Messages or tool results in one record.

_EPOCH_TEXT = re.compile(r"[0-9]{10,19}(\.[0-9]{1,20})?")
_SECONDS_TEXT = re.compile(r"[0-9]{1,19}(\.[0-9]{1,20})?")
_FINGERPRINTS = re.compile(r"[A-Za-z0-9+/=_-]{1,64}+(?: [A-Za-z0-9+/=_-]{1,64}+)*+")
_Results = Annotated[list[ToolResult], Meta(max_length=MAX_ITEMS)]


class _Prompt(Struct):
    request_bytes: Count = 0
    message_count: Count = 0
    system: str | None = None
    tools: str | None = None
    messages: Annotated[list[str], Meta(max_length=MAX_ITEMS)] = []
    results: _Results = []


class _Record(Struct):
    """The fields of any type are read below, since people write them in several ways."""

    id: Any
    session: Any
    model: Any
    usage: Any = UNSET
    usageMetadata: Any = UNSET
    usage_metadata: Any = UNSET
    provider: Any = None
    agent: Any = None
    customer: Any = None
    release: Any = None
    labels: Annotated[list[Any], Meta(max_length=MAX_LABELS)] | str | None = None
    time: Any = None
    duration_seconds: Any = None
    service_tier: Any = None
    inference_region: Any = None
    server_tool_use: Any = None
    tool_results: _Results = []
    prompt: _Prompt | str | list[Any] | float | bool | None = None  # Logs often keep the prompt's text here.
    lower_bound: bool = False
    failed: bool = False


_decode = msgspec.json.Decoder(_Record, strict=False, float_hook=Decimal).decode
_HASH = "a hash of up to 64 hex or base64 characters"
# What a field must be, by the end of its path. The others are objects.
_WANTED = {
    ("tokens", "message", "request_bytes", "message_count"): f"a whole number from 0 to {MAX_TOKENS:,}",
    ("system", "tools", "messages[]"): _HASH,
    ("results", "messages"): f"a list of at most {MAX_ITEMS:,} items",
    ("labels",): f"a list of at most {MAX_LABELS} names",
    ("lower_bound", "failed"): "true or false",
    ("tool",): "text that is not empty",
}


def read_record(text: str, now: float, *, imported: bool = False) -> SessionUpdate:
    """The update's `time` is the record's own, and None if it has none."""
    if len(text) > MAX_RECORD_LENGTH:
        raise BadRecord(TOO_LONG)
    record = _parse(text)
    turn_id, session = _name(record.id, "id"), _name(record.session, "session")
    time = None if record.time in (None, "") else _time(record.time, now)
    return SessionUpdate(
        session,
        turns=(_turn(record, turn_id, time or now),),
        agent=_optional(record.agent, "agent"),
        customer=_optional(record.customer, "customer"),
        release=_optional(record.release, "release"),
        labels=None if record.labels is None else _labels(record.labels),
        time=time,
        imported=imported,
    )


def _parse(text: str) -> _Record:
    try:
        return _decode(text)
    except (ValueError, ArithmeticError, RecursionError):
        pass  # The slower way takes more, such as nulls and bytes that are not UTF-8, and explains better.
    try:
        return msgspec.convert(_without_nulls(fields.loads(text, exact=True)), _Record, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        path = place.removesuffix("`")
        if missing := re.search(r"missing required field `(\w+)`", problem):
            raise BadRecord(f"{path}.{missing[1]} is missing".lstrip(".")) from None
        ending = re.sub(r"\d+", "", path).endswith
        wanted = next((text for names, text in _WANTED.items() if ending(names)), "a JSON object")
        raise BadRecord(f"{path or 'a record'} must be {wanted}") from None
    except UnicodeError:
        raise BadRecord("a field is not UTF-8 text; save it as UTF-8") from None


def _without_nulls(value: Any, depth: int = 4) -> Any:
    """Null is the same as absent, except that it is what stands for usage that the provider did not give."""
    if depth and isinstance(value, dict):
        return {
            key: item if key.startswith("usage") else _without_nulls(item, depth - 1)
            for key, item in value.items()
            if key.isascii() and (item is not None or key.startswith("usage"))
        }
    return [_without_nulls(item, depth - 1) for item in value] if depth and isinstance(value, list) else value


def _turn(record: _Record, turn_id: str, end: float) -> TurnUpdate:
    provider = (_optional(record.provider, "provider") or "").strip().lower()
    model = fields.name(_name(record.model, "model").strip(), "model")
    given = [
        each for each in (record.usage, record.usageMetadata, record.usage_metadata) if each is not UNSET
    ]
    if not given:
        raise BadRecord("usage is missing; write null if the provider gave none")
    beside = Beside(
        request_id=turn_id,
        service_tier=tier_name(record.service_tier, "service_tier"),
        region=_optional(record.inference_region, "inference_region") or "",
        server_tool_use=record.server_tool_use,
    )
    usage = next((each for each in given if each is not None), None)
    return TurnUpdate(
        turn_id,
        start=end - _duration(record.duration_seconds),
        end=end,
        source=USAGE_SOURCE,
        usages=() if usage is None else read_usage(usage, provider, model, beside),
        calls=tuple(
            ToolCall.in_history(fields.name(each.tool, "tool_results: a tool"), end, each.tokens)
            for each in record.tool_results
        ),
        prompt=_prompt(record.prompt) if isinstance(record.prompt, _Prompt) else None,
        lower_bound=record.lower_bound,
        failed=record.failed,
    )


def _optional(value: object, field: str) -> str | None:
    return None if value is None or value == "" else _name(value, field)


def _name(value: object, field: str) -> str:
    """Ids are often numbers. As such they mean the same as their digits."""
    return fields.name(str(value) if type(value) is int else value, field)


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


def _labels(value: list[Any] | str) -> tuple[str, ...]:
    labels = filter(None, [value]) if isinstance(value, str) else value
    return tuple(sorted({_name(label, "a label") for label in labels}))


def _prompt(given: _Prompt) -> Prompt:
    """The form of each hash is checked, so that a sender learns if it is sending a prompt's text."""
    heads = [each for each in (given.system, given.tools) if each is not None]
    for field, hashes in (("prompt.system and prompt.tools", heads), ("prompt.messages", given.messages)):
        joined = " ".join(hashes)
        if hashes and not (_FINGERPRINTS.fullmatch(joined) and joined.count(" ") < len(hashes)):
            raise BadRecord(f"each of {field} must be {_HASH}")
    prompt = Prompt.of(
        request_bytes=given.request_bytes,
        message_count=given.message_count,
        system=given.system,
        tools=given.tools,
        messages=given.messages,
        results=given.results,
    )
    for tool in prompt.held:
        fields.name(tool, "prompt.results: a tool")
    return prompt
