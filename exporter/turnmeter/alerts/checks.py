"""The scheduled check, which also stores and logs what it did, and follows a changed configuration.

Its cost follows the sessions that changed and the alerts that are due. It decides from one snapshot, without
a lock, and then writes briefly. If another replica has written in between, it throws its work away: whatever
is left to do is still in the queues.
"""

import json
import logging

from turnmeter.alerts.budgets import Budgets
from turnmeter.alerts.destinations.base import WORST_FEW
from turnmeter.alerts.evidence import LedgerEvidence, Remembered, known_by_id
from turnmeter.alerts.lifecycle import AlertSet, judge
from turnmeter.alerts.replay import LateUsage
from turnmeter.alerts.rules.base import MessageContext, Rule
from turnmeter.alerts.rules.health import GRACE, HEALTH_ALERTS, CheckFailure, FailingCheck, HealthEvidence
from turnmeter.alerts.settings import AlertSettings
from turnmeter.alerts.wording import details, ending, title, worst_first
from turnmeter.config.match import EVERYTHING
from turnmeter.errors import UserError
from turnmeter.ledger import activity, alerts, deliveries, exports, findings, sessions, silences
from turnmeter.ledger.alerts import KnownRule
from turnmeter.ledger.database import Ledger, LedgerUnavailable, Transaction
from turnmeter.ledger.servers import STALE_AFTER
from turnmeter.ledger.sql import to_json
from turnmeter.model.alerts import HEALTH_KINDS, IDLE_AFTER, Alert, Reason, State, Verdict
from turnmeter.model.times import Clock, TimeRange
from turnmeter.sources.kinds import server_statuses
from turnmeter.telemetry.metrics import REFUSED_REQUESTS

log = logging.getLogger("turnmeter.alerts")

BATCH = 1000  # Sessions, findings or alerts in one round.
_MOST_ROUNDS = 25  # A check must return, so that the service can stop, however long the queues are.
# An alert of a rolling window is judged at every check, since time alone can clear it. Thousands of them are
# judged less often, unless their subjects spend.
_REVIEWS_AT_ONCE, _REVIEWS_A_SECOND = 200, 100


