"""Decides which of the received spans to store now, and as what. It reads no ledger and no clock.

A request is stored within seconds, under the names that are known. When an ancestor or a duplicate brings
better ones, the request is looked at again and moves.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from turnmeter.config.otlp import Otlp
from turnmeter.ledger.received_spans import ReceivedSpan
from turnmeter.model.assumptions import Assumption
from turnmeter.model.prompts import Prompt
from turnmeter.model.usage import UNKNOWN, Extras, Reading, Usage
from turnmeter.pipeline.updates import SessionUpdate, TurnUpdate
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
    agent: str = ""
    customer: str = ""
    release: str = ""
    unnamed: bool = False  # Its counters and spans still wait for names.


class Ready(NamedTuple):
    update: SessionUpdate
    rows: list[ReceivedSpan]  # As they are to be stored with it.
    service: str  # It stands in for the agent, if the update and the ledger name none.
    is_whole: bool  # All of its ancestors have arrived.


@dataclass(slots=True)
class Selection:
    ready: list[Ready] = field(default_factory=list)
    rows: list[ReceivedSpan] = field(default_factory=list)  # Others that have changed.


def select_ready(
    rows: Iterable[ReceivedSpan], due: Collection[int], config: Otlp, now: float, started: float
) -> Selection:
    """`due` has the keys of the rows to decide on, and the others bear on them.

    No wait counts from before `started`, since senders cannot reach a service that is stopped.
    """
    traces, selection = by_trace(rows), Selection()
    groups, sums = group_copies(traces)
    done = [node for node in sums if node.row.pk in due]
    news = {node for trace in traces.values() for node in trace if node.row.pk in due}
    arrivals = {node for node in news if not node.row.outcome}
    for node in (node for node in news if not node.is_request):
        if node.role is Role.RUN and (node.turn or _was_cut_short(node, traces[node.row.trace])):
            groups.append([node])
        else:
            selection.rows.append(node.row._replace(due=None))
    tools = {
        trace: [n for n in nodes if n.role is Role.TOOL and not n.row.outcome]
        for trace, nodes in traces.items()
    }
    for group in sorted(
        map(innermost_first, groups), key=lambda copies: (copies[0].row.start, copies[0].row.pk)
    ):
        earlier = next((BookedAs(*node.row.outcome) for node in group if node.row.outcome), None)
        if news.isdisjoint(group):
            # It is only made due here, so that the root of a long trace moves its requests in many steps.
            if group[0].turn and not arrivals.isdisjoint([*group[0].lineage(), group[0].root]):
                selection.rows.append(group[0].row._replace(due=now))
            continue
        # An outer copy is nearer to the framework, which knows best whose request it is.
        request, (names, is_whole) = merged(group), names_of(reversed(group))
        arrived = max((t for t in (min(node.row.received for node in group), started) if t <= now), default=0)
        # A span that may only sum up requests waits for them.
        may_be_sum = group[0].role in (Role.RUN, Role.UNSURE)
        stored_at = arrived + (max(min(_NEXT_EXPORT, config.wait), SETTLE) if may_be_sum else SETTLE)
        if not earlier and stored_at > now:
            selection.rows += (node.row._replace(due=stored_at) for node in group)
        elif (request.is_refused and request.counts.input is None) or (earlier and not earlier.session):
            done += (node for node in group if node.row.due)
        else:
            named_at = arrived + _wait_for_names(names, config, is_whole=is_whole)
            waits = named_at > now and (earlier is None or earlier.unnamed)
            ran = [] if earlier or not group[0].is_metered else _take_tools(group, names, tools)
            outcome = _outcome(group[0], request, names, earlier)._replace(unnamed=waits)
            settled = [_settled(node, outcome) for node in group] + [_settled(tool, _NOTHING) for tool in ran]
            settled[0] = settled[0]._replace(due=named_at if waits else None)
            update = _update(group[0], request, outcome, earlier, ran)
            selection.ready.append(Ready(update, settled, group[0].facts.service, is_whole))
    selection.rows += (_settled(node, _NOTHING) for node in done)
    return selection


def _was_cut_short(run: Node, trace: Sequence[Node]) -> bool:
    """Some frameworks send no span for a stream that is cancelled, and only their run tells of it."""
    return run.request.is_cut or not any(
        (node.is_request and run.row.start <= node.row.end + 1)
        or (node.role is Role.RUN and node.parent is run)
        for node in trace
    )


def _wait_for_names(names: Names, config: Otlp, *, is_whole: bool) -> float:
    session = names.own_session if config.session_attribute else names.session
    customer = names.own_customer if config.customer_attribute else names.customer
    if not is_whole and not (session and customer and names.agent):
        return config.wait
    # A copy in another trace may know the session.
    return 0 if session or names.session else min(_NEXT_EXPORT, config.wait)


def _take_tools(copies: Sequence[Node], names: Names, unread: dict[str, list[Node]]) -> list[Node]:
    """The tools of its own agent that have ended since that agent's last request."""
    if copies[0].role is Role.EMBEDDING:
        return []
    taken: list[Node] = []
    for trace in dict.fromkeys(node.row.trace for node in copies):
        ended = unread[trace][
            : bisect_right(unread[trace], copies[0].row.start + 0.002, key=lambda t: t.row.end)
        ]
        own = dict.fromkeys(
            t for t in ended if not names.agent or names_of([t])[0].agent in ("", names.agent)
        )
        unread[trace][: len(ended)] = [tool for tool in ended if tool not in own]
        taken += own
    return taken


def _outcome(node: Node, request: Request, names: Names, earlier: BookedAs | None) -> BookedAs:
    """A name that was known once stays, even when the span that gave it has expired."""
    row = node.row
    own_id = request.response_id if len(request.response_id) >= _OWN_ID_LENGTH else f"{row.trace}-{row.span}"
    known = earlier or BookedAs(row.trace, own_id)
    if not known.model and node.is_metered:
        known = known._replace(provider=request.provider, model=request.model or UNKNOWN)
    return known._replace(
        session=names.own_session or names.session or known.session,
        agent=names.agent or known.agent,
        customer=names.own_customer or names.customer or known.customer,
        release=names.release or known.release,
    )


def _update(
    node: Node, request: Request, outcome: BookedAs, earlier: BookedAs | None, ran: list[Node]
) -> SessionUpdate:
    # Two instrumentations may each have a span for one call, one inside the other.
    tools = [tool.facts.tool for tool in ran if tool.facts.tool and not (tool.parent in ran and tool.parent)]
    prompt = (request.prompt or Prompt())._replace(ran=tools[:_MOST_TOOLS])
    turn = TurnUpdate(
        outcome.turn,
        start=node.row.start,
        end=node.row.end,
        source=USAGE_SOURCE,
        readings=(_reading(request, outcome, node.role),) if node.is_metered else (),
        prompt=prompt if node.is_metered and node.role is not Role.EMBEDDING else None,
        lower_bound=request.is_cut and node.role is not Role.EMBEDDING,
        failed=request.has_failed,
        unnamed=outcome.unnamed,
    )
    return SessionUpdate(
        outcome.session,
        turns=(turn,),
        agent=outcome.agent or None,
        customer=outcome.customer or None,
        release=outcome.release or None,
        time=node.row.end,
        moved_from=earlier.session if earlier and earlier != outcome else None,
    )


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


def _settled(node: Node, outcome: Sequence[Any]) -> ReceivedSpan:
    facts = node.facts._replace(request=node.facts.request and node.request._replace(prompt=None))
    return node.row._replace(due=None, outcome=outcome, facts=facts)
