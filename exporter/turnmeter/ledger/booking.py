"""Loads the sessions and turns that a booking touches, and writes back all that it changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from turnmeter.ledger import servers
from turnmeter.ledger.bulk import Writer, chunks, to_json
from turnmeter.ledger.database import digest
from turnmeter.ledger.rows import SessionRow, TurnRow, charge_of
from turnmeter.ledger.schema import usage as tables
from turnmeter.ledger.schema.usage import QUARTER_HOUR, SPEND_SUMS, SPEND_WIDTHS, TOOL_PEAKS, TOOL_SUMS
from turnmeter.model.findings import Finding
from turnmeter.model.tools import Replay, ToolCall
from turnmeter.model.turns import Session
from turnmeter.model.usage import UNKNOWN, Charge, Totals, Usage

_sessions, _turns, _charges = tables.sessions, tables.turns, tables.charges
_ALL_TOOL_SUMS = (*TOOL_SUMS, "unpriced_replayed_tokens")

_TOOL_COLUMNS = (*_ALL_TOOL_SUMS, *TOOL_PEAKS)
_Spender = tuple[Session, str, str]  # With a provider and a model.

_new_session = Writer(_sessions, ("server", "id", "agent", "agent_id", "customer", "labels", "findings"))
_save_session = Writer(_sessions, replace=tuple(_sessions.c.keys()[3:]))
# A plain insert, so that the unique key on the id has the last word on booking a turn twice.
_new_turn = Writer(_turns)
_save_turn = Writer(_turns, replace=tuple(_turns.c.keys()[3:]))
_new_charge = Writer(_charges, tuple(_charges.c.keys()[1:]))
_new_finding = Writer(tables.findings, tuple(tables.findings.c.keys()[1:]))
_add_spend = Writer(tables.spend, add=SPEND_SUMS)
_add_findings = Writer(tables.finding_totals, add=("count",))
_add_tools = Writer(tables.tools, add=_ALL_TOOL_SUMS, peak=TOOL_PEAKS)
_queue_change = Writer(tables.changes, ("session_pk",))

_SESSIONS = select(_sessions).where(
    _sessions.c.server == bindparam("server"), _sessions.c.id.in_(bindparam("ids", expanding=True))
)
_TURNS = select(_turns).where(
    _turns.c.id.in_(bindparam("ids", expanding=True)), _turns.c.session_pk == bindparam("pk")
)
_CHARGES = (
    select(_charges)
    .where(
        _charges.c.session_pk == bindparam("pk"), _charges.c.turn_number.in_(bindparam("ns", expanding=True))
    )
    .order_by(_charges.c.turn_number, _charges.c.pk)
)


class Position(NamedTuple):
    """Where the ledger stands in a session."""

    next_offset: int = 0
    spare_message_tokens: int = 0
    has_turns: bool = False
    version: str | None = None
    known: bool = False


def find_positions(tx: Connection, server: str, ids: Collection[str]) -> dict[str, Position]:
    c = _sessions.c
    query = _SESSIONS.with_only_columns(
        c.id, c.next_offset, c.spare_message_tokens, c.last_turn_number, c.version
    )
    positions = dict.fromkeys(ids, Position())
    for chunk in chunks(ids):
        for session_id, offset, spare, turns, version in tx.execute(query, {"server": server, "ids": chunk}):
            positions[session_id] = Position(offset, spare, turns > 0, version, True)
    return positions


def find_sessions(tx: Connection, server: str, ids: Iterable[str]) -> dict[str, SessionRow]:
    return {
        row.id: SessionRow.of(row)
        for chunk in chunks(ids)
        for row in tx.execute(_SESSIONS, {"server": server, "ids": chunk})
    }


def open_sessions(tx: Connection, server: str, ids: Collection[str]) -> dict[str, SessionRow]:
    """The sessions' rows, made now for those that are new."""
    rows = find_sessions(tx, server, ids)
    if new := [session_id for session_id in ids if session_id not in rows]:
        _new_session(tx, [(server, session_id, UNKNOWN, "", "", [], {}) for session_id in new])
        servers.add(tx, server, sessions=len(new))
        rows |= find_sessions(tx, server, new)
    return rows


def find_turns(tx: Connection, session: SessionRow, ids: Iterable[str]) -> list[tuple[TurnRow, list[Charge]]]:
    """Those of the turns that are in the ledger, each with its charges."""
    found: list[tuple[TurnRow, list[Charge]]] = []
    for chunk in chunks(ids) if session.last_turn_number else ():
        turns = [TurnRow.of(row) for row in tx.execute(_TURNS, {"pk": session.pk, "ids": chunk})]
        charges = defaultdict(list)
        if metered := [turn.number for turn in turns if turn.source]:
            for row in tx.execute(_CHARGES, {"pk": session.pk, "ns": metered}):
                charges[row.turn_number].append(charge_of(row))
        found += [(turn, charges[turn.number]) for turn in turns]
    return found


def find_retired(tx: Connection, session: SessionRow, ids: Iterable[str]) -> set[str]:
    """Those of the turns that were booked once, and that retention has removed."""
    if not session.retired_turns:
        return set()
    retired, by_digest = tables.retired_turns.c, {digest(turn_id): turn_id for turn_id in ids}
    query = select(retired.id_digest).where(retired.session_pk == session.pk)
    return {
        by_digest[found]
        for chunk in chunks(by_digest)
        for found in tx.scalars(query.where(retired.id_digest.in_(chunk)))
    }


