"""Which sums leave out usage that nobody saw."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, and_, func, or_, select

from turnmeter.config.match import Match
from turnmeter.ledger import filters
from turnmeter.ledger.rollups import Calendar, calendar
from turnmeter.ledger.schema import usage
from turnmeter.ledger.schema.rollups import GAPS
from turnmeter.ledger.spend import OWNER_COLUMNS, pieces_of, rows_within
from turnmeter.ledger.sql import among, during, without_index
from turnmeter.model.alerts import Subject
from turnmeter.model.times import ALL_TIME, TimeRange, quarter_hour_of

_gaps = GAPS.table


def groups(
    tx: Connection, columns: Sequence[str], times: TimeRange, days: Calendar, *conditions: Any
) -> set[tuple[Any, ...]]:
    """The values of `columns`, which can have `day`, for which a turn has a gap. It goes by quarter hours."""
    found: set[tuple[Any, ...]] = set()
    keys = [_gaps.c["start" if name == "day" else name] for name in columns]
    whole = (
        times if times == ALL_TIME else TimeRange(quarter_hour_of(times.start), -quarter_hour_of(-times.end))
    )
    for width, part in pieces_of(whole, days):
        query = select(func.sum(_gaps.c.turns), *keys).where(*rows_within(_gaps, width, part), *conditions)
        rows = tx.execute(query.group_by(*keys).having(func.sum(_gaps.c.turns) > 0)).all()
        found.update(
            tuple(
                int(days.day_of(value).start) if name == "day" else value
                for name, value in zip(columns, row[1:], strict=True)
            )
            if "day" in columns
            else row[1:]
            for row in rows
        )
    return found


def subjects_with_gaps(
    tx: Connection, subjects: Collection[Subject], match: Match, times: TimeRange
) -> set[Subject]:
    """They are all of one kind. A turn without usage may have used any model."""
    per = next(iter(subjects)).per
    if per == "session":
        pks = _sessions_with_gaps(tx, [each.session_pk or 0 for each in subjects], times)
        return {each for each in subjects if each.session_pk in pks}
    conditions = filters.matching(tx, _gaps, match)
    if per not in OWNER_COLUMNS:
        return set(subjects) if groups(tx, (), times, calendar(tx), *conditions) else set()
    conditions.append(among(tx, _gaps.c[OWNER_COLUMNS[per]], [each.identity for each in subjects]))
    found = groups(tx, [OWNER_COLUMNS[per]], times, calendar(tx), *conditions)
    return {each for each in subjects if (each.identity,) in found}


def _sessions_with_gaps(tx: Connection, pks: Collection[int], times: TimeRange) -> set[int]:
    s, t = usage.sessions.c, usage.turns.c
    in_session, in_turn = (c.lower_bound_turns + c.unmetered_turns + c.unmetered_requests > 0 for c in (s, t))
    turn = (
        select(t.number).where(t.session_pk == s.pk, during(without_index(t.time), times), in_turn).exists()
    )
    # Retention may have taken the turns of a session that lies wholly in the range.
    whole = and_(s.first_time >= times.start, s.last_time < times.end)
    return set(tx.scalars(select(s.pk).where(among(tx, s.pk, pks), in_session, or_(whole, turn))))
