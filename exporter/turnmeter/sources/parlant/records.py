"""Reads one turn's usage record: Parlant 4's `usage`, or `metadata.usage` of its alpha and the plug-in."""

from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from turnmeter.errors import BadRecord
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.turns import ContextPart
from turnmeter.model.usage import NO_EXTRAS, TOOL_PROVIDER, Assumption, Extras, ModelUsage, Money, Usage
from turnmeter.sources import fields
from turnmeter.sources.usage.reader import Beside, Fields, read_usage

_MOST_CONTEXT_PARTS = 16


class UsageSource(StrEnum):
    RECORD = "record"  # Parlant 4's `usage`.
    METADATA = "metadata"  # `metadata.usage`, from the plug-in or the alpha.
    LOGS = "logs"  # Log frames.
    FOLLOW_UP = "follow_up"  # Parlant 4's record of a trace that carries on an earlier turn.


PARLANT = SourceProfile(
    "parlant",
    turn_is_request=False,
    has_history=True,
    has_trace_ids=True,
    has_lifespans=True,
    has_payload_cap=True,
    sdk_services=("built-in", "local"),
)


class Record(NamedTuple):
    source: UsageSource
    usages: tuple[ModelUsage, ...]
    time: float | None = None
    unmetered_requests: int = 0
    context: tuple[ContextPart, ...] = ()


def split_model(key: str) -> tuple[str, str]:
    """Provider and model. An old key has no provider, though its model may have a colon of its own."""
    provider, colon, model = key.partition(":")
    if not (colon and model) or provider == "ft" or "/" in provider or "." in provider:
        return "", key
    return provider, model


def read_record(record: object) -> Record:
    if not isinstance(record, dict) or not isinstance(record.get("requests"), dict):
        raise BadRecord("a usage record must be an object with `requests`")
    costs = fields.mapping(record.get("costs"), "costs")
    currency = _currency(costs)
    tools = [
        ModelUsage(TOOL_PROVIDER, fields.name(key, "a tool charge"), Usage(), Money(amount, currency))
        for key, amount in _amounts(costs, "per_tool").items()
    ]
    amounts = _model_amounts(costs, record["requests"]) if costs else {}
    usages = []
    for key, entry in record["requests"].items():
        used = _usage_of(key, entry, "request_count")
        usages.append(replace(used, reported=Money(amounts[key], currency)) if key in amounts else used)
    stamp = record.get("timestamp_utc")
    time = None if stamp is None else fields.timestamp(stamp, "timestamp_utc")
    return Record(UsageSource.RECORD, (*usages, *tools), time)


def read_running_total(record: object) -> Record:
    if not isinstance(record, dict):
        raise BadRecord("a record in metadata.usage must be an object")
    usages: list[ModelUsage] = []
    unmetered = 0
    for key, entry in record.items():
        if isinstance(entry, dict) and entry.get("replies"):
            whole, unread = _replies(key, entry["replies"])
            usages, unmetered, entry = usages + whole, unmetered + unread, entry.get("rest")
        used = _usage_of(key, entry, "requests")
        missed = fields.count(entry.get("unmetered"), "unmetered")
        usage = used.usage._replace(requests=max(used.usage.requests - missed, 0))
        unmetered += missed
        if any(usage):
            estimated = fields.count(entry.get("estimated"), "estimated") > 0
            extras = Extras(assumptions=(Assumption.USAGE.value,)) if estimated else NO_EXTRAS
            usages.append(replace(used, usage=usage, extras=extras))
    context = _context(record.get("context", {}))
    return Record(UsageSource.METADATA, tuple(usages), unmetered_requests=unmetered, context=context)


