"""All that is kept of a span or a log. It holds names and numbers, and no content."""

from collections.abc import Sequence
from typing import NamedTuple

from turnmeter.model.turns import Prompt


class Names(NamedTuple):
    """Each is empty where the span does not say."""

    session: str = ""
    agent: str = ""
    customer: str = ""
    release: str = ""
    # By the attributes that the operator has named. They outrank the others, on whichever span they are.
    own_session: str = ""
    own_customer: str = ""
    model: str = ""  # Codex names it only on an ancestor.


class Counts(NamedTuple):
    """None is a count that the span lacks, which is not the same as zero."""

    input: int | None = None  # With the cache.
    output: int | None = None  # With reasoning.
    read: int | None = None
    write: int | None = None
    hourly: int | None = None
    reasoning: int | None = None


class Request(NamedTuple):
    """One span's account of a model request."""

    counts: Counts = Counts()
    provider: str = ""
    model: str = ""
    response_id: str = ""
    service_tier: str = ""
    is_cut: bool = False  # It did not reach its end, so its counts may be short.
    is_refused: bool = False
    has_failed: bool = False
    assumptions: Sequence[str] = ()
    prompt: Prompt | None = None
    is_aside: bool = False  # It is no part of the conversation, as when it asks for a title.
    unread: str = ""  # If it has no counts that can be read: its emitter, and its keys that may be counts.


class Facts(NamedTuple):
    names: Names = Names()
    resource: int = 0  # A digest of its attributes, and so of the process.
    resource_names: Names = Names()
    service: str = ""
    tool: str = ""
    request: Request | None = None
    is_log: bool = False
    result_tokens: int | None = None  # Of a tool's result, by the size that the agent reports.
