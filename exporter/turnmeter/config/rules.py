"""Settings for rules."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from turnmeter.clock import DAY
from turnmeter.config.destinations import Destination
from turnmeter.config.values import (
    Amount,
    Count,
    LongDuration,
    Name,
    Percent,
    Ratio,
    Section,
    as_list,
    lower_case,
)
from turnmeter.model.alerts import STANDING
from turnmeter.model.findings import FindingKind
from turnmeter.model.money import to_billionths
from turnmeter.model.times import Period
from turnmeter.model.turns import Session

_T = TypeVar("_T")
_LARGEST_AMOUNT = 10**9  # In billionths, this still fits the ledger's columns.
_LONGEST_WINDOW = 366 * DAY
_count: TypeAdapter[int] = TypeAdapter(Count)


def _one_or_many(value: object) -> object:
    """Unlike `as_list`, this leaves commas alone: an agent's name may hold one."""
    return [value] if isinstance(value, str) else value


def _some(items: tuple[_T, ...]) -> tuple[_T, ...]:
    if not items:
        raise ValueError("is empty; give it a value or leave it out")
    return items


def _word(value: object) -> object:
    text = lower_case(value)
    return text.replace("-", "_").replace(" ", "_") if isinstance(text, str) else text


Text = Annotated[str, Field(min_length=1)]
Choices = Annotated[tuple[Text, ...], BeforeValidator(_one_or_many), AfterValidator(_some)]
To = Annotated[tuple[str, ...], BeforeValidator(as_list)] | None  # None is everywhere; `[]` only the log.
Turns = Annotated[Count, Field(le=100)]
Per = Literal["session", "customer", "agent", "model", "server", "all"]


class Match(Section):
    """Every key that is given must fit. A list fits if any of its values does."""

    server: Choices = ()
    agent: Choices = ()  # A name or an id.
    label: Choices = ()

    def covers(self, server: str, agent: str, agent_id: str, labels: Collection[str]) -> bool:
        return (
            (not self.server or server in self.server)
            and (not self.agent or agent in self.agent or agent_id in self.agent)
            and (not self.label or any(label in labels for label in self.label))
        )

    def covers_session(self, session: Session) -> bool:
        return self.covers(session.server, session.agent, session.agent_id, session.labels)


class _Rule(Section):
    name: Name
    match: Match = Match()
    to: To = None

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name in STANDING:
            raise ValueError(f"{name!r} is the name of a standing alert; choose another")
        return name


class SpendRule(_Rule):
    kind: Literal["spend"] = "spend"
    per: Annotated[Per, BeforeValidator(lower_case)]
    period: Annotated[Period, BeforeValidator(lower_case)] | None = None
    window: LongDuration | None = None
    unit: Annotated[Literal["money", "tokens"], BeforeValidator(lower_case)] = "money"
    limit: Amount
    levels: Annotated[tuple[Percent, ...], BeforeValidator(as_list), AfterValidator(_some)] = (Decimal(100),)
    forecast: bool = False

    @cached_property
    def ceiling(self) -> int:
        """The limit in the ledger's units: billionths or tokens."""
        return int(self.limit) if self.unit == "tokens" else to_billionths(self.limit)

    def caps(self, session: Session) -> bool:
        """Whether this is a budget for the whole of that session."""
        whole = self.per == "session" and not (self.period or self.window)
        return whole and self.match.covers_session(session)

    @field_validator("limit", mode="before")
    @classmethod
    def _in_its_unit(cls, value: object, info: ValidationInfo) -> object:
        if info.data.get("unit") == "tokens":
            try:
                return _count.validate_python(value)
            except ValueError:
                raise ValueError("must be a number of tokens above 0, like 150000 or 150k") from None
        if "token" in str(value).lower():
            raise ValueError("is money unless the rule has `unit: tokens`")
        return value

    @field_validator("limit")
    @classmethod
    def _usable(cls, limit: Decimal, info: ValidationInfo) -> Decimal:
        if to_billionths(limit) <= 0:
            raise ValueError("must be above 0")
        if info.data.get("unit") == "money" and limit > _LARGEST_AMOUNT:
            raise ValueError(f"must be at most {_LARGEST_AMOUNT:,}")
        return limit

    @field_validator("levels")
    @classmethod
    def _ascending(cls, levels: tuple[Decimal, ...]) -> tuple[Decimal, ...]:
        return tuple(sorted(set(levels)))

    @field_validator("window")
    @classmethod
    def _in_range(cls, window: float | None) -> float | None:
        if window is not None and not 10 <= window <= _LONGEST_WINDOW:
            raise ValueError("must be between 10s and 366d")
        return window

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.period and self.window:
            raise ValueError("has both `period` and `window`; keep one")
        if not (self.period or self.window or self.per in ("session", "customer")):
            raise ValueError(f"`per: {self.per}` needs a `period` (day, week or month) or a `window`")
        if self.forecast and not self.period:
            raise ValueError("`forecast` needs a `period` (day, week or month)")
        return self


