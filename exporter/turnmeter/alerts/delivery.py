"""Runs the checks, and hands each destination its messages."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from turnmeter.alerts.checks import Checker
from turnmeter.alerts.destinations import base
from turnmeter.alerts.digests import DigestSchedule, DueDigest, WriteDigest
from turnmeter.alerts.notices import Composer, Told, escalates, hold_of, interval_start, is_critical, news_of
from turnmeter.alerts.settings import AlertSettings
from turnmeter.config.settings import Server
from turnmeter.errors import Rejected, TryLater
from turnmeter.jobs import Job
from turnmeter.ledger import alerts, deliveries, silences
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.deliveries import Delivery, DeliveryState, DestinationHealth
from turnmeter.model.alerts import Alert, State
from turnmeter.model.times import MINUTE, Clock
from turnmeter.model.wording import named
from turnmeter.outbound import backoff
from turnmeter.sources.parlant.api import ParlantApi, SourceError

# --- One destination's turn

_LARGEST_SUMMARY = 10_000
_END_RESENT = 4 * MINUTE  # A destination that forgets may be restarted just after it has heard of an end.
_CLOCK_SKEW = 5  # Seconds. A stored time further ahead than this shows that the clock was set back.

Pending = tuple[Alert, Delivery, base.NoticeState]


@dataclass(frozen=True, slots=True)
class Attempt:
    message: base.Message
    pending: Sequence[Pending]
    health: DestinationHealth  # Before this attempt.
    drained: str | None = None  # The rule that has nothing more waiting, so that its `group_interval` starts.
    digest: DueDigest | None = None


class DeliveryQueue:
    def __init__(
        self,
        ledger: Ledger,
        settings: AlertSettings,
        config: base.Destination,
        traits: base.Traits,
        clock: Clock,
        write_digest: WriteDigest | None = None,
    ) -> None:
        self._ledger, self._settings, self._config = ledger, settings, config
        self._traits, self._clock, self._name = traits, clock, config.name
        self._composer, self._write_digest = Composer(traits, settings), write_digest
        wanted = settings.digests if config.takes_digests and write_digest else ()
        self._digests = DigestSchedule(ledger, wanted, config.name, settings.zone)
        self._size = _LARGEST_SUMMARY if traits.summarises else traits.batch
        # One message can take three requests.
        self._longest_send = 5 + 3 * config.longest_request

    def take(self) -> Attempt | None:
        """The next message that is due, if any. Report what came of it with one of the methods below."""
        while True:
            now = self._clock()
            with self._ledger.read() as tx:
                health = deliveries.health(tx).get(self._name)
                if health is None or health.paused_at - _CLOCK_SKEW <= now < health.retry_at:
                    return None
                due, ends_group = self._due(tx, health, now)
                if not due:
                    break
                due, told = self._with_their_sessions(tx, due)
                pending, unsent = self._sort(tx, due, now)
                held = self._to_hold(pending, told, now)
                message = None if unsent or held else self._composer.compose(tx, pending, told, now)
            if message is not None:
                drained = due[0].rule if ends_group else None
                return Attempt(message, pending, health, drained) if self._claim(health, now) else None
            # Sorted again under the lock: a silence that has just ended must not hold one back for good.
            with self._ledger.write(alerts.SCOPE) as tx:
                deliveries.settle(tx, self._name, self._sort(tx, due, self._clock())[1])
                deliveries.hold(tx, self._name, held)
        if (digest := self._digests.due(now)) is None or self._write_digest is None:
            return None
        with self._ledger.read() as tx:
            message = self._write_digest(tx, digest, now)
        return Attempt(message, (), health, digest=digest) if self._claim(health, now) else None

    def _with_their_sessions(
        self, tx: Transaction, due: list[Delivery]
    ) -> tuple[list[Delivery], dict[int, Told]]:
        """A summary takes along what other rules have pending for the same sessions.

        Also says what was told of those.
        """
        if not self._traits.summarises:
            return due, {}
        ids = {delivery.alert_id for delivery in due}
        pks = {pk for alert in alerts.with_ids(tx, ids).values() if (pk := alert.subject.session_pk)}
        related = deliveries.of_sessions(tx, self._name, pks)
        by_id, told = alerts.with_ids(tx, [each.alert_id for each in related]), dict[int, Told]()
        for each in sorted((each for each in related if each.sent_at), key=lambda each: each.sent_at or 0):
            alert = by_id[each.alert_id]
            # A finding's alert moves on to the session in which it was last seen, which nobody was told of.
            if (pk := alert.subject.session_pk) and (alert.subject.per == "session" or alert.value == 1):
                before = told.get(pk, Told(0, critical=False))
                is_current = each.sent_count == alert.notification_count
                critical = before.critical or (is_critical(alert) and is_current)
                told[pk] = Told(each.sent_at or 0, critical, before.external_ref or each.external_ref)
        others = [
            each for each in related if each.state == DeliveryState.WAITING and each.alert_id not in ids
        ]
        return due + others, told

    def _to_hold(self, pending: Sequence[Pending], told: Mapping[int, Told], now: float) -> dict[str, float]:
        """Until when each further alert of a session waits. One that cannot wait takes the others along."""
        hold = hold_of(self._config, self._traits)
        waits: defaultdict[int | None, dict[str, float]] = defaultdict(dict)
        for alert, delivery, _ in pending:
            earlier = told.get(alert.subject.session_pk or 0)
            can_wait = earlier and not delivery.sent_count and not escalates(alert, earlier)
            until = earlier.time + hold if earlier and can_wait and 0 <= now - earlier.time < hold else 0
            waits[alert.subject.session_pk][alert.id] = until
        return {key: until for each in waits.values() if all(each.values()) for key, until in each.items()}

    def _due(self, tx: Transaction, health: DestinationHealth, now: float) -> tuple[list[Delivery], bool]:
        def passed(since: float, wait: float) -> bool:
            return not -_CLOCK_SKEW < now - since < wait

        for rule, since in deliveries.queues(tx, self._name, now):
            last_sent = health.last_sent.get(rule, 0)
            if passed(since, self._config.group_wait) and passed(last_sent, self._config.group_interval):
                waiting = deliveries.waiting(tx, self._name, rule, self._size + 1, now)
                return waiting[: self._size], len(waiting) <= self._size
        if resend_at := self._resend_at(now):
            return deliveries.to_resend(tx, self._name, now, resend_at + _CLOCK_SKEW, self._size), False
        return [], False

    def _sort(self, tx: Transaction, due: list[Delivery], now: float) -> tuple[list[Pending], list[Delivery]]:
        """Those to send, and those to settle without sending."""
        by_id = alerts.with_ids(tx, [delivery.alert_id for delivery in due])
        active = silences.active(tx, now)
        pending: list[Pending] = []
        unsent = []
        for delivery in due:
            alert = by_id[delivery.alert_id]
            news = news_of(alert, delivery, self._traits)
            if news and delivery.state == DeliveryState.WAITING and any(s.covers(alert) for s in active):
                # A silence must not leave an incident open.
                closing = self._traits.every_resolve and delivery.needs_resolve and news != "firing"
                if not closing:
                    unsent.append(delivery._replace(state=DeliveryState.SILENCED.value, resend_at=None))
                    continue
                news = "resolved"
            if news:
                pending.append((alert, delivery, news))
            else:
                resend_at = delivery.resend_at if alert.state is State.FIRING else None
                unsent.append(delivery._replace(state=DeliveryState.SENT.value, resend_at=resend_at))
        return pending, unsent

    def _claim(self, health: DestinationHealth, now: float) -> bool:
        if self._ledger.is_sqlite:  # It has one process, and a claim would only delay a restart.
            return True
        with self._ledger.write(alerts.SCOPE) as tx:
            return deliveries.claim(tx, health, now, now + self._longest_send)

    def sent(self, attempt: Attempt, refs: base.ExternalRefs, now: float) -> None:
        known = {notice.key: notice.external_ref for notice in attempt.message.notices}
        settled = [
            delivery._replace(
                state=DeliveryState.SENT.value,
                sent_count=alert.notification_count,
                needs_resolve=news == "firing"
                and (self._traits.every_resolve or alert.lifecycle.announces_end),
                sent_at=now,
                resend_at=self._resend_at(now)
                if news == "firing" or now < delivery.since + _END_RESENT
                else None,
                problem=None,
                external_ref=refs.get(alert.id, known[alert.id]),
            )
            for alert, delivery, news in attempt.pending
        ]
        interval = self._config.group_interval
        last_sent = {
            rule: time for rule, time in attempt.health.last_sent.items() if now - time < 2 * interval
        }
        if attempt.drained:
            last_sent[attempt.drained] = interval_start(last_sent.get(attempt.drained), interval, now)
        with self._ledger.write(alerts.SCOPE) as tx:
            deliveries.settle(tx, self._name, settled)
            if attempt.digest:
                self._digests.settle(tx, attempt.digest)
            deliveries.set_health(
                tx, self._name, failures=0, retry_at=0, failing_since=None, problem=None, last_sent=last_sent
            )

    def postponed(self, attempt: Attempt, problem: str, at_least: float | None, now: float) -> None:
        """The whole destination waits, since what failed for one message would fail for the next."""
        wait = max(at_least or 0, backoff(attempt.health.failures + 1))
        with self._ledger.write(alerts.SCOPE) as tx:
            deliveries.count_attempt(tx, self._name, [delivery for _, delivery, _ in attempt.pending])
            self._note_failure(tx, attempt.health, problem, now, now + wait)

    def refused(self, attempt: Attempt, problem: str, now: float) -> None:
        settled = [
            delivery._replace(
                state=DeliveryState.REFUSED.value,
                problem=problem,
                resend_at=self._resend_at(now) if delivery.resend_at and news == "firing" else None,
            )
            for _, delivery, news in attempt.pending
        ]
        with self._ledger.write(alerts.SCOPE) as tx:
            deliveries.count_refused(tx, self._name, [delivery for _, delivery, _ in attempt.pending])
            deliveries.settle(tx, self._name, settled)
            if attempt.digest:
                self._digests.settle(tx, attempt.digest)
            self._note_failure(tx, attempt.health, problem, now, 0)

    def _resend_at(self, now: float) -> float | None:
        return self._traits.resend_every and now + self._traits.resend_every

    def _note_failure(
        self, tx: Transaction, health: DestinationHealth, problem: str, now: float, retry_at: float
    ) -> None:
        failing = {"failures": health.failures + 1, "failing_since": health.failing_since or now}
        deliveries.set_health(tx, self._name, paused_at=now, retry_at=retry_at, problem=problem, **failing)


# --- The jobs

_PATIENCE = 3  # Seconds to wait for names. After that, an alert goes out with the customer's id alone.
log = logging.getLogger(__name__)
_DELIVERY_INTERVAL = 0.25
_GAUGE_INTERVAL = 10


class CustomerNames:
    """Puts the names of Parlant's customers in messages.

    They are asked for when one is sent, and never stored.
    """

    def __init__(self, servers: Sequence[Server]) -> None:
        self._apis = [ParlantApi(server) for server in servers]

    async def put_in(self, message: base.Message) -> base.Message:
        notices = list(message.notices)
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                for place, notice in enumerate(notices[: base.WORST_FEW]):
                    notices[place] = await self._with_name(notice) if notice.per == "customer" else notice
        return replace(message, notices=tuple(notices))

    async def _with_name(self, notice: base.Notice) -> base.Notice:
        customer = notice.subject.removeprefix("customer:")
        for api in self._apis:
            with suppress(SourceError):
                if name := await api.customer_name(customer):
                    both = f"{named(name)} ({named(customer)})"
                    return replace(notice, title=notice.title.replace(named(customer), both, 1))
        return notice

    async def aclose(self) -> None:
        for api in self._apis:
            await api.aclose()


class Dispatcher:
    def __init__(
        self, name: str, sender: base.Sender, queue: DeliveryQueue, clock: Clock, names: CustomerNames
    ) -> None:
        self.name, self.sender = name, sender
        self._queue, self._clock, self._names = queue, clock, names
        self._unrecorded: Callable[[], None] | None = None

    async def deliver(self) -> None:
        """Sends everything that is due."""
        while True:
            # While the ledger cannot be written, as on a full disk, a message would be sent over and over.
            if self._unrecorded:
                await asyncio.to_thread(self._unrecorded)
                self._unrecorded = None
            attempt = await asyncio.to_thread(self._queue.take)
            if attempt is None:
                return
            self._unrecorded = await self._attempt(attempt)

    async def _attempt(self, attempt: Attempt) -> Callable[[], None]:
        """Returns what records the outcome."""
        message, health = attempt.message, attempt.health
        try:
            refs = await self.sender.send(await self._names.put_in(message))
        except Rejected as error:
            count = len(message.notices)
            log.error(
                "Destination %s refused %d of the alerts of %s: %s", self.name, count, message.rule, error
            )
            return partial(self._queue.refused, attempt, str(error), self._clock())
        except Exception as error:
            # Only our own errors are quoted, since a library's can hold a URL that is a secret.
            known = (
                error if isinstance(error, TryLater) else TryLater(f"sending failed ({type(error).__name__})")
            )
            if str(known) != health.problem:
                log.warning("Destination %s is failing: %s. Its alerts wait in the ledger.", self.name, known)
            return partial(self._queue.postponed, attempt, str(known), known.retry_after, self._clock())
        if health.failures:
            log.info("Destination %s works again", self.name)
        return partial(self._queue.sent, attempt, refs, self._clock())


class Alerting:
    def __init__(
        self, ledger: Ledger, settings: AlertSettings, clock: Clock, write_digest: WriteDigest | None = None
    ) -> None:
        self._check_interval = settings.check_interval
        self.checker = Checker(ledger, settings, clock)
        self._names = CustomerNames(settings.servers if settings.customer_names else ())
        self._dispatchers = []
        for config in settings.destinations:
            sender = config.open(settings, clock)
            queue = DeliveryQueue(ledger, settings, config, sender.traits, clock, write_digest)
            self._dispatchers.append(Dispatcher(config.name, sender, queue, clock, self._names))

    def jobs(self) -> list[Job]:
        """Each destination has its own, so that one which hangs holds up no other."""
        gauge = partial(asyncio.to_thread, self.checker.gauge_budgets)
        return [
            Job("checks", self._check_interval, partial(asyncio.to_thread, self.checker.check)),
            Job("budget-use", _GAUGE_INTERVAL, gauge, lease="checks"),
            *(Job(f"destination:{c.name}", _DELIVERY_INTERVAL, c.deliver) for c in self._dispatchers),
        ]

    async def aclose(self) -> None:
        for dispatcher in self._dispatchers:
            await dispatcher.sender.aclose()
        await self._names.aclose()
