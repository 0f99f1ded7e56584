"""What each tool has cost, in all and over time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam, func, select

from turnmeter.ledger import findings, schema, servers, turns
from turnmeter.ledger.findings import FindingCount
from turnmeter.ledger.rollups import ToolUses
from turnmeter.ledger.schema import TOOL_DAYS, TOOL_PEAKS, sessions
from turnmeter.ledger.sql import fetch, sum_of
from turnmeter.model.sessions import CODING_AGENTS
from turnmeter.model.times import DAY, TimeRange
from turnmeter.model.turns import Stretch, ToolStats, ToolUse, names_tool

_tools = schema.TOOLS.table
_use = itemgetter(*ToolUse._fields)
_MOST_DAYS = 90
_MOST_SESSIONS = 200
_days, _sessions, _sizes = TOOL_DAYS.table, schema.TOOL_SESSIONS.table, schema.TOOL_SIZES.table
_SUMS = {name: (func.max if name in TOOL_PEAKS else sum_of)(_sessions.c[name]) for name in ToolUse._fields}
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


def _ranks(use: Any) -> tuple[Any, ...]:
    """A tool has one total: its first sends and its replays."""
    whole = (use["first_send_cost"] + use["replay_cost"], use["first_send_tokens"] + use["replayed_tokens"])
    return *whole, use["findings"], use["max_tokens"]


def by_cost(tx: Connection, limit: int | None = None, skip: int = 0) -> list[ToolStats]:
    order = *(each.desc() for each in _ranks(_tools.c)), _tools.c.server, _tools.c.tool
    rows = fetch(tx, select(_tools).order_by(*order).offset(skip).limit(limit))
    return _stats(tx, rows, findings.counts_of_tools(tx, {row["tool"] for row in rows}))


def find(tx: Connection, server: str, tool: str) -> ToolStats | None:
    if "\0" in server + tool:  # No name holds one, and PostgreSQL refuses even to look.
        return None
    rows = fetch(tx, select(_tools).where(_tools.c.server == server, _tools.c.tool == tool))
    return next(iter(_stats(tx, rows, findings.counts_of_tools(tx, {tool}))), None)


def by_cost_within(tx: Connection, times: TimeRange) -> list[ToolStats]:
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
    ranked = sorted(rows, key=lambda row: (*(-each for each in _ranks(row)), row["server"], row["tool"]))
    return _stats(tx, ranked, counts)


def _stats(tx: Connection, rows: list[dict[str, Any]], counts: Iterable[FindingCount]) -> list[ToolStats]:
    known = servers.all_servers(tx)
    by_tool: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for count in counts:
        if names_tool(count.kind, count.tool):
            by_tool[count.server, count.tool][count.kind] = count.times
    c = schema.SHARES_BY_AGENT.table.c
    coding = select(c.server, c.name, func.max(c.agent_id)).where(c.agent_id.in_(CODING_AGENTS))
    agents = {(server, tool): agent for server, tool, agent in tx.execute(coding.group_by(c.server, c.name))}
    return [
        ToolStats(
            *key, known[key[0]].profile.of_agent(agents.get(key)), ToolUse._make(_use(row)), by_tool[key]
        )
        for row in rows
        for key in [(row["server"], row["tool"])]
    ]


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
            until = min(day.last_time, recent[0].time) if recent else day.last_time
            older.append(day._replace(use=rest, last_time=until))
    return sorted(older + recent, key=lambda stretch: stretch.time)


def new_release_near(tx: Connection, tool: ToolStats, day: float) -> tuple[str, float] | None:
    """The release that first used the tool on that day or the one before, and when.

    None unless it is the only one.
    """
    first = func.min(_sessions.c.first_used)
    near = _sessions.c.first_used.between(int((day - 2 * DAY) * 1000), int((day + DAY) * 1000))
    query = select(_sessions.c.release, first).where(*_of(_sessions, tool), near)
    rows = tx.execute(query.group_by(_sessions.c.release))
    earliest, *later = sorted((time / 1000, release) for release, time in rows) or [(0, "")]
    new = [(release, time) for time, release in later if release and time >= day - DAY and time > earliest[0]]
    return new[0] if len(new) == 1 else None


def sizes(tx: Connection, tool: ToolStats, since: float) -> Mapping[float, Sequence[tuple[int, int]]]:
    """For each day, how many results were in each bucket of sizes, the smallest first."""
    query = select(*_sizes.c["start", "bucket", "results"]).where(*_of(_sizes, tool), _sizes.c.start >= since)
    found = defaultdict(list)
    for day, bucket, results in tx.execute(query.order_by(_sizes.c.bucket)):
        found[day].append((bucket, results))
    return found


def _sums(
    tx: Connection, query: Select[*tuple[Any, ...]], tool: ToolStats, since: float
) -> list[tuple[Any, ToolUse]]:
    """Of its sessions since then, by the columns of the query."""
    count = len(query.selected_columns)
    own = *_of(_sessions, tool), _sessions.c.first_used >= int(since * 1000)
    rows = tx.execute(query.add_columns(*_SUMS.values()).where(*own).group_by(*query.selected_columns))
    return [(tuple(row[:count]), ToolUse._make(row[count:])) for row in rows]


def most_hurt(tx: Connection, tool: ToolStats, since: float, limit: int, skip: int) -> dict[int, ToolUse]:
    """The sessions in which its results cost most, by their keys."""
    pk = _sessions.c.session_pk
    query = select(pk).order_by(*(each.desc() for each in _ranks(_SUMS)), pk.desc()).limit(limit).offset(skip)
    return {pk: use for (pk,), use in _sums(tx, query, tool, since)}


def by_agent(tx: Connection, tool: ToolStats, since: float, time: float) -> list[tuple[ToolUse, ToolUse]]:
    """Its use before and after `time`, for each agent that called it on both sides."""
    query = select(sessions.c.agent_id, (_sessions.c.first_used >= int(time * 1000)).label("is_after"))
    query = query.join_from(_sessions, sessions, sessions.c.pk == _sessions.c.session_pk)
    sums = {key: use for key, use in _sums(tx, query, tool, since) if use.calls}
    return [
        (use, sums[agent, True])
        for (agent, is_after), use in sums.items()
        if not is_after and (agent, True) in sums
    ]
