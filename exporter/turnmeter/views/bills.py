"""Where the money went: the parts of a bill, the causes that stand out, and a session's turns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.breakdown import most_expensive
from turnmeter.diagnosis.causes import causes_of
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.diagnosis.state import Breaks, SessionState, SingleResult
from turnmeter.ledger import findings, slices, spend, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import Blame, Finding, Kind, Part, StoredCharge, Turn, breakdown_of
from turnmeter.model.usage import Spend, Totals, Usage
from turnmeter.pipeline.explain import Explainer
from turnmeter.views.tools import ToolNow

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
    spend: Spend | Totals
    parts: Sequence[Part]

    @property
    def breakdown(self) -> Breakdown:
        return breakdown_of(self.parts, self.spend.tokens, self.spend.cost)

    @property
    def lost(self) -> tuple[int, int]:
        """The tokens that missed the cache, and what that added."""
        lost = [part for part in self.parts if part.kind is Kind.LOSS]
        return sum(part.tokens for part in lost), sum(part.cost for part in lost)


def session_bill(tx: Transaction, row: SessionRow, analyst: Analyst, settings: CoreSettings) -> SessionBill:
    explainer = Explainer(tx, settings, analyst)
    state = (whole := explainer.session(row)).state
    breakdown = breakdown_of(state.parts.values(), row.totals.tokens, row.totals.cost)
    return SessionBill(
        breakdown=breakdown,
        missing=list(_missing(state, row.totals, breakdown)),
        losses=dict(sorted(state.breaks.items(), key=lambda item: (-(item[1].cost or 0), -item[1].tokens))),
        top_results=most_expensive(state),
        causes=causes_of(whole, settings),
    )


def _missing(state: SessionState, totals: Totals, breakdown: Breakdown) -> Iterable[str]:
    if not state.turn_is_request:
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


def agent_bills(tx: Transaction, times: TimeRange) -> list[AgentBill]:
    """The most expensive first."""
    spent, parts = spend.spend_by(tx, ("server", "agent_id"), times), defaultdict(list)
    for server, agent_id, part in slices.parts_within(tx, slices.Selection(times)):
        parts[server, agent_id].append(part)
    names = spend.agent_names(tx, {agent_id for _, agent_id in spent})
    bills = (
        AgentBill(server, names.get((server, agent_id), agent_id), sums, parts[server, agent_id])
        for (server, agent_id), sums in spent.items()
    )
    return sorted(bills, key=lambda bill: (-bill.spend.cost, -bill.spend.tokens, bill.server, bill.agent))


def main_causes(
    tx: Transaction, times: TimeRange, settings: CoreSettings, used: Iterable[ToolNow]
) -> list[Blame] | None:
    """Of all spend. A tool that has been fixed is no cause any more."""
    explainer = Explainer(tx, settings)
    found = explainer.causes(explainer.range(slices.Selection(times), "all spend"))
    fixed = {(tool.stats.server, tool.stats.tool) for tool in used if tool.is_fixed}
    return found and [each for each in found if (each.server, each.tool) not in fixed]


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
        terms = stored.charge.extras._replace(units=())
        key = stored.owner, replace(stored.charge, usage=Usage(), cost=None, extras=terms)
        alike[key] = replace(stored, charge=alike[key].charge.plus(stored.charge)) if key in alike else stored
    return list(alike.values())


def in_time_order(shown: Iterable[TimelineTurn]) -> list[TimelineTurn]:
    """Parlant's turns are numbered as they arrive, so one that came late is out of place."""
    return sorted(shown, key=lambda each: (each.turn.time, each.turn.position))
