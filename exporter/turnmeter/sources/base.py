"""What a source provides, and what it is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from turnmeter.config.settings import CoreSettings
from turnmeter.jobs import Job, JobGroup
from turnmeter.ledger.servers import ServerRow
from turnmeter.model.sessions import SourceProfile
from turnmeter.pipeline.store import Store

if TYPE_CHECKING:
    from fastapi import APIRouter


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerStatus:
    """How one server is doing, and what its figures leave out."""

    row: ServerRow
    title: str = ""  # What kind of server it is, for people.
    healthy: bool | None = True  # None if it is no longer configured.
    problem: str | None = None
    misses: tuple[str, ...] = ()
    blind: bool = False  # The ledger may lack its latest usage, so silence is no evidence.
    silent_after: float | None = None  # For a server that is polled: how long it may go without an answer.
    log_streams_connected: int = 0
    log_problem: str | None = None
    no_usage: str | None = None  # Why it has sessions but no usage at all, and what to do.
    fix_for_unmetered: str = "Send `usage` with each record."
    fix_for_skipped: str = "The sender is told why, under `rejected`."


class Source(Protocol):
    """A source stores from its jobs, its routes or both. The store has the settings and the clock too."""

    profile: SourceProfile
    usage_source: str | None = None  # How its usage arrives, if that is always the same.

    def servers(self, settings: CoreSettings) -> Sequence[str]:
        """The names that it stores under."""
        return [self.profile.name]

    def jobs(self, store: Store) -> Sequence[Job | JobGroup]:
        return ()

    def routes(self, store: Store) -> "APIRouter | None":
        """They have their whole paths. Like the API, they need the token and answer in JSON."""
        return None

    def status(self, row: ServerRow, settings: CoreSettings, now: float) -> ServerStatus:
        return ServerStatus(row=replace(row, kind=self.profile.name, usage_source=self.usage_source))
