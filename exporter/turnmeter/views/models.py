"""The JSON of the API and of `turnmeter report`. Fields may be added, but never changed or removed."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, Field

from turnmeter.alerts.figures import exact, unit_name
from turnmeter.alerts.rules import spend
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model import usage
from turnmeter.model.money import decimal_text
from turnmeter.model.queries import KEYS, Key
from turnmeter.model.times import iso
from turnmeter.model.turns import BlameKind, Lifespan, Outcome, StoredCharge, ToolUse
from turnmeter.model.usage import assumption_text
from turnmeter.sources.base import ServerStatus
from turnmeter.views import tools
from turnmeter.views.bills import AgentBill, Breakdown, SessionBill, TimelineTurn
from turnmeter.views.spend import SpendRow


def _converting(write: Callable[[Any], str]) -> BeforeValidator:
    """FastAPI checks a reply again, when it is text already."""
    return BeforeValidator(lambda value: write(value) if isinstance(value, int | float) else value)


Money = Annotated[str, Field(pattern=r"^-?\d+(\.\d+)?$", examples=["0.00111"]), _converting(decimal_text)]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"}), _converting(iso)]
Name = Annotated[str | None, BeforeValidator(lambda name: name or None)]


class Model(BaseModel, from_attributes=True):
    """Its fields are taken from the product's own records, by name."""

    @classmethod
    def join(cls, *records: object, **given: Any) -> Self:
        """Each field that is not `given` comes from the first record that has it."""
        for name in cls.model_fields.keys() - given.keys():
            given[name] = next(getattr(each, name) for each in records if hasattr(each, name))
        return cls(**given)


def known_replay_cost(sums: usage.Totals | ToolUse) -> int | None:
    unpriced = sums.unpriced_replayed_tokens if isinstance(sums, ToolUse) else sums.unpriced_tokens
    return None if unpriced and sums.replayed_tokens and not sums.replay_cost else sums.replay_cost


class Problem(Model):
    detail: str


class Totals(Model):
    turns: int = Field(description="Closed turns. An open turn may already have added to the rest.")
    requests: int = Field(description="Metered model requests.")
    input_tokens: int = Field(description="Includes cache reads and cache writes.")
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int = Field(description="Includes reasoning.")
    cached_ratio: float | None = Field(description="Cache reads over input; null if there is no input.")
    currency: str
    cost: Money | None = Field(description="Of what is priced; null if nothing is.")
    reported_cost: Money = Field(description="The part of `cost` that the source gave.")
    computed_cost: Money = Field(description="The part of `cost` that is tokens times a price.")
    estimated_cost: Money = Field(description="The part of `cost` that rests on an assumption.")
    lower_bound_cost: Money = Field(description="How much of `cost` belongs to lower-bound turns.")
    unpriced_tokens: int = Field(description="Tokens of models with no price, which `cost` leaves out.")
    unmetered_turns: int = Field(description="Turns for which the source gave no usage.")
    unmetered_requests: int = Field(description="Requests known to be missing from the other figures.")
    lower_bound_turns: int = Field(description="Turns that may have used more, such as cancelled ones.")
    replayed_tokens: int = Field(description="Input spent on re-reading kept tool results. An estimate.")
    replay_cost: Money | None = Field(description="What those tokens cost; null if they are unpriced.")
    findings: dict[str, int] = Field(description="Counts by kind.")

    @classmethod
    def build(
        cls, totals: usage.Totals, findings: Mapping[str, int], currency: str, *records: object, **more: Any
    ) -> Self:
        more |= {"cost": totals.known_cost, "replay_cost": known_replay_cost(totals)}
        return cls.join(totals, *records, currency=currency, findings=dict(sorted(findings.items())), **more)


class Owner(Model):
    agent: str
    agent_id: str
    customer: Name
    release: Name
    labels: list[str]


class Session(Totals):
    server: str
    id: str
    agent: str
    agent_id: str
    customer: Name
    labels: list[str]
    first_time: Time | None
    last_time: Time | None
    release: Name

    @classmethod
    def of(cls, row: SessionRow, currency: str, **more: Any) -> Self:
        return cls.build(row.totals, row.findings, currency, row, row.session, row.session.owner, **more)


