"""The JSON of the API and of `turnmeter report`. Fields may be added, but never changed or removed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Annotated, Any, Self, TextIO
from zoneinfo import ZoneInfo

from msgspec.structs import asdict
from pydantic import BaseModel, Field

from turnmeter.alerts.figures import exact, unit_name
from turnmeter.clock import iso
from turnmeter.diagnosis import tool_change
from turnmeter.ledger.schema.rollups import ToolUse
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model import sessions, turns, usage
from turnmeter.model.money import decimal_text
from turnmeter.model.times import KEYS, Key
from turnmeter.model.tools import Lifespan, Outcome, ToolStats
from turnmeter.model.turns import BlameKind, StoredCharge
from turnmeter.model.usage import assumption_text
from turnmeter.sources.base import ServerStatus
from turnmeter.views import budgets, tools
from turnmeter.views.bills import AgentBill, Breakdown, SessionBill, TimelineTurn
from turnmeter.views.spend import SpendRow
from turnmeter.views.spreadsheet import write_csv

Money = Annotated[str, Field(pattern=r"^-?\d+(\.\d+)?$", examples=["0.00111"])]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


def money(billionths: int | None) -> str | None:
    return None if billionths is None else decimal_text(billionths)


def time(seconds: float | None) -> str | None:
    return None if seconds is None else iso(seconds)


def known_replay_cost(sums: usage.Totals | ToolStats) -> int | None:
    unpriced = sums.unpriced_replayed_tokens if isinstance(sums, ToolStats) else sums.unpriced_tokens
    return None if unpriced and sums.replayed_tokens and not sums.replay_cost else sums.replay_cost


class Problem(BaseModel):
    detail: str


class Totals(BaseModel):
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
    def build(cls, totals: usage.Totals, findings: Mapping[str, int], currency: str, **more: Any) -> Self:
        figures = totals._asdict() | {
            "cached_ratio": totals.cached_ratio,
            "cost": money(totals.known_cost),
            "reported_cost": money(totals.reported_cost),
            "computed_cost": money(totals.computed_cost),
            "estimated_cost": money(totals.estimated_cost),
            "lower_bound_cost": money(totals.lower_bound_cost),
            "replay_cost": money(known_replay_cost(totals)),
        }
        return cls(**figures, currency=currency, findings=dict(sorted(findings.items())), **more)


class Owner(BaseModel):
    agent: str
    agent_id: str
    customer: str | None
    release: str | None
    labels: list[str]


def _owner_fields(owner: sessions.Owner) -> dict[str, Any]:
    return owner._asdict() | {"customer": owner.customer or None, "release": owner.release or None}


class Session(Totals):
    server: str
    id: str
    agent: str
    agent_id: str
    customer: str | None
    labels: list[str]
    first_time: Time | None
    last_time: Time | None
    release: str | None

    @classmethod
    def of(cls, row: SessionRow, currency: str, **more: Any) -> Self:
        names = {"server": row.session.server, "id": row.session.id, **_owner_fields(row.session.owner)}
        times = {"first_time": time(row.first_time), "last_time": time(row.last_time)}
        return cls.build(row.totals, row.findings, currency, **names, **times, **more)


class Sessions(BaseModel):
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
    service_tier: str | None
    request_id: str | None
    region: str | None = Field(description="Where the request had to run; null if it could run anywhere.")
    units: dict[str, int] = Field(description="Counts that may have prices of their own: audio, searches.")
    assumptions: list[str] = Field(description="Why the cost is an estimate.")

    @classmethod
    def of(cls, stored: StoredCharge) -> Self:
        charge = stored.charge
        shown = {
            "cost": money(charge.cost),
            "service_tier": charge.service_tier or None,
            "request_id": charge.request_id or None,
            "region": charge.extras.region or None,
            "units": dict(charge.extras.units),
            "estimated": charge.estimated,
            "assumptions": list(map(assumption_text, charge.assumptions)),
        }
        return cls(**asdict(charge) | charge.usage._asdict() | _owner_fields(stored.owner) | shown)


class ToolCall(BaseModel):
    tool: str
    time: Time
    outcome: Outcome
    lifespan: Lifespan | None
    tokens: int | None = Field(description="Of the result; null if its size is not known.")
    payload_bytes: int | None
    kept: bool = Field(description="The result stays in the history for later turns.")
    estimated: bool = Field(description="`tokens` is worked out from the prompt's growth.")


class Replay(BaseModel):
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
        turn = detail.turn
        copied = ("id", "main_model", "prompt_tokens", "stop_reason")
        flags = ("closed", "history", "warmup", "lower_bound", "failed", "compacted")
        return cls.build(
            turn.totals,
            Counter(finding.kind for finding in detail.findings),
            currency,
            **{name: getattr(turn, name) for name in copied + flags},
            number=turn.position,
            start=iso(turn.start),
            time=iso(turn.time),
            usage_source=turn.source,
            charges=[Charge.of(charge) for charge in detail.charges],
            tool_calls=[call._asdict() | {"time": iso(call.time)} for call in turn.calls],
            replays=[replay._asdict() | {"cost": money(replay.cost)} for replay in turn.replays],
        )


class Blame(BaseModel):
    tool: str = Field(description="Empty unless `kind` is `tool`.")
    cause: str
    fix: str
    kind: BlameKind
    title: str
    cost: Money | None = Field(description="An estimate; null if it is unpriced.")
    share: float = Field(description="Of the cost or, if there is none, of the tokens.")
    turn: int | None = Field(description="Where it began.")

    @classmethod
    def of(cls, blame: turns.Blame) -> Self:
        return cls(**blame._asdict() | {"cost": money(blame.cost)})


class Part(BaseModel):
    tokens: int
    cost: Money


def breakdown_of(breakdown: Breakdown) -> dict[str, Part]:
    return {name: Part(tokens=tokens, cost=decimal_text(cost)) for name, (tokens, cost) in breakdown.items()}


class Misses(Part):
    misses: int


class CacheLoss(Part):
    """What missed a cache that an earlier request had filled, and what that cost above cache reads."""

    causes: dict[str, Misses] = Field(
        description="By system, tools, message, trimming, model, pause or unknown."
    )


class Result(BaseModel):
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
    causes, losses = [Blame.of(cause) for cause in bill.causes], bill.losses
    return {
        "blame": next(iter(causes), None),
        "causes": causes,
        "breakdown": breakdown_of(bill.breakdown),
        "breakdown_notes": bill.missing,
        "cache_loss": CacheLoss(
            tokens=sum(each.tokens for each in losses.values()),
            cost=decimal_text(sum(each.cost or 0 for each in losses.values())),
            causes={
                cause: Misses(tokens=each.tokens, cost=decimal_text(each.cost or 0), misses=each.count)
                for cause, each in losses.items()
            },
        ),
        "top_results": [asdict(result) | {"cost": money(result.cost)} for result in bill.top_results],
    }


class Agent(BaseModel):
    server: str
    agent: str
    cost: Money | None
    breakdown: dict[str, Part]
    cache_loss: Part

    @classmethod
    def of(cls, bill: AgentBill) -> Self:
        return cls(
            server=bill.server,
            agent=bill.agent,
            cost=money(bill.spend.known_cost),
            breakdown=breakdown_of(bill.breakdown),
            cache_loss=Part(tokens=bill.parts.lost_tokens, cost=decimal_text(bill.parts.lost_cost)),
        )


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
        row = status.row
        copied = ("name", "sessions", "kind", "usage_source", "reading_history", "log_streams")
        losses = ("log_disconnected_seconds", "skipped_records", "unattributed_tokens", "recovered_turns")
        judged = ("misses", "healthy", "problem", "log_streams_connected", "log_problem")
        return cls.build(
            row.totals,
            findings,
            currency,
            **{name: getattr(row, name) for name in copied + losses},
            **{name: getattr(status, name) for name in judged},
            last_poll=time(row.last_poll),
        )


class Summary(Totals):
    sessions: int
    servers: list[Server]


class SpendItem(BaseModel):
    """It has only the keys that `by` names."""

    day: str | None = Field(None, description="A date in `timezone`.")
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


class SpendItems(BaseModel):
    items: list[SpendItem]
    next_cursor: str | None


_FIGURES = [name for name in SpendItem.model_fields if name not in (*KEYS, "agent_id")]


def spend_item(row: SpendRow, currency: str) -> dict[str, Any]:
    """The fields of a SpendItem."""
    spent, names = row.spend, {str(key): name or None for key, name in row.names.items()}
    figures = spent._asdict() | {
        "cost": money(spent.known_cost),
        "currency": currency,
        "estimated_cost": decimal_text(spent.estimated_cost),
        "lower_bound": row.lower_bound,
    }
    return (
        names
        | ({"agent_id": row.agent_id} if "agent" in names else {})
        | {name: figures[name] for name in _FIGURES}
    )


def write_spend_csv(file: TextIO, by: Sequence[Key], rows: Iterable[SpendRow], currency: str) -> None:
    columns = [*by, *_FIGURES, *(["agent_id"] if "agent" in by else [])]
    write_csv(file, columns, (spend_item(row, currency) for row in rows))


class Budget(BaseModel):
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
    def of(cls, budget: budgets.Budget, currency: str) -> Self:
        unit = budget.measure.unit
        start, end = map(time, budget.period or (None, None))
        return cls(
            rule=budget.rule,
            per=budget.measure.per,
            subject=str(budget.subject),
            spent=exact(unit, budget.spent),
            limit=None if budget.limit is None else exact(unit, budget.limit),
            unit=unit_name(unit, currency),
            used=budget.used,
            forecast=None if budget.forecast is None else exact(unit, budget.forecast),
            period_start=start,
            period_end=end,
            window_seconds=budget.measure.window,
            lower_bound=budget.lower_bound,
        )


class Budgets(BaseModel):
    items: list[Budget]
    next_cursor: str | None


class Results(BaseModel):
    """A tool's results over some time."""

    calls: int
    mean_tokens: int
    kept_ratio: float = Field(description="How much of them stayed in the history.")

    @classmethod
    def of(cls, sums: tool_change.ResultSums) -> Self:
        return cls(calls=sums.calls, mean_tokens=sums.mean_tokens, kept_ratio=sums.kept_ratio)