class Batch:
    """Collects one server's changes, and writes each table once."""

    def __init__(self, server: str) -> None:
        self._server = server
        self._totals: list[Totals] = []
        self._sessions: list[SessionRow] = []
        self._changed: list[tuple[int]] = []
        self._turns: dict[bool, list[TurnRow]] = {True: [], False: []}
        self._charges: list[tuple[object, ...]] = []
        self._findings: list[tuple[object, ...]] = []
        self._finding_totals: Counter[tuple[str, str]] = Counter()
        self._spend: dict[tuple[int, _Spender], list[Sequence[int]]] = defaultdict(list)
        self._tools: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(_TOOL_COLUMNS, 0))

    def add_session(self, session: SessionRow, *, check: bool) -> None:
        """`check` queues it for the rules."""
        self._sessions.append(session)
        if check:
            self._changed.append((session.pk,))

    def add_turn(self, session: SessionRow, turn: TurnRow, before: Totals, *, new: bool) -> None:
        """Moves the session's and the server's totals by as much as the turn's have moved since `before`."""
        difference = turn.totals if new else turn.totals.minus(before)
        session.totals = session.totals.plus(difference)
        self._totals.append(difference)
        self._turns[new].append(turn)

    def add_charge(self, session: SessionRow, turn: TurnRow, charge: Charge) -> None:
        provider, model, usage, cost, origin, estimated = charge
        self._charges.append(
            (session.pk, turn.number, turn.time, provider, model, *usage, cost, origin.value, estimated)
        )
        unpriced = usage.tokens if cost is None else 0
        self.add_spend(session.session, turn.time, charge, usage, cost, unpriced)

    def add_spend(
        self, session: Session, time: float, charge: Charge, usage: Usage, cost: int | None, unpriced: int
    ) -> None:
        sums = (*usage[:4], usage.output_tokens, cost or 0, int(cost is not None), unpriced)
        self._spend[
            int(time // QUARTER_HOUR) * QUARTER_HOUR, (session, charge.provider, charge.model)
        ].append(sums)

    def _spend_rows(self) -> Iterator[tuple[object, ...]]:
        rows: dict[tuple[object, ...], list[Sequence[int]]] = defaultdict(list)
        for (start, (session, provider, model)), amounts in self._spend.items():
            subject = self._server, session.agent, session.agent_id, to_json(session.labels), provider, model
            for width in SPEND_WIDTHS:
                rows[width, start // width * width, *subject] += amounts
        return ((*key, *map(sum, zip(*amounts, strict=True))) for key, amounts in rows.items())

    def add_finding(
        self, session: SessionRow | None, number: int | None, time: float, finding: Finding, *, check: bool
    ) -> None:
        kind, tool, tokens, limit, cost, detail = finding
        place = self._server, session.pk if session else None, number, time
        self._findings.append((*place, kind.value, tool, tokens, limit, cost, dict(detail), not check))
        self._finding_totals[kind.value, tool] += 1
        if session:
            session.findings[kind.value] = session.findings.get(kind.value, 0) + 1

    def add_call(self, call: ToolCall) -> None:
        sums, tokens = self._tools[call.tool], call.tokens or 0
        sums["calls"] += 1
        sums["result_tokens"] += tokens
        if call.kept:
            sums["kept_calls"] += 1
            sums["kept_tokens"] += tokens
        sums["max_tokens"] = max(sums["max_tokens"], tokens)
        sums["max_payload_bytes"] = max(sums["max_payload_bytes"], call.payload_bytes or 0)

    def add_replay(self, replay: Replay) -> None:
        sums = self._tools[replay.tool]
        sums["replayed_tokens"] += replay.tokens
        sums["replay_cost"] += replay.cost or 0
        sums["unpriced_replayed_tokens"] += replay.tokens if replay.cost is None else 0

    def save(self, tx: Connection) -> None:
        server = self._server
        _save_session(tx, map(_session_values, self._sessions))
        _new_turn(tx, map(_turn_values, self._turns[True]))
        _save_turn(tx, map(_turn_values, self._turns[False]))
        _new_charge(tx, self._charges)
        _add_spend(tx, self._spend_rows())
        _new_finding(tx, self._findings)
        _add_findings(tx, [(server, *key, count) for key, count in self._finding_totals.items()])
        _add_tools(tx, [(server, tool, *sums.values()) for tool, sums in self._tools.items()])
        _queue_change(tx, self._changed)
        if self._totals:
            servers.add(tx, server, **Totals._make(map(sum, zip(*self._totals, strict=True)))._asdict())


def _session_values(row: SessionRow) -> tuple[object, ...]:
    return (
        *(row.pk, *row.session, row.first_time, row.last_time, *row.totals, row.findings, row.trend),
        *(row.last_turn_number, row.retired_turns, row.next_offset, row.spare_message_tokens, row.version),
    )


def _turn_values(row: TurnRow) -> tuple[object, ...]:
    return (
        *(row.session_pk, row.number, row.id, row.start, row.time, *row.totals),
        *(row.source and row.source.value, row.main_model, row.prompt_tokens),
        *(row.history, row.warmup, row.ended, row.lower_bound, row.failed, row.compacted),
        *(row.message_tokens, row.late, row.open_since, row.tools.dump(), row.cancelled),
    )
