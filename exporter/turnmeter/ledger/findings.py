"""The `findings` table, and the counts of findings."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, and_, delete, false, func, select, update

from turnmeter.ledger import sessions
from turnmeter.ledger.schema import FINDING_TOTALS, findings, turns
from turnmeter.ledger.sql import Writer, among, among_pairs, during, fetch, sum_of
from turnmeter.model.times import HOUR, TimeRange
from turnmeter.model.turns import Alike, Finding, LocatedFinding

_c, _totals = findings.c, FINDING_TOTALS.table


class FindingRow(NamedTuple):
    """See the `findings` table."""

    server: str
    session_pk: int | None
    turn_number: int | None
    time: float
    checked: bool
    finding: Finding
    pk: int = 0


_COLUMNS = (*FindingRow._fields[:-2], *Finding._fields)
_insert, _update = Writer(findings, _COLUMNS), Writer(findings, (*_COLUMNS, "pk"), update=True)


class FindingCount(NamedTuple):
    server: str
    kind: str
    tool: str
    times: int


def _finding_of(row: Mapping[str, Any]) -> Finding:
    return Finding(**{name: row[name] for name in Finding._fields})


# --- For the pipeline


def of_turns(tx: Connection, keys: Collection[tuple[int, int]]) -> list[FindingRow]:
    """A turn is given by its session's key and its number."""
    query = select(findings).where(among_pairs(tx, _c.session_pk, _c.turn_number, keys))
    return [
        FindingRow(
            **{name: row[name] for name in FindingRow._fields if name in row}, finding=_finding_of(row)
        )
        for row in sorted(fetch(tx, query) if keys else (), key=itemgetter("pk"))
    ]


def save(tx: Connection, rows: Collection[FindingRow]) -> None:
    _insert(tx, ((*row[:-2], *row.finding) for row in rows if not row.pk))
    _update(tx, ((*row[:-2], *row.finding, row.pk) for row in rows if row.pk))


def remove(tx: Connection, rows: Collection[FindingRow]) -> None:
    if rows:
        tx.execute(delete(findings).where(among(tx, _c.pk, [row.pk for row in rows])))


# --- For the rules


def _located(tx: Connection, query: Select[Any]) -> dict[int, LocatedFinding]:
    rows = sorted(fetch(tx, query), key=itemgetter("time", "pk"))
    owners = sessions.spends(tx, {row["session_pk"] for row in rows} - {None})
    return {
        row["pk"]: LocatedFinding(
            server=row["server"],
            time=row["time"],
            finding=_finding_of(row),
            session_pk=row["session_pk"],
            session=owners[row["session_pk"]].session if row["session_pk"] else None,
        )
        for row in rows
    }


def unchecked(tx: Connection, limit: int) -> dict[int, LocatedFinding]:
    """By their keys, in the order of their times."""
    return _located(tx, select(findings).where(_c.checked == false()).order_by(_c.pk).limit(limit))


def mark_checked(tx: Connection, pks: Collection[int]) -> None:
    if pks:
        tx.execute(update(findings).where(among(tx, _c.pk, pks)).values(checked=True))


def between(tx: Connection, times: TimeRange) -> Iterable[LocatedFinding]:
    return _located(tx, select(findings).where(during(_c.time, times))).values()


# --- For people


def firsts(tx: Connection, session_pk: int) -> list[tuple[int, Finding]]:
    """A session's first finding of each kind and tool, in order, each with the position of its turn."""
    rank = func.row_number().over(partition_by=(_c.kind, _c.tool), order_by=(turns.c.position, _c.pk))
    own = and_(turns.c.session_pk == _c.session_pk, turns.c.number == _c.turn_number)
    ranked = select(findings, turns.c.position, rank.label("rank")).join_from(findings, turns, own)
    rows = ranked.where(_c.session_pk == session_pk).subquery()
    query = select(rows).where(rows.c.rank == 1).order_by(rows.c.position, rows.c.pk)
    return [(row["position"], _finding_of(row)) for row in fetch(tx, query)]


def counts_by_server(tx: Connection) -> defaultdict[str, Counter[str]]:
    """Each server's counts by kind."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    keys = _totals.c.server, _totals.c.kind
    for server, kind, count in tx.execute(select(*keys, func.sum(_totals.c["count"])).group_by(*keys)):
        counts[server][kind] = int(count)
    return counts


def counts_of_tools(tx: Connection, tools: Collection[str]) -> list[FindingCount]:
    query = select(_totals.c.server, _totals.c.kind, _totals.c.tool, _totals.c["count"].label("times"))
    return [FindingCount(**row) for row in fetch(tx, query.where(among(tx, _totals.c.tool, tools)))]


def hourly_costs(tx: Connection, wanted: Iterable[LocatedFinding]) -> dict[tuple[Alike, float], int]:
    """What the findings like each of these have cost in the hour up to its time.

    One pass serves every kind and tool: the database sums the first hour, and single rows are read only for
    what enters and leaves after it. So the times should lie close together.
    """
    ends = sorted({(each.time, each.alike) for each in wanted})
    first, last = ends[0][0], ends[-1][0]
    keys = _c.server, _c.kind, _c.tool
    chosen = among(tx, _c.tool, {alike[-1] for _, alike in ends}), _c.cost.is_not(None)
    first_hour = select(*keys, sum_of(_c.cost)).where(*chosen, _c.time.between(first - HOUR, first))
    totals = Counter({row[:3]: row[3] for row in tx.execute(first_hour.group_by(*keys)).all()})

    rows = select(*keys, _c.time, _c.cost).where(*chosen).order_by(_c.time)
    entering = deque(tx.execute(rows.where(_c.time > first, _c.time <= last)).all())
    leaving = deque(tx.execute(rows.where(_c.time >= first - HOUR, _c.time < last - HOUR)).all())
    costs = {}
    for end, alike in ends:
        while entering and entering[0].time <= end:
            row = entering.popleft()
            totals[row[:3]] += row.cost
        while leaving and leaving[0].time < end - HOUR:
            row = leaving.popleft()
            totals[row[:3]] -= row.cost
        costs[alike, end] = totals[alike]
    return costs


def counts_within(tx: Connection, times: TimeRange) -> list[FindingCount]:
    keys = _c.server, _c.kind, _c.tool
    query = select(*keys, func.count().label("times")).where(during(_c.time, times)).group_by(*keys)
    return [FindingCount(**row) for row in fetch(tx, query)]


def counts_by_session(
    tx: Connection, pks: Collection[int], times: TimeRange
) -> defaultdict[int, Counter[str]]:
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    keys = _c.session_pk, _c.kind
    query = select(*keys, func.count()).where(among(tx, _c.session_pk, pks), during(_c.time, times))
    for pk, kind, count in tx.execute(query.group_by(*keys)):
        counts[pk][kind] = count
    return counts
