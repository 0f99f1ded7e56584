"""What a kind of finding provides, and what it is given."""

from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from turnmeter.config.settings import ContextLimit, Thresholds
from turnmeter.diagnosis.state import PromptBaseline, PromptSample, SessionState
from turnmeter.diagnosis.threads import Miss
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.turns import Finding, ToolCall, Turn
from turnmeter.model.wording import counted


class Explanation(NamedTuple):
    cause: str
    fix: str


class TurnContext(Struct, frozen=True):
    """A whole, metered turn."""

    turn: Turn
    sample: PromptSample
    state: SessionState
    baseline: PromptBaseline  # It still describes the last turn of the same main model.
    first: bool  # There was no such turn, so there is nothing to compare with.
    thresholds: Thresholds
    limits: ContextLimit
    miss: Miss | None  # Of the prompt cache. The state has counted it.


class FindingKind(Protocol):
    """A kind overrides `in_call` or `in_turn`, or neither if a source reports it ready-made."""

    name: str
    headline: str  # It follows the name of what is to blame: "Tool `grep` returned an oversized result".
    blames: Literal["tool", "variable", "prompt"] = "tool"  # A finding about the prompt may name a tool too.
    alerts_by_default: bool = True

    def in_call(self, call: ToolCall, thresholds: Thresholds) -> Finding | None:
        """It is asked once the turn has closed."""
        return None

    def in_turn(self, context: TurnContext) -> Finding | None:
        """It may keep what it needs for the next turn in the context's `state` and `baseline`."""
        return None

    def is_urgent(self, finding: Finding, profile: SourceProfile) -> bool:
        """Whether it breaks a turn, or is a warning of Parlant's own. It then alerts whatever it costs."""
        return False

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation: ...


def size_text(finding: Finding) -> str:
    if finding.tokens is None:
        return f"more than {counted(finding.limit, 'token')}" if finding.limit else "too many tokens"
    over = f", over the limit of {finding.limit:,}" if finding.limit else ""
    return counted(finding.tokens, "token") + over


WRAP_IN_SDK_TOOL = "call it from an SDK tool of your own whose lifespan is `response`"


def shrink_results(profile: SourceProfile, tool: str) -> str:
    if profile.is_coding_agent:
        return "Ask for narrower reads and quieter commands, and compact the session after a large result."
    if profile.has_lifespans and not profile.is_sdk_tool(tool):
        return f"Have its service return fewer fields, or {WRAP_IN_SDK_TOOL}."
    if profile.has_lifespans:
        return "Return fewer fields, or set its lifespan to `response`."
    return "Return fewer fields, or trim its old results from the history now and then."
