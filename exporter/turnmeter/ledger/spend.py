"""Sums of charges, by their owners and their own times."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from operator import itemgetter
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Table, and_, func, or_, select, union_all

from turnmeter.config.match import EVERYTHING, Conditions, Match
from turnmeter.ledger import rollups, schema, sql
from turnmeter.ledger.charges import amount_of, owner_of, spend_of, spend_sums
from turnmeter.ledger.rollups import Calendar, calendar
from turnmeter.ledger.schema import charges, sessions
from turnmeter.ledger.sql import among, during, fetch, without_index
from turnmeter.model.alerts import Stamp, Subject
from turnmeter.model.sessions import Owner, SessionSpend
from turnmeter.model.times import ALL_TIME, DAY, END_OF_TIME, QUARTER_HOUR, TimeRange, quarter_hour_of
from turnmeter.model.usage import Spend

# Whole days and quarters of an hour come from the roll-ups, and only the edges from `charges`. A range on
# quarter hours, as every calendar period is, therefore stays exact after retention.

Dimension = Literal["server", "agent_id", "provider", "model", "customer"]
OWNER_COLUMNS = {"customer": "customer", "agent": "agent_id", "server": "server"}  # By a subject's `per`.
_by_session = schema.SPEND_BY_SESSION.table
_by_agent, _by_customer = schema.SPEND_BY_AGENT.table, schema.SPEND_BY_CUSTOMER.table
_names = schema.AGENT_NAMES.table
_gaps = schema.GAPS.table


def matching(tx: Connection, table: Table, match: Match) -> list[ColumnElement[bool]]:
    excluded = [~and_(*_fitting(tx, table, match.excluded))] if match.excluded else []
    return [*_fitting(tx, table, match), *excluded]


def signed_rows(tx: Connection, table: Table, match: Match) -> list[tuple[int, list[ColumnElement[bool]]]]:
    """The rows of a table of spend to add, and with a sign of -1 those to take away."""
    if "labelled" not in table.c:
        return [(1, matching(tx, table, match))]
    if match.label or not (match.excluded and match.excluded.label):
        return [(1, [table.c.labelled == int(bool(match.label)), *matching(tx, table, match)])]
    wanted, excluded = [*_fitting(tx, table, match)], _fitting(tx, table, match.excluded)
    return [(1, [table.c.labelled == 0, *wanted]), (-1, [table.c.labelled == 1, *wanted, *excluded])]


def _fitting(tx: Connection, table: Table, wanted: Conditions) -> Iterator[ColumnElement[bool]]:
    for name in ("server", "customer", "release"):
        if values := getattr(wanted, name):
            yield among(tx, table.c[name], values)
    if wanted.agent:
        names = schema.AGENT_NAMES.table.c
        named = select(names.agent_id).where(names.agent.in_(wanted.agent))
        yield or_(table.c.agent_id.in_(wanted.agent), table.c.agent_id.in_(named))
    if wanted.label:
        yield sql.holds_any(tx, table.c.labels, wanted.label)


def is_model(table: Table, name: str) -> ColumnElement[bool]:
    """With its provider in front, or without."""
    provider, _, model = name.partition(":")
    return or_(table.c.model == name, and_(table.c.provider == provider, table.c.model == model))


def spend_by(
    tx: Connection,
    by: Sequence[Dimension],
    times: TimeRange,
    match: Match = EVERYTHING,
    customers: Collection[str] | None = None,
) -> dict[tuple[str, ...], Spend]:
    sums: defaultdict[tuple[str, ...], Spend] = defaultdict(Spend)
    for table, sign, conditions in _tables(tx, times, match, by_customer="customer" in by):
        keys = [table.c[name] for name in by]
        if "customer" in by and customers is not None:
            conditions.append(among(tx, table.c.customer, customers))
        query = select(*keys, *spend_sums(table)).where(*conditions)
        # Without keys, there would be a row even if nothing was summed.
        for row in fetch(tx, query.group_by(*keys).having(func.count() > 0)):
            key = tuple(row[name] for name in by)
            sums[key] = (Spend.plus if sign > 0 else Spend.minus)(sums[key], spend_of(row))
    return {key: spend for key, spend in sums.items() if any(spend)}


def customers_by_amount(tx: Connection, times: TimeRange, match: Match, unit: str) -> list[tuple[str, float]]:
    """Roughly what each customer spent, in `money` or in `tokens`, the largest first."""
    parts = (
        select(table.c.customer, (sign * amount_of(table, unit)).label("amount")).where(*conditions)
        for table, sign, conditions in _tables(tx, times, match, by_customer=True)
    )
    rows = union_all(*parts).subquery()
    total = sql.rough_sum_of(rows.c.amount).label("total")
    query = select(rows.c.customer, total).group_by(rows.c.customer).order_by(total.desc())
    return list(tx.execute(query).all())


def sessions_by_amount(
    tx: Connection, since: float, match: Match, unit: str, others: Collection[int]
) -> list[tuple[int, int]]:
    """The keys of the sessions that match and of the `others`, with what each has spent. Largest first."""
    query = select(sessions.c.pk, amount_of(sessions, unit)).where(sessions.c.last_time >= since)
    found = dict(tx.execute(query.where(*matching(tx, sessions, match))).all())
    found |= dict(tx.execute(query.where(among(tx, sessions.c.pk, others))).all() if others else ())
    return sorted(found.items(), key=itemgetter(1), reverse=True)


def sessions_of_several_agents(tx: Connection) -> list[int]:
    query = select(sessions.c.pk).join(_by_session, _by_session.c.session_pk == sessions.c.pk)
    return list(tx.scalars(query.where(_by_session.c.agent_id != sessions.c.agent_id).distinct()))


def latest_stamp(tx: Connection, subject: Subject, match: Match, times: TimeRange) -> Stamp | None:
    """Who made the latest charge of a shared budget. A roll-up says when that was, to spare a long scan."""

    def owned(table: Table) -> list[ColumnElement[bool]]:
        if subject.per == "model":
            return [is_model(table, subject.name)]
        column = OWNER_COLUMNS.get(subject.per)
        return [table.c[column] == subject.identity] if column else []

    table = _by_customer if subject.per == "customer" or match.names_customers else _by_agent
    width = QUARTER_HOUR if subject.per == "customer" else DAY
    days = TimeRange(times.start - 2 * DAY, times.end)
    parts = (
        select(table.c.start, (sign * amount_of(table, "tokens")).label("tokens")).where(*conditions)
        for sign, conditions in signed_rows(tx, table, match)
    )
    rows = union_all(
        *(part.where(*owned(table), *rows_within(table, width, days)) for part in parts)
    ).subquery()
    latest = select(rows.c.start).group_by(rows.c.start).having(func.sum(rows.c.tokens) > 0)
    if (start := tx.scalar(latest.order_by(rows.c.start.desc()).limit(1))) is None:
        return None
    within = TimeRange(max(start, times.start), min(start + 2 * width, times.end))
    query = select(*charges.c[("server", *Owner._fields)]).where(during(charges.c.time, within))
    query = query.where(*owned(charges), *matching(tx, charges, match))
    found = fetch(tx, query.order_by(charges.c.time.desc(), charges.c.pk.desc()).limit(1))
    return Stamp(found[0]["server"], owner_of(found[0])) if found else None


def _tables(
    tx: Connection, times: TimeRange, match: Match, *, by_customer: bool
) -> Iterator[tuple[Table, int, list[ColumnElement[bool]]]]:
    """The rows that together hold what was spent."""
    rollup = _by_customer if by_customer or match.names_customers else _by_agent
    for width, part in pieces_of(times, rollups.calendar(tx)):
        table = rollup if width else charges
        within = rows_within(table, width, part)
        named = [table.c.customer != ""] if by_customer else []
        for sign, conditions in signed_rows(tx, table, match):
            yield table, sign, [*within, *named, *conditions]


def spend_of_sessions(
    tx: Connection, group: Collection[SessionSpend], times: TimeRange, match: Match = EVERYTHING
) -> dict[int, Spend]:
    """Leaves out a session that has no such charge."""
    whole = {
        each.pk: each.spend for each in group if times.start <= each.first_time and each.last_time < times.end
    }
    partly = [each.pk for each in group if each.pk not in whole and each.last_time >= times.start]
    # The index of times would lead the database through the charges of every session.
    sums = _by_session_pk(tx, charges, partly, match, during(without_index(charges.c.time), times))
    if match == EVERYTHING:
        return sums | {pk: spend for pk, spend in whole.items() if any(spend)}
    return sums | _by_session_pk(tx, _by_session, whole, match)


def _by_session_pk(
    tx: Connection, table: Table, pks: Collection[int], match: Match, *conditions: ColumnElement[bool]
) -> dict[int, Spend]:
    if not pks:
        return {}
    query = select(table.c.session_pk, *spend_sums(table)).group_by(table.c.session_pk)
    query = query.where(among(tx, table.c.session_pk, pks), *conditions, *matching(tx, table, match))
    return {row["session_pk"]: spend_of(row) for row in fetch(tx, query)}


def spend_over_time(tx: Connection, edges: Sequence[int]) -> list[Spend]:
    """What was spent from each edge until the next. Every edge is on a quarter of an hour."""
    days, table = rollups.calendar(tx), _by_agent
    whole_days = edges[0] >= days.since and all(days.day_of(edge).start == edge for edge in edges)
    rows = rows_within(table, DAY if whole_days else QUARTER_HOUR, TimeRange(edges[0], edges[-1]))
    query = select(table.c.start, *spend_sums(table)).where(table.c.labelled == 0, *rows)
    sums = [Spend()] * (len(edges) - 1)
    for row in fetch(tx, query.group_by(table.c.start)):
        index = bisect_right(edges, row["start"]) - 1
        sums[index] = sums[index].plus(spend_of(row))
    return sums


def spend_extent(tx: Connection, width: int) -> tuple[int, int] | None:
    """When the first and the last day, or quarter of an hour, with any spend began."""
    table = _by_agent
    starts = select(table.c.start).where(table.c.labelled == 0, table.c.width == width).limit(1)
    first, last = tx.scalar(starts.order_by(table.c.start)), tx.scalar(starts.order_by(table.c.start.desc()))
    return None if first is None or last is None else (first, last)


def is_narrow(tx: Connection, times: TimeRange) -> bool:
    """Beyond a quarter of the ledger's days, it is quicker to read a whole roll-up than to use its index."""
    first, last = spend_extent(tx, DAY) or (0, 0)
    return (min(times.end, last + DAY) - max(times.start, first)) * 4 <= last + DAY - first


