"""Decides which of the received spans to store now, and as what. It reads no ledger and no clock.

A request is stored within seconds, under the names that are known. When an ancestor or a duplicate brings
better ones, the request is looked at again and moves.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import msgspec

from turnmeter.config.settings import Otlp
from turnmeter.ledger.received_spans import ReceivedSpan
from turnmeter.model.turns import Prompt, ToolResult
from turnmeter.model.usage import UNKNOWN, Assumption, Extras, ModelUsage, Usage
from turnmeter.pipeline.updates import Revision, SessionUpdate, TurnUpdate
from turnmeter.sources.otlp.emitters import REQUEST_ROLES, Role
from turnmeter.sources.otlp.facts import Counts, Facts, Names, Request

_DEEPEST = 200  # It also ends a cycle of parents.
CLOCK_SKEW = 5  # Seconds, between two processes that describe one request.
USAGE_SOURCE = "spans"
SETTLE = 1  # Seconds for which any span waits, so that exports that overtake each other are seen together.
_NEXT_EXPORT = 7  # An SDK exports every 5 seconds, so by now the spans that ended with this one have come.
_OWN_ID_LENGTH = 20  # A shorter response id may be one that a local server gives to many replies.
_MOST_TOOLS = 50
_NOTHING = ("",)  # The outcome of a span that was not stored.


class Node:
    def __init__(self, row: ReceivedSpan) -> None:
        self.row, self.role, self.facts = row, Role(row.role), msgspec.convert(row.facts, Facts)
        self.request = self.facts.request or Request()
        self.parent: Node | None = None
        self.session = ""  # That of its trace, if the trace's spans name only one.
        self.root: Node | None = None  # Of its trace. It is an ancestor even if a link is missing.

    @property
    def duration(self) -> float:
        return self.row.end - self.row.start

    @property
    def is_request(self) -> bool:
        return self.role in REQUEST_ROLES

    @property
    def is_metered(self) -> bool:
        return self.request.counts.input is not None

    @property
    def turn(self) -> tuple[str, ...]:
        """The session and the turn in which it has been stored, or nothing."""
        return tuple(filter(None, (self.row.outcome or ())[:2]))

    def lineage(self) -> Iterator["Node"]:
        """Itself, and then those of its ancestors that have arrived."""
        node: Node | None = self
        for _ in range(_DEEPEST):
            if node is None:
                return
            yield node
            node = node.parent

    def holds(self, other: "Node") -> bool:
        return self.row.start <= other.row.start and other.row.end <= self.row.end


def by_trace(rows: Iterable[ReceivedSpan]) -> dict[str, list[Node]]:
    nodes = {(row.trace, row.span): Node(row) for row in rows}
    traces = defaultdict(list)
    roots = {node.row.trace: node for node in nodes.values() if not node.row.parent}
    for (trace, _), node in sorted(nodes.items(), key=lambda item: (item[1].row.end, item[0])):
        node.parent, node.root = nodes.get((trace, node.row.parent)), roots.get(trace)
        traces[trace].append(node)
    for own in traces.values():
        if len(sessions := {node.facts.names.session for node in own} - {""}) == 1:
            for node in own:
                (node.session,) = sessions
    return traces


def names_of(nodes: Iterable[Node]) -> tuple[Names, bool]:
    """The nearest of each name, and whether every ancestor has arrived.

    An agent that is called as a tool may make up a session, and belongs to its caller's all the same.
    """
    found: list[Names] = []
    callers, resources, is_whole = [], list[Names](), True
    for node in nodes:
        lineage = list(node.lineage())
        is_whole &= lineage[-1].row.parent in ("", node.row.trace)
        lineage += [node.root] if node.root and lineage[-1].row.parent else []
        found += (each.facts.names for each in lineage)
        resources += node.facts.resource_names, Names(session=node.session)
        if tools := [place for place, each in enumerate(lineage) if each.role is Role.TOOL]:
            callers += [Names(session=each.facts.names.session) for each in lineage[tools[-1] :]]
    nearest = (next(filter(None, values), "") for values in zip(*callers, *found, *resources, strict=True))
    return Names._make(nearest), is_whole


def group_duplicates(traces: Mapping[str, Sequence[Node]]) -> tuple[list[list[Node]], set[Node]]:
    """The duplicates of each request, and the spans that only sum up several requests."""
    nodes = [node for trace in traces.values() for node in trace if node.is_request]
    groups, sums = {node: [node] for node in nodes}, set[Node]()

    def join(first: Node, second: Node) -> None:
        if groups[first] is not groups[second]:
            both = groups[first] + groups[second]
            groups.update(dict.fromkeys(both, both))

    def instruments(node: Node) -> set[int]:
        return {each.row.instrument for each in groups[node]}

    unsure = {name: [node for node in trace if node.role is Role.UNSURE] for name, trace in traces.items()}
    children: defaultdict[Node, list[Node]] = defaultdict(list)
    turns: dict[tuple[str, ...], Node] = {}
    for node in nodes:
        if node.turn:
            join(turns.setdefault(node.turn, node), node)
        if outer := _outer(node, unsure[node.row.trace]):
            children[outer].append(node)
    nested = {(outer, node) for outer, inner in children.items() for node in inner}
    # An instrumentation describes a request once, so two that look alike stay two. The nearest pair up.
    for first, second in sorted(_lookalikes(nodes), key=lambda pair: _distance(*pair)):
        is_nested = (first, second) in nested or (second, first) in nested
        if not is_nested and instruments(first).isdisjoint(instruments(second)):
            join(first, second)
    for outer in sorted(children, key=lambda node: node.duration):
        inner = children[outer]
        answered = [node for node in inner if node.is_metered] or inner[-1:]
        is_sum = (outer.is_metered and outer.row.outcome) or not sums.isdisjoint(answered)
        if outer.turn or (len({id(groups[node]) for node in answered}) == 1 and not is_sum):
            # A request may be logged as it begins too.
            for node in (*answered, *(node for node in inner if node.facts.is_log)):
                join(outer, node)
        else:
            sums.add(outer)
    distinct = {id(group): [node for node in group if node not in sums] for group in groups.values()}
    return [group for group in distinct.values() if group], sums


def _outer(node: Node, unsure: Sequence[Node]) -> Node | None:
    """The model span that it lies in. A request that a tool makes is one of its own."""
    for ancestor in list(node.lineage())[1:]:
        if ancestor.role is Role.TOOL or ancestor is node:
            return None
        if ancestor.is_request and (ancestor.role is Role.EMBEDDING) == (node.role is Role.EMBEDDING):
            return ancestor
        if not ancestor.row.parent:
            return None
    if not node.row.parent or node.role is Role.UNSURE:
        return None
    # A link is missing, so only the times can tell.
    return next((each for each in unsure if each.holds(node)), None)


def _lookalikes(nodes: Iterable[Node]) -> Iterator[tuple[Node, Node]]:
    alike: defaultdict[object, defaultdict[int, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for node in nodes:
        for key in (node.row.input_tokens, node.request.response_id):
            if key != "":
                alike[key][node.row.instrument].append(node)
    for by_instrument in alike.values():
        for some, others in combinations(by_instrument.values(), 2):
            yield from ((first, second) for first in some for second in others if _are_one(first, second))


def _are_one(first: Node, second: Node) -> bool:
    one, other = first.request, second.request
    overlap = min(first.row.end, second.row.end) - max(first.row.start, second.row.start)
    sessions = {first.facts.names.session, second.facts.names.session} - {""}
    same_input = len({one.counts.input, other.counts.input} - {None}) <= 1
    if one.response_id and other.response_id:
        # Local servers give many replies the same short id, so that is not enough by itself.
        is_own = same_input or len(one.response_id) >= _OWN_ID_LENGTH
        return one.response_id == other.response_id and is_own and overlap > -CLOCK_SKEW
    if first.facts.is_log or second.facts.is_log:
        names = [names_of([node])[0] for node in (first, second)]
        same_session = len({each.session for each in names} - {""}) <= 1
        same_sender = first.facts.service == second.facts.service
        return same_input and same_session and same_sender and overlap > -CLOCK_SKEW
    shorter = min(node.duration for node in (first, second))
    return (
        first.facts.resource == second.facts.resource
        and overlap * 2 >= shorter
        and len(sessions) <= 1
        and (one.model.startswith(other.model) or other.model.startswith(one.model))
        and (one.is_cut or other.is_cut or abs((one.counts.output or 0) - (other.counts.output or 0)) <= 1)
    )


def _distance(first: Node, second: Node) -> float:
    return abs(first.row.start - second.row.start) + abs(first.row.end - second.row.end)


def innermost_first(duplicates: Iterable[Node]) -> list[Node]:
    """The innermost saw the provider's own reply, and an outer one may sum or estimate. A log says most."""
    return sorted(duplicates, key=lambda n: (not n.is_metered, not n.facts.is_log, n.duration, n.row.span))


