"""A tool as it is now: its advice, whether it has changed, and its history."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from turnmeter.clock import DAY
from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.advice import Advice, advise
from turnmeter.diagnosis.tool_change import ToolChange, latest_change
from turnmeter.ledger import sessions, tools
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.schema.rollups import ToolUse
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.tools import summed
from turnmeter.model.money import money_text
from turnmeter.model.turns import ToolStats
from turnmeter.model.wording import named

_PRESENT = 14 * DAY  # A tool is as its results were this long before its latest.
_PRESENT_CALLS = 30
_SESSIONS = 10


class ToolNow(NamedTuple):
    stats: ToolStats
    advice: list[Advice]
    change: ToolChange | None

    @property
    def is_fixed(self) -> bool:
        return self.change is not None and self.change.is_fix and not self.advice


class ToolDay(NamedTuple):
    day: float
    use: ToolUse
    sizes: Sequence[tuple[int, int]]  # How many results had up to each number of tokens, and over half of it.


class ToolDetail(NamedTuple):
    days: list[ToolDay]
    sessions: list[tuple[SessionRow, ToolUse]]


def tool_now(
    tx: Transaction, stats: ToolStats, settings: CoreSettings, now: float, since: float = 0
) -> ToolNow:
    """`stats` is of the time from `since` on.

    Savings count from then, or from the change if that is later.
    """
    history = tools.history(tx, stats)
    used = [stretch for stretch in history if stretch.use.calls and stretch.use.result_tokens]
    present, change = stats, latest_change([stretch.point for stretch in used], now)
    if change and change.time > since:
        after = summed(stretch.use for stretch in history if stretch.first_time >= change.time)
        figures: dict[str, Any] = after._asdict() | {"findings": {} if change.is_fix else stats.findings}
        present = stats._replace(**figures)
    elif used:
        lately = summed(stretch.use for stretch in used if stretch.last_time >= used[-1].last_time - _PRESENT)
        if (
            _PRESENT_CALLS <= lately.calls < stats.calls
        ):  # Rare large results can go with no change in the level.
            present = stats._replace(max_tokens=lately.max_tokens, max_payload_bytes=lately.max_payload_bytes)
    is_of_day = change and any(each.day == each.first_time == change.time for each in history)
    if change and is_of_day and (release := tools.new_release_near(tx, stats, change.time)):
        change = change._replace(release=release[0], time=release[1])
    return ToolNow(stats, advise(present, settings.thresholds, settings.currency), change)


def tool_detail(tx: Transaction, stats: ToolStats) -> ToolDetail:
    days = tools.days(tx, stats)
    if not days:
        return ToolDetail([], [])
    sizes = tools.sizes(tx, stats, days[0].day)
    hurt = tools.most_hurt(tx, stats, days[-1].day - 30 * DAY, _SESSIONS)
    rows = sessions.with_pks(tx, hurt)
    return ToolDetail(
        days=[ToolDay(each.day, each.use, sizes.get(each.day, ())) for each in days],
        sessions=[(rows[pk], use) for pk, use in hurt.items()],
    )


def change_text(change: ToolChange, currency: str) -> str:
    before, after = change.before, change.after
    if abs(before.kept_ratio - after.kept_ratio) > 0.5:
        text = (
            "Its results "
            f"{'no longer' if before.kept_ratio > after.kept_ratio else 'now'} stay in the history"
        )
    else:
        text = f"Its mean result went from {before.mean_tokens:,} to {after.mean_tokens:,} tokens"
    text += f", with release {named(change.release)}." if change.release else "."
    if saved := change.saved_cost_per_month:
        amount = money_text(abs(saved), currency)
        text += (
            f" At the present rate of calls that {'saves' if saved > 0 else 'adds'} about {amount} a month."
        )
    return text