def pieces_of(times: TimeRange, days: Calendar) -> Iterator[tuple[int, TimeRange]]:
    """Covers a range with the widest rows that fit. Width 0 is what no row fits."""
    if times == ALL_TIME:
        yield DAY, times
        return
    first = start = max(times.start, days.since)
    if start < times.end and days.day_of(start).start != start:
        first = days.day_of(start).end
    last = times.end if times.end == END_OF_TIME else days.day_of(times.end).start
    rests = [times]
    if first < last:
        yield DAY, TimeRange(first, last)
        rests = [TimeRange(times.start, first), TimeRange(last, times.end)]
    for start, end in rests:
        first = min(-quarter_hour_of(-start), end)
        last = max(quarter_hour_of(end), first)
        for width, since, until in ((0, start, first), (QUARTER_HOUR, first, last), (0, last, end)):
            if since < until:
                yield width, TimeRange(since, until)


def rows_within(
    table: Table, width: int, times: TimeRange, *, by_index: bool = True
) -> list[ColumnElement[bool]]:
    if table is charges:
        return [during(charges.c.time, times)]
    own_width, start = (each if by_index else without_index(each) for each in table.c["width", "start"])
    # All of time reaches back before 1970, where the first day of a western time zone begins.
    first = -DAY if times == ALL_TIME else int(times.start)
    return [own_width == width, start >= first, start < int(times.end)]


