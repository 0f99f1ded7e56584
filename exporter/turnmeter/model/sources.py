"""What shared code needs to know of a source. It asks this profile, and never a server's name."""

from collections.abc import Sequence
from typing import NamedTuple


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

    def is_sdk_tool(self, tool: str) -> bool:
        service, colon, _ = tool.partition(":")
        return not (colon and self.sdk_services) or service in self.sdk_services