class Checker:
    def __init__(self, ledger: Ledger, settings: AlertSettings, clock: Clock) -> None:
        self._ledger, self._settings, self._clock = ledger, settings, clock
        self._sync = RuleSync(ledger, settings)
        self._started = self._awake = self._last = 0.0
        self._failure: CheckFailure | None = None
        self._remembered: Remembered = {}
        self._resting = TimeRange(0, 0)  # While the alerts that are due need no review.

    def check(self) -> None:
        try:
            self._check()
        except Exception as error:
            now = self._clock()
            since, fault = self._failure.since if self._failure else now, type(error).__name__
            problem = str(error) if isinstance(error, UserError) else f"Each check ends in {fault}"
            self._failure = CheckFailure(since=since, latest=now, problem=problem)
            if not isinstance(error, LedgerUnavailable):  # Otherwise no alert could be stored.
                self._report_failure(now)
            raise
        self._failure = None

    def problem(self) -> str | None:
        """Why this process is unhealthy, if its checks keep failing and it is still the one to run them."""
        failure, patience = self._failure, STALE_AFTER + 2 * self._settings.check_interval
        if failure and failure.latest - failure.since >= GRACE and self._clock() - failure.latest < patience:
            return f"The rules cannot be checked. {failure.problem.removesuffix('.')}."
        return None

    def _report_failure(self, now: float) -> None:
        """It reads as little as it can, so that whatever breaks the check does not break this too."""
        if not self._settings.standing_alerts.failing_check:
            return
        with self._ledger.write(alerts.SCOPE) as tx:
            health = HealthEvidence(tx, (), (), now, self._started, self._awake, self._failure)
            (verdict,) = FailingCheck().judge(health)
            alert_set = AlertSet(alerts.with_keys(tx, [verdict.key]))
            alert_set.apply(verdict, now)
            record(tx, alert_set, self._settings, now)
        log_changes(self._ledger, alert_set, self._settings, now)

    def _check(self) -> None:
        for _ in range(_MOST_ROUNDS):
            now = self._tick()
            with self._ledger.read() as tx:
                synced = self._sync.is_done(tx)
                reviews = not self._resting.start <= now < self._resting.end
                since = self._started, self._awake
                work = synced and _Round(tx, self._settings, now, *since, self._remembered, reviews=reviews)
            if not work:
                self._sync.step(now)
            elif self._commit(work, now) and work.caught_up:
                if reviews and len(work.due) > _REVIEWS_AT_ONCE:
                    self._resting = TimeRange(now, now + len(work.due) / _REVIEWS_A_SECOND)
                return

    def gauge_budgets(self) -> None:
        """Stores how much of each budget is used. It reads more than a check does, so it runs less often."""
        now = self._clock()
        with self._ledger.read() as tx:
            if not self._sync.is_done(tx):
                return
            stored, shares = alerts.budget_use(tx), Budgets(tx, self._settings, now).largest_shares()
        if shares != stored:
            with self._ledger.write(alerts.SCOPE) as tx:
                alerts.set_budget_use(tx, shares)

    def _tick(self) -> float:
        """Returns the time, and notes since when checks have been running."""
        now = self._clock()
        self._started = min(self._started or now, now)
        if not 0 <= now - self._last <= STALE_AFTER + 2 * self._settings.check_interval:
            self._awake = now
        self._last = now
        return now

    def _commit(self, work: "_Round", now: float) -> bool:
        if not (work.activity.pks or work.findings or work.alert_set.changed or work.something_expired):
            return True
        with self._ledger.write(alerts.SCOPE) as tx:
            if not alerts.advance_version(tx, work.version):
                return False
            activity.dequeue(tx, work.activity.pks)
            findings.mark_checked(tx, work.findings)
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

    def __init__(
        self,
        tx: Transaction,
        settings: AlertSettings,
        now: float,
        started: float,
        awake: float,
        remembered: Remembered,
        *,
        reviews: bool,
    ) -> None:
        self._tx, self._now = tx, now
        self._rules = {rule.name: rule for rule in known_by_id(tx, settings.rules)}
        wanted = settings.standing_alerts
        self._standing = {each.kind: each for each in HEALTH_ALERTS if getattr(wanted, each.kind)}
        self.version = alerts.version(tx)
        self.activity = activity.waiting(tx, BATCH)
        self.findings = findings.unchecked(tx, BATCH)
        self.something_expired = deliveries.any_expired(tx, now) or silences.any_expired(tx, now)
        # Until the queues are empty, a subject that seems idle may only be waiting in them.
        self.caught_up = self.activity.is_all and len(self.findings) < BATCH
        self.due: list[Alert] = []
        if self.caught_up:
            self.due = alerts.due(tx, now) if reviews else alerts.live_of(tx, HEALTH_KINDS, None)
        servers = server_statuses(tx, settings, now)
        self._evidence = LedgerEvidence(
            tx,
            settings,
            now,
            activity=self.activity.news,
            known=self.activity.sessions,
            findings=self.findings.values(),
            blind_servers=[status.row.name for status in servers if status.blind],
            remembered=remembered,
        )
        verdicts, unmatched = self._judge_rules(LateUsage(tx, self._evidence, self.activity.sessions))
        if self.caught_up:
            live = [alert for alert in self.due if alert.rule in HEALTH_KINDS]
            health = HealthEvidence(tx, servers, live, now=now, started=started, awake=awake)
            for standing in self._standing.values():
                verdicts += standing.judge(health)
        self.alert_set = self._decide(verdicts, unmatched)

    def _judge_rules(self, late: LateUsage) -> tuple[list[Verdict], list[Alert]]:
        """The verdicts, and the alerts of active sessions that their rule no longer covers."""
        watched = [alert for alert in self.due if alert.lifecycle.announces_end]
        of_active = alerts.of_sessions(self._tx, {news.session_pk for news in self._evidence.activity})
        evidence, verdicts, unmatched = self._evidence, list[Verdict](), []
        evidence.alerted = alerted = {alert.subject.session_pk for alert in of_active}
        for rule in self._rules.values():
            past = list(late.verdicts(rule))  # First, since the turns that it reads serve the present too.
            alerted.update(verdict.subject.session_pk for verdict in past)
            touched = evidence.subjects_of(rule)
            verdicts += past + judge(rule, touched, evidence, watched)
            if own := [alert for alert in of_active if alert.rule == rule.name]:
                covered = {subject.session_pk for subject in touched}
                unmatched += [alert for alert in own if alert.subject.session_pk not in covered]
        return verdicts, unmatched

    def _moves(self) -> list[Alert]:
        """The live alerts of sessions that have lost all their turns, and of agents that have lost any."""
        moves = [(former, news.owner) for news in self.activity.news for former in news.moved_from]
        if not moves:
            return []
        pks = {former.session_pk for former, _ in moves}
        agents = {former.agent_id for former, owner in moves if former.agent_id != owner.agent_key}
        emptied = pks - sessions.spends(self._tx, pks).keys()
        return [*alerts.of_sessions(self._tx, emptied), *alerts.of_agents(self._tx, agents)]

    def _decide(self, verdicts: list[Verdict], unmatched: list[Alert]) -> AlertSet:
        now, stored = self._now, alerts.with_keys(self._tx, {verdict.key for verdict in verdicts})
        late = [each for each in verdicts if each.breached and each.seen and (each.past or each.is_late(now))]
        since = min((each.seen - (each.window or IDLE_AFTER) for each in late), default=now)
        over = alerts.over_since(self._tx, {each.rule for each in late}, since) if late else ()
        moves = self._moves()
        alert_set = AlertSet([*stored, *unmatched, *moves, *self.due], salt=str(self.version), over=over)
        for alert in moves:
            alert_set.follow_move(alert, self._evidence.activity, verdicts, now)
        ended = {(alert.rule, alert.key) for alert in unmatched}
        for key in ended:
            alert_set.stop(alert_set.live[key], State.ENDED, Reason.NO_LONGER_MATCHES, now)
        for verdict in verdicts:
            if (verdict.rule, verdict.key) not in ended:
                alert_set.apply(verdict, now)
        for alert in alert_set.fired.values():  # A late one may be over already, and its message must say so.
            alert_set.review(alert, now, blind=False)
        judged = {(verdict.rule, verdict.key) for verdict in verdicts}
        for alert in self.due:
            match = self._rules[alert.rule].match if alert.rule in self._rules else EVERYTHING
            alert_set.review(alert, now, blind=self._evidence.is_blind(alert.subject, match))
            if alert.rule in HEALTH_KINDS and (alert.rule, alert.key) not in judged:
                standing = self._standing.get(alert.rule)
                reason = standing.when_unjudged if standing else Reason.RULE_CHANGED
                alert_set.stop(alert, State.ENDED, reason, now)
        return alert_set


