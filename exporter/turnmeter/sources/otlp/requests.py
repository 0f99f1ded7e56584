"""Decides which of the waiting spans to book now, and as what. It reads no ledger and no clock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from turnmeter.config.otlp import Otlp
from turnmeter.ledger.received_spans import ReceivedSpan
from turnmeter.model.assumptions import Assumption
from turnmeter.model.turns import Prompt, SessionUpdate, TurnUpdate
from turnmeter.model.usage import UNKNOWN, Extras, Reading, Usage
from turnmeter.sources.otlp.copies import group_copies, innermost_first, merged
from turnmeter.sources.otlp.dialects import Role
from turnmeter.sources.otlp.facts import Names, Request
from turnmeter.sources.otlp.traces import Node, by_trace, names_of

USAGE_SOURCE = "spans"
SETTLE = 1  # Seconds for which any span waits, so that exports that overtake each other are seen together.
_NEXT_EXPORT = 7  # An SDK exports every 5 seconds, so by now the spans that ended with this one have come.
_OWN_ID_LENGTH = 20  # A shorter response id may be one that a local server gives to many replies.
_MOST_TOOLS = 50
_NOTHING = ("",)  # The outcome of a span that was not booked.


class BookedAs(NamedTuple):
    """How a request was booked, so that a copy which comes later corrects that turn and adds none."""

    session: str = ""
    turn: str = ""
    provider: str = ""
    model: str = ""


class Ready(NamedTuple):
    update: SessionUpdate
    rows: list[ReceivedSpan]  # As they are to be stored with it.
    service: str  # It stands in for the agent, if the update and the ledger name none.
    is_whole: bool  # All of its ancestors have arrived.


@dataclass(slots=True)
class Selection:
    ready: list[Ready] = field(default_factory=list)
    rows: list[ReceivedSpan] = field(default_factory=list)  # Others that have changed.


def select_ready(rows: Iterable[ReceivedSpan], config: Otlp, now: float, started: float) -> Selection:
    """No wait counts from before `started`, since senders cannot reach a service that is stopped."""
    traces, selection = by_trace(rows), Selection()
    groups, sums = group_copies(traces)
    done = [node for node in sums if node.row.due]
    for trace in traces.values():
        for node in (node for node in trace if node.row.due and not node.is_request):
            if node.role is Role.RUN and _was_cut_short(node, trace):
                groups.append([node])
            else:
                selection.rows.append(node.row._replace(due=None))
    tools = {
        trace: [n for n in nodes if n.role is Role.TOOL and not n.row.outcome]
        for trace, nodes in traces.items()
    }
    for group in sorted(map(innermost_first, groups), key=lambda copies: copies[0].row.start):
        if not (waiting := [node for node in group if node.row.due]):
            continue
        # An outer copy is nearer to the framework, which knows best whose request it is.
        request, (names, is_whole) = merged(group), names_of(reversed(group))
        earlier = next((BookedAs(*node.row.outcome) for node in group if node.row.outcome), None)
        arrived = max(
            (time for time in (min(node.row.received for node in waiting), started) if time <= now), default=0
        )
        due = 0 if earlier else arrived + _patience(group, names, config, is_whole=is_whole)
        if due > now:
            selection.rows += (node.row._replace(due=due) for node in waiting)
        elif (request.is_refused and request.counts.input is None) or (earlier and not earlier.session):
            done += waiting
        else:
            ran = [] if earlier or not group[0].is_metered else _take_tools(group, names, tools)
            selection.ready.append(_ready(group, request, names, earlier, ran, is_whole=is_whole))
    selection.rows += (_settled(node, _NOTHING) for node in done)
    selection.ready.sort(key=lambda each: each.update.turns[0].start or 0)
    return selection


def _was_cut_short(run: Node, trace: Sequence[Node]) -> bool:
    """Some frameworks send no span for a stream that is cancelled, and only their run tells of it."""
    return run.request.is_cut or not any(
        (node.is_request and run.row.start <= node.row.end + 1)
        or (node.role is Role.RUN and node.parent is run)
        for node in trace
    )


def _patience(copies: Sequence[Node], names: Names, config: Otlp, *, is_whole: bool) -> float:
    session = names.own_session if config.session_attribute else names.session
    customer = names.own_customer if config.customer_attribute else names.customer
    if not is_whole and not (session and customer and names.agent):
        return max(config.wait, SETTLE)
    # A copy in another trace may know the session, and the requests of a run may be on their way.
    expects_more = not (session or names.session) or copies[0].role in (Role.RUN, Role.UNSURE)
    return max(min(_NEXT_EXPORT, config.wait), SETTLE) if expects_more else SETTLE


def _take_tools(copies: Sequence[Node], names: Names, unread: dict[str, list[Node]]) -> list[Node]:
    """The tools of its own agent that have ended since that agent's last request."""
    if copies[0].role is Role.EMBEDDING:
        return []
    taken = []
    for trace in dict.fromkeys(node.row.trace for node in copies):
        ended = (tool for tool in unread[trace] if tool.row.end <= copies[0].row.start + 0.002)
        own = [tool for tool in ended if not names.agent or names_of([tool])[0].agent in ("", names.agent)]
        unread[trace] = [tool for tool in unread[trace] if tool not in own]
        taken += own
    return taken