def agent_ids(tx: Connection, agents: Collection[str]) -> tuple[str, ...]:
    """Each may be an id already, or a name that an agent has ever had."""
    ids = tx.scalars(select(_names.c.agent_id).where(_names.c.agent.in_(agents))) if agents else ()
    return tuple(sorted({*agents, *ids}))


def with_agent_ids(tx: Connection, match: Match) -> Match:
    return match.model_copy(update={"agent": agent_ids(tx, match.agent)}) if match.agent else match


def agent_names(tx: Connection, ids: Collection[str]) -> dict[tuple[str, str], str]:
    """The latest name, by server and id. The id counts as a name only where no other was ever read."""
    rows = tx.execute(select(_names).where(among(tx, _names.c.agent_id, ids))).all() if ids else ()
    ranked = sorted(rows, key=lambda row: (row.agent != row.agent_id, row.last_used, row.agent))
    return {(row.server, row.agent_id): row.agent for row in ranked}


def count_gaps(
    tx: Connection, keys: Sequence[ColumnElement[Any]], times: TimeRange, days: Calendar, *conditions: Any
) -> Counter[tuple[Any, ...]]:
    """How many turns were cut short or lack usage, for each value of the keys. It goes by quarter hours."""
    found = Counter[tuple[Any, ...]]()
    whole = TimeRange(quarter_hour_of(times.start), -quarter_hour_of(-times.end))
    for width, part in pieces_of(whole, days):
        own = select(_gaps.c.turns, *(key.label(None) for key in keys)).where(
            *rows_within(_gaps, width, part)
        )
        count, *groups = own.where(*conditions).subquery().c
        for turn_count, *group in tx.execute(select(sql.sum_of(count), *groups).group_by(*groups)):
            found[tuple(group)] += turn_count
    return +found


