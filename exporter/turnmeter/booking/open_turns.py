"""A session's diagnosis as it will stand once its open turn has closed."""

from dataclasses import replace

from turnmeter.booking.draft import TurnDraft
from turnmeter.diagnosis.analyst import Analyst
from turnmeter.diagnosis.state import SessionState
from turnmeter.ledger import turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.sources import SourceProfile
from turnmeter.model.turns import TurnUpdate

_LATEST = 3


def present_state(tx: Transaction, row: SessionRow, profile: SourceProfile, analyst: Analyst) -> SessionState:
    """An open turn's cost is in the totals already, so without it every share would look too small."""
    state = SessionState.load(row.state)
    state.turn_is_request = profile.turn_is_request
    for turn, charges in turns.from_number(tx, row.pk, row.last_turn_number - _LATEST + 1, _LATEST):
        if charges and not turn.closed:
            draft = TurnDraft(replace(turn), charges, profile)
            draft.take(TurnUpdate(turn.id, close=True), row.session, analyst.pricer, turn.time)
            analyst.observe(state, draft.finish(analyst.thresholds, analyst.pricer, turn.time))
    return state
