"""Reads for the API and the pages. Each takes stored totals or a few rows by index, whatever the history."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select, tuple_

from turnmeter.diagnosis.advice import ToolStats
from turnmeter.ledger.rows import SessionRow, TurnRow, charge_of, finding_of
from turnmeter.ledger.schema.usage import (
    SPEND_SUMS,
    charges,
    finding_totals,
    findings,
    sessions,
    spend,
    tools,
    turns,
)
from turnmeter.model.findings import Finding, FindingKind
from turnmeter.model.usage import Charge, Totals


class TurnDetail(NamedTuple):
    turn: TurnRow
    charges: list[Charge]
    findings: list[Finding]


def most_expensive_sessions(
    tx: Connection, limit: int, after: tuple[int, int] | None = None
) -> list[SessionRow]:
    """`after` is the cost and `pk` of the last session on the page before."""
    query = select(sessions).order_by(sessions.c.cost.desc(), sessions.c.pk.desc()).limit(limit)
    if after:
        query = query.where(tuple_(sessions.c.cost, sessions.c.pk) < after)
    return [SessionRow.of(row) for row in tx.execute(query)]


def find_session(tx: Connection, server: str, session: str) -> SessionRow | None:
    if "\0" in server + session:  # No id holds one, and PostgreSQL refuses even to look.
        return None
    row = tx.execute(select(sessions).where(sessions.c.server == server, sessions.c.id == session)).first()
    return SessionRow.of(row) if row else None


def turn_range(tx: Connection, session_pk: int) -> range:
    """From the first turn number that retention has left to the last."""
    numbers = select(turns.c.number).where(turns.c.session_pk == session_pk).limit(1)
    first = tx.scalar(numbers.order_by(turns.c.number))
    last = tx.scalar(numbers.order_by(turns.c.number.desc()))
    return range(0) if first is None or last is None else range(first, last + 1)


def timeline(tx: Connection, session_pk: int, first: int, limit: int) -> list[TurnDetail]:
    """Turns in order, from the number `first`."""
    query = select(turns).where(turns.c.session_pk == session_pk, turns.c.number >= first)
    rows = tx.execute(query.order_by(turns.c.number).limit(limit))
    details = {row.number: TurnDetail(TurnRow.of(row), [], []) for row in rows}
    last = max(details, default=0)
    for table in (charges, findings):
        within = (table.c.session_pk == session_pk, table.c.turn_number.between(first, last))
        for row in tx.execute(select(table).where(*within).order_by(table.c.turn_number, table.c.pk)):
            if (detail := details.get(row.turn_number)) is None:
                continue
            if table is charges:
                _merge(detail.charges, charge_of(row))
            else:
                detail.findings.append(finding_of(row))
    return list(details.values())


def _merge(known: list[Charge], new: Charge) -> None:
    """A revised turn has several entries for one model. They are one charge if they were priced alike."""
    for index, old in enumerate(known):
        if (old.model_key, old.origin, old.estimated) == (new.model_key, new.origin, new.estimated):
            cost = None if old.cost is None or new.cost is None else old.cost + new.cost
            known[index] = old._replace(usage=old.usage.plus(new.usage), cost=cost)
            return
    known.append(new)


def first_findings(tx: Connection, session_pk: int) -> list[tuple[int, Finding]]:
    """A session's first finding of each kind and tool, in order, each with the number of its turn."""
    firsts = select(func.min(findings.c.pk)).where(findings.c.session_pk == session_pk)
    query = select(findings).where(findings.c.pk.in_(firsts.group_by(findings.c.kind, findings.c.tool)))
    rows = tx.execute(query.order_by(findings.c.turn_number, findings.c.pk))
    return [(row.turn_number, finding_of(row)) for row in rows]


def usage_from(tx: Connection, session_pk: int, first: int) -> Totals:
    """The cost and tokens of a session's turns from the number `first` on."""
    names = ("cost", "input_tokens", "output_tokens")
    query = select(*(func.coalesce(func.sum(turns.c[name]), 0) for name in names))
    row = tx.execute(query.where(turns.c.session_pk == session_pk, turns.c.number >= first)).one()
    return Totals(**dict(zip(names, map(int, row), strict=True)))


def finding_counts(tx: Connection) -> dict[str, Counter[str]]:
    """By server, then by kind."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    keys = (finding_totals.c.server, finding_totals.c.kind)
    for server, kind, count in tx.execute(select(*keys, func.sum(finding_totals.c["count"])).group_by(*keys)):
        counts[server][kind] = int(count)
    return counts


def wasteful_tools(tx: Connection) -> list[ToolStats]:
    """Every tool, the most wasteful first."""
    rows = [ToolStats.from_row(row._mapping, {}) for row in tx.execute(select(tools))]
    return rank_tools(rows, tx.execute(select(finding_totals)))


def rank_tools(rows: Iterable[ToolStats], counts: Iterable[Sequence[Any]]) -> list[ToolStats]:
    """Adds `counts` of findings, each a server, kind, tool and number, and sorts by waste."""
    known = {(row.server, row.tool): row for row in rows}
    for server, kind, tool, count in counts:
        if tool and kind != FindingKind.OVERSIZED_VARIABLE:
            row = known.get((server, tool)) or ToolStats(server, tool)
            known[server, tool] = row._replace(findings={**row.findings, kind: count})
    return sorted(
        known.values(),
        key=lambda row: (
            -row.replay_cost,
            -row.replayed_tokens,
            -sum(row.findings.values()),
            -row.max_tokens,
            row.server,
            row.tool,
        ),
    )


def spend_series(tx: Connection, width: int, since: int) -> dict[int, Totals]:
    """What was used in each stretch of `width` seconds, by its start. `width` is one of SPEND_WIDTHS."""
    sums = (func.sum(spend.c[name]) for name in SPEND_SUMS)
    query = select(spend.c.start, *sums).where(spend.c.width == width, spend.c.start >= since)
    return {
        start: Totals(**dict(zip(SPEND_SUMS, map(int, amounts), strict=True)))
        for start, *amounts in tx.execute(query.group_by(spend.c.start))
    }


def spend_extent(tx: Connection, width: int) -> tuple[int, int] | None:
    """The starts of the first and the last stretch in which anything was used."""
    starts = select(spend.c.start).where(spend.c.width == width).limit(1)
    first, last = tx.scalar(starts.order_by(spend.c.start)), tx.scalar(starts.order_by(spend.c.start.desc()))
    return None if first is None or last is None else (first, last)
