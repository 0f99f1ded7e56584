"""A turn's spans, as OTLP messages."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from operator import attrgetter

from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans, Span, Status

from turnmeter.diagnosis.findings.kinds import explain
from turnmeter.ledger import exports
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.exports import Bundle
from turnmeter.ledger.servers import ServerRow
from turnmeter.ledger.sql import chunks, to_json
from turnmeter.model.money import BILLION
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.times import HOUR
from turnmeter.model.turns import Finding, Outcome, ToolCall, Turn, TurnNews, replays_in
from turnmeter.model.usage import TOOL_PROVIDER, UNKNOWN, Charge, is_embedder
from turnmeter.pricing.catalog import conventional_name
from turnmeter.telemetry import attributes as a
from turnmeter.telemetry.otlp.transport import nanoseconds

MAX_SPAN_AGE = 18 * HOUR  # Datadog refuses older ones.
_TURNS_PER_BUNDLE = 100
_TRACE_ID = re.compile(r"(?!0{32})[0-9a-fA-F]{32}")

Value = str | bool | int | float | tuple[str, ...]
Attributes = dict[str, Value | None]  # What is None is left out.


def is_wanted(turn: Turn, now: float) -> bool:
    """A live turn is queued however old it is, so that it is counted when it expires."""
    return not (turn.history and turn.time < now - MAX_SPAN_AGE)


def enqueue(tx: Transaction, server: ServerRow, turns: Iterable[TurnNews], currency: str, now: float) -> None:
    pending = [news for news in turns if (news.closing or news.late) and is_wanted(news.turn, now)]
    bundles = []
    for some in chunks(sorted(pending, key=attrgetter("turn.time")), _TURNS_PER_BUNDLE):
        scope = ScopeSpans()
        for news in some:
            add_turn(scope, news, server.name, server.profile, currency)
        ends = [some[0].turn.time, some[-1].turn.time, *(call.time for news in some for call in news.calls)]
        spans, payload = len(scope.spans), scope.SerializeToString()
        bundles.append(Bundle(queued=now, oldest=min(ends), newest=max(ends), spans=spans, payload=payload))
    exports.enqueue(tx, [bundle for bundle in bundles if bundle.spans])


def add_turn(scope: ScopeSpans, news: TurnNews, server: str, profile: SourceProfile, currency: str) -> None:
    """Adds the turn's span and its children, or for a turn that was sent before, only children."""
    turn = news.turn
    # An id can repeat in another session, and ids that are joined must not run into each other.
    key = f"{server}\0{news.session}\0{turn.id}".encode()
    digest = blake2b(key, digest_size=24).digest()
    own_trace = profile.has_trace_ids and _TRACE_ID.fullmatch(turn.id)
    trace, root = bytes.fromhex(turn.id) if own_trace else digest[:16], digest[16:]
    shared: Attributes = {
        a.CONVERSATION: news.session,
        a.AGENT: turn.owner.agent,
        a.SERVER: server,
        a.LATE: None if news.closing else True,
    }

    def add(subject: str, own: Attributes, start: float, end: float, index: int | None) -> Span:
        span = scope.spans.add(
            trace_id=trace,
            span_id=root if index is None else _child_id(digest, news.late, index),
            parent_span_id=b"" if index is None else root,
            name=f"{own[a.OPERATION]} {subject}".rstrip(),
            kind=Span.SPAN_KIND_CLIENT if a.MODEL in own else Span.SPAN_KIND_INTERNAL,
            start_time_unix_nano=nanoseconds(min(start, end)),
            end_time_unix_nano=nanoseconds(end),
        )
        _describe(span, shared | own)
        if own.get(a.ERROR_TYPE):
            span.status.code = Status.STATUS_CODE_ERROR
        return span

    extra, times = _extra(news), (turn.start, turn.time)
    if news.closing:
        summary = add(turn.owner.agent, _turn(turn, currency) | extra, *times, None)
    children = [*_children(news, currency)]
    for index, child in enumerate(children):
        add(*child, index)
    if not news.closing and (extra or (turn.compacted and not (news.charges or news.calls))):
        notes = {a.OPERATION: "update_turn", a.CURRENCY: currency, a.COMPACTED: turn.compacted or None}
        summary = add("", notes | extra, *times, len(children))
    for finding in news.findings:
        event = summary.events.add(name=a.FINDING_EVENT, time_unix_nano=nanoseconds(turn.time))
        _describe(event, _finding(finding, profile.of_agent(turn.owner.agent), currency))


def _child_id(digest: bytes, late: int, index: int) -> bytes:
    return blake2b(b"%b%d:%d" % (digest, late, index), digest_size=8).digest()


def _children(news: TurnNews, currency: str) -> Iterator[tuple[str, Attributes, float, float]]:
    turn = news.turn
    for charge in news.charges:
        if charge.provider != TOOL_PROVIDER:
            yield charge.model, _model(charge, currency), turn.start, turn.time
    for call in news.calls:  # Sources give one time for a call, so its span has no duration.
        yield call.tool, _tool(call), call.time, call.time


def _describe(message: Span | Span.Event, attributes: Attributes) -> None:
    """Numbers are quickest set one by one. The other values repeat, and are quickest parsed together."""
    add, repeating, is_span = message.attributes.add, [], isinstance(message, Span)
    for key, value in attributes.items():
        if type(value) is int and value > 1:
            add(key=key).value.int_value = value
        elif type(value) is float:
            add(key=key).value.double_value = value
        elif value is not None:
            repeating.append(_encoded(is_span, key, value))
    message.MergeFromString(b"".join(repeating))


