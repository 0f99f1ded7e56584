"""A session's turns, each with its charges and findings."""

from collections.abc import Iterable
from typing import NamedTuple

from turnmeter.ledger import findings, turns
from turnmeter.ledger.charges import StoredCharge
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.turns import TurnRow
from turnmeter.model.findings import Finding
from turnmeter.model.usage import Usage


class TimelineTurn(NamedTuple):
    turn: TurnRow
    charges: list[StoredCharge]
    findings: list[Finding]


def timeline(tx: Transaction, session_pk: int, first: int, limit: int) -> list[TimelineTurn]:
    """Turns from the number `first` on. They are numbered as they arrive, so a late one is out of place."""
    details = turns.from_number(tx, session_pk, first, limit)
    found = findings.by_turn(tx, session_pk, first, details[-1].turn.number if details else 0)
    return [TimelineTurn(each.turn, _merged(each.charges), found[each.turn.number]) for each in details]


def _merged(booked: list[StoredCharge]) -> list[StoredCharge]:
    """A revised turn has several rows for one model. Those priced and stamped alike are one charge."""
    alike: dict[object, StoredCharge] = {}
    for stored in booked:
        key = (
            stored.owner,
            stored.charge._replace(usage=Usage(), cost=None, extras=stored.charge.extras._replace(units=())),
        )
        alike[key] = stored._replace(charge=alike[key].charge.plus(stored.charge)) if key in alike else stored
    return list(alike.values())


def in_time_order(turns: Iterable[TimelineTurn]) -> list[TimelineTurn]:
    return sorted(turns, key=lambda each: (each.turn.time, each.turn.number))
