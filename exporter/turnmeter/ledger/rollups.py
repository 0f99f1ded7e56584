"""Adds to the roll-ups and prunes them. They are declared in `schema`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, bindparam, delete, select, tuple_

from turnmeter.ledger import properties
from turnmeter.ledger import schema as r
from turnmeter.ledger.schema import FOR_EVER, ROLLUPS, SPEND_BY_AGENT, Rollup
from turnmeter.ledger.sql import digest
from turnmeter.model import turns
from turnmeter.model.times import DAY, HOUR, QUARTER_HOUR, TimeRange, period_of, quarter_hour_of
from turnmeter.model.turns import Breakdown, Finding, Kind, Share, ToolCall, ToolUse, Turn
from turnmeter.model.usage import Spend

_Names = tuple[Any, ...]
_AT = {name: place for place, name in enumerate(r.TOOL_SESSIONS.amounts)}
# Where a tool's figures have the tokens of each kind of share. Their cost comes next.
_TOKENS_AT = {
    Kind.REPLAY: _AT["replayed_tokens"],
    Kind.FIRST_SEND: _AT["first_send_tokens"],
    Kind.CAP: _AT["cap_saves_tokens"],
    Kind.TRIM: _AT["trim_saves_tokens"],
}
_SUMMED_AS = {kind: kind.value for kind in Kind if kind not in turns.WHAT_IFS}
_SUMMED_AS[Kind.FIRST_SEND] = Kind.REPLAY.value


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
    stored = {row.name: row.value for row in tx.execute(select(r.properties))}
    return Calendar(ZoneInfo(stored["timezone"]), float(stored.get("timezone_since", 0)))


def set_timezone(tx: Connection, timezone: str, now: float) -> None:
    """Only the service calls this, so that a command which is run without its settings changes nothing."""
    if properties.get(tx, "timezone") != timezone:
        properties.put(tx, "timezone", timezone)
        if tx.execute(select(SPEND_BY_AGENT.table).limit(1)).first():
            # A replica whose clock is ahead may have stored a little beyond now.
            properties.put(tx, "timezone_since", str(now + HOUR))


class ToolUses:
    """Adds up a `ToolUse` for each tool, followed by the times of its first and last use in milliseconds."""

    def __init__(self) -> None:
        self.by_tool: dict[str, list[int]] = {}

    def add(self, calls: Iterable[ToolCall], shares: Iterable[Share], time: float, sign: int = 1) -> None:
        """The shares have their sign already."""
        moment = int(time * 1000)
        for call in calls:
            figures, tokens = self.figures(call.tool, moment), call.tokens or 0
            figures[_AT["calls"]] += sign
            figures[_AT["result_tokens"]] += sign * tokens
            figures[_AT["kept_calls"]] += sign * call.kept
            figures[_AT["kept_tokens"]] += sign * call.kept * tokens
            for name, size in (("max_tokens", tokens), ("max_payload_bytes", call.payload_bytes or 0)):
                figures[_AT[name]] = max(figures[_AT[name]], size)
        for share in shares:
            if share.name and (at := _TOKENS_AT.get(share.kind)):
                figures = self.figures(share.name, moment)
                figures[at] += share.tokens
                if share.cost is not None:
                    figures[at + 1] += share.cost
                elif share.kind is Kind.REPLAY:
                    figures[_AT["unpriced_replayed_tokens"]] += share.tokens

    def figures(self, tool: str, moment: int) -> list[int]:
        if (figures := self.by_tool.get(tool)) is None:
            figures = self.by_tool[tool] = [*ToolUse(), moment, moment]
        elif moment > figures[-1]:
            figures[-1] = moment
        elif moment < figures[-2]:
            figures[-2] = moment
        return figures


def summed(shares: Iterable[Share]) -> dict[tuple[str, str, str], list[int]]:
    """The tokens and the cost for each model, kind and name."""
    sums = defaultdict[tuple[str, str, str], list[int]]([0, 0].copy)
    for share in shares:
        if kind := _SUMMED_AS.get(share.kind):
            amounts = sums[share.model, kind, share.name]
            amounts[0] += share.tokens
            amounts[1] += share.cost or 0
    return sums


class Sums:
    """Gathers differences for the roll-ups of one server. A `sign` of -1 takes back what was added before.

    Names are given in the order of a roll-up's key and details.
    """

    def __init__(self, server: str) -> None:
        self._server, self._takes_back = server, False
        # By roll-up, and then by names and by quarter of an hour.
        self._entries: defaultdict[Rollup, defaultdict[tuple[_Names, float], list[Sequence[int]]]]
        self._entries = defaultdict(lambda: defaultdict(list))
        self._shares = defaultdict[tuple[_Names, float], list[Share]](list)
        self._tools = defaultdict[tuple[int, str, float], ToolUses](ToolUses)

    def add_turn(self, session_pk: int, turn: Turn, sign: int) -> None:
        server = self._server
        self._takes_back |= sign < 0
        for stored in turn.charges:
            time, owner, charge = stored.time, stored.owner, stored.charge
            agent, spend = owner.agent_key, charge.spend if sign > 0 else Spend().minus(charge.spend)
            model = server, agent, owner.release, charge.provider, charge.model
            for labelled, labels in enumerate(((), owner.labels) if owner.labels else ((),)):
                self._add(r.SPEND_BY_AGENT, time, (labelled, *model, labels), spend)
                self._add(r.SPEND_BY_CUSTOMER, time, (labelled, owner.customer, *model, labels), spend)
            session = session_pk, server, agent, owner.customer, owner.release, owner.labels
            self._add(r.SPEND_BY_SESSION, time, session, spend)
            self._add(r.AGENT_NAMES, time, (agent, server, owner.agent), (int(time * 1000),))
        if turn.closed and turn.totals.has_gaps:
            owner = turn.owner
            names = owner.customer, server, owner.agent_key, owner.release, owner.labels
            self._add(r.GAPS, turn.time, names, (sign,))

    def add_breakdown(self, breakdown: Breakdown, sign: int) -> None:
        time = breakdown.time
        self._takes_back |= sign < 0
        shares = breakdown.shares if sign > 0 else [share.negated() for share in breakdown.shares]
        owner = breakdown.agent_id, breakdown.release, breakdown.customer, breakdown.labels
        self._shares[owner, time // QUARTER_HOUR] += shares
        uses = self._tools[breakdown.session_pk, breakdown.release, time // QUARTER_HOUR]
        uses.add(breakdown.calls, shares, time, sign)
        for call in breakdown.calls:
            if call.tokens:
                bucket = 1 << (call.tokens - 1).bit_length()
                self._add(r.TOOL_SIZES, time, (self._server, call.tool, bucket), (sign, sign * call.tokens))

    def add_finding(self, finding: Finding, time: float, sign: int) -> None:
        self._takes_back |= sign < 0
        self._add(r.FINDING_TOTALS, time, (self._server, finding.kind, finding.tool), (sign,))
        if turns.names_tool(finding.kind, finding.tool):
            for rollup in (r.TOOLS, r.TOOL_DAYS):
                self._add(rollup, time, (self._server, finding.tool), ToolUse(findings=sign))

    def write(self, tx: Connection) -> None:
        for ((agent, release, customer, labels), quarter), shares in self._shares.items():
            for share, amounts in summed(shares).items():
                time, names = quarter * QUARTER_HOUR, (self._server, release, *share)
                self._add(r.SHARES_BY_AGENT, time, (agent, *names), amounts)
                self._add(r.SHARES_BY_CUSTOMER, time, (customer, *names, agent, labels), amounts)
        for (session_pk, release, quarter), uses in self._tools.items():
            time = quarter * QUARTER_HOUR
            for tool, figures in uses.by_tool.items():
                self._add(r.TOOL_SESSIONS, time, (self._server, tool, session_pk, release), figures)
                for rollup in (r.TOOLS, r.TOOL_DAYS):
                    self._add(rollup, time, (self._server, tool), figures[: len(ToolUse._fields)])
        days = calendar(tx)
        for rollup, entries in self._entries.items():
            rows = _rows(rollup, entries, days)
            rollup.write(tx, (key + tuple(sums) for key, sums in rows.items()))
            if self._takes_back:
                _drop_empty(tx, rollup, [key for key, sums in rows.items() if min(sums) < 0 or not any(sums)])

    def _add(self, rollup: Rollup, time: float, names: _Names, amounts: Sequence[int]) -> None:
        self._entries[rollup][names, time // QUARTER_HOUR].append(amounts)


def _rows(
    rollup: Rollup, entries: Mapping[tuple[_Names, float], list[Sequence[int]]], days: Calendar
) -> dict[_Names, Sequence[int]]:
    """The amounts of each row, by the roll-up's other `columns`."""

    @cache
    def periods_of(quarter: float) -> list[tuple[int, ...]]:
        time = int(quarter) * QUARTER_HOUR
        starts = {DAY: int(days.day_of(time).start), QUARTER_HOUR: time}
        return [(width, starts[width]) for width in rollup.keep] or [()]

    rows: dict[_Names, Sequence[int]] = {}
    for (names, quarter), parts in entries.items():
        if rollup.details:
            names = (*names, _digest_of(names[len(rollup.key) :]))
        sums = parts[0] if len(parts) == 1 else rollup.combine(parts)
        for period in periods_of(quarter):
            key = names + period
            rows[key] = rollup.combine((rows[key], sums)) if key in rows else sums
    return rows


def _drop_empty(tx: Connection, rollup: Rollup, rows: Sequence[_Names]) -> None:
    """A row from which everything has moved away would show as an owner that spent nothing."""
    if rows and rollup.added:
        table = rollup.table
        key = {column.name: rollup.columns.index(column.name) for column in table.primary_key}
        empty = delete(table).where(
            *(table.c[name] == bindparam(f"its_{name}") for name in key),
            *(table.c[name] == 0 for name in rollup.added),
        )
        tx.execute(empty, [{f"its_{name}": row[at] for name, at in key.items()} for row in rows])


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
                is_old = tuple_(*table.primary_key).in_(old.limit(limit))
                removed += tx.execute(delete(table).where(is_old)).rowcount
    return removed