@lru_cache(maxsize=4096, typed=True)
def _encoded(is_span: bool, key: str, value: Value) -> bytes:
    message = Span() if is_span else Span.Event()
    given = message.attributes.add(key=key).value
    if isinstance(value, tuple):
        given.array_value.values.extend(AnyValue(string_value=item) for item in value)
    else:
        setattr(given, {bool: "bool_value", int: "int_value"}.get(type(value), "string_value"), value)
    return message.SerializeToString()


def _money(billionths: int | None) -> float | None:
    return None if billionths is None else billionths / BILLION


def _turn(turn: Turn, currency: str) -> Attributes:
    totals, owner = turn.totals, turn.owner
    counts: Attributes = {
        a.TURN_REQUESTS: totals.requests,
        a.TURN_INPUT: totals.input_tokens,
        a.TURN_CACHE_READ: totals.cache_read_tokens,
        a.TURN_CACHE_WRITE: totals.cache_write_tokens,
        a.TURN_OUTPUT: totals.output_tokens,
        a.TURN_CACHED_RATIO: totals.cached_ratio,
        a.TURN_UNPRICED: totals.unpriced_tokens or None,
    }
    return ({} if totals.unmetered_turns else counts) | {
        a.OPERATION: "invoke_agent",
        a.AGENT_ID: None if owner.agent_id in ("", UNKNOWN) else owner.agent_id,
        a.CUSTOMER: owner.customer or None,
        a.RELEASE: owner.release or None,
        a.LABELS: owner.labels or None,
        a.CURRENCY: currency,
        a.TURN_ID: turn.id,
        a.TURN_NUMBER: turn.position,
        a.TURN_COST: _money(totals.known_cost),
        a.STOP_REASON: turn.stop_reason,
        a.UNMETERED: bool(totals.unmetered_turns) or None,
        a.LOWER_BOUND: bool(totals.lower_bound_turns) or None,
        a.WARMUP: turn.warmup or None,
        a.HISTORY: turn.history or None,
        a.COMPACTED: turn.compacted or None,
        a.ERROR_TYPE: "turn_failed" if turn.failed else None,
    }


def _extra(news: TurnNews) -> Attributes:
    """The attributes for what has no span of its own. They go on the turn's span or a late child."""
    extra: Attributes = {}
    if declared := [c.cost for c in news.charges if c.provider == TOOL_PROVIDER and c.cost is not None]:
        extra[a.TURN_TOOL_COST] = _money(sum(declared))
    if (news.closing or news.blame) and (replays := replays_in(news.shares)):
        costs = [replay.cost for replay in replays if replay.cost is not None]
        extra[a.TURN_REPLAYED] = sum(replay.tokens for replay in replays)
        extra[a.TURN_REPLAY_COST] = _money(sum(costs) if costs else None)
    if news.findings:
        extra[a.TURN_FINDINGS] = tuple(sorted({finding.kind for finding in news.findings}))
    if blame := news.blame:
        extra |= {a.BLAME_TOOL: blame.tool, a.BLAME_CAUSE: blame.cause, a.BLAME_FIX: blame.fix}
        # Datadog's LLM Observability may drop every attribute outside `gen_ai`, except for this one.
        told = {"tool": blame.tool, "cause": blame.cause, "fix": blame.fix}
        extra[a.DATADOG_METADATA] = to_json({"blame": told})
    return extra


def _finding(finding: Finding, profile: SourceProfile, currency: str) -> Attributes:
    cause, fix = explain(finding, profile, currency)
    return {
        a.FINDING_KIND: finding.kind,
        a.FINDING_TOOL: finding.tool or None,
        a.FINDING_TOKENS: finding.tokens,
        a.FINDING_LIMIT: finding.limit,
        a.FINDING_COST: _money(finding.cost),
        a.FINDING_CAUSE: cause,
        a.FINDING_FIX: fix,
    }


def _model(charge: Charge, currency: str) -> Attributes:
    usage, cost = charge.usage, _money(charge.cost)
    return {
        a.OPERATION: "embeddings" if is_embedder(charge.model) else "chat",
        a.PROVIDER: conventional_name(charge.provider) or UNKNOWN,
        a.MODEL: charge.model,
        a.RESPONSE_MODEL: charge.model,
        a.COST_ORIGIN: charge.origin,
        a.COST_ESTIMATED: charge.estimated or None,
        a.CURRENCY: currency,
        a.REQUESTS: usage.requests,
        a.INPUT: usage.input_tokens,
        a.CACHE_READ: usage.cache_read_tokens,
        a.CACHE_WRITE: usage.cache_write_tokens,
        a.CACHE_CREATION: usage.cache_write_tokens or None,
        a.OUTPUT: usage.output_tokens,
        a.REASONING: usage.reasoning_tokens or None,
        a.COST: cost,
        a.DATADOG_COST: cost if currency == "USD" else None,
    }


def _tool(call: ToolCall) -> Attributes:
    worked = call.outcome == Outcome.OK
    return {
        a.OPERATION: "execute_tool",
        a.TOOL: call.tool,
        a.RESULT_TOKENS: call.tokens,
        a.PAYLOAD_BYTES: call.payload_bytes,
        a.LIFESPAN: call.lifespan,
        a.KEPT: call.kept if worked else None,
        a.ERROR_TYPE: None if worked else call.outcome,
    }
