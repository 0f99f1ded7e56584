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
from turnmeter.model.tools import Replay, ToolCall, ToolStats

_tools = TOOLS.table
_WASTE = ("replay_cost", "replayed_tokens", "findings", "max_tokens")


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


def use_of_replay(replay: Replay, sign: int = 1) -> ToolUse:
    """A `sign` of -1 takes the replay back."""
    return ToolUse(
        replayed_tokens=sign * replay.tokens,
        replay_cost=sign * (replay.cost or 0),
        unpriced_replayed_tokens=sign * replay.tokens if replay.cost is None else 0,
    )


def names_tool(kind: str, tool: str) -> bool:
    """Whether such a finding counts against a tool."""
    return bool(tool) and not names_variable(kind)


def by_waste(tx: Connection, limit: int | None = None, skip: int = 0) -> list[ToolStats]:
    order = *(_tools.c[name].desc() for name in _WASTE), _tools.c.server, _tools.c.tool
    rows = fetch(tx, select(_tools).order_by(*order).offset(skip).limit(limit))
    return _stats(tx, rows, findings.counts_of_tools(tx, {row["tool"] for row in rows}))


def by_waste_since(tx: Connection, since: float) -> list[ToolStats]:
    """It reads every turn since then, so no route may use it."""
    counts = findings.counts_since(tx, since)

    def entries() -> Iterator[Entry]:
        for server, used in turns.tools_since(tx, since):
            yield from (
                Entry(0, {"server": server, "tool": call.tool}, use_of_call(call)) for call in used.calls
            )
            yield from (Entry(0, {"server": server, "tool": r.tool}, use_of_replay(r)) for r in used.replays)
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