class PromptGrowthRule(_Rule):
    kind: Literal["prompt_growth"] = "prompt_growth"
    tokens_per_turn: Count = 1000
    turns: Turns = 3


class PromptSizeRule(_Rule):
    kind: Literal["prompt_size"] = "prompt_size"
    limit: Count


class CachedRatioRule(_Rule):
    kind: Literal["cached_ratio"] = "cached_ratio"
    below: Ratio
    turns: Turns = 3


class FindingRule(_Rule):
    kind: Literal["finding"] = "finding"
    findings: Annotated[
        tuple[Annotated[FindingKind, BeforeValidator(_word)], ...],
        BeforeValidator(as_list),
        AfterValidator(_some),
    ] = tuple(FindingKind)


def _plain_kind(value: object) -> object:
    return {**value, "kind": _word(value["kind"])} if isinstance(value, dict) and "kind" in value else value


PromptRule = PromptGrowthRule | PromptSizeRule | CachedRatioRule
Rule = Annotated[
    SpendRule | PromptRule | FindingRule, Field(discriminator="kind"), BeforeValidator(_plain_kind)
]


class StandingAlerts(Section):
    silent_server: bool = True
    unpriced_usage: bool = True
    failing_export: bool = True
    failing_destination: bool = True
    to: To = None


# These are the findings that cost money. Tools fail and time out in healthy systems too.
DEFAULT_RULES: tuple[Rule, ...] = (
    PromptGrowthRule(name="growth"),
    FindingRule(
        name="findings",
        findings=(
            FindingKind.OVERSIZED_RESULT,
            FindingKind.OVERSIZED_VARIABLE,
            FindingKind.PAYLOAD_CAP,
            FindingKind.REPLAY_GROWTH,
            FindingKind.CACHE_BREAK,
            FindingKind.CONTEXT_LIMIT,
        ),
    ),
)


def watches_sessions(rule: Rule) -> bool:
    """Whether each of the rule's alerts is about one session."""
    return rule.per == "session" if isinstance(rule, SpendRule) else not isinstance(rule, FindingRule)


def longest_span(rules: Sequence[Rule]) -> float:
    """How many seconds of charges the rules sum. Retention must keep at least these."""
    days = {"day": 2, "week": 8, "month": 32, None: 0}
    spans = [rule.window or days[rule.period] * DAY for rule in rules if isinstance(rule, SpendRule)]
    return max(spans, default=0)


def check_rules(
    rules: Sequence[Rule], destinations: Sequence[Destination], standing: StandingAlerts | None = None
) -> None:
    """Refuses a `to` that cannot work, and names the field."""
    types = {destination.name: destination.type for destination in destinations}
    uses = [(f"rules[{index}].to", rule.to, watches_sessions(rule)) for index, rule in enumerate(rules)]
    if standing is not None:
        uses.append(("standing_alerts.to", standing.to, False))
    for field, names, per_session in uses:
        for name in names or ():
            if name not in types:
                known = f"choose from {', '.join(types)}" if types else "add it under `destinations`"
                raise ValueError(f"{field}: there is no destination named {name!r}; {known}")
            if types[name] == "parlant" and not per_session:
                raise ValueError(f"{field}: {name!r} acts on a session, and these alerts are not about one")
