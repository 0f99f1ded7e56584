"""Any slice of spend: what it was spent on, and in which sessions."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Subquery, exists, select, union_all

from turnmeter.config.match import EVERYTHING, Match
from turnmeter.ledger import rollups, schema, turns
from turnmeter.ledger.charges import spend_columns
from turnmeter.ledger.schema import charges
from turnmeter.ledger.spend import is_model, matching, pieces_of, rows_within
from turnmeter.ledger.sql import Names, sum_of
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
    keys, t = table.c["server", "agent_id", "model", "kind", "name"], schema.turns.c
    by_day = select(*keys, sum_of(table.c.tokens), sum_of(table.c.cost)).where(*matching(tx, table, match))
    of_turn = exists().where(charges.c.session_pk == t.session_pk, charges.c.turn_number == t.number)
    for width, times in pieces_of(chosen.times, rollups.calendar(tx)):
        if width == DAY:
            rows = list(map(tuple, tx.execute(by_day.where(*rows_within(table, DAY, times)).group_by(*keys))))
        else:
            found = turns.breakdowns_within(tx, times, of_turn.where(*matching(tx, charges, match)))
            rows = [
                (server, breakdown.agent_id, *names, *amounts)
                for server, breakdown in found
                for names, amounts in rollups.summed(breakdown.shares).items()
            ]
        for server, agent, model, kind, name, tokens, cost in rows:
            if chosen.has_model(model):
                part = parts.setdefault((server, agent, kind, name), Part(Kind(kind), name))
                part.tokens, part.cost = part.tokens + tokens, part.cost + cost
    return [(key[0], key[1], part) for key, part in parts.items()]


def by_session(tx: Connection, chosen: Selection, amounts: Names, *more: str) -> Subquery:
    """What each session spent, by any `more` columns too. Without a model, whole days outlast retention."""
    parts, keys = [], ("session_pk", *more)
    for width, times in pieces_of(chosen.times, rollups.calendar(tx)):
        table = schema.SPEND_BY_SESSION.table if width == DAY and not chosen.model else charges
        wanted = rows_within(table, DAY, times) + ([is_model(table, chosen.model)] if chosen.model else [])
        figures = (spend_columns(table)[name].label(name) for name in amounts)
        parts.append(select(*table.c[keys], *figures).where(*wanted, *matching(tx, table, chosen.match)))
    c = union_all(*parts).subquery().c
    sums = (sum_of(c[name]).label(name) for name in amounts)
    return select(*sums, *c[keys]).group_by(*c[keys]).subquery()


def dearest_sessions(tx: Connection, chosen: Selection, limit: int | None, *more: str) -> list[Any]:
    """What each spent, its key, and any `more` columns. With a limit, only what ranks them is summed."""
    amounts = ("cost", "input_tokens", "priced_charges") if limit else Spend._fields
    c = by_session(tx, chosen, amounts, *more).c
    rows = tx.execute(select(*c).order_by(c.cost.desc(), c.input_tokens.desc(), c.session_pk).limit(limit))
    return [(Spend(**dict(zip(amounts, map(int, row), strict=False))), *row[len(amounts) :]) for row in rows]