class Change(BaseModel):
    time: Time
    release: str | None = Field(description="The one that came with it, if that is known.")
    before: Results
    after: Results
    saved_cost_per_month: Money | None = Field(
        description="At the present rate of calls. Negative if it got worse."
    )
    text: str

    @classmethod
    def of(cls, change: tool_change.ToolChange, currency: str) -> Self:
        return cls(
            time=iso(change.time),
            release=change.release or None,
            before=Results.of(change.before),
            after=Results.of(change.after),
            saved_cost_per_month=money(change.saved_cost_per_month),
            text=tools.change_text(change, currency),
        )


class Advice(BaseModel):
    code: str
    text: str
    saved_tokens: int | None = Field(description="What it would have saved so far. An estimate.")
    saved_cost: Money | None


class Tool(BaseModel):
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

    @classmethod
    def of(cls, tool: tools.ToolNow, currency: str, **more: Any) -> Self:
        worked_out = {
            "currency": currency,
            "replay_cost": money(known_replay_cost(tool.stats)),
            "first_send_cost": money(tool.stats.first_send_cost),
            "advice": [item._asdict() | {"saved_cost": money(item.saved_cost)} for item in tool.advice],
            "change": tool.change and Change.of(tool.change, currency),
        }
        return cls(**tool.stats._asdict() | worked_out | more)


class Tools(BaseModel):
    items: list[Tool]


class Use(BaseModel):
    calls: int
    result_tokens: int
    mean_tokens: int | None
    max_tokens: int
    replayed_tokens: int
    replay_cost: Money
    cost: Money = Field(description="First sends and replays, as far as they are priced.")

    @classmethod
    def of(cls, use: ToolUse, **more: Any) -> Self:
        worked_out = {
            "mean_tokens": round(use.result_tokens / use.calls) if use.calls else None,
            "replay_cost": decimal_text(use.replay_cost),
            "cost": decimal_text(use.replay_cost + use.first_send_cost),
        }
        return cls(**use._asdict() | worked_out | more)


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
            Day.of(each.use, day=datetime.fromtimestamp(each.day, zone).date(), sizes=dict(each.sizes))
            for each in detail.days
        ],
        "sessions": [
            HurtSession.of(use, server=row.session.server, id=row.session.id, agent=row.session.owner.agent)
            for row, use in detail.sessions
        ],
    }
