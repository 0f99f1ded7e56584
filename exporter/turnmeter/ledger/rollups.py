"""Adds to the roll-ups and prunes them. They are declared in `schema.rollups`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache, partial
from operator import itemgetter
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, delete, select, tuple_

from turnmeter.clock import DAY, HOUR
from turnmeter.ledger import properties
from turnmeter.ledger.schema.rollups import FOR_EVER, ROLLUPS, SPEND_BY_AGENT, EntryLike, Feed, Rollup
from turnmeter.ledger.sql import digest
from turnmeter.model.times import QUARTER_HOUR, TimeRange, period_of, quarter_hour_of

_Periods = tuple[tuple[int, ...], ...]


class Calendar(NamedTuple):
    """Where the ledger's days begin."""

    zone: ZoneInfo
    since: float  # Days before this were cut in another time zone, and stay as they are.

    def day_of(self, time: float) -> TimeRange:
        return _day_of(quarter_hour_of(time), self.zone)


@lru_cache(maxsize=4096)
def _day_of(quarter_hour: int, zone: ZoneInfo) -> TimeRange:
    return period_of("day", quarter_hour, zone)


def calendar(tx: Connection) -> Calendar:
    stored = properties.get_all(tx)
    return Calendar(ZoneInfo(stored["timezone"]), float(stored.get("timezone_since", 0)))


def set_timezone(tx: Connection, timezone: str, now: float) -> None:
    """Only the service calls this, so that a command which is run without its settings changes nothing."""
    if properties.get(tx, "timezone") != timezone:
        properties.put(tx, "timezone", timezone)
        if tx.execute(select(SPEND_BY_AGENT.table).limit(1)).first():
            # A replica whose clock is ahead may have booked a little beyond now.
            properties.put(tx, "timezone_since", str(now + HOUR))


def add(tx: Connection, feed: Feed) -> None:
    days = calendar(tx)
    for rollup in ROLLUPS:
        rollup.write(tx, rows_of(rollup, rollup.entries(feed), days, rollup.keep))


def rows_of(
    rollup: Rollup, entries: Iterable[EntryLike], days: Calendar, widths: Collection[int]
) -> list[tuple[Any, ...]]:
    """Adds the entries up into rows of the roll-up's `columns`. With no width, a row sums all time."""
    names_of = itemgetter(*rollup.key, *rollup.details)
    periods_of = cache(partial(_periods, days, widths))
    # Entries that lie in the same periods are summed once for all of them.
    groups: defaultdict[tuple[tuple[Any, ...], _Periods], list[Sequence[int]]] = defaultdict(list)
    for time, names, amounts in entries:
        groups[names_of(names), periods_of(time // QUARTER_HOUR)].append(amounts)
    rows: dict[tuple[Any, ...], Sequence[int]] = {}
    for (values, periods), parts in groups.items():
        if rollup.details:
            values = (*values, _digest_of(values[len(rollup.key) :]))
        sums = parts[0] if len(parts) == 1 else rollup.combine(parts)
        for period in periods:
            key = values + period
            rows[key] = rollup.combine((rows[key], sums)) if key in rows else sums
    return [(*key, *sums) for key, sums in rows.items()]


def _periods(days: Calendar, widths: Collection[int], quarters: float) -> _Periods:
    """The width and the start of each row that a quarter of an hour belongs to."""
    time = int(quarters) * QUARTER_HOUR
    return tuple((width, int(days.day_of(time).start) if width == DAY else time) for width in widths) or ((),)


@lru_cache(maxsize=4096)
def _digest_of(details: tuple[str | tuple[str, ...], ...]) -> int:
    """It is part of stored keys, so it must never change. No name holds a NUL, and labels come last."""
    return digest("\0".join(part if isinstance(part, str) else "\0".join(part) for part in details))


def prune(tx: Connection, now: float, detail_kept: float, limit: int) -> int:
    """Removes about `limit` of the rows that have outlived their `keep` and the turns of their time."""
    removed = 0
    for rollup in ROLLUPS:
        table = rollup.table
        for width, keep in rollup.keep.items():
            if keep != FOR_EVER and removed < limit:
                before = int(now - max(keep, detail_kept) - 2 * width)  # A day can have 25 hours.
                old = select(*table.primary_key).where(table.c.width == width, table.c.start < before)
                removed += tx.execute(
                    delete(table).where(tuple_(*table.primary_key).in_(old.limit(limit)))
                ).rowcount
    return removed
