"""The scheduled check. Its cost follows the sessions that changed and the alerts that are due.

A check decides from one snapshot, without a lock, and then writes briefly. If another replica has written
in between, it throws its work away: whatever is left to do is still in the queues.
"""

import logging
from collections.abc import Iterable, Iterator

from turnmeter.alerts import budgets, verdicts
from turnmeter.alerts.lifecycle import AlertSet
from turnmeter.alerts.record import log_changes, record
from turnmeter.alerts.standing import Watch, blind_servers
from turnmeter.alerts.sync import RuleSync
from turnmeter.alerts.verdicts import finding_key, note_finding
from turnmeter.clock import MINUTE, Clock
from turnmeter.config.rules import FindingRule, PromptRule, SpendRule, watches_sessions
from turnmeter.config.settings import Settings
from turnmeter.ledger import alerts, checks, deliveries, evidence, silences
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.servers import all_servers
from turnmeter.model.alerts import IDLE_AFTER, STANDING, Alert, Reason, State, Subject, Verdict

log = logging.getLogger(__name__)

BATCH = 1000  # Entries of each queue in one round.
_MOST_ROUNDS = 25  # So that a check returns, and the service can stop, however long the queues are.
_GAUGED_FOR = 15 * MINUTE
_MOST_GAUGED = 2000


class Checker:
    def __init__(self, ledger: Ledger, settings: Settings, clock: Clock) -> None:
        self._ledger, self._settings, self._clock = ledger, settings, clock
        self._sync = RuleSync(ledger, settings)
        self._watch = Watch(settings)

    def check(self) -> None:
        for _ in range(_MOST_ROUNDS):
            now = self._clock()
            with self._ledger.read() as tx:
                work = _Round(tx, self._settings, self._watch, now) if self._sync.is_done(tx) else None
            if work is None:
                self._sync.step(now)
            elif self._commit(work, now) and work.caught_up:
                return

    def gauge_budgets(self) -> None:
        """Stores how much of each budget is used. It reads more than a check does, so it runs less often."""
        now, zone = self._clock(), self._settings.zone
        with self._ledger.read() as tx:
            recent = {s.pk: s for s in evidence.latest_spenders(tx, now - _GAUGED_FOR, _MOST_GAUGED)}
            stored = checks.budget_use(tx)
            shares: dict[str, float | None] = dict.fromkeys(stored)
            for rule in self._settings.rules:
                if isinstance(rule, SpendRule):
                    times = budgets.times_of(verdicts.period_for(rule, now, zone), rule.window, now)
                    sums = budgets.measure_all(tx, rule, times, recent).values()
                    shares[rule.name] = max((used.of(rule.unit) for used in sums), default=0) / rule.ceiling
        if shares != stored:
            with self._ledger.write(alerts.SCOPE) as tx:
                checks.set_budget_use(tx, shares)

    def _commit(self, work: "_Round", now: float) -> bool:
        if not (work.changes or work.findings or work.alert_set.changed or work.something_expired):
            return True
        with self._ledger.write(alerts.SCOPE) as tx:
            if not checks.advance_version(tx, work.version):
                return False
            checks.dequeue(tx, work.changes, work.findings)
            record(tx, work.alert_set, self._settings, now)
            expired = deliveries.expire(tx, now) if work.something_expired else {}
            if work.something_expired and silences.remove_expired(tx, now):
                deliveries.unsilence(tx, now)
        for name, count in expired.items():
            log.error("Gave up on %d of the deliveries to %s, after a day of waiting", count, name)
        log_changes(self._ledger, work.alert_set, self._settings, now)
        return True