# --- Storing what a check did, with the deliveries that follow


def recipients(alert: Alert, settings: AlertSettings) -> list[str]:
    rule = next((rule for rule in settings.rules if rule.name == alert.rule), None)
    to, stops = (rule.to, rule.stops and rule.per_session) if rule else (settings.standing_alerts.to, False)
    return [
        each.name
        for each in settings.destinations
        if (not each.acts_on_sessions if to is None else each.name in to) or (stops and each.stops_sessions)
        if str(alert.subject) != f"destination:{each.name}"
    ]


def record(tx: Transaction, alert_set: AlertSet, settings: AlertSettings, now: float) -> None:
    alerts.save(tx, alert_set.changed.values())
    pending = [(a.id, name, a.rule) for a in alert_set.fired.values() for name in recipients(a, settings)]
    deliveries.enqueue(tx, pending, now)
    deliveries.unsilence(tx, now, alert_set.woken)
    deliveries.owe_ends(tx, alert_set.stopped, now)


def log_changes(ledger: Ledger, alert_set: AlertSet, settings: AlertSettings, now: float) -> None:
    for alert in alert_set.stopped.values():
        words = title(alert, settings.currency), ending(alert, settings)
        log.info("Alert %s is now %s: %s. %s", alert.rule, alert.state, *words)
    for rank, alert in enumerate(worst_first(alert_set.fired.values())):
        advice = ""
        # Finding a shared budget's cause reads all its sessions, which a check must not wait for.
        is_shared = not alert.subject.session_pk and (alert.window or alert.lifecycle.cumulative)
        if rank < WORST_FEW and not is_shared:
            with ledger.read() as tx:
                told = details(alert, MessageContext(tx, settings, settings.rules, now))
            advice = "".join(f" {text}" for text in (told.cause, told.fix) if text)
        log.warning("Alert %s: %s.%s", alert.rule, title(alert, settings.currency), advice)


# --- Bringing the stored alerts into line with a changed configuration


_LIMITS = ("limit", "tokens_per_turn", "below", "factor")


