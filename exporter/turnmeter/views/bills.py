"""Where the money went: the parts of a bill, the causes that stand out, and a session's turns."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from turnmeter.clock import DAY
from turnmeter.config.match import EVERYTHING, Match
from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.breakdown import most_expensive
from turnmeter.diagnosis.causes import overall_causes, session_causes
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.diagnosis.state import Breaks, SessionState, SingleResult
from turnmeter.diagnosis.tools import Advice, ToolChange, advise, latest_change
from turnmeter.ledger import findings, servers, sessions, spend, tools, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.schema import ToolUse
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.tools import summed
from turnmeter.model.money import money_text
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import Blame, Finding, Parts, StoredCharge, ToolStats, Turn
from turnmeter.model.usage import Spend, Usage, total_of
from turnmeter.model.wording import named
from turnmeter.pipeline.derive import state_at

Breakdown = dict[str, tuple[int, int]]  # The tokens and the cost of each part.


class SessionBill(NamedTuple):
    breakdown: Breakdown
    missing: list[str]  # What the breakdown cannot tell.
    losses: dict[str, Breaks]  # Of the cache, by cause, the most expensive first.
    top_results: list[SingleResult]
    causes: list[Blame]


class AgentBill(NamedTuple):
    server: str
    agent: str
    spend: Spend
    parts: Parts

    @property
    def breakdown(self) -> Breakdown:
        return self.parts.breakdown(self.spend.tokens, self.spend.cost)


def session_bill(tx: Transaction, row: SessionRow, analyst: Analyst, currency: str) -> SessionBill:
    profile, totals = servers.all_servers(tx)[row.session.server].profile, row.totals
    state = state_at(tx, row, profile, analyst)
    breakdown = state.parts.breakdown(totals.tokens, totals.cost)
    return SessionBill(
        breakdown=breakdown,
        missing=list(_missing(state, row, profile, breakdown)),
        losses=dict(sorted(state.breaks.items(), key=lambda item: (-(item[1].cost or 0), -item[1].tokens))),
        top_results=most_expensive(state),
        causes=session_causes(state, totals, profile, currency),
    )


def _missing(
    state: SessionState, row: SessionRow, profile: SourceProfile, breakdown: Breakdown
) -> Iterable[str]:
    totals = row.totals
    if not profile.turn_is_request:
        yield (
            "Parlant gives only each turn's sums. Its own prompts, guidelines "
            "and variables are in `instructions`, "
            "the agent's replies are in `messages`, and a cache miss shows only when cache reads halve."
        )
    elif totals.turns > 1 and not state.kept_results:
        yield "No tool results were reported. If there were any, they are in `messages`."
    if breakdown["other"][0] * 5 > totals.tokens:
        yield (
            "`other` has turns from before an upgrade, embeddings, and growth "
            "that no result or reply accounts for."
        )
    if totals.unpriced_tokens:
        yield "The costs leave out unpriced tokens."


def agent_bills(tx: Transaction, times: TimeRange, match: Match = EVERYTHING) -> list[AgentBill]:
    """The most expensive first. `times` is on quarters of an hour."""
    spent = spend.spend_by(tx, ("server", "agent_id"), times, match)
    parts = spend.parts_by_agent(tx, times, match)
    names = spend.agent_names(tx, {agent_id for _, agent_id in spent})
    bills = (
        AgentBill(
            server, names.get((server, agent_id), agent_id), sums, parts.get((server, agent_id), Parts())
        )
        for (server, agent_id), sums in spent.items()
    )
    return sorted(bills, key=lambda bill: (-bill.spend.cost, -bill.spend.tokens, bill.server, bill.agent))


def together(bills: Collection[AgentBill]) -> AgentBill:
    spent = total_of(Spend, (bill.spend for bill in bills))
    parts = total_of(Parts, (bill.parts for bill in bills))
    return AgentBill(server="", agent="", spend=spent, parts=parts)


def main_causes(
    tx: Transaction, bills: list[AgentBill], tools: Iterable[ToolStats], currency: str
) -> list[Blame]:
    known, whole = servers.all_servers(tx), together(bills)
    loops = sum(bill.spend.requests for bill in bills if known[bill.server].profile.turn_is_request)
    return overall_causes(
        whole.spend, whole.parts, tools, is_mostly_loops=loops * 2 > whole.spend.requests, currency=currency
    )


class TimelineTurn(NamedTuple):
    turn: Turn
    charges: list[StoredCharge]
    findings: list[Finding]


def timeline(tx: Transaction, session_pk: int, first: int, limit: int) -> list[TimelineTurn]:
    """Turns from the position `first` on."""
    shown, found = turns.from_position(tx, session_pk, first, limit), defaultdict(list)
    for row in findings.of_turns(tx, [(session_pk, turn.number) for turn in shown]):
        found[row.turn_number].append(row.finding)
    return [TimelineTurn(turn, _merged(turn.charges), found[turn.number]) for turn in shown]


def _merged(done: Iterable[StoredCharge]) -> list[StoredCharge]:
    """A revised turn has several rows for one model. Those with one price and owner are one charge."""
    alike: dict[object, StoredCharge] = {}
    for stored in done:
        key = (
            stored.owner,
            replace(stored.charge, usage=Usage(), cost=None, extras=stored.charge.extras._replace(units=())),
        )
        alike[key] = replace(stored, charge=alike[key].charge.plus(stored.charge)) if key in alike else stored
    return list(alike.values())


def in_time_order(shown: Iterable[TimelineTurn]) -> list[TimelineTurn]:
    """Parlant's turns are numbered as they arrive, so one that came late is out of place."""
    return sorted(shown, key=lambda each: (each.turn.time, each.turn.position))


# --- A tool as it is now: its advice, whether it has changed, and its history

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
        # Rare large results can go with no change in the level.
        if _PRESENT_CALLS <= lately.calls < stats.calls:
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