class _Round:
    """Reads one batch of the queues and decides. It writes nothing."""

    def __init__(self, tx: Transaction, settings: Settings, watch: Watch, now: float) -> None:
        self._tx, self._settings, self._now = tx, settings, now
        self._rules = {rule.name: rule for rule in settings.rules}
        self.version = checks.version(tx)
        self.changes = checks.queued_changes(tx, BATCH)
        self.findings = checks.queued_findings(tx, BATCH)
        self.something_expired = deliveries.any_expired(tx, now) or silences.any_expired(tx, now)
        # Until the queues are empty, a subject that seems idle may only be waiting in them.
        self.caught_up = max(len(self.changes), len(self.findings)) < BATCH
        self._due = alerts.due(tx, now) if self.caught_up else []
        servers = all_servers(tx)
        self._blind = blind_servers(settings, servers, now)

        changed = evidence.spenders(tx, set(self.changes.values()))
        self._active = [s for s in changed.values() if now - s.last_time < IDLE_AFTER]
        watched = {a.subject.session_pk for a in self._due if a.window and a.subject.session_pk}
        self._known = changed | evidence.spenders(tx, watched - changed.keys())

        verdicts = [*self._spend(), *self._prompts()]
        standing = [alert for alert in self._due if alert.rule in STANDING]
        if self.caught_up:
            verdicts.extend(watch.verdicts(tx, servers, standing, now))
        self.alert_set = self._decide(verdicts)
        self._review(standing, {(verdict.rule, verdict.key) for verdict in verdicts})

    def _is_blind(self, rule_name: str, subject: Subject) -> bool:
        if subject.server or not self._blind:
            return subject.server in self._blind
        rule = self._rules.get(rule_name)
        return not (rule and rule.match.server and self._blind.isdisjoint(rule.match.server))

    def _spend(self) -> Iterator[Verdict]:
        for rule in self._settings.rules:
            if isinstance(rule, SpendRule):
                period = verdicts.period_for(rule, self._now, self._settings.zone)
                seen = budgets.spent_from(self._tx, rule, self._active, self._now)
                names = set(map(str, seen))
                for alert in self._due if rule.window else ():
                    if alert.rule == rule.name and str(alert.subject) not in names:
                        seen[alert.subject] = 0  # Time can only lower a window's sum.
                times = budgets.times_of(period, rule.window, self._now)
                for subject, used in budgets.measure(self._tx, rule, seen, times, self._known).items():
                    blind = self._is_blind(rule.name, subject)
                    yield verdicts.judge_spend(
                        rule, subject, used, period, seen=seen[subject], now=self._now, blind=blind
                    )

    def _prompts(self) -> Iterator[Verdict]:
        wanted = [
            (rule, spender)
            for rule in self._settings.rules
            if isinstance(rule, PromptRule)
            for spender in self._active
            if rule.match.covers_session(spender.session)
        ]
        depth = verdicts.steps_needed(self._settings.rules)
        steps = evidence.latest_steps(self._tx, {spender.pk for _, spender in wanted}, depth)
        for rule, (pk, session, _, last_time, _) in wanted:
            if verdict := verdicts.judge_prompts(rule, Subject.of_session(pk, session), steps[pk], last_time):
                yield verdict

    def _unmatched(self) -> Iterator[tuple[str, str]]:
        """The rule and key of any alert whose session, or whose rule's `match`, may have changed."""
        for rule in filter(watches_sessions, self._settings.rules):
            zone = self._settings.zone
            period = verdicts.period_for(rule, self._now, zone) if isinstance(rule, SpendRule) else None
            for spender in self._known.values():
                if not rule.match.covers_session(spender.session):
                    yield rule.name, verdicts.key_of(Subject.of_session(spender.pk, spender.session), period)

    def _decide(self, verdicts: list[Verdict]) -> AlertSet:
        unmatched = set(self._unmatched())
        keys = {verdict.key for verdict in verdicts} | {key for _, key in unmatched}
        keys.update(map(finding_key, self.findings.values()))
        alert_set = AlertSet([*alerts.with_keys(self._tx, keys), *self._due], salt=str(self.version))
        for verdict in verdicts:
            if (verdict.rule, verdict.key) not in unmatched:
                alert_set.apply(verdict, self._now)
        for key in unmatched & alert_set.live.keys():
            alert_set.stop(alert_set.live[key], State.ENDED, Reason.NO_LONGER_MATCHES, self._now)
        for rule in self._settings.rules:
            if isinstance(rule, FindingRule):
                for sighted in self.findings.values():
                    note_finding(alert_set, rule, sighted, self._now)
        return alert_set

    def _review(self, standing: Iterable[Alert], judged: set[tuple[str, str]]) -> None:
        for alert in self._due:
            self.alert_set.review(alert, self._now, blind=self._is_blind(alert.rule, alert.subject))
        for alert in standing:
            if (alert.rule, alert.key) not in judged:
                unused = alert.rule == "unpriced_usage" and self._settings.standing_alerts.unpriced_usage
                reason = Reason.INACTIVE if unused else Reason.RULE_CHANGED
                self.alert_set.stop(alert, State.ENDED, reason, self._now)