def _replies(key: str, replies: object) -> tuple[list[ModelUsage], int]:
    """The requests whose usage objects the plug-in has saved whole, and how many of them make no sense."""
    if not isinstance(replies, list):
        raise BadRecord("replies must be a list")
    provider, model = split_model(fields.name(key, "a model's name"))
    usages, unread = [], 0
    for number, item in enumerate(replies, 1):
        try:
            reply = Fields(item, "replies")
            beside = Beside(service_tier=reply.word("service_tier"), region=reply.word("region"))
            steps = read_usage(reply.get("usage"), provider, model, beside)
            usages += [
                replace(each, request_id=f"{key}/{number}/{step}") for step, each in enumerate(steps, 1)
            ]
        except BadRecord:
            unread += 1
    return usages, unread


def _context(entry: dict[str, Any]) -> tuple[ContextPart, ...]:
    """The largest of the variables and retrievers that the plug-in has measured."""
    kinds: tuple[Literal["variable", "retriever"], ...] = ("variable", "retriever")
    parts = (
        ContextPart(kind, fields.name(name, f"the name of a {kind}"), fields.count(tokens, "a size"))
        for kind in kinds
        for name, tokens in fields.mapping(entry.get(f"{kind}s"), f"{kind}s").items()
    )
    return tuple(sorted(parts, key=lambda part: -part.tokens)[:_MOST_CONTEXT_PARTS])


def _currency(costs: dict[str, Any]) -> str:
    return fields.name(costs.get("currency", "USD"), "costs.currency").upper()


def _amounts(costs: dict[str, Any], key: str) -> dict[str, Decimal]:
    return {
        name: fields.amount(value, key, _currency(costs))
        for name, value in fields.mapping(costs.get(key), key).items()
    }


def _model_amounts(costs: dict[str, Any], requests: dict[str, Any]) -> dict[str, Decimal]:
    """`per_model` leaves out a model that cost nothing. The total says whether that is the reason."""
    amounts = _amounts(costs, "per_model")
    absent = [key for key in requests if key not in amounts]
    if absent and costs.get("total") is not None:
        itemised = sum(amounts.values()) + sum(_amounts(costs, "per_tool").values())
        rest = fields.amount(costs["total"], "costs.total", _currency(costs)) - itemised
        if rest == 0 or (rest > 0 and len(absent) == 1):
            amounts |= dict.fromkeys(absent, rest)
    return amounts


def _usage_of(key: str, entry: object, requests_key: str) -> ModelUsage:
    if not isinstance(entry, dict) or ("input_tokens" not in entry and "output_tokens" not in entry):
        raise BadRecord("a model's usage must be an object with token counts")
    count, extra = fields.count, fields.mapping(entry.get("extra"), "extra")
    inputs = count(entry.get("input_tokens"), "input_tokens")
    outputs = count(entry.get("output_tokens"), "output_tokens")
    reads = min(count(entry.get("cached_input_tokens"), "cached_input_tokens"), inputs)
    writes = long_writes = reasoning = 0
    reported = None
    if extra:
        # OpenAI's cache writes are inside Parlant's `input_tokens`, and Anthropic's are outside.
        inside = min(count(extra.get("cache_write_input_tokens"), "cache writes"), inputs - reads)
        long_writes = count(extra.get("cache_write_1h_input_tokens"), "cache writes")
        outside = count(extra.get("cache_write_5m_input_tokens"), "cache writes") + long_writes
        inputs, writes = inputs + outside, inside + outside
        reasoning = min(count(extra.get("reasoning_tokens"), "reasoning_tokens"), outputs)
        if extra.get("reported_cost") is not None:
            reported = Money(fields.amount(extra["reported_cost"], "reported_cost"), "USD")
    # The alpha counts none. Calling it one would make a turn's sum pass for the size of a prompt.
    requests = count(entry.get(requests_key), requests_key)
    usage = Usage(
        requests=requests,
        input_tokens=inputs,
        cache_read_tokens=reads,
        cache_write_tokens=writes,
        cache_write_1h_tokens=long_writes,
        output_tokens=outputs,
        reasoning_tokens=reasoning,
    )
    return ModelUsage(*split_model(fields.name(key, "a model's name")), usage, reported)
