"""Reads what Parlant says of one turn, and joins it to what the turn already has."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.errors import BadRecord
from turnmeter.model.sessions import OUTSIDE_AGENT, Owner, SourceProfile
from turnmeter.model.turns import ContextPart, Finding, Lifespan, Turn
from turnmeter.model.usage import (
    NO_EXTRAS,
    TOOL_PROVIDER,
    Assumption,
    Charge,
    Extras,
    ModelUsage,
    Money,
    Origin,
    Usage,
    usage_beyond,
)
from turnmeter.pipeline.updates import Receipt, SessionUpdate, TurnUpdate
from turnmeter.pricing.pricer import Pricer
from turnmeter.sources import fields
from turnmeter.sources.parlant.tool_events import Channel, ToolEvent, read_calls
from turnmeter.sources.usage import Beside, Fields, read_usage

# --- A usage record: Parlant 4's `usage`, or `metadata.usage` of its alpha and the plug-in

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
            for step, each in enumerate(steps, 1):
                usages.append(replace(each, request_id=f"{key}/{number}/{step}"))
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


# --- News of a turn


class _Notes(NamedTuple):
    """What is stored with a turn so that later news can be set against it."""

    tool_events: tuple[ToolEvent, ...] = ()
    # What usage records say that tools cost: the record's id, the category and the cost.
    declared: tuple[tuple[str, str, int | None], ...] = ()


@dataclass(slots=True)
class ParlantTurn(TurnUpdate):
    """What is left at its default says nothing."""

    unmetered_requests: int = 0
    tool_events: tuple[ToolEvent, ...] = ()
    findings: tuple[Finding, ...] = ()  # Those that no tool call implies.
    context: tuple[ContextPart, ...] = ()  # All of it, so it replaces what was said before.
    counted: tuple[Finding, ...] = ()  # Stored already, while the turn's session was not known.
    message_tokens: int = 0  # New customer and agent messages.
    conversational: bool = False  # It took part in the conversation, as a warm-up does not.
    ended: bool = False  # The agent has finished, though spending may go on.
    cancelled: bool = False  # Requests in flight were billed, but nobody saw their usage.
    compacted: bool = False  # The history was replaced by a summary after the reply.
    stop_reason: str | None = None  # Why the agent chose to stop without a reply.
    follows: str | None = None  # The id of an earlier turn that this work carries on.
    close: bool = False

    @property
    def is_over(self) -> bool:
        return self.ended or self.close

    def apply(self, turn: Turn, owner: Owner, analyst: Analyst, now: float) -> Receipt:
        if not turn.closed:  # A closed turn's span may have been sent, so its times stand.
            turn.time = min(max(turn.time, self.end or turn.time), now)
            turn.start = min(turn.start, self.start or turn.start, turn.time)
        usage = _Usage(turn, owner, analyst.pricer)
        usage.take(self)
        turn.warmup &= not self.conversational
        turn.ended |= self.ended
        turn.cancelled |= self.cancelled
        turn.lower_bound |= turn.cancelled
        turn.failed |= self.failed
        turn.compacted |= self.compacted
        turn.stop_reason = self.stop_reason or turn.stop_reason
        turn.message_tokens += self.message_tokens
        facts, closed = turn.facts, turn.closed or self.close
        notes = _Notes(usage.notes.tool_events + self.tool_events, usage.notes.declared)
        context = facts.context if turn.closed else self.context or facts.context
        # A retriever is a tool that is called without asking the model, and whose result lasts one response.
        retrievals = [
            ToolEvent(Channel.RESULT, part.name, turn.time, lifespan=Lifespan.RESPONSE, tokens=part.tokens)
            for part in context
            if part.kind == "retriever"
        ]
        heard = [*notes.tool_events, *retrievals]
        turn.facts = replace(
            facts,
            calls=read_calls(heard, analyst.thresholds) if heard else (),
            context=context,
            warnings=facts.warnings + self.findings,
            counted=facts.counted + self.counted,
            notes=msgspec.json.decode(msgspec.json.encode(notes)) if any(notes) else None,
        )
        usage.charge_tools(with_results=closed)
        turn.add_up(closed=closed, unmetered_requests=usage.unmetered_requests)
        return Receipt.STORED


@dataclass(slots=True)
class ParlantSession(SessionUpdate):
    turns: tuple[ParlantTurn, ...] = ()


class _Usage:
    """A turn has one source of usage. A record or a total outranks log frames, and adds what they missed."""

    def __init__(self, turn: Turn, owner: Owner, pricer: Pricer) -> None:
        self._turn, self._owner, self._pricer = turn, owner, pricer
        self.notes = msgspec.convert(turn.facts.notes, _Notes) if turn.facts.notes else _Notes()
        self.unmetered_requests = turn.totals.unmetered_requests

    def take(self, news: ParlantTurn) -> None:
        turn, source, earlier = self._turn, news.source, self._turn.source
        known = {charge.request_id for charge in turn.spent}
        if source == UsageSource.FOLLOW_UP:  # It is further work under an id of its own.
            usages = self._declare(news.usages)
            self._add(self._priced(each) for each in usages if each.request_id not in known)
            return
        is_outranked = source == UsageSource.LOGS and earlier == UsageSource.METADATA
        if source is None or is_outranked or earlier == UsageSource.RECORD:
            return
        if source == UsageSource.LOGS:
            self._add(self._priced(each) for each in news.usages if each.request_id not in known - {""})
            turn.lower_bound |= news.lower_bound and bool(earlier or news.usages)
        else:
            self._take_total(news)
        if news.usages or source == UsageSource.RECORD:
            turn.source = str(source)

    def _take_total(self, news: ParlantTurn) -> None:
        turn = self._turn
        # Until the turn has usage of its own, its charges are those of tools and of further work.
        had = turn.spent if turn.source else []
        usages = self._declare(news.usages) if news.source == UsageSource.RECORD else news.usages
        if news.source == UsageSource.METADATA and any(used.request_id for used in usages):
            usages = self._take_replies(usages)
            had = [charge for charge in turn.spent if not charge.request_id] if had else []
        self._add(self._top_up(usages, had) if had else map(self._priced, usages))
        if news.usages or not had:
            carried = self.unmetered_requests if turn.source in (news.source, None) else 0
            self.unmetered_requests = max(news.unmetered_requests, carried)
            turn.lower_bound = bool(news.usages) and (news.lower_bound or self.unmetered_requests > 0)

    def _take_replies(self, usages: Sequence[ModelUsage]) -> list[ModelUsage]:
        """Stores the single requests that come with a running total. Returns the usages that are sums."""
        turn = self._turn
        known = {charge.request_id for charge in turn.spent} | {""}
        for used in (each for each in usages if each.request_id not in known):
            # A log frame may have told of the same request, though not of its terms.
            same = (
                at
                for at, each in enumerate(turn.spent)
                if (each.request_id, each.model_key, each.usage) == ("", used.model_key, used.usage)
            )
            turn.put_charge(self._priced(used), self._owner, next(same, None))
        return [used for used in usages if not used.request_id]

    def _top_up(self, usages: Sequence[ModelUsage], had: Sequence[Charge]) -> Iterable[Charge]:
        for used, usage in zip(usages, usage_beyond(usages, had), strict=True):
            whole = self._priced(used)
            paid = [charge for charge in had if charge.model_key == whole.model_key]
            all_here = sum(charge.usage.tokens for charge in paid) + usage.tokens == used.usage.tokens
            if whole.origin is Origin.REPORTED and all_here and None not in (each.cost for each in paid):
                rest = max((whole.cost or 0) - sum(charge.cost or 0 for charge in paid), 0)
                if rest or any(usage):
                    yield replace(whole, usage=usage, cost=rest)
            elif any(usage):
                yield self._priced(replace(used, usage=usage, reported=None))

    def _declare(self, usages: Sequence[ModelUsage]) -> list[ModelUsage]:
        """Notes what a record says that tools cost. Returns the rest."""
        for used in filter(_is_of_tool, usages):
            if all(each[:2] != (used.request_id, used.model) for each in self.notes.declared):
                new = used.request_id, used.model, self._priced(used).cost
                self.notes = self.notes._replace(declared=(*self.notes.declared, new))
        return [used for used in usages if not _is_of_tool(used)]

    def charge_tools(self, *, with_results: bool) -> None:
        """A record and the results can each say what tools cost. In each category the larger counts."""
        calls = self._turn.facts.calls if with_results else ()
        if not (calls or self.notes.declared):
            return
        charges = (charge for call in calls for charge in call.charges)
        costs = (ModelUsage(TOOL_PROVIDER, name, Usage(), Money(Decimal(n), "USD")) for name, n in charges)
        seen = _by_category((used.model, self._priced(used).cost) for used in costs)
        declared = _by_category(each[1:] for each in self.notes.declared)
        paid = _by_category((charge.model, charge.cost) for charge in self._turn.spent if _is_of_tool(charge))
        for category in {**declared, **seen}:
            rest = max(declared.get(category, 0), seen.get(category, 0)) - paid.get(category, 0)
            if rest > 0:
                self._add([Charge(TOOL_PROVIDER, category, Usage(), rest, Origin.REPORTED)])
            elif category not in paid:  # It is in a currency that has no exchange rate.
                self._add([Charge(TOOL_PROVIDER, category, Usage(), None, Origin.UNPRICED)])

    def _priced(self, used: ModelUsage) -> Charge:
        return self._pricer.charge(used, self._turn.time)

    def _add(self, charges: Iterable[Charge]) -> None:
        for charge in charges:
            self._turn.put_charge(charge, self._owner)


def _is_of_tool(item: ModelUsage | Charge) -> bool:
    return item.provider == TOOL_PROVIDER and not any(item.usage)


def _by_category(costs: Iterable[tuple[str, int | None]]) -> dict[str, int]:
    sums: defaultdict[str, int] = defaultdict(int)
    for category, cost in costs:
        sums[category] += cost or 0
    return sums


# --- What Parlant 3 spends outside any session, as on evaluating guidelines at start-up
# It is stored under an agent of its own, in turns that take no part in any conversation. The plug-in saves it
# in sessions that it makes for that. Otherwise it comes from log frames, into a session for each day.

_TIMED_ID = re.compile(r"outside-([0-9]{9,10})")


def dated(turn: ParlantTurn) -> ParlantTurn:
    """A turn of the plug-in's own sessions has no events, and its id says when it began."""
    match = _TIMED_ID.fullmatch(turn.id)
    time = float(match[1]) if match else None
    return dataclasses.replace(turn, start=time, end=time, conversational=False, ended=True, close=True)


def from_frames(turn: ParlantTurn, time: float) -> ParlantSession:
    day = f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}"
    closed = dataclasses.replace(turn, start=time, end=time, ended=True, close=True)
    return ParlantSession(f"{OUTSIDE_AGENT}-{day}", (closed,), agent_id=OUTSIDE_AGENT)
