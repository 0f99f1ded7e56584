"""A session, who spends in it, and the kind of source that it comes from."""

from collections.abc import Sequence
from typing import NamedTuple

from turnmeter.model.usage import UNKNOWN, Spend

OUTSIDE_AGENT = "outside-sessions"  # Spends what belongs to no session, in sessions that only hold that.
CODING_AGENTS = ("claude-code", "codex", "gemini-cli")


class SourceProfile(NamedTuple):
    """It is stored with each server, so a server that is no longer configured is still explained rightly."""

    name: str
    # Each turn is one model request, as in a tool loop. Such turns may arrive in any order.
    turn_is_request: bool = True
    has_history: bool = False  # What a server finished before it was first seen stays out of the counters.
    has_trace_ids: bool = False  # A turn's id is the id of its trace, which its spans then join.
    has_lifespans: bool = False  # A tool can say how long its result stays in the history.
    has_payload_cap: bool = False  # A result that is too large makes its call fail.
    # If there are any, those two hold only for these services. OpenAPI and MCP tools have neither.
    sdk_services: Sequence[str] = ()
    # Its turns come from spans. So they have exact times and need no span of ours, but list no new results.
    is_traced: bool = False
    is_coding_agent: bool = False  # Its user cannot change its prompt, its tools or its history.

    def of_agent(self, agent: str | None) -> "SourceProfile":
        return self._replace(is_coding_agent=True) if agent in CODING_AGENTS else self

    def is_sdk_tool(self, tool: str) -> bool:
        service, colon, _ = tool.partition(":")
        return not (colon and self.sdk_services) or service in self.sdk_services


class Owner(NamedTuple):
    """Who spent something. Each charge keeps its own, whatever is later said of the session."""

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
    owner: Owner  # That of the charges.
    models: tuple[str, ...]  # Those that were charged for, each as `provider:model`.
    time: float  # When the session was last active.
    # The times of its first and last new turn. History and new prices have none.
    since: float | None = None
    until: float | None = None
    moved_from: tuple[FormerOwner, ...] = ()
