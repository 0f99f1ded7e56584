"""The ledger's rows as values, for whatever reads or writes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from sqlalchemy import Row

from turnmeter.model.findings import Finding, FindingKind, load_finding
from turnmeter.model.tools import Lifespan, Outcome, Replay, Sighting, ToolCall, load_sighting
from turnmeter.model.turns import Session, UsageSource
from turnmeter.model.usage import Charge, Origin, Totals, Usage

_NOTHING = Totals()
_totals = itemgetter(*Totals._fields)
_usage = itemgetter(*Usage._fields)


def totals_of(row: "Row[*tuple[Any, ...]]") -> Totals:
    return Totals._make(map(int, _totals(row._mapping)))


def charge_of(row: Row[Any]) -> Charge:
    usage = Usage._make(_usage(row._mapping))
    return Charge(row.provider, row.model, usage, row.cost, Origin(row.origin), row.estimated)


def finding_of(row: Row[Any]) -> Finding:
    return Finding(FindingKind(row.kind), row.tool, row.tokens, row.limit, row.cost, row.detail)


@dataclass(slots=True)
class TurnTools:
    """A turn's tool activity: what was heard, and what has been booked from it."""

    sightings: list[Sighting] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)  # Findings that no call implies.
    calls: list[ToolCall] = field(default_factory=list)
    found: list[tuple[str, str]] = field(default_factory=list)  # Kind and tool of each observed finding.
    replays: list[Replay] = field(default_factory=list)

    def dump(self) -> dict[str, Any] | None:
        return {name: items for name in self.__slots__ if (items := getattr(self, name))} or None

    @classmethod
    def load(cls, stored: Mapping[str, Any] | None) -> "TurnTools":
        if not stored:
            return cls()
        return cls(
            [load_sighting(item) for item in stored.get("sightings", ())],
            [load_finding(item) for item in stored.get("warnings", ())],
            [
                ToolCall(tool, time, Outcome(outcome), lifespan and Lifespan(lifespan), *rest)
                for tool, time, outcome, lifespan, *rest in stored.get("calls", ())
            ],
            [(kind, tool) for kind, tool in stored.get("found", ())],
            [Replay(*item) for item in stored.get("replays", ())],
        )


@dataclass(slots=True)
class SessionRow:
    pk: int
    session: Session
    first_time: float | None = None
    last_time: float | None = None
    totals: Totals = _NOTHING
    findings: dict[str, int] = field(default_factory=dict)
    trend: dict[str, Any] | None = None
    last_turn_number: int = 0
    retired_turns: int = 0
    next_offset: int = 0
    spare_message_tokens: int = 0
    version: str | None = None

    @classmethod
    def of(cls, row: Row[Any]) -> "SessionRow":
        return cls(
            row.pk,
            Session(row.server, row.id, row.agent, row.agent_id, row.customer, tuple(row.labels)),
            row.first_time,
            row.last_time,
            totals_of(row),
            row.findings,
            row.trend,
            row.last_turn_number,
            row.retired_turns,
            row.next_offset,
            row.spare_message_tokens,
            row.version,
        )


@dataclass(slots=True)
class TurnRow:
    session_pk: int
    number: int
    id: str
    start: float
    time: float
    totals: Totals = _NOTHING
    source: UsageSource | None = None
    main_model: str | None = None
    prompt_tokens: int | None = None
    history: bool = False
    warmup: bool = True
    ended: bool = False
    lower_bound: bool = False
    failed: bool = False
    compacted: bool = False
    message_tokens: int = 0
    late: int = 0
    open_since: float | None = None
    tools: TurnTools = field(default_factory=TurnTools)
    cancelled: bool = False

    @property
    def closed(self) -> bool:
        return self.totals.turns > 0

    @classmethod
    def of(cls, row: Row[Any]) -> "TurnRow":
        return cls(
            row.session_pk,
            row.number,
            row.id,
            row.start,
            row.time,
            totals_of(row),
            row.source and UsageSource(row.source),
            row.main_model,
            row.prompt_tokens,
            row.history,
            row.warmup,
            row.ended,
            row.lower_bound,
            row.failed,
            row.compacted,
            row.message_tokens,
            row.late,
            row.open_since,
            TurnTools.load(row.tools),
            row.cancelled,
        )