def _ready(
    copies: Sequence[Node],
    request: Request,
    names: Names,
    earlier: BookedAs | None,
    ran: list[Node],
    *,
    is_whole: bool,
) -> Ready:
    row = copies[0].row
    own_id = request.response_id if len(request.response_id) >= _OWN_ID_LENGTH else f"{row.trace}-{row.span}"
    outcome = earlier or BookedAs(names.own_session or names.session or row.trace, own_id)
    if not outcome.model and copies[0].is_metered:
        outcome = outcome._replace(provider=request.provider, model=request.model or UNKNOWN)
    # Two instrumentations may each have a span for one call, one inside the other.
    tools = [tool.facts.tool for tool in ran if tool.facts.tool and not (tool.parent in ran and tool.parent)]
    prompt = (request.prompt or Prompt())._replace(ran=tools[:_MOST_TOOLS])
    readings = (_reading(request, outcome, copies[0].role),) if copies[0].is_metered else ()
    turn = TurnUpdate(
        outcome.turn,
        start=row.start,
        end=row.end,
        source=USAGE_SOURCE,
        readings=readings,
        unmetered_requests=int(not readings),
        prompt=prompt if readings and copies[0].role is not Role.EMBEDDING else None,
        conversational=True,
        ended=True,
        lower_bound=request.is_cut and copies[0].role is not Role.EMBEDDING,
        failed=request.has_failed,
        close=True,
    )
    update = SessionUpdate(
        outcome.session,
        turns=(turn,),
        agent=names.agent or None,
        customer=names.own_customer or names.customer or None,
        release=names.release or None,
        time=row.end,
    )
    rows = [*(_settled(node, outcome) for node in copies), *(_settled(tool, _NOTHING) for tool in ran)]
    return Ready(update, rows, copies[0].facts.service, is_whole)


def _reading(request: Request, outcome: BookedAs, role: Role) -> Reading:
    counts, assumptions = request.counts, list(request.assumptions)
    if role is not Role.EMBEDDING and counts.write is None:
        assumptions.append(str(Assumption.CACHE if counts.read is None else Assumption.CACHE_WRITE))
    inputs, output = counts.input or 0, counts.output or 0
    read = min(counts.read or 0, inputs)
    written = min(max(counts.write or 0, counts.hourly or 0), inputs - read)
    usage = Usage(
        requests=1,
        input_tokens=inputs,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=min(counts.hourly or 0, written),
        output_tokens=output,
        reasoning_tokens=min(counts.reasoning or 0, output),
    )
    return Reading(
        provider=outcome.provider,
        model=outcome.model,
        usage=usage,
        service_tier=request.service_tier,
        request_id=request.response_id or outcome.turn,
        extras=Extras(assumptions=tuple(assumptions)),
    )


def _settled(node: Node, outcome: Sequence[str]) -> ReceivedSpan:
    facts = node.facts._replace(request=node.facts.request and node.request._replace(prompt=None))
    return node.row._replace(due=None, outcome=outcome, facts=facts)
