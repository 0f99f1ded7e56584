"""Closes turns that have gone quiet, for a source that cannot tell when a turn is over."""

from turnmeter.booking.bookkeeper import Bookkeeper
from turnmeter.ledger import turns
from turnmeter.ledger.turns import UnsettledTurn
from turnmeter.model.sources import SourceProfile
from turnmeter.model.turns import SessionUpdate, TurnUpdate


def close_quiet_turns(bookkeeper: Bookkeeper, server: str, profile: SourceProfile, quiet: float) -> None:
    """Closes each open turn of the server that has had no news for `quiet` seconds. Blocks."""
    before, tried = bookkeeper.clock() - quiet, set[UnsettledTurn]()
    while True:
        with bookkeeper.ledger.read() as tx:
            waiting = turns.unsettled(tx, server).values()
        due = [turn for turn in waiting if (turn.open_since or 0) <= before and turn not in tried]
        if not due:
            return
        bookkeeper.book(
            server, profile, [SessionUpdate(turn.session, (TurnUpdate(turn.id, close=True),)) for turn in due]
        )
        tried.update(due)
