"""Parlant 4 runs a background tool, and the reply to its result, under traces of their own.

Their events name the turn that started them. Here they become news of that turn, so that they are not taken
for turns of the conversation.
"""

from collections.abc import Sequence
from dataclasses import replace

from turnmeter.ledger import follow_ups, turns
from turnmeter.ledger.database import Transaction
from turnmeter.sources.parlant.records import UsageSource
from turnmeter.sources.parlant.turns import ParlantSession, ParlantTurn


def join_follow_ups(
    tx: Transaction, server: str, updates: Sequence[ParlantSession]
) -> tuple[list[ParlantSession], dict[str, str]]:
    """Returns the updates, and the turn of each follow-up that the ledger does not know of yet."""
    known = follow_ups.turns_of(tx, server, [turn.id for update in updates for turn in update.turns])
    new: dict[str, str] = {}
    for update in updates:
        if claims := {turn.id: turn.follows for turn in update.turns if turn.follows}:
            booked = turns.booked_ids(tx, server, update.id, [*claims, *claims.values()])
            present = booked | {turn.id for turn in update.turns if not (turn.follows or turn.id in known)}
            # A trace stays a turn of its own if it was booked as one, or if its turn is not to be found.
            new |= {trace: turn for trace, turn in claims.items() if turn in present and trace not in booked}
    turn_of = new | known
    if not turn_of:
        return list(updates), {}
    joined = [
        replace(
            update,
            turns=(
                *(turn for turn in update.turns if turn.id not in turn_of),
                *(_as_part(turn, turn_of[turn.id]) for turn in update.turns if turn.id in turn_of),
            ),
        )
        for update in updates
    ]
    return joined, new


def _as_part(news: ParlantTurn, turn: str) -> ParlantTurn:
    return ParlantTurn(
        turn,
        source=news.source and UsageSource.FOLLOW_UP,
        readings=tuple(reading._replace(request_id=news.id) for reading in news.readings),
        sightings=news.sightings,
        cancelled=news.cancelled,
        compacted=news.compacted,
    )