def merged(duplicates: Sequence[Node]) -> Request:
    """`duplicates` are innermost first. Each may hold what the others lack."""
    if len(duplicates) == 1:
        return duplicates[0].request
    accounts = [node.request for node in duplicates]
    inner = accounts[0]
    fullest = next((each for each in accounts if _is_fuller(each, inner)), inner)
    agreeing = [each for each in accounts if each.counts.input == fullest.counts.input]
    served = next((each for each in accounts if each.model), inner)
    columns = zip(*(each.counts for each in agreeing), strict=True)
    counts = Counts._make(max(set(column) - {None}, default=None) for column in columns)
    finished = [each.counts.output for each in agreeing if not each.is_cut and each.counts.output]
    # A difference of one is the first event's token, which one of them added to the last event's count.
    if finished and max(finished) - min(finished) == 1:
        counts = counts._replace(output=min(finished))
    prompts = [each.prompt for each in accounts if each.prompt]
    return Request(
        counts=counts,
        provider=next((each.provider for each in accounts if each.provider), ""),
        # An outer span may name only a proxy's alias. If it adds to the name, that is the date.
        model=max((each.model for each in accounts if each.model.startswith(served.model)), key=len),
        response_id=next((each.response_id for each in accounts if each.response_id), ""),
        service_tier=next((each.service_tier for each in accounts if each.service_tier), ""),
        is_cut=all(each.is_cut for each in agreeing),
        is_refused=any(each.is_refused for each in accounts),
        has_failed=inner.has_failed,
        assumptions=min((each.assumptions for each in agreeing), key=len),
        prompt=max(prompts, key=lambda prompt: bool(prompt.messages), default=None),
        is_aside=inner.is_aside,
        unread=inner.unread,
    )


