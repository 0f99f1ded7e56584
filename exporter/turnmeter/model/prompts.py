"""A tool loop's request without its content."""

import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from turnmeter.model.usage import MAX_TOKENS

MAX_MESSAGES = 512
_Count = Annotated[int, Meta(ge=0, le=MAX_TOKENS)]


class ToolResult(Struct, frozen=True, gc=False):
    tool: str
    tokens: _Count
    message: _Count = 0  # The index of the message that holds it.


class Prompt(NamedTuple):
    """It is stored with its turn, so it is small. Its hashes are only good for comparing."""

    request_bytes: int = 0
    message_count: int = 0
    system: int | None = None
    tools: int | None = None
    messages: bytes = b""  # Two bytes each. A collision only makes the next changed message take the blame.
    held: Mapping[str, int] = {}  # The tokens of each tool's results in the request, old and new.
    sizes: bytes = b""  # Two bytes of each result's size, to tell when it has left the history.
    # A traced source does not know which results are new, and gives these for `diagnosis.new_results`.
    unanswered: Sequence[ToolResult] = ()  # The results that follow the model's last reply.
    ran: Sequence[str] = ()  # The tools that have run since the request before.
    asks: Sequence[str] = ()  # Those that this request's reply calls.

    @classmethod
    def of(
        cls,
        *,
        system: str | None,
        tools: str | None,
        messages: Sequence[str],
        results: Sequence[ToolResult],
        request_bytes: int = 0,
        message_count: int = 0,
    ) -> "Prompt":
        """The texts are fingerprints."""
        held: dict[str, int] = {}
        for result in results:
            held[result.tool] = held.get(result.tool, 0) + result.tokens
        return cls(
            request_bytes=request_bytes,
            message_count=message_count or len(messages),
            system=None if system is None else zlib.crc32(system.encode()),
            tools=None if tools is None else zlib.crc32(tools.encode()),
            messages=_two_bytes_each([*map(zlib.crc32, map(str.encode, messages[:MAX_MESSAGES]))]),
            held=held,
            sizes=_two_bytes_each([result.tokens for result in results]),
        )

    @property
    def lists_results(self) -> bool:
        return bool(self.held or self.messages)

    def holds(self, tool: str, tokens: int) -> bool:
        return tool in self.held and (tokens & 0xFFFF,) in struct.iter_unpack(">H", self.sizes)


def _two_bytes_each(numbers: Sequence[int]) -> bytes:
    """The lowest two."""
    return memoryview(struct.pack(f">{len(numbers)}Q", *numbers)).cast("H")[3::4].tobytes()
