"""A finding: something that was seen to be wrong."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple


class FindingKind(StrEnum):
    OVERSIZED_RESULT = "oversized_result"
    DEMOTED_RESULT = "demoted_result"
    OVERSIZED_VARIABLE = "oversized_variable"
    PAYLOAD_CAP = "payload_cap"
    TOOL_ERROR = "tool_error"
    TOOL_TIMEOUT = "tool_timeout"
    REPLAY_GROWTH = "replay_growth"
    CACHE_BREAK = "cache_break"
    CONTEXT_LIMIT = "context_limit"


class Finding(NamedTuple):
    kind: FindingKind
    tool: str = ""  # The variable's name for `oversized_variable`; empty if nothing is to blame.
    tokens: int | None = None
    limit: int | None = None
    cost: int | None = None  # What it wasted, as an estimate.
    detail: Mapping[str, str | int] = {}  # Evidence for the advice: names and numbers only.


def load_finding(stored: list[Any]) -> Finding:
    return Finding(FindingKind(stored[0]), *stored[1:])
