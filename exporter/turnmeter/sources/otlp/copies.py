"""Tells which spans are copies of one request, and merges what they say."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from turnmeter.sources.otlp.dialects import Role
from turnmeter.sources.otlp.facts import Counts, Request
from turnmeter.sources.otlp.traces import Node

CLOCK_SKEW = 5  # Seconds, between two processes that describe one request.


def group_copies(traces: Mapping[str, Sequence[Node]]) -> tuple[list[list[Node]], set[Node]]:
    """The copies of each request, and the spans that only sum up several requests."""
    nodes = [node for trace in traces.values() for node in trace if node.is_request]
    groups, sums = {node: [node] for node in nodes}, set()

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
    for outer, inner in children.items():
        answered = [node for node in inner if node.is_metered] or inner[-1:]
        was_a_sum = outer.is_metered and outer.row.outcome and not outer.turn
        if outer.turn or (len({id(groups[node]) for node in answered}) == 1 and not was_a_sum):
            for node in answered:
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
    if one.response_id and other.response_id:
        # Local servers give many replies the same id, so it is not enough by itself.
        same_input = len({one.counts.input, other.counts.input} - {None}) <= 1
        return one.response_id == other.response_id and same_input and overlap > -CLOCK_SKEW
    shorter = min(node.row.end - node.row.start for node in (first, second))
    return (
        first.facts.resource == second.facts.resource
        and overlap * 2 >= shorter
        and len(sessions) <= 1
        and (one.model.startswith(other.model) or other.model.startswith(one.model))
        and (one.is_cut or other.is_cut or abs((one.counts.output or 0) - (other.counts.output or 0)) <= 1)
    )


def _distance(first: Node, second: Node) -> float:
    return abs(first.row.start - second.row.start) + abs(first.row.end - second.row.end)


def innermost_first(copies: Iterable[Node]) -> list[Node]:
    """The innermost saw the provider's own reply, and an outer one may sum or estimate."""
    return sorted(
        copies, key=lambda node: (not node.is_metered, node.row.end - node.row.start, node.row.span)
    )


def merged(copies: Sequence[Node]) -> Request:
    """`copies` are innermost first. Each may hold what the others lack."""
    if len(copies) == 1:
        return copies[0].request
    accounts = [node.request for node in copies]
    agreeing = [each for each in accounts if each.counts.input == accounts[0].counts.input]
    stated = [
        [count for count in column if count is not None]
        for column in zip(*(each.counts for each in agreeing), strict=True)
    ]
    counts = Counts._make(max(column, default=None) for column in stated)
    finished = [each.counts.output for each in agreeing if not each.is_cut and each.counts.output]
    # A difference of one is the first event's token, which one of them added to the last event's count.
    if finished and max(finished) - min(finished) == 1:
        counts = counts._replace(output=min(finished))
    prompts = [each.prompt for each in accounts if each.prompt]
    return Request(
        counts=counts,
        provider=next((each.provider for each in accounts if each.provider), ""),
        model=max((each.model for each in accounts), key=len),  # The longer one has the date.
        response_id=next((each.response_id for each in accounts if each.response_id), ""),
        service_tier=next((each.service_tier for each in accounts if each.service_tier), ""),
        is_cut=all(each.is_cut for each in agreeing),
        is_refused=any(each.is_refused for each in accounts),
        has_failed=accounts[0].has_failed,
        assumptions=min((each.assumptions for each in agreeing), key=len),
        prompt=max(prompts, key=lambda prompt: bool(prompt.messages), default=None),
    )
