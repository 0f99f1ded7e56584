"""A session, and who spends in it."""

from typing import NamedTuple

from turnmeter.model.usage import UNKNOWN, Spend

OUTSIDE_AGENT = "outside-sessions"  # Spends what belongs to no session, in sessions that only hold that.


class Owner(NamedTuple):
    """Who spent something. It is stamped on each charge, and never follows a later change to the session."""

    agent: str = UNKNOWN  # Its name, or its id where the name cannot be read.
    agent_id: str = ""
    customer: str = ""
    release: str = ""
    labels: tuple[str, ...] = ()  # Sorted.

    @property
    def agent_key(self) -> str:
        """What budgets know the agent by, so that renaming it changes nothing."""
        return self.agent_id or self.agent


class Session(NamedTuple):
    server: str
    id: str
    owner: Owner = Owner()


class SessionSpend(NamedTuple):
    """A session that has turns, as it stands now."""

    pk: int
    session: Session
    first_time: float
    last_time: float
    spend: Spend


class FormerOwner(NamedTuple):
    """Where some turns were before their names came."""

    session_pk: int
    agent_id: str


class Activity(NamedTuple):
    """News for the rules: a session has spent or has closed a turn."""

    session_pk: int
    session: Session  # As it is described now.
    owner: Owner  # As stamped on the charges.
    models: tuple[str, ...]  # Those that were charged for, each as `provider:model`.
    time: float  # When the session was last active.
    # The times of its first and last new turn. History and new prices have none.
    since: float | None = None
    until: float | None = None
    moved_from: tuple[FormerOwner, ...] = ()
