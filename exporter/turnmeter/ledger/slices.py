"""Any slice of spend: what it was spent on, and in which sessions."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sqlalchemy import Connection, Subquery, exists, func, select, union_all

from turnmeter.config.match import EVERYTHING, Match
from turnmeter.ledger import rollups, schema, turns
from turnmeter.ledger.charges import spend_columns, spend_of
from turnmeter.ledger.schema import charges
from turnmeter.ledger.spend import is_model, is_narrow, matching, pieces_of, rows_within
from turnmeter.ledger.sql import Names, fetch, rough_sum_of, sum_of
from turnmeter.model.queries import Filters
from turnmeter.model.times import ALL_TIME, DAY, TimeRange
from turnmeter.model.turns import Kind, Part
from turnmeter.model.usage import Spend


class Selection(NamedTuple):
    times: TimeRange = ALL_TIME
    match: Match = EVERYTHING
    model: str = ""  # With its provider in front, or without.

    def narrowed(self, filters: Filters) -> "Selection":
        wanted = {str(key): (value,) for key, value in filters.items() if key != "model"}
        return Selection(self.times, self.match.model_copy(update=wanted), filters.get("model", self.model))

    def has_model(self, key: str) -> bool:
        return self.model in ("", key, key.partition(":")[2])


def parts_within(tx: Connection, chosen: Selection) -> list[tuple[str, str, Part]]:
    """Each has its server and its agent's id. Whole days come from a roll-up, and the rest from turns."""
    match, parts = chosen.match, dict[tuple[str, ...], Part]()
    is_detailed = match.names_customers or match.label or (match.excluded and match.excluded.label)
    table = (schema.SHARES_BY_CUSTOMER if is_detailed else schema.SHARES_BY_AGENT).table
    c, t = table.c, schema.turns.c
    # A digest stands for the names, and is far quicker to group by.
    names = (func.max(c[name]) for name in ("server", "agent_id", "model", "kind", "name"))
    by_day = select(*names, sum_of(c.tokens), sum_of(c.cost)).group_by(c.digest, c.agent_id)
    of_turn = exists().where(charges.c.session_pk == t.session_pk, charges.c.turn_number == t.number)
    for width, times in pieces_of(chosen.times, rollups.calendar(tx)):
        if width == DAY:
            within = rows_within(table, DAY, times, by_index=is_narrow(tx, times))
            rows = list(map(tuple, tx.execute(by_day.where(*within, *matching(tx, table, match)))))
        else:
            found = turns.breakdowns_within(tx, times, of_turn.where(*matching(tx, charges, match)))
            rows = [
                (server, breakdown.agent_id, *share, *amounts)
                for server, breakdown in found
                for share, amounts in rollups.summed(breakdown.shares).items()
            ]
        for server, agent, model, kind, name, tokens, cost in rows:
            if chosen.has_model(model):
                part = parts.setdefault((server, agent, kind, name), Part(Kind(kind), name))
                part.tokens, part.cost = part.tokens + tokens, part.cost + cost
    return [(key[0], key[1], part) for key, part in parts.items()]


def by_session(
    tx: Connection, chosen: Selection, amounts: Names, add_up: Callable[[Any], Any] = sum_of
) -> Subquery:
    """What each session spent. Without a model, whole days outlast retention."""
    parts = []
    for width, times in pieces_of(chosen.times, rollups.calendar(tx)):
        table = schema.SPEND_BY_SESSION.table if width == DAY and not chosen.model else charges
        wanted = rows_within(table, DAY, times, by_index=is_narrow(tx, times))
        wanted += [is_model(table, chosen.model)] if chosen.model else []
        figures = (spend_columns(table)[name].label(name) for name in amounts)
        parts.append(select(table.c.session_pk, *figures).where(*wanted, *matching(tx, table, chosen.match)))
    c = union_all(*parts).subquery().c
    sums = (add_up(c[name]).label(name) for name in amounts)
    return select(c.session_pk, *sums).group_by(c.session_pk).subquery()


def spend_by_session(tx: Connection, chosen: Selection) -> dict[int, Spend]:
    rows = fetch(tx, select(by_session(tx, chosen, Spend._fields)))
    return {row["session_pk"]: spend_of(row) for row in rows}


def most_expensive_sessions(tx: Connection, chosen: Selection, limit: int) -> dict[int, int | None]:
    """The cost of each, by its key. It is None if nothing is priced."""
    c = by_session(tx, chosen, ("cost", "input_tokens", "priced_charges"), rough_sum_of).c
    rows = tx.execute(select(*c).order_by(c.cost.desc(), c.input_tokens.desc(), c.session_pk).limit(limit))
    return {row.session_pk: round(row.cost) if row.priced_charges else None for row in rows}
