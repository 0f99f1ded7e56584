"""What each tool has cost."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, select

from turnmeter.ledger import findings, servers, turns
from turnmeter.ledger.findings import FindingCount
from turnmeter.ledger.rollups import ToolUses
from turnmeter.ledger.schema.rollups import TOOLS, ToolUse
from turnmeter.ledger.sql import fetch
from turnmeter.model.findings import names_tool
from turnmeter.model.times import TimeRange
from turnmeter.model.tools import ToolStats

_tools = TOOLS.table
_WASTE = ("replay_cost", "replayed_tokens", "findings", "max_tokens")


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
    counts, uses = findings.counts_within(tx, times), defaultdict[str, ToolUses](ToolUses)
    for server, breakdown in turns.breakdowns_within(tx, times):
        uses[server].add(breakdown.calls, breakdown.shares, breakdown.time)
    for count in counts:
        if names_tool(count.kind, count.tool):
            uses[count.server].figures(count.tool, 0)[ToolUse._fields.index("findings")] += count.times
    rows: Iterable[dict[str, Any]] = (
        {"server": server, "tool": tool, **dict(zip(ToolUse._fields, figures, strict=False))}
        for server, own in uses.items()
        for tool, figures in own.by_tool.items()
    )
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
