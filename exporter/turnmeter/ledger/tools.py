"""What each tool has cost: the entries that its calls and replays make, and the tools by waste."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, select

from turnmeter.diagnosis.findings.kinds import names_variable
from turnmeter.ledger import findings, servers, turns
from turnmeter.ledger.findings import FindingCount
from turnmeter.ledger.schema.rollups import TOOLS, ToolUse
from turnmeter.ledger.sql import fetch
from turnmeter.model.shares import Kind, Share
from turnmeter.model.times import TimeRange
from turnmeter.model.tools import ToolCall, ToolStats

_tools = TOOLS.table
_WASTE = ("replay_cost", "replayed_tokens", "findings", "max_tokens")
_AT = {name: place for place, name in enumerate(ToolUse._fields)}
_NO_USE = list(ToolUse())
# Where a ToolUse has the tokens of each kind of share. Their cost comes next.
_PLACES = {
    kind: _AT[f"{name}_tokens"]
    for kind, name in {
        Kind.REPLAY: "replayed",
        Kind.FIRST_SEND: "first_send",
        Kind.CAP: "cap_saves",
        Kind.TRIM: "trim_saves",
    }.items()
}


@dataclass(slots=True)
class ToolUses:
    """Adds up a `ToolUse` for each tool."""

    by_tool: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(_NO_USE.copy))

    def add_call(self, call: ToolCall) -> None:
        figures, tokens = self.by_tool[call.tool], call.tokens or 0
        figures[_AT["calls"]] += 1
        figures[_AT["result_tokens"]] += tokens
        if call.kept:
            figures[_AT["kept_calls"]] += 1
            figures[_AT["kept_tokens"]] += tokens
        for name, size in (("max_tokens", tokens), ("max_payload_bytes", call.payload_bytes or 0)):
            figures[_AT[name]] = max(figures[_AT[name]], size)

    def add_shares(self, shares: Iterable[Share]) -> None:
        for kind, tool, _, tokens, _, _, cost in shares:
            if tool and (place := _PLACES.get(kind)):
                figures = self.by_tool[tool]
                figures[place] += tokens
                if cost is not None:
                    figures[place + 1] += cost
                elif kind is Kind.REPLAY:
                    figures[_AT["unpriced_replayed_tokens"]] += tokens

    def add_findings(self, kind: str, tool: str, count: int = 1) -> None:
        if names_tool(kind, tool):
            self.by_tool[tool][_AT["findings"]] += count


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
    counts, uses = findings.counts_within(tx, times), defaultdict[str, ToolUses](ToolUses)
    for server, used in turns.tools_within(tx, times):
        uses[server].add_shares(used.shares)
        for call in used.calls:
            uses[server].add_call(call)
    for count in counts:
        uses[count.server].add_findings(count.kind, count.tool, count.times)
    rows = (
        {"server": server, "tool": tool, **ToolUse._make(figures)._asdict()}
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