def _is_fuller(outer: Request, inner: Request) -> bool:
    """Whether the inner span has only the uncached part of the outer one's input, or was cut short."""
    whole, part = outer.counts, inner.counts.input or 0
    rest = (whole.input or 0) - part
    return rest > 0 and (rest == (whole.read or 0) + (whole.write or 0) or inner.is_cut > outer.is_cut)


class StoredAs(NamedTuple):
    """How a request was stored, so that a duplicate which comes later corrects that turn and adds none."""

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
    unread: str  # See `Request`.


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
    groups, sums = group_duplicates(traces)
    done = [node for node in sums if node.row.pk in due]
    news = {node for trace in traces.values() for node in trace if node.row.pk in due}
    arrivals = {node for node in news if not node.row.outcome}
    for node in (node for node in news if not node.is_request):
        if node.role is Role.RUN and (node.turn or _was_cut_short(node, traces[node.row.trace])):
            groups.append([node])
        else:
            selection.rows.append(node.row._replace(due=None))
    tools = {t: [n for n in own if n.role is Role.TOOL and not n.row.outcome] for t, own in traces.items()}
    for group in sorted(map(innermost_first, groups), key=lambda own: (own[0].row.start, own[0].row.pk)):
        earlier = next((StoredAs(*node.row.outcome) for node in group if node.row.outcome), None)
        is_news = not news.isdisjoint(group)
        if not (is_news or (group[0].turn and arrivals & {*group[0].lineage(), group[0].root})):
            continue
        # An outer duplicate is nearer to the framework, which knows best whose request it is.
        request, (names, is_whole) = merged(group), names_of(reversed(group))
        arrived = max((t for t in (min(node.row.received for node in group), started) if t <= now), default=0)
        # A span that may only sum up requests waits for them.
        may_be_sum = group[0].role in (Role.RUN, Role.UNSURE)
        stored_at = arrived + (max(min(_NEXT_EXPORT, config.wait), SETTLE) if may_be_sum else SETTLE)
        named_at = arrived + _wait_for_names(names, config, is_whole=is_whole)
        waits = named_at > now and (earlier is None or earlier.unnamed)
        outcome = _outcome(group[0], request, names, earlier)._replace(unnamed=waits)
        if not is_news:
            # It is only made due here, so that the root of a long trace moves its requests in many steps.
            selection.rows += [group[0].row._replace(due=now)] if outcome != earlier else []
        elif not earlier and stored_at > now:
            selection.rows += (node.row._replace(due=stored_at) for node in group)
        elif (request.is_refused and request.counts.input is None) or (earlier and not earlier.session):
            done += (node for node in group if node.row.due)
        else:
            # A log brings its own account of the tools, even if its span was stored first.
            is_first = not earlier or (group[0].facts.is_log and not group[0].row.outcome)
            is_round = is_first and group[0].is_metered and not request.is_aside
            ran = _take_tools(group, names, tools) if is_round else []
            settled = [_settled(node, outcome) for node in group] + [_settled(tool, _NOTHING) for tool in ran]
            settled[0] = settled[0]._replace(due=named_at if waits else None)
            update = _update(group[0], request, outcome, earlier, ran)
            selection.ready.append(Ready(update, settled, group[0].facts.service, is_whole, request.unread))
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
    # A duplicate in another trace may know the session.
    return 0 if session or names.session else min(_NEXT_EXPORT, config.wait)


