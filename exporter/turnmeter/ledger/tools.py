"""What each tool has cost: the entries that its calls and replays make, and the tools by waste."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, select

from turnmeter.diagnosis.findings.kinds import names_variable
from turnmeter.ledger import findings, rollups, servers, turns
from turnmeter.ledger.findings import FindingCount
from turnmeter.ledger.schema.rollups import TOOLS, Entry, ToolUse
from turnmeter.ledger.sql import fetch
from turnmeter.model.shares import Kind, Share
from turnmeter.model.times import TimeRange
from turnmeter.model.tools import ToolCall, ToolStats

_tools = TOOLS.table
_WASTE = ("replay_cost", "replayed_tokens", "findings", "max_tokens")
# Where a ToolUse has the tokens of each kind of share. Their cost comes next.
_PLACES = {
    kind: ToolUse._fields.index(f"{name}_tokens")
    for kind, name in {
        Kind.REPLAY: "replayed",
        Kind.FIRST_SEND: "first_send",
        Kind.CAP: "cap_saves",
        Kind.TRIM: "trim_saves",
    }.items()
}
_UNPRICED = ToolUse._fields.index("unpriced_replayed_tokens")


def use_of_call(call: ToolCall) -> ToolUse:
    tokens = call.tokens or 0
    return ToolUse(
        calls=1,
        kept_calls=int(call.kept),
        result_tokens=tokens,
        kept_tokens=tokens if call.kept else 0,
        max_tokens=tokens,
        max_payload_bytes=call.payload_bytes or 0,
    )


def uses_in(shares: Iterable[Share], sign: int = 1) -> dict[str, ToolUse]:
    """By tool. A `sign` of -1 takes the shares back."""
    sums: defaultdict[str, list[int]] = defaultdict(lambda: [0] * len(ToolUse._fields))
    for kind, tool, _, tokens, _, _, cost in shares:
        if tool and (place := _PLACES.get(kind)):
            figures = sums[tool]
            figures[place] += sign * tokens
            if cost is not None:
                figures[place + 1] += sign * cost
            elif kind is Kind.REPLAY:
                figures[_UNPRICED] += sign * tokens
    return {tool: ToolUse._make(figures) for tool, figures in sums.items()}


def names_tool(kind: str, tool: str) -> bool:
    """Whether such a finding counts against a tool."""
    return bool(tool) and not names_variable(kind)


def by_waste(tx: Connection, limit: int | None = None, skip: int = 0) -> list[ToolStats]:
    order = *(_tools.c[name].desc() for name in _WASTE), _tools.c.server, _tools.c.tool
    rows = fetch(tx, select(_tools).order_by(*order).offset(skip).limit(limit))
    return _stats(tx, rows, findings.counts_of_tools(tx, {row["tool"] for row in rows}))


def find(tx: Connection, server: str, tool: str) -> ToolStats | None:
    if "\0" in server + tool:  # No name holds one, and PostgreSQL refuses even to look.
        return None
    rows = fetch(tx, select(_tools).where(_tools.c.server == server, _tools.c.tool == tool))
    return next(iter(_stats(tx, rows, findings.counts_of_tools(tx, {tool}))), None)


def by_waste_within(tx: Connection, times: TimeRange) -> list[ToolStats]:
    """It reads every turn of that time, so no route may use it."""
    counts = findings.counts_within(tx, times)

    def entries() -> Iterator[Entry]:
        for server, used in turns.tools_within(tx, times):
            yield from (
                Entry(0, {"server": server, "tool": call.tool}, use_of_call(call)) for call in used.calls
            )
            yield from (
                Entry(0, {"server": server, "tool": tool}, use) for tool, use in uses_in(used.shares).items()
            )
        for count in counts:
            if names_tool(count.kind, count.tool):
                yield Entry(0, count._asdict(), ToolUse(findings=count.times))

    rows = rollups.rows_of(TOOLS, entries(), rollups.calendar(tx), ())
    ranked = sorted(rows, key=lambda row: (*(-row[name] for name in _WASTE), row["server"], row["tool"]))
    return _stats(tx, ranked, counts)


def _stats(tx: Connection, rows: list[dict[str, Any]], counts: Iterable[FindingCount]) -> list[ToolStats]:
    known = servers.all_servers(tx)
    by_tool: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for count in counts:
        if names_tool(count.kind, count.tool):
            by_tool[count.server, count.tool][count.kind] = count.times
    rows = [
        row | {"profile": known[row["server"]].profile, "findings": by_tool[row["server"], row["tool"]]}
        for row in rows
    ]
    return [ToolStats(**{name: row[name] for name in ToolStats._fields}) for row in rows]
