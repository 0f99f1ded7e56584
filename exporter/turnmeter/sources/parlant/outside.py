"""What Parlant 3 spends outside any session, such as on evaluating guidelines at start-up.

It is stored under an agent of its own, in turns that take no part in any conversation. The plug-in saves it
in sessions that it makes for that. Without the plug-in it comes from log frames, into a session for each day.
"""

import re
from dataclasses import replace
from datetime import UTC, datetime

from turnmeter.model.sessions import OUTSIDE_AGENT
from turnmeter.sources.parlant.turns import ParlantSession, ParlantTurn

_TIMED_ID = re.compile(r"outside-([0-9]{9,10})")


def dated(turn: ParlantTurn) -> ParlantTurn:
    """A turn of the plug-in's own sessions has no events, and its id says when it began."""
    match = _TIMED_ID.fullmatch(turn.id)
    time = float(match[1]) if match else None
    return replace(turn, start=time, end=time, conversational=False, ended=True, close=True)


def from_frames(turn: ParlantTurn, time: float) -> ParlantSession:
    day = f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}"
    closed = replace(turn, start=time, end=time, ended=True, close=True)
    return ParlantSession(f"{OUTSIDE_AGENT}-{day}", (closed,), agent_id=OUTSIDE_AGENT)