def _take_tools(duplicates: Sequence[Node], names: Names, unread: dict[str, list[Node]]) -> list[Node]:
    """The tools of its own agent that have ended since that agent's last request."""
    if duplicates[0].role is Role.EMBEDDING:
        return []
    taken: list[Node] = []
    for trace in dict.fromkeys(node.row.trace for node in duplicates):
        count = bisect_right(unread[trace], duplicates[0].row.start + 0.002, key=lambda t: t.row.end)
        ended = unread[trace][:count]
        # Codex logs when a request begins, as a tool without a name. It runs tools while the reply streams.
        if duplicates[0].facts.is_log and (begun := [at for at, t in enumerate(ended) if not t.facts.tool]):
            del ended[begun[-1] + 1 :]
        own = dict.fromkeys(
            t for t in ended if not names.agent or names_of([t])[0].agent in ("", names.agent)
        )
        unread[trace][: len(ended)] = [tool for tool in ended if tool not in own]
        taken += own
        if taken and duplicates[0].facts.is_log:  # Its spans tell of the same tools.
            break
    return taken


def _outcome(node: Node, request: Request, names: Names, earlier: StoredAs | None) -> StoredAs:
    """A name that was known once stays, even when the span that gave it has expired."""
    row = node.row
    # Some servers repeat even a long id, so the time is a part of the turn's.
    is_own = len(request.response_id) >= _OWN_ID_LENGTH
    own_id = f"{request.response_id[:200]}@{row.end:.0f}" if is_own else f"{row.trace}-{row.span}"
    known = earlier or StoredAs(row.trace, own_id)
    return known._replace(
        session=names.own_session or names.session or known.session,
        provider=request.provider or known.provider,
        model=request.model or names.model or known.model or UNKNOWN,
        agent=names.agent or known.agent,
        customer=names.own_customer or names.customer or known.customer,
        release=names.release or known.release,
    )


def _update(
    node: Node, request: Request, outcome: StoredAs, earlier: StoredAs | None, ran: list[Node]
) -> SessionUpdate:
    # Two instrumentations may each have a span for one call, one inside the other.
    tools = [tool.facts for tool in ran if tool.facts.tool and not (tool.parent in ran and tool.parent)]
    prompt = (request.prompt or Prompt())._replace(ran=[each.tool for each in tools[:_MOST_TOOLS]])
    if tools and all(each.result_tokens for each in tools):
        results = [ToolResult(each.tool, each.result_tokens or 0) for each in tools[:_MOST_TOOLS]]
        prompt = prompt._replace(unanswered=results)
    turn = (Revision if earlier else TurnUpdate)(
        outcome.turn,
        start=node.row.start,
        end=node.row.end,
        source=USAGE_SOURCE,
        usages=(_usage_of(request, outcome, node.role),) if node.is_metered else (),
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


def _usage_of(request: Request, outcome: StoredAs, role: Role) -> ModelUsage:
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
    return ModelUsage(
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