def _describe(rule: Rule, timezone: str) -> KnownRule:
    basis, fingerprint = (to_json(sorted(part(timezone).items())) for part in (rule.basis, rule.fingerprint))
    return KnownRule(basis=basis, fingerprint=fingerprint)


def _has_other_limits(old: KnownRule, new: KnownRule) -> bool:
    """Whether it has or had overrides, and measures what it did."""
    before, after = (dict(json.loads(rule.fingerprint)) for rule in (old, new))
    bases = [
        {name: value for name, value in json.loads(rule.basis) if name not in _LIMITS} for rule in (old, new)
    ]
    return old != new and "overrides" in before | after and bases[0] == bases[1]


class RuleSync:
    def __init__(self, ledger: Ledger, settings: AlertSettings) -> None:
        self._ledger, self._settings = ledger, settings
        self._rules = {rule.name: _describe(rule, settings.timezone) for rule in settings.rules}
        self._destinations = {destination.name for destination in settings.destinations}

    def is_done(self, tx: Transaction) -> bool:
        stored = alerts.known_rules(tx), set(deliveries.health(tx))
        return stored == (self._rules, self._destinations)

    def step(self, now: float) -> None:
        """The rules are stored last, so that a crash only repeats a step."""
        with self._ledger.write(alerts.SCOPE) as tx:
            alerts.advance_version(tx, alerts.version(tx))
            cancelled = deliveries.set_destinations(tx, self._destinations)
            known = alerts.known_rules(tx)
            bases = {name: rule.basis for name, rule in self._rules.items()}
            outdated = [name for name, rule in known.items() if bases.get(name) != rule.basis]
            # Where only limits differ, some alerts may stay. Those rules' alerts are all read at once.
            edited = [
                rule
                for rule in known_by_id(tx, self._settings.rules)
                if rule.name in known and _has_other_limits(known[rule.name], self._rules[rule.name])
            ]
            ending = alerts.live_of(tx, set(outdated) - {rule.name for rule in edited}, BATCH)
            last = len(ending) < BATCH
            judged = alerts.live_of(tx, [rule.name for rule in edited] if last else (), None)
            alert_set = AlertSet([*ending, *judged])
            for alert in ending:
                alert_set.stop(alert, State.ENDED, Reason.RULE_CHANGED, now)
            for rule in edited:
                self._follow_limits(tx, rule, alert_set, now, has_new_limit=rule.name in outdated)
            record(tx, alert_set, self._settings, now)
            if last:
                alerts.set_rules(tx, self._rules)
                for rule in (rule for rule in self._settings.rules if rule.stops):
                    exports.add_to_series(tx, {(REFUSED_REQUESTS.name, (rule.name,)): {0: 0}}, now)
                if any(known.get(name) != rule for name, rule in self._rules.items()):
                    activity.enqueue_since(tx, now - IDLE_AFTER)
        for name, count in cancelled.items():
            log.warning("Destination %s was removed while %d deliveries were waiting for it", name, count)
        log_changes(self._ledger, alert_set, self._settings, now)

    def _follow_limits(
        self, tx: Transaction, rule: Rule, alert_set: AlertSet, now: float, *, has_new_limit: bool
    ) -> None:
        """An alert whose override has changed is judged again. It stays open if it is over its new limit."""
        own = [
            alert for alert in alert_set.live.values() if alert.rule == rule.name and alert.unit != "findings"
        ]
        known = sessions.spends(tx, {pk for alert in own if (pk := alert.subject.session_pk)})
        subjects = {}
        for alert in own:
            subject = alert.subject
            if subject.session_pk in known:
                subject = rule.stamped(subject, known[subject.session_pk].session)
            if rule.exempts(subject) or (has_new_limit and rule.override_for(subject) is None):
                alert_set.stop(alert, State.ENDED, Reason.RULE_CHANGED, now)
            elif rule.limit_for(subject) not in (None, alert.limit):
                subjects[subject] = alert.seen_at
        evidence = LedgerEvidence(tx, self._settings, now, activity=(), known=known)
        for verdict in rule.judge(subjects, evidence):
            if (judged := alert_set.live.get((rule.name, verdict.key))) and not verdict.breached:
                alert_set.stop(judged, State.ENDED, Reason.RULE_CHANGED, now)
            elif judged:
                alert_set.take_new_limit(judged, verdict, now)
