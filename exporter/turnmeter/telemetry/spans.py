"""A turn's spans, encoded for OTLP."""

import re
from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b

from turnmeter.diagnosis.findings.kinds import explain
from turnmeter.ledger.sql import to_json
from turnmeter.model.findings import Finding
from turnmeter.model.money import BILLION
from turnmeter.model.sessions import Session, Spender
from turnmeter.model.sources import SourceProfile
from turnmeter.model.tools import Outcome, ToolCall
from turnmeter.model.turns import TurnChange
from turnmeter.model.usage import TOOL_PROVIDER, UNKNOWN, Charge, Origin, is_embedder
from turnmeter.pricing.providers import conventional_name
from turnmeter.telemetry import attributes as a
from turnmeter.telemetry.otlp import wire

_TRACE_ID = re.compile(r"(?!0{32})[0-9a-fA-F]{32}")


def encode_turn(change: TurnChange, profile: SourceProfile, currency: str) -> list[bytes]:
    """The spans that a closing or late change owes, each as a field of a ScopeSpans."""
    session = change.session
    # An id can repeat in another session, and ids that are joined must not run into each other.
    key = f"{session.server}\0{session.id}\0{change.id}".encode(errors="surrogatepass")
    digest = blake2b(key, digest_size=24).digest()
    own_trace = profile.has_trace_ids and _TRACE_ID.fullmatch(change.id)
    trace, root = bytes.fromhex(change.id) if own_trace else digest[:16], digest[16:]
    shared, times = _shared(session), wire.times(change.start, change.end)

    spans = []
    if change.closing:
        spans.append(wire.span(trace, root, b"", times + shared + _turn(change, profile, currency)))
    else:
        shared += a.LATE(True)
    for index, child in enumerate(_children(change, times, profile, currency)):
        span = blake2b(b"%b%d:%d" % (digest, change.late, index), digest_size=8).digest()
        spans.append(wire.span(trace, span, root, shared + child))
    return spans


def _children(change: TurnChange, times: bytes, profile: SourceProfile, currency: str) -> Iterator[bytes]:
    for charge in change.charges:
        if charge.provider != TOOL_PROVIDER:
            yield times + _model(charge, currency)
    for call in change.calls:
        yield _tool(call)
    if change.closing:
        return
    news = _news(change, profile, currency) + _blame(change)
    if news or (change.compacted and not (change.charges or change.calls)):
        notes = a.CURRENCY(currency) + a.COMPACTED(change.compacted or None) + news
        yield wire.name("update_turn") + wire.INTERNAL + a.OPERATION("update_turn") + times + notes


def _money(billionths: int | None) -> float | None:
    return None if billionths is None else billionths / BILLION


@lru_cache(maxsize=256)
def _shared(session: Session) -> bytes:
    return a.CONVERSATION(session.id) + a.AGENT(session.spender.agent) + a.SERVER(session.server)


@lru_cache(maxsize=256)
def _turn_head(spender: Spender, currency: str) -> bytes:
    parts = (
        wire.name(f"invoke_agent {spender.agent}"),
        wire.INTERNAL,
        a.OPERATION("invoke_agent"),
        a.AGENT_ID(spender.agent_id or None),
        a.CUSTOMER(spender.customer or None),
        a.RELEASE(spender.release or None),
        a.LABELS(spender.labels or None),
        a.CURRENCY(currency),
    )
    return b"".join(parts)


def _turn(change: TurnChange, profile: SourceProfile, currency: str) -> bytes:
    totals = change.totals
    parts = [_turn_head(change.session.spender, currency), a.TURN_ID(change.id), a.TURN_NUMBER(change.number)]
    if not totals.unmetered_turns:
        parts += (
            a.TURN_REQUESTS(totals.requests),
            a.TURN_INPUT(totals.input_tokens),
            a.TURN_CACHE_READ(totals.cache_read_tokens),
            a.TURN_CACHE_WRITE(totals.cache_write_tokens),
            a.TURN_OUTPUT(totals.output_tokens),
            a.TURN_CACHED_RATIO(totals.cached_ratio),
            a.TURN_UNPRICED(totals.unpriced_tokens or None),
        )
    parts += a.TURN_COST(_money(totals.known_cost)), _news(change, profile, currency), _blame(change)
    parts.append(a.STOP_REASON(change.stop_reason))
    flags = (
        (a.UNMETERED, totals.unmetered_turns),
        (a.LOWER_BOUND, totals.lower_bound_turns),
        (a.WARMUP, change.warmup),
        (a.HISTORY, change.history),
        (a.COMPACTED, change.compacted),
    )
    parts += [flag(True) for flag, is_set in flags if is_set]
    if change.failed:
        parts += a.ERROR_TYPE("turn_failed"), wire.FAILED
    return b"".join(parts)


