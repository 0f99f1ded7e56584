"""What each tool has cost, in all and over time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, bindparam, func, select

from turnmeter.clock import DAY
from turnmeter.ledger import findings, servers, turns
from turnmeter.ledger.findings import FindingCount
from turnmeter.ledger.rollups import ToolUses
from turnmeter.ledger.schema import TOOL_DAYS, TOOL_PEAKS, TOOL_SESSIONS, TOOL_SIZES, TOOLS, ToolUse
from turnmeter.ledger.sql import fetch, sum_of
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import ResultPoint, ToolStats, names_tool

_tools = TOOLS.table
_WASTE = ("replay_cost", "replayed_tokens", "findings", "max_tokens")
_MOST_DAYS = 90
_MOST_SESSIONS = 200
_days, _sessions, _sizes = TOOL_DAYS.table, TOOL_SESSIONS.table, TOOL_SIZES.table
# A list of tools runs these two for each, so they are built once.
_LATEST_DAYS, _LATEST_SESSIONS = (
    select(*table.c[*columns, *ToolUse._fields])
    .where(table.c.server == bindparam("server"), table.c.tool == bindparam("tool"))
    .order_by(table.c[order].desc())
    .limit(most)
    for table, columns, order, most in (
        (_days, ["start"], "start", _MOST_DAYS),
        (_sessions, ["start", "first_used", "last_used", "release"], "first_used", _MOST_SESSIONS),
    )
)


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


class Stretch(NamedTuple):
    """A tool's use on one day, or in one session on one day."""

    day: float
    first_time: float
    last_time: float
    release: str
    use: ToolUse

    @property
    def point(self) -> ResultPoint:
        use = self.use
        return ResultPoint(
            time=self.first_time,
            release=self.release,
            calls=use.calls,
            result_tokens=use.result_tokens,
            kept_tokens=use.kept_tokens,
            first_send_cost=use.first_send_cost,
            replay_cost=use.replay_cost,
            last_time=self.last_time,
        )


def _of(table: Table, tool: ToolStats) -> list[ColumnElement[bool]]:
    return [table.c.server == tool.server, table.c.tool == tool.tool]


def summed(uses: Iterable[ToolUse]) -> ToolUse:
    return ToolUse._make(TOOL_DAYS.combine([ToolUse(), *uses]))


def days(tx: Connection, tool: ToolStats) -> list[Stretch]:
    """The latest days on which it was used, oldest first."""
    rows = tx.execute(_LATEST_DAYS, {"server": tool.server, "tool": tool.tool}).all()
    return [Stretch(day, day, day + DAY, "", ToolUse._make(use)) for day, *use in reversed(rows)]


def _by_session(tx: Connection, tool: ToolStats) -> list[Stretch]:
    rows = tx.execute(_LATEST_SESSIONS, {"server": tool.server, "tool": tool.tool}).all()
    return [
        Stretch(day, first / 1000, last / 1000, release, ToolUse._make(use))
        for day, first, last, release, *use in reversed(rows)
    ]


def history(tx: Connection, tool: ToolStats) -> list[Stretch]:
    """The latest sessions, after the days that hold all that was before them. Its length is bounded."""
    recent = _by_session(tx, tool)
    on_day = defaultdict(list)
    for stretch in recent:
        on_day[stretch.day].append(stretch.use)
    older = []
    for day in days(tx, tool):
        rest = day.use
        if listed := on_day.get(day.day):
            figures = zip(ToolUse._fields, rest, summed(listed), strict=True)
            rest = ToolUse._make(
                whole if name in TOOL_PEAKS else whole - part for name, whole, part in figures
            )
        if rest.calls:
            older.append(
                day._replace(
                    use=rest, last_time=min(day.last_time, recent[0].first_time) if recent else day.last_time
                )
            )
    return sorted(older + recent, key=lambda stretch: stretch.first_time)


def new_release_near(tx: Connection, tool: ToolStats, day: float) -> tuple[str, float] | None:
    """The release that first used the tool on that day or the one before, and when.

    None unless it is the only one.
    """
    first = func.min(_sessions.c.first_used)
    near = _sessions.c.first_used.between(int((day - 2 * DAY) * 1000), int((day + DAY) * 1000))
    rows = tx.execute(
        select(_sessions.c.release, first).where(*_of(_sessions, tool), near).group_by(_sessions.c.release)
    )
    earliest, *later = sorted((time / 1000, release) for release, time in rows) or [(0, "")]
    new = [(release, time) for time, release in later if release and time >= day - DAY and time > earliest[0]]
    return new[0] if len(new) == 1 else None


def sizes(tx: Connection, tool: ToolStats, since: float) -> Mapping[float, Sequence[tuple[int, int]]]:
    """For each day, how many results were in each bucket of sizes, the smallest first."""
    query = select(_sizes.c.start, _sizes.c.bucket, _sizes.c.results).where(
        *_of(_sizes, tool), _sizes.c.start >= since
    )
    found = defaultdict(list)
    for day, bucket, results in tx.execute(query.order_by(_sizes.c.bucket)):
        found[day].append((bucket, results))
    return found


def most_hurt(tx: Connection, tool: ToolStats, since: float, limit: int) -> dict[int, ToolUse]:
    """The sessions in which its results cost most, by their keys."""
    c = _sessions.c
    figures = {name: func.max(c[name]) if name in TOOL_PEAKS else sum_of(c[name]) for name in ToolUse._fields}
    query = select(c.session_pk, *(figure.label(name) for name, figure in figures.items()))
    query = query.where(*_of(_sessions, tool), c.first_used >= int(since * 1000)).group_by(c.session_pk)
    order = figures["replay_cost"] + figures["first_send_cost"], figures["replayed_tokens"], c.session_pk
    return {
        row["session_pk"]: ToolUse._make(row[name] for name in ToolUse._fields)
        for row in fetch(tx, query.order_by(*(each.desc() for each in order)).limit(limit))
    }
