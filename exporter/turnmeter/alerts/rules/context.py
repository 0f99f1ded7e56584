"""What the words of an alert may read when its message is written."""

from collections.abc import Collection, Sequence
from functools import cached_property

from turnmeter.alerts.forecast import since_restart, turns_left
from turnmeter.alerts.rules.base import USUAL_TURNS, AlertDetails, Rule
from turnmeter.config.match import EVERYTHING, Match
from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.causes import blame
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.ledger import refusals, servers, sessions, spend, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.refusals import Refusals
from turnmeter.ledger.servers import ServerRow
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.spend import subjects_with_gaps
from turnmeter.model.alerts import LATE_AFTER, Alert
from turnmeter.model.money import money_text
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.times import ALL_TIME, TimeRange
from turnmeter.model.turns import Blame, BlameKind
from turnmeter.model.wording import counted, named
from turnmeter.pipeline.derive import state_at


class MessageContext:
    def __init__(self, tx: Transaction, settings: CoreSettings, rules: Sequence[Rule], now: float) -> None:
        self.settings, self.currency, self.rules, self.now = settings, settings.currency, rules, now
        self._tx = tx

    def session(self, pk: int | None) -> SessionRow:
        (row,) = sessions.with_pks(self._tx, [pk or 0]).values()
        return row

    def rule(self, name: str) -> Rule | None:
        return next((rule for rule in self.rules if rule.name == name), None)

    def refusals(self, alert: Alert) -> Refusals | None:
        return refusals.since(
            self._tx, alert.rule, alert.subject.key, alert.detail.get("since", 0) - LATE_AFTER
        )

    def profile(self, server: str | None) -> SourceProfile:
        return self._servers[server or ""].profile

    def blame(self, row: SessionRow, kinds: Collection[BlameKind] = ()) -> Blame | None:
        profile = self.profile(row.session.server)
        return blame(
            state_at(self._tx, row, profile, self._analyst), row.totals, profile, self.currency, kinds
        )

    def main_cause(self, row: SessionRow) -> tuple[str, str]:
        """Of a session's cost, with the fix. It says so if there is none."""
        if found := self.blame(row):
            return found.cause, found.fix
        turns, requests = counted(row.totals.turns, "turn"), counted(row.totals.requests, "request")
        return (
            f"Nothing stands out in the {turns} and {requests} of session {named(row.session.id)}.",
            "Look for a loop or an unusually long conversation, or raise the limit.",
        )

    def cost_of(self, row: SessionRow) -> str:
        totals = row.totals
        if totals.known_cost is None:
            return counted(totals.tokens, "unpriced token")
        gaps = totals.unpriced_tokens or totals.has_gaps
        return ("at least " if gaps else "about " if totals.estimated_cost else "") + money_text(
            totals.cost, self.currency
        )

    def has_gaps(self, alert: Alert) -> bool:
        """Whether the figure of a budget's alert leaves out usage that nobody saw."""
        return bool(subjects_with_gaps(self._tx, [alert.subject], *self._summed(alert)))

    def largest_spender(self, alert: Alert) -> tuple[SessionRow, str] | None:
        """The session that spent most of a shared budget, and the name of the agent that did so in it."""
        if (found := spend.largest_spender(self._tx, alert.subject, *self._summed(alert))) is None:
            return None
        row, agent_id = self.session(found[0]), found[1]
        return row, spend.agent_names(self._tx, [agent_id]).get((row.session.server, agent_id), agent_id)

    def outlook(self, pk: int, unit: str, remaining: int, budget: str) -> list[str]:
        """A line on when the session will use up what remains of `budget`, if that can be told."""
        run, _ = since_restart(turns.latest_stats(self._tx, [pk], USUAL_TURNS)[pk])
        amounts = [turn.input_tokens + turn.output_tokens if unit == "tokens" else turn.cost for turn in run]
        left = turns_left(amounts, remaining)
        return (
            [f"At its present growth it reaches {budget} in about {counted(left, 'turn')}."] if left else []
        )

    def session_details(
        self, alert: Alert, details: AlertDetails, kinds: Collection[BlameKind] = ()
    ) -> AlertDetails:
        """Adds how the session stands against its budgets, and its likeliest cause if one stands out."""
        row = self.session(alert.subject.session_pk)
        if alert.unit != "money":
            details.lines.insert(0, f"The session has cost {self.cost_of(row)} so far.")
        for rule in self.rules if alert.live else ():
            if rule.measure and rule.caps(row.session):
                unit, totals = rule.measure.unit, row.totals
                used = totals.tokens if unit == "tokens" else totals.cost
                remaining = (rule.limit_for(rule.stamped(alert.subject, row.session)) or 0) - used
                details.lines += self.outlook(row.pk, unit, remaining, f"the budget {named(rule.name)}")
        if found := self.blame(row, kinds):
            details.cause, details.fix = found.cause, found.fix
        return details

    @cached_property
    def _analyst(self) -> Analyst:
        return Analyst(self.settings)

    @cached_property
    def _servers(self) -> dict[str, ServerRow]:
        return servers.all_servers(self._tx)

    def _summed(self, alert: Alert) -> tuple[Match, TimeRange]:
        rule = self.rule(alert.rule)
        match = spend.with_agent_ids(self._tx, rule.match) if rule else EVERYTHING
        if alert.window:
            return match, TimeRange((self.now if alert.live else alert.fired_at) - alert.window)
        return match, alert.period or ALL_TIME