class Sessions(Model):
    items: list[Session]
    next_cursor: str | None


class Charge(Owner):
    """Its owner is as it was when it was stored, whatever has been said of the session since."""

    provider: str = Field(description="Empty if the source does not say.")
    model: str
    requests: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int = Field(description="Part of `cache_write_tokens`.")
    output_tokens: int
    reasoning_tokens: int = Field(description="Part of `output_tokens`.")
    cost: Money | None = Field(description="Null if unpriced.")
    origin: usage.Origin
    estimated: bool
    service_tier: Name
    request_id: Name
    region: Name = Field(description="Where the request had to run; null if it could run anywhere.")
    units: dict[str, int] = Field(description="Counts that may have prices of their own: audio, searches.")
    assumptions: list[str] = Field(description="Why the cost is an estimate.")

    @classmethod
    def of(cls, stored: StoredCharge) -> Self:
        charge = stored.charge
        shown = {"units": dict(charge.extras.units), "assumptions": map(assumption_text, charge.assumptions)}
        return cls.join(charge, charge.usage, charge.extras, stored.owner, **shown)


class ToolCall(Model):
    tool: str
    time: Time
    outcome: Outcome
    lifespan: Lifespan | None
    tokens: int | None = Field(description="Of the result; null if its size is not known.")
    payload_bytes: int | None
    kept: bool = Field(description="The result stays in the history for later turns.")
    estimated: bool = Field(description="`tokens` is worked out from the prompt's growth.")


class Replay(Model):
    tool: str
    tokens: int
    cost: Money | None


class Turn(Totals):
    id: str
    number: int = Field(description="Counts from 1 in its session, in the order in which turns happened.")
    start: Time
    time: Time = Field(description="When it ended.")
    usage_source: str | None = Field(
        description="record, metadata, logs, push or spans; null if it is unmetered."
    )
    main_model: str | None = Field(description="The `provider:model` with most input.")
    prompt_tokens: int | None = Field(description="That model's mean input per request.")
    closed: bool
    history: bool
    warmup: bool
    lower_bound: bool
    failed: bool
    compacted: bool
    stop_reason: str | None = Field(description="handed_off or budget_denied, if the agent was stopped.")
    charges: list[Charge]
    tool_calls: list[ToolCall]
    replays: list[Replay]

    @classmethod
    def of(cls, detail: TimelineTurn, currency: str) -> Self:
        turn, found = detail.turn, Counter(finding.kind for finding in detail.findings)
        renamed = {"number": turn.position, "usage_source": turn.source, "tool_calls": turn.calls}
        charges = map(Charge.of, detail.charges)
        return cls.build(turn.totals, found, currency, turn, charges=charges, **renamed)


class Blame(Model):
    tool: str = Field(description="Empty unless `kind` is `tool`.")
    cause: str
    fix: str
    kind: BlameKind
    title: str
    cost: Money | None = Field(description="An estimate; null if it is unpriced.")
    share: float = Field(description="Of the cost or, if there is none, of the tokens.")
    turn: int | None = Field(description="Where it matters.")


class Part(Model):
    tokens: int
    cost: Money


def breakdown_of(breakdown: Breakdown) -> dict[str, Part]:
    return {name: Part.join(tokens=tokens, cost=cost) for name, (tokens, cost) in breakdown.items()}


class Misses(Part):
    misses: int


class CacheLoss(Part):
    """What missed a cache that an earlier request had filled, and what that cost above cache reads."""

    causes: dict[str, Misses] = Field(
        description="By system, tools, message, trimming, model, pause or unknown."
    )


class Result(Model):
    turn: int
    tool: str
    tokens: int
    cost: Money | None = Field(description="Its first send and its replays.")


class SessionDetail(Session):
    blame: Blame | None = Field(description="The main cause of its cost; null if nothing stands out.")
    causes: list[Blame] = Field(description="All that stand out, the main one first.")
    breakdown: dict[str, Part] = Field(description="The parts of the bill, whose costs add up to `cost`.")
    breakdown_notes: list[str] = Field(description="What the breakdown cannot tell.")
    cache_loss: CacheLoss
    top_results: list[Result] = Field(description="The most expensive single results.")
    retired_turns: int = Field(description="Turns that retention has removed from `timeline`.")
    timeline: list[Turn] = Field(description="Oldest first.")
    next_cursor: str | None = Field(description="For the rest of `timeline`.")


