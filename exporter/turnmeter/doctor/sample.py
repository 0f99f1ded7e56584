"""Reads a few recent sessions, one request at a time, to learn what a server records."""

from dataclasses import dataclass, field
from typing import Any

from turnmeter.errors import BadRecord
from turnmeter.ledger.sessions import Position
from turnmeter.sources.parlant.api import Page, ParlantApi
from turnmeter.sources.parlant.sessions import (
    ListedSession,
    ParlantVersion,
    kind_of,
    read_listed,
    read_session,
)
from turnmeter.sources.parlant.turns import ParlantTurn

SESSIONS = 8


@dataclass(slots=True)
class Sample:
    kind: ParlantVersion | None = None  # A server without sessions cannot be told apart.
    turns: list[ParlantTurn] = field(default_factory=list)
    bad_records: int = 0

    def add(self, session_id: str, body: dict[str, Any], events: list[Any], now: float) -> None:
        kind = self.kind or ParlantVersion.PARLANT3
        read = read_session(session_id, body, events, Position(), kind, lambda _text: 0, now)
        self.turns += read.update.turns
        self.bad_records += len(read.bad_marks) + read.bad_events


async def take_sample(api: ParlantApi, page: Page, now: float) -> Sample:
    """`page` is the listing, newest first."""
    sample, items = Sample(), []
    for entry in page.items:
        try:
            items.append(read_listed(entry))
        except BadRecord:
            sample.bad_records += 1
    if items:
        sample.kind = kind_of(items[0].body, listed=True)
    for position, item in enumerate(_one_of_each_agent_first(items)):
        # Parlant 3's listing holds the plug-in's records, at no further cost.
        if sample.kind is ParlantVersion.PARLANT3:
            events = await api.events(item.id, 0) if position < SESSIONS else None
            sample.add(item.id, item.body, events or [], now)
        elif position < SESSIONS and (body := await api.session(item.id)):
            sample.kind = kind_of(body)
            sample.add(item.id, body, await api.events(item.id, 0) or [], now)
    return sample


def _one_of_each_agent_first(items: list[ListedSession]) -> list[ListedSession]:
    """Agents can differ in their models."""
    newest = {str(item.body.get("agent_id")): item.id for item in reversed(items)}
    firsts = set(newest.values())
    return sorted(items, key=lambda item: item.id not in firsts)