def subjects_with_gaps(
    tx: Connection, subjects: Collection[Subject], match: Match, times: TimeRange
) -> set[Subject]:
    """They are all of one kind. A turn without usage may have used any model."""
    per = next(iter(subjects)).per
    if per == "session":
        pks = _sessions_with_gaps(tx, [each.session_pk or 0 for each in subjects], times)
        return {each for each in subjects if each.session_pk in pks}
    conditions = matching(tx, _gaps, match)
    if per not in OWNER_COLUMNS:
        return set(subjects) if count_gaps(tx, (), times, calendar(tx), *conditions) else set()
    conditions.append(among(tx, _gaps.c[OWNER_COLUMNS[per]], [each.identity for each in subjects]))
    found = count_gaps(tx, [_gaps.c[OWNER_COLUMNS[per]]], times, calendar(tx), *conditions)
    return {each for each in subjects if (each.identity,) in found}


def _sessions_with_gaps(tx: Connection, pks: Collection[int], times: TimeRange) -> set[int]:
    s, t = sessions.c, schema.turns.c
    in_session, in_turn = (c.lower_bound_turns + c.unmetered_turns + c.unmetered_requests > 0 for c in (s, t))
    turn = sa.exists().where(t.session_pk == s.pk, during(without_index(t.time), times), in_turn)
    # Retention may have taken the turns of a session that lies wholly in the range.
    whole = and_(s.first_time >= times.start, s.last_time < times.end)
    return set(tx.scalars(select(s.pk).where(among(tx, s.pk, pks), in_session, or_(whole, turn))))
