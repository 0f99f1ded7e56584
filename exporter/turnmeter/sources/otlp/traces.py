"""The spans in hand, as trees."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from turnmeter.ledger.received_spans import ReceivedSpan
from turnmeter.sources.otlp.dialects import REQUEST_ROLES, Role
from turnmeter.sources.otlp.facts import Facts, Names, Request

_DEEPEST = 200  # It also ends a cycle of parents.


class Node:
    def __init__(self, row: ReceivedSpan) -> None:
        self.row, self.role, self.facts = row, Role(row.role), msgspec.convert(row.facts, Facts)
        self.request = self.facts.request or Request()
        self.parent: Node | None = None
        self.root: Node | None = None  # Of its trace. It is an ancestor even if a link is missing.

    @property
    def is_request(self) -> bool:
        return self.role in REQUEST_ROLES

    @property
    def is_metered(self) -> bool:
        return self.request.counts.input is not None

    @property
    def turn(self) -> tuple[str, ...]:
        """The session and the turn in which it has been booked, or nothing."""
        return tuple(filter(None, (self.row.outcome or ())[:2]))

    def lineage(self) -> Iterator["Node"]:
        """Itself, and then those of its ancestors that have arrived."""
        node: Node | None = self
        for _ in range(_DEEPEST):
            if node:
                yield node
                node = node.parent
            else:
                return

    def holds(self, other: "Node") -> bool:
        return self.row.start <= other.row.start and other.row.end <= self.row.end


def by_trace(rows: Iterable[ReceivedSpan]) -> dict[str, list[Node]]:
    nodes = {(row.trace, row.span): Node(row) for row in rows}
    traces, roots = (
        defaultdict(list),
        {node.row.trace: node for node in nodes.values() if not node.row.parent},
    )
    for (trace, _), node in sorted(nodes.items(), key=lambda item: (item[1].row.end, item[0])):
        node.parent, node.root = nodes.get((trace, node.row.parent)), roots.get(trace)
        traces[trace].append(node)
    return traces


def names_of(nodes: Iterable[Node]) -> tuple[Names, bool]:
    """The nearest of each name, and whether every ancestor has arrived.

    An agent that is called as a tool may make up a session, and belongs to its caller's all the same.
    """
    found: list[Names] = []
    callers, resources, is_whole = [], [], True
    for node in nodes:
        lineage = list(node.lineage())
        is_whole &= not lineage[-1].row.parent
        lineage += [node.root] if node.root and lineage[-1].row.parent else []
        found += (each.facts.names for each in lineage)
        resources.append(node.facts.resource_names)
        if tools := [place for place, each in enumerate(lineage) if each.role is Role.TOOL]:
            callers += [Names(session=each.facts.names.session) for each in lineage[tools[-1] :]]
    nearest = (next(filter(None, values), "") for values in zip(*callers, *found, *resources, strict=True))
    return Names._make(nearest), is_whole