def bill_fields(bill: SessionBill) -> dict[str, Any]:
    """Those of a SessionDetail."""
    losses = {
        cause: {"tokens": each.tokens, "cost": each.cost or 0, "misses": each.count}
        for cause, each in bill.losses.items()
    }
    lost = {name: sum(each[name] for each in losses.values()) for name in Part.model_fields}
    return {
        "blame": next(iter(bill.causes), None),
        "causes": bill.causes,
        "breakdown": breakdown_of(bill.breakdown),
        "breakdown_notes": bill.missing,
        "cache_loss": {**lost, "causes": losses},
        "top_results": bill.top_results,
    }


class Agent(Model):
    server: str
    agent: str
    cost: Money | None
    breakdown: dict[str, Part]
    cache_loss: Part

    @classmethod
    def of(cls, bill: AgentBill) -> Self:
        parts, lost = breakdown_of(bill.breakdown), Part.join(tokens=bill.lost[0], cost=bill.lost[1])
        return cls.join(bill, cost=bill.spend.known_cost, breakdown=parts, cache_loss=lost)


class Server(Totals):
    name: str
    sessions: int
    kind: str | None = Field(
        description="parlant4, parlant4_alpha, parlant3, push or otlp; null until it answers."
    )
    usage_source: str | None = Field(description="record, metadata, logs, push or spans.")
    misses: list[str] = Field(description="What this server's figures leave out.")
    healthy: bool | None = Field(description="Null if the server is no longer configured.")
    problem: str | None = Field(description="Why it is not healthy.")
    last_poll: Time | None = Field(description="The last one that worked.")
    reading_history: bool = Field(description="The first read is under way, so totals are still catching up.")
    log_streams: int
    log_streams_connected: int
    log_problem: str | None
    log_disconnected_seconds: float = Field(description="In all. Parlant does not send missed frames again.")
    skipped_records: int = Field(description="Malformed records that were left out.")
    unattributed_tokens: int = Field(description="Seen on the log stream, but in no session and no total.")
    recovered_turns: int = Field(description="Missed by the change feed, and stored by a later look.")

    @classmethod
    def of(cls, status: ServerStatus, findings: Mapping[str, int], currency: str) -> Self:
        return cls.build(status.row.totals, findings, currency, status, status.row)


class Summary(Totals):
    sessions: int
    servers: list[Server]


class SpendItem(Model):
    """It has only the keys that `by` names."""

    day: str | None = Field(None, description="A date in `timezone`.")
    month: str | None = Field(None, examples=["2026-11"])
    label: str | None = Field(None, description="Spend with several labels counts once, under the first.")
    provider: str | None = None
    server: str | None = None
    agent: str | None = Field(None, description="Its latest name.")
    agent_id: str | None = None
    customer: str | None = None
    model: str | None = None
    release: str | None = None
    requests: int
    input_tokens: int = Field(description="Includes cache reads and cache writes.")
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    cost: Money | None = Field(description="Of what is priced; null if nothing is.")
    currency: str
    estimated_cost: Money = Field(description="The part of `cost` that rests on an assumption.")
    unpriced_tokens: int
    lower_bound: bool = Field(description="Some of its usage is unpriced, unmetered or cut short.")


class SpendItems(Model):
    items: list[SpendItem]
    next_cursor: str | None


_FIGURES = [name for name in SpendItem.model_fields if name not in (*KEYS, "agent_id")]


def spend_item(row: SpendRow, currency: str) -> dict[str, Any]:
    """The fields of a SpendItem."""
    spent, names = row.spend, {str(key): name or None for key, name in row.names.items()}
    figures = spent._asdict() | {
        "cost": None if spent.known_cost is None else decimal_text(spent.cost),
        "currency": currency,
        "estimated_cost": decimal_text(spent.estimated_cost),
        "lower_bound": row.lower_bound,
    }
    names |= {"agent_id": row.agent_id} if "agent" in names else {}
    return names | {name: figures[name] for name in _FIGURES}


def spend_columns(by: Sequence[Key]) -> list[str]:
    return [*by, *_FIGURES, *(["agent_id"] if "agent" in by else [])]


