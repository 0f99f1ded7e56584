"""Every roll-up, declared once: its table, and how long its rows are kept.

A roll-up is a sum that is only ever moved by differences, so it does not depend on their order. No key holds
a list or more than one name of 256 characters. Further names are plain columns, and the key holds their
digest.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import JSON, BigInteger, Column, Index, Integer, Table, Text

from turnmeter.clock import DAY
from turnmeter.ledger.schema.base import counters, metadata
from turnmeter.ledger.sql import Names, Writer
from turnmeter.model.times import QUARTER_HOUR
from turnmeter.model.turns import Parts
from turnmeter.model.usage import Spend

FOR_EVER = math.inf
WITH_DETAIL = 0  # The rows go when retention takes the turns of their time.
_NUMBERS = ("labelled", "session_pk", "bucket")


class ToolUse(NamedTuple):
    calls: int = 0
    kept_calls: int = 0
    result_tokens: int = 0
    kept_tokens: int = 0
    replayed_tokens: int = 0
    replay_cost: int = 0
    unpriced_replayed_tokens: int = 0
    max_tokens: int = 0
    max_payload_bytes: int = 0
    findings: int = 0
    first_send_tokens: int = 0
    first_send_cost: int = 0
    cap_saves_tokens: int = 0
    cap_saves_cost: int = 0
    trim_saves_tokens: int = 0
    trim_saves_cost: int = 0


class Rollup:
    def __init__(
        self,
        name: str,
        *,
        key: Names,
        details: Names = (),
        amounts: Names,
        peaks: Names = (),
        lows: Names = (),
        keep: Mapping[int, float] = {},
    ) -> None:
        """`keep` has the widths of its rows, each with the least time for which such a row is kept.

        A width is `QUARTER_HOUR`, or `DAY` for a day in the ledger's time zone. Without any, a row sums all
        time. The amounts that are named in `peaks` keep their largest value instead of adding up, and those
        in `lows` their smallest.
        """
        self.key, self.details, self.amounts, self.keep = key, details, amounts, keep
        self._extremes = [(amounts.index(name), max if name in peaks else min) for name in peaks + lows]
        primary = [Column(part, BigInteger if part in _NUMBERS else Text, primary_key=True) for part in key]
        if keep:
            primary += [
                Column("width", Integer, primary_key=True),
                Column("start", BigInteger, primary_key=True),
            ]
        if details:
            primary.append(Column("digest", BigInteger, primary_key=True))
        self.table = Table(
            name,
            metadata,
            *primary,
            *(Column(part, JSON if part == "labels" else Text, nullable=False) for part in details),
            *counters(*amounts),
            *([Index(None, "width", "start")] if keep else []),
            sqlite_with_rowid=not (keep or details),
        )
        self.added = tuple(name for name in amounts if name not in peaks + lows)
        self.columns = (
            *key,
            *details,
            *(["digest"] if details else []),
            *(["width", "start"] if keep else []),
            *amounts,
        )
        self.write = Writer(self.table, self.columns, add=self.added, peak=peaks, low=lows)

    def combine(self, parts: Sequence[Sequence[int]]) -> list[int]:
        """The amounts of several entries, as those of one."""
        columns = list(zip(*parts, strict=True))
        sums: list[int] = list(map(sum, columns))
        for place, pick in self._extremes:
            sums[place] = pick(columns[place])
        return sums


# Spend is kept by server, agent, release and labels, so that any budget can pick its rows, even one that is
# added later. There may be as many sets of labels as sessions, so rows whose `labelled` is 0 ignore labels
# and hold all spend. The others hold labelled spend once more, by its whole set of labels.
_OWNER = ("server", "agent_id")
_MODEL = (*_OWNER, "release", "provider", "model", "labels")

SPEND_BY_AGENT = Rollup(
    "spend_by_agent",
    key=("labelled",),
    details=_MODEL,
    amounts=Spend._fields,
    keep={QUARTER_HOUR: 93 * DAY, DAY: FOR_EVER},  # The overview can show 90 days in any time zone.
)
SPEND_BY_CUSTOMER = Rollup(
    "spend_by_customer",
    key=("labelled", "customer"),  # The customer is empty for usage without one.
    details=_MODEL,
    amounts=Spend._fields,
    keep={QUARTER_HOUR: WITH_DETAIL, DAY: FOR_EVER},
)
SPEND_BY_SESSION = Rollup(
    "spend_by_session",
    key=("session_pk",),
    details=(*_OWNER, "customer", "release", "labels"),
    amounts=Spend._fields,
    keep={DAY: FOR_EVER},  # It is all that says who spent what in a session once its charges are gone.
)
# The turns that were cut short or lack usage. Any sum of spend that they belong to is a lower bound.
GAPS = Rollup(
    "gaps",
    key=("customer",),
    details=(*_OWNER, "release", "labels"),
    amounts=("turns",),
    keep={QUARTER_HOUR: WITH_DETAIL, DAY: FOR_EVER},
)
AGENT_NAMES = Rollup(
    "agent_names",
    key=("agent_id",),
    details=("server", "agent"),
    amounts=("last_used",),  # In milliseconds.
    peaks=("last_used",),
)
TOOL_PEAKS = ("max_tokens", "max_payload_bytes")
TOOLS = Rollup(
    "tools",
    key=("server", "tool"),
    amounts=ToolUse._fields,
    peaks=TOOL_PEAKS,
)
TOOL_DAYS = Rollup(
    "tool_days",
    key=("server", "tool"),
    amounts=ToolUse._fields,
    peaks=TOOL_PEAKS,
    keep={DAY: 400 * DAY},
)
# It tells which sessions a tool hurt, and when and with which release its results changed.
TOOL_SESSIONS = Rollup(
    "tool_sessions",
    key=("server", "tool", "session_pk"),
    details=("release",),
    amounts=(*ToolUse._fields, "first_used", "last_used"),  # The last two are in milliseconds.
    peaks=(*TOOL_PEAKS, "last_used"),
    lows=("first_used",),
    keep={DAY: WITH_DETAIL},
)
PARTS_BY_AGENT = Rollup(
    "parts_by_agent",
    key=("agent_id",),
    details=("server",),
    amounts=Parts._fields,
    keep={QUARTER_HOUR: WITH_DETAIL, DAY: FOR_EVER},
)
# The histogram of results. A bucket holds the sizes up to its number, a power of two, and above half of it.
TOOL_SIZES = Rollup(
    "tool_sizes",
    key=("server", "tool", "bucket"),
    amounts=("results", "tokens"),
    keep={DAY: 400 * DAY},
)
FINDING_TOTALS = Rollup("finding_totals", key=("server", "kind", "tool"), amounts=("count",))

ROLLUPS = (
    SPEND_BY_AGENT,
    SPEND_BY_CUSTOMER,
    GAPS,
    SPEND_BY_SESSION,
    AGENT_NAMES,
    TOOLS,
    TOOL_DAYS,
    TOOL_SESSIONS,
    PARTS_BY_AGENT,
    TOOL_SIZES,
    FINDING_TOTALS,
)

Index("ix_agent_names_agent", AGENT_NAMES.table.c.agent)
Index(
    "ix_tool_sessions_first_used", *(TOOL_SESSIONS.table.c[name] for name in ("server", "tool", "first_used"))
)