def _news(change: TurnChange, profile: SourceProfile, currency: str) -> bytes:
    """The attributes for what has no span of its own. They go on the turn's span or a late child."""
    news = b""
    if declared := [c.cost for c in change.charges if c.provider == TOOL_PROVIDER and c.cost is not None]:
        news += a.TURN_TOOL_COST(_money(sum(declared)))
    if change.replays:
        costs = [replay.cost for replay in change.replays if replay.cost is not None]
        news += a.TURN_REPLAYED(sum(replay.tokens for replay in change.replays))
        news += a.TURN_REPLAY_COST(_money(sum(costs) if costs else None))
    if change.findings:
        news += a.TURN_FINDINGS(tuple(sorted({finding.kind for finding in change.findings})))
        news += b"".join(_finding(finding, change.end, profile, currency) for finding in change.findings)
    return news


def _blame(change: TurnChange) -> bytes:
    if change.blame is None:
        return b""
    tool, cause, fix = change.blame.tool, change.blame.cause, change.blame.fix
    # Datadog's LLM Observability may drop every attribute outside `gen_ai`, except for this one.
    metadata = to_json({"blame": {"tool": tool, "cause": cause, "fix": fix}})
    return a.BLAME_TOOL(tool) + a.BLAME_CAUSE(cause) + a.BLAME_FIX(fix) + a.DATADOG_METADATA(metadata)


def _finding(finding: Finding, time: float, profile: SourceProfile, currency: str) -> bytes:
    cause, fix = explain(finding, profile, currency)
    parts = (
        a.FINDING_KIND(finding.kind),
        a.FINDING_TOOL(finding.tool or None),
        a.FINDING_TOKENS(finding.tokens),
        a.FINDING_LIMIT(finding.limit),
        a.FINDING_COST(_money(finding.cost)),
        a.FINDING_CAUSE(cause),
        a.FINDING_FIX(fix),
    )
    return wire.event(a.FINDING_EVENT, time, b"".join(parts))


@lru_cache(maxsize=256)
def _model_head(provider: str, model: str, origin: Origin, estimated: bool, currency: str) -> bytes:
    operation = "embeddings" if is_embedder(model) else "chat"
    parts = (
        wire.name(f"{operation} {model}"),
        wire.CLIENT,
        a.OPERATION(operation),
        a.PROVIDER(conventional_name(provider) or UNKNOWN),
        a.MODEL(model),
        a.RESPONSE_MODEL(model),
        a.COST_ORIGIN(origin),
        a.COST_ESTIMATED(estimated or None),
        a.CURRENCY(currency),
    )
    return b"".join(parts)


def _model(charge: Charge, currency: str) -> bytes:
    usage, cost = charge.usage, _money(charge.cost)
    parts = (
        _model_head(charge.provider, charge.model, charge.origin, charge.estimated, currency),
        a.REQUESTS(usage.requests),
        a.INPUT(usage.input_tokens),
        a.CACHE_READ(usage.cache_read_tokens),
        a.CACHE_WRITE(usage.cache_write_tokens),
        a.CACHE_CREATION(usage.cache_write_tokens or None),
        a.OUTPUT(usage.output_tokens),
        a.REASONING(usage.reasoning_tokens or None),
        a.COST(cost),
        a.DATADOG_COST(cost if currency == "USD" else None),
    )
    return b"".join(parts)


def _tool(call: ToolCall) -> bytes:
    """Sources give one time for a call, so its span has no duration."""
    parts = (
        wire.name(f"execute_tool {call.tool}"),
        wire.INTERNAL,
        wire.times(call.time, call.time),
        a.OPERATION("execute_tool"),
        a.TOOL(call.tool),
        a.RESULT_TOKENS(call.tokens),
        a.PAYLOAD_BYTES(call.payload_bytes),
        a.LIFESPAN(call.lifespan),
        a.KEPT(call.kept) if call.outcome == Outcome.OK else a.ERROR_TYPE(call.outcome) + wire.FAILED,
    )
    return b"".join(parts)
