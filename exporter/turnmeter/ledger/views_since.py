"""Totals of the turns since a time. These read every such turn, so no route may use them."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from turnmeter.diagnosis.advice import ToolStats
from turnmeter.ledger.bulk import chunks
from turnmeter.ledger.rows import SessionRow, TurnTools, totals_of
from turnmeter.ledger.schema.usage import findings, sessions, turns
from turnmeter.ledger.views import rank_tools
from turnmeter.model.usage import Totals

_ToolSums = dict[tuple[str, str], dict[str, Any]]


def _sums() -> list[ColumnElement[Any]]:
    return [func.coalesce(func.sum(turns.c[name]), 0).label(name) for name in Totals._fields]


def totals_since(tx: Connection, since: float) -> tuple[Totals, int, dict[str, int]]:
    """The totals, the number of sessions, and the findings by kind."""
    count = func.count(turns.c.session_pk.distinct()).label("sessions")
    row = tx.execute(select(*_sums(), count).where(turns.c.time >= since)).one()
    kinds = select(findings.c.kind, func.count()).where(findings.c.time >= since).group_by(findings.c.kind)
    return totals_of(row), row.sessions, dict(tx.execute(kinds).all())


def sessions_since(tx: Connection, since: float, limit: int) -> list[SessionRow]:
    """The sessions that cost most in that time, with totals and findings of that time alone."""
    query = select(turns.c.session_pk, *_sums()).where(turns.c.time >= since).group_by(turns.c.session_pk)
    query = query.order_by(func.sum(turns.c.cost).desc(), turns.c.session_pk.desc()).limit(limit)
    totals = {row.session_pk: totals_of(row) for row in tx.execute(query)}
    rows: dict[int, SessionRow] = {}
    found: dict[int, Counter[str]] = defaultdict(Counter)
    for some in chunks(totals):
        stored = tx.execute(select(sessions).where(sessions.c.pk.in_(some)))
        rows |= {row.pk: SessionRow.of(row) for row in stored}
        keys = (findings.c.session_pk, findings.c.kind)
        kinds = select(*keys, func.count()).where(findings.c.session_pk.in_(some), findings.c.time >= since)
        for pk, kind, count in tx.execute(kinds.group_by(*keys)):
            found[pk][kind] = count
    return [replace(rows[pk], totals=sums, findings=found[pk]) for pk, sums in totals.items()]


def tools_since(tx: Connection, since: float) -> list[ToolStats]:
    """The tools of that time, the most wasteful first."""
    sums: _ToolSums = defaultdict(lambda: defaultdict(int))
    query = select(sessions.c.server, turns.c.tools).join(sessions, sessions.c.pk == turns.c.session_pk)
    query = query.where(turns.c.time >= since, turns.c.tools.is_not(None))
    for server, stored in tx.execute(query.execution_options(yield_per=1000)):
        _add_turn(sums, server, TurnTools.load(stored))
    keys = (findings.c.server, findings.c.kind, findings.c.tool)
    counts = select(*keys, func.count()).where(findings.c.time >= since).group_by(*keys)
    rows = (ToolStats(*key)._replace(**figures) for key, figures in sums.items())
    return rank_tools(rows, tx.execute(counts))


def _add_turn(sums: _ToolSums, server: str, turn: TurnTools) -> None:
    for call in turn.calls:
        row = sums[server, call.tool]
        tokens = call.tokens or 0
        row["calls"] += 1
        row["result_tokens"] += tokens
        row["kept_calls"] += call.kept
        row["kept_tokens"] += tokens if call.kept else 0
        row["max_tokens"] = max(row["max_tokens"], tokens)
        row["max_payload_bytes"] = max(row["max_payload_bytes"], call.payload_bytes or 0)
    for replay in turn.replays:
        row = sums[server, replay.tool]
        row["replayed_tokens"] += replay.tokens
        row["replay_cost"] += replay.cost or 0
        row["unpriced_replayed_tokens"] += replay.tokens if replay.cost is None else 0


def may_lack_turns(tx: Connection, since: float) -> bool:
    """Whether retention may have removed turns of that time. It removes the oldest first."""
    oldest = tx.scalar(select(func.min(turns.c.time)))
    if oldest is not None and oldest <= since:
        return False
    thinned = select(sessions.c.pk).where(sessions.c.last_time >= since, sessions.c.retired_turns > 0)
    return tx.scalar(thinned.limit(1)) is not None
