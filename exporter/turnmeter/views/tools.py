"""A tool as it is now: its advice, whether it has changed, and its history."""

from collections.abc import Sequence
from typing import NamedTuple

from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.tools import Advice, ToolChange, advise, holds_for_agents, latest_change
from turnmeter.ledger import sessions, tools
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.schema import TOOL_PEAKS
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.tools import summed
from turnmeter.model.money import money_text
from turnmeter.model.times import DAY
from turnmeter.model.turns import ToolStats, ToolUse
from turnmeter.model.wording import named

_PRESENT = 14 * DAY  # A tool is as its results were this long before its latest.
_PRESENT_CALLS = 30
SESSIONS = 10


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
    present, change = stats, latest_change(used, now)
    if change and not holds_for_agents(change, tools.by_agent(tx, stats, change.since, change.time)):
        change = None
    if change and change.time > since:
        after = summed(stretch.use for stretch in history if stretch.time >= change.time)
        present = stats._replace(use=after, findings={} if change.is_fix else stats.findings)
    elif used:
        lately = summed(stretch.use for stretch in used if stretch.last_time >= used[-1].last_time - _PRESENT)
        # Rare large results can go with no change in the level.
        if _PRESENT_CALLS <= lately.calls < stats.use.calls:
            peaks = {name: getattr(lately, name) for name in TOOL_PEAKS}
            present = stats._replace(use=stats.use._replace(**peaks))
    is_of_day = change and any(each.day == each.time == change.time for each in history)
    if change and is_of_day and (release := tools.new_release_near(tx, stats, change.time)):
        change = change._replace(release=release[0], time=release[1])
    return ToolNow(stats, advise(present, settings.thresholds, settings.currency), change)


def tool_detail(tx: Transaction, stats: ToolStats, skip: int = 0) -> ToolDetail:
    days = tools.days(tx, stats)
    if not days:
        return ToolDetail([], [])
    sizes = tools.sizes(tx, stats, days[0].day)
    hurt = tools.most_hurt(tx, stats, days[-1].day - 30 * DAY, SESSIONS, skip)
    rows = sessions.with_pks(tx, hurt)
    return ToolDetail(
        days=[ToolDay(each.day, each.use, sizes.get(each.day, ())) for each in days],
        sessions=[(rows[pk], use) for pk, use in hurt.items()],
    )


def change_text(change: ToolChange, currency: str) -> str:
    before, after = change.before, change.after
    if abs(before.kept_ratio - after.kept_ratio) > 0.5:
        when = "no longer" if before.kept_ratio > after.kept_ratio else "now"
        text = f"Its results {when} stay in the history"
    else:
        text = f"Its mean result went from {before.mean_tokens:,} to {after.mean_tokens:,} tokens"
    text += f", with release {named(change.release)}." if change.release else "."
    if saved := change.saved_cost_per_month:
        verb, amount = "saves" if saved > 0 else "adds", money_text(abs(saved), currency)
        text += f" At the present rate of calls that {verb} about {amount} a month."
    return text
