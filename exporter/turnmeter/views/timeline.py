"""A session's turns, each with its charges and findings."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from turnmeter.ledger import findings, turns
from turnmeter.ledger.database import Transaction
from turnmeter.model.findings import Finding
from turnmeter.model.turns import StoredCharge, Turn
from turnmeter.model.usage import Usage


class TimelineTurn(NamedTuple):
    turn: Turn
    charges: list[StoredCharge]
    findings: list[Finding]


def timeline(tx: Transaction, session_pk: int, first: int, limit: int) -> list[TimelineTurn]:
    """Turns from the position `first` on."""
    shown, found = turns.from_position(tx, session_pk, first, limit), defaultdict(list)
    for row in findings.of_turns(tx, [(session_pk, turn.number) for turn in shown]):
        found[row.turn_number].append(row.finding)
    return [TimelineTurn(turn, _merged(turn.charges), found[turn.number]) for turn in shown]


def _merged(booked: Iterable[StoredCharge]) -> list[StoredCharge]:
    """A revised turn has several rows for one model. Those priced and stamped alike are one charge."""
    alike: dict[object, StoredCharge] = {}
    for stored in booked:
        key = (
            stored.owner,
            stored.charge._replace(usage=Usage(), cost=None, extras=stored.charge.extras._replace(units=())),
        )
        alike[key] = stored._replace(charge=alike[key].charge.plus(stored.charge)) if key in alike else stored
    return list(alike.values())


def in_time_order(shown: Iterable[TimelineTurn]) -> list[TimelineTurn]:
    """Parlant's turns are numbered as they arrive, so one that came late is out of place."""
    return sorted(shown, key=lambda each: (each.turn.time, each.turn.position))
