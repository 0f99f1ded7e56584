"""A finding: something that was seen to be wrong."""

from collections.abc import Mapping
from typing import NamedTuple

from turnmeter.model.sessions import Session
from turnmeter.model.tools import Outcome, bare_name

OVERSIZED_VARIABLE = "oversized_variable"
_FAILURES = frozenset(Outcome)


class Finding(NamedTuple):
    kind: str  # The name of a `diagnosis.findings` kind.
    tool: str = ""  # The variable's name for `oversized_variable`; empty if nothing is to blame.
    tokens: int | None = None
    limit: int | None = None
    cost: int | None = None  # What it wasted, as an estimate.
    detail: Mapping[str, str | int] = {}  # Evidence for the advice: names and numbers only.

    @property
    def identity(self) -> tuple[str, str]:
        """What stays the same when later news gives the tool's service, or the reason of its failure."""
        return bare_name(self.tool), "failure" if self.kind in _FAILURES else self.kind


def names_tool(kind: str, tool: str) -> bool:
    """Whether such a finding counts against a tool."""
    return bool(tool) and kind != OVERSIZED_VARIABLE


Alike = tuple[str, str, str]  # The server, kind and tool that findings share.


class LocatedFinding(NamedTuple):
    """A finding, and where it was seen."""

    server: str
    time: float
    finding: Finding
    session_pk: int | None
    session: Session | None  # None if its trace belongs to no known session.

    @property
    def alike(self) -> Alike:
        return self.server, self.finding.kind, self.finding.tool
