"""The JSON of tools, for the API and `turnmeter report`.

Fields may be added, but never changed or removed.
"""

from datetime import date, datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from turnmeter.clock import iso
from turnmeter.diagnosis import tool_change
from turnmeter.ledger.schema.rollups import ToolUse
from turnmeter.model.money import decimal_text
from turnmeter.views import tools
from turnmeter.views.models import Money, Time, known_replay_cost, money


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
