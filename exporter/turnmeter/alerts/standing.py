"""The standing alerts: those about Turnmeter's own sight and reach."""

from collections.abc import Collection, Iterator

from turnmeter.clock import DAY, MINUTE
from turnmeter.config.settings import Settings
from turnmeter.ledger import deliveries
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.exports import export_health
from turnmeter.ledger.servers import STALE_AFTER, ServerRow
from turnmeter.ledger.spend import Dimension, quarter_hour_of, spend_by
from turnmeter.model.alerts import BREACH, IDLE_AFTER, Alert, Subject, Unit, Verdict
from turnmeter.model.turns import UsageSource

GRACE = MINUTE  # Anything may fail for this long: restarts do.
_BY_MODEL: tuple[Dimension, ...] = ("server", "provider", "model")


def blind_servers(settings: Settings, rows: dict[str, ServerRow], now: float) -> set[str]:
    """Those whose latest usage the ledger may lack."""
    blind = set()
    for server in settings.servers:
        row = rows.get(server.name)
        if row is not None and row.last_poll is not None:
            # A problem alone is not enough: one unreadable session is a problem too, and may last.
            patience = 2 * server.poll_interval if row.problem else STALE_AFTER + server.poll_interval
            deaf = row.usage_source == UsageSource.LOGS and not row.logs_connected(now)
            if deaf or now - row.last_poll > patience:
                blind.add(server.name)
    return blind


class Watch:
    """Judges the standing alerts. Time in which Turnmeter was not running is held against nobody."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._started = self._awake = self._last = 0.0

    def verdicts(
        self, tx: Transaction, servers: dict[str, ServerRow], live: Collection[Alert], now: float
    ) -> Iterator[Verdict]:
        """One for each subject that there is. An alert without one has nothing left to watch."""
        self._started = min(self._started or now, now)
        if not 0 <= now - self._last <= STALE_AFTER + 2 * self._settings.check_interval:
            self._awake = now
        self._last = now
        wanted = self._settings.standing_alerts
        if wanted.silent_server:
            yield from self._servers(servers, now)
        if wanted.unpriced_usage:
            yield from _unpriced(tx, any(alert.rule == "unpriced_usage" for alert in live), now)
        for export in export_health(tx) if wanted.failing_export else ():
            subject = Subject("export", export.signal)
            yield self._failing("failing_export", subject, export.failing_since, export.problem, now)
        for health in deliveries.health(tx).values() if wanted.failing_destination else ():
            subject = Subject("destination", health.name)
            yield self._failing("failing_destination", subject, health.failing_since, health.problem, now)

    def _servers(self, rows: dict[str, ServerRow], now: float) -> Iterator[Verdict]:
        for server in self._settings.servers:
            row = rows.get(server.name)
            last_poll, problem = (row.last_poll, row.problem) if row else (None, None)
            grace = server.silent_after
            silence = now - (last_poll or self._started)
            subject = Subject("server", server.name, server.name)
            verdict = _verdict("silent_server", subject, "seconds", _minutes(silence), now, problem)
            verdict.limit = round(grace)
            verdict.clear = last_poll is not None and silence < grace
            if min(silence, now - (self._started if problem else self._awake)) >= grace:
                verdict.level = BREACH
            yield verdict

    def _failing(
        self, rule: str, subject: Subject, since: float | None, problem: str | None, now: float
    ) -> Verdict:
        verdict = _verdict(rule, subject, "seconds", _minutes(now - (since or now)), now, problem)
        verdict.limit, verdict.clear = GRACE, since is None
        if since is not None and now - max(since, self._started) >= GRACE:
            verdict.level = BREACH
        return verdict


def _minutes(seconds: float) -> int:
    """Whole ones, so that an alert that goes on firing is not written again by every check."""
    return int(seconds // MINUTE) * MINUTE


def _verdict(rule: str, subject: Subject, unit: Unit, value: int, now: float, problem: str | None) -> Verdict:
    return Verdict(
        rule=rule,
        kind=rule,
        subject=subject,
        key=f"{subject.server or ''} {subject}",
        unit=unit,
        value=value,
        limit=None,
        seen=_minutes(now),
        detail={"problem": problem} if problem else {},
    )


def _unpriced(tx: Transaction, any_live: bool, now: float) -> Iterator[Verdict]:
    """Only a model that is in use fires. Its figure covers a day."""
    recent = spend_by(tx, _BY_MODEL, quarter_hour_of(now - IDLE_AFTER))
    in_use = {key for key, spent in recent.items() if spent.unpriced_tokens}
    if not (in_use or any_live):
        return
    for key, spent in spend_by(tx, _BY_MODEL, quarter_hour_of(now - DAY)).items():
        subject = Subject("model", ":".join(filter(None, key[1:])), key[0])
        verdict = _verdict("unpriced_usage", subject, "tokens", spent.unpriced_tokens, now, None)
        verdict.level = BREACH if key in in_use else None
        verdict.clear = not spent.unpriced_tokens
        yield verdict
