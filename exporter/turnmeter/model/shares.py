"""What a turn's tokens were spent on, and the sums of that."""

import operator
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace


class Kind(StrEnum):
    # These are parts of the bill, and do not overlap.
    INSTRUCTIONS = "instructions"
    MESSAGES = "messages"
    REPLIES = "replies"
    FIRST_SEND = "first"  # Of a tool's new results.
    REPLAY = "replay"  # Of a tool's earlier results.
    OUTPUT = "output"
    # These cut across the parts.
    CONTEXT = "context"  # A variable or a retriever.
    LOSS = "loss"  # What missed the cache, by its cause. Its cost is what it cost above cache reads.
    MODEL = "model"  # What a change of model added. Its name is `provider:model` of the earlier one.
    CAP = "cap"  # What a limit on the size of a tool's results would have saved.
    TRIM = "trim"  # What trimming a tool's results would have saved, less the cache that it would break.


BILL_KINDS = frozenset(list(Kind)[:6])
PART_NAMES = ("instructions", "messages", "replies", "results", "output")


class Share(Struct, frozen=True, array_like=True, gc=False):
    """Some of one model's tokens in one turn. It says how they were billed, so that it can be repriced."""

    kind: Kind
    name: str  # Of the tool, variable or cause. Empty for the other kinds.
    model: str
    tokens: int
    read: int = 0  # How many of them came from the cache.
    written: int = 0
    cost: int | None = None

    def negated(self) -> "Share":
        return replace(self, tokens=-self.tokens, cost=self.cost and -self.cost)


class Replay(NamedTuple):
    """What one turn's requests spent on re-reading one tool's kept results. An estimate."""

    tool: str
    tokens: int
    cost: int | None


def replays_in(shares: Iterable[Share]) -> list[Replay]:
    """What is priced stays apart from what is not."""
    sums: dict[tuple[str, bool], list[int]] = {}
    for share in shares:
        if share.name and share.kind == "replay":
            figures = sums.setdefault((share.name, share.cost is None), [0, 0])
            figures[0] += share.tokens
            figures[1] += share.cost or 0
    return [
        Replay(tool, tokens, None if unpriced else cost) for (tool, unpriced), (tokens, cost) in sums.items()
    ]


class Parts(NamedTuple):
    """A sum of shares. Whatever a cost has beyond the five parts is `other`."""

    instructions_tokens: int = 0
    instructions_cost: int = 0
    messages_tokens: int = 0
    messages_cost: int = 0
    replies_tokens: int = 0
    replies_cost: int = 0
    results_tokens: int = 0
    results_cost: int = 0
    output_tokens: int = 0
    output_cost: int = 0
    lost_tokens: int = 0
    lost_cost: int = 0
    model_change_tokens: int = 0  # Those that were sent to a later model.
    model_change_cost: int = 0

    @classmethod
    def of(cls, shares: Iterable[Share]) -> "Parts":
        sums = [0] * len(cls._fields)
        for share in shares:
            if (place := _PLACES.get(share.kind)) is not None:
                sums[place] += share.tokens
                sums[place + 1] += share.cost or 0
        return cls._make(sums)

    def plus(self, other: "Parts") -> "Parts":
        return Parts._make(map(operator.add, self, other))

    def breakdown(self, tokens: int, cost: int) -> dict[str, tuple[int, int]]:
        """The tokens and cost of each part of a whole, which they add up to."""
        parts = {
            name: (getattr(self, f"{name}_tokens"), getattr(self, f"{name}_cost")) for name in PART_NAMES
        }
        told_tokens, told_cost = map(sum, zip(*parts.values(), strict=True))
        return parts | {"other": (tokens - told_tokens, cost - told_cost)}


_PLACES = {
    kind: Parts._fields.index(f"{name}_tokens")
    for kind, name in {
        **{kind: kind.value for kind in (Kind.INSTRUCTIONS, Kind.MESSAGES, Kind.REPLIES, Kind.OUTPUT)},
        **dict.fromkeys((Kind.FIRST_SEND, Kind.REPLAY), "results"),
        Kind.LOSS: "lost",
        Kind.MODEL: "model_change",
    }.items()
}