class Budget(Model):
    rule: str
    per: str
    subject: str = Field(examples=["customer:ada"], description="As an alert has it.")
    spent: str = Field(description="Decimal text in `unit`, as `limit` and `forecast` are.")
    limit: str | None = Field(description="The one that applies to this subject; null if it is exempt.")
    unit: str = Field(description="The currency's code, or `tokens`.")
    used: float | None = Field(description="`spent` over `limit`.")
    forecast: str | None = Field(
        description="What the period will end at; null until there is enough to go on."
    )
    period_start: Time | None
    period_end: Time | None = Field(description="When the budget starts again.")
    window_seconds: float | None
    lower_bound: bool = Field(description="`spent` leaves out unpriced or unmetered usage.")

    @classmethod
    def of(cls, budget: spend.Budget, currency: str) -> Self:
        unit, (start, end) = budget.measure.unit, budget.period or (None, None)
        amounts = {name: exact(unit, getattr(budget, name)) for name in ("spent", "limit", "forecast")}
        times = {"period_start": start, "period_end": end, "window_seconds": budget.measure.window}
        names = {"subject": str(budget.subject), "unit": unit_name(unit, currency)}
        return cls.join(budget, budget.measure, **names, **amounts, **times)


class Budgets(Model):
    items: list[Budget]
    next_cursor: str | None


class Results(Model):
    """A tool's results over some time."""

    calls: int
    mean_tokens: int
    kept_ratio: float = Field(description="How much of them stayed in the history.")


class Change(Model):
    time: Time
    release: Name = Field(description="The one that came with it, if that is known.")
    before: Results
    after: Results
    saved_cost_per_month: Money | None = Field(
        description="At the present rate of calls. Negative if it got worse."
    )
    text: str


class Advice(Model):
    code: str
    text: str
    saved_tokens: int | None = Field(description="What it would have saved so far. An estimate.")
    saved_cost: Money | None


class Tool(Model):
    server: str
    tool: str
    calls: int
    kept_calls: int = Field(description="Those whose result stayed in the history.")
    result_tokens: int
    kept_tokens: int
    max_tokens: int = Field(description="Of its largest result.")
    max_payload_bytes: int
    replayed_tokens: int = Field(description="Input spent on re-reading its results. An estimate.")
    currency: str
    replay_cost: Money | None = Field(description="Of the replayed tokens that are priced; null if none is.")
    unpriced_replayed_tokens: int
    findings: dict[str, int]
    advice: list[Advice]
    first_send_cost: Money = Field(description="What the requests that first held its results paid for them.")
    change: Change | None = Field(description="The latest lasting change in its results.")
    cost: Money | None = Field(description="Its first sends and its replays; null if they are unpriced.")

    @classmethod
    def of(cls, tool: tools.ToolNow, currency: str, **more: Any) -> Self:
        change = tool.change and Change.join(tool.change, text=tools.change_text(tool.change, currency))
        costs = {"cost": tool.stats.use.known_cost, "replay_cost": known_replay_cost(tool.stats.use)}
        return cls.join(tool, tool.stats, tool.stats.use, currency=currency, change=change, **costs, **more)


class Tools(Model):
    items: list[Tool]


class Use(Model):
    calls: int
    result_tokens: int
    mean_tokens: int | None
    max_tokens: int
    replayed_tokens: int
    replay_cost: Money
    cost: Money = Field(description="First sends and replays, as far as they are priced.")


class Day(Use):
    day: date
    sizes: dict[int, int] = Field(description="How many results had up to each size, and over half of it.")


class HurtSession(Use):
    server: str
    id: str
    agent: str


class ToolDetail(Tool):
    days: list[Day] = Field(description="The latest 90 on which it was used, oldest first.")
    sessions: list[HurtSession] = Field(description="Where its results cost most, in its latest 30 days.")


def detail_fields(detail: tools.ToolDetail, zone: ZoneInfo) -> dict[str, Any]:
    return {
        "days": [
            Day.join(each.use, day=datetime.fromtimestamp(each.day, zone).date(), sizes=dict(each.sizes))
            for each in detail.days
        ],
        "sessions": [HurtSession.join(use, row.session, row.session.owner) for row, use in detail.sessions],
    }
