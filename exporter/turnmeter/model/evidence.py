"""What the rules read of sessions and their spend."""

import operator
from typing import NamedTuple

from turnmeter.model.findings import Finding
from turnmeter.model.turns import Session


class Used(NamedTuple):
    """What a budget's subject has used."""

    cost: int = 0  # Of what is priced.
    tokens: int = 0
    unpriced_tokens: int = 0
    requests: int = 0

    def plus(self, other: "Used") -> "Used":
        return Used._make(map(operator.add, self, other))

    def minus(self, other: "Used") -> "Used":
        return Used._make(map(operator.sub, self, other))

    def of(self, unit: str) -> int:
        return self.tokens if unit == "tokens" else self.cost


class TurnStats(NamedTuple):
    """A closed turn, as the rules see it."""

    model: str | None  # Its main model. None if it has no usage.
    prompt_tokens: int | None
    input_tokens: int
    cache_read_tokens: int
    output_tokens: int
    cost: int
    warmup: bool
    lower_bound: bool
    compacted: bool

    @property
    def counts(self) -> bool:
        return bool(self.prompt_tokens) and not (self.warmup or self.lower_bound)


class LocatedFinding(NamedTuple):
    """A finding, and where it was seen."""

    server: str
    time: float
    finding: Finding
    session_pk: int | None
    session: Session | None
