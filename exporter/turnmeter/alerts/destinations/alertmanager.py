"""Alertmanager's API v2. It keeps nothing over a restart, so alerts are sent again each minute."""

import asyncio
import logging
from dataclasses import replace
from typing import Annotated, Any, Literal, get_args

import httpx
from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field

from turnmeter.alerts.destinations import base
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import Secret, SecretUrl, as_list
from turnmeter.errors import Rejected, TryLater
from turnmeter.jobs import CheckResult
from turnmeter.model.times import MINUTE, Clock, iso

log = logging.getLogger(__name__)

RESEND = MINUTE
_LIFE = 4 * RESEND  # As Prometheus has it: three lost requests in a row resolve nothing.
# Alertmanager tells nobody of an alert that has ended by the end of its `group_wait`, 30 s by default.
_SHORT_LIFE = MINUTE


def _api(url: str, route: str) -> str:
    address = httpx.URL(url)
    prefix = address.path.rstrip("/").removesuffix("/api/v2/alerts")
    return str(address.copy_with(path=f"{prefix}/api/v2/{route}"))


ALERTMANAGER_LABELS = ("alertname", "alert_id", "kind", "subject", "severity", "server", "agent", "session")


def _label_name(name: str) -> str:
    if name in ALERTMANAGER_LABELS:
        raise ValueError("is a label that Turnmeter sets itself")
    return name


LabelName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$"), AfterValidator(_label_name)]


class AlertmanagerDestination(base.HttpDestination):
    type: Literal["alertmanager"]
    urls: Annotated[
        tuple[SecretUrl, ...],
        BeforeValidator(as_list),
        Field(min_length=1, validation_alias=AliasChoices("urls", "url")),
    ]
    headers: dict[base.HeaderName, Secret] = Field(default_factory=dict)
    labels: dict[LabelName, base.ShortText] = Field(default_factory=dict)

    def open(self, settings: CoreSettings, clock: Clock) -> base.Sender:
        return Alertmanager(self, clock)


class Alertmanager(base.HttpSender):
    traits = base.Traits(batch=64, every_resolve=True, resend_every=RESEND)
    advice = "Check that each of `urls` is the address of one Alertmanager, like http://alertmanager:9093."

    def __init__(self, config: AlertmanagerDestination, clock: Clock) -> None:
        super().__init__(config, clock, base.reveal(config.headers))
        self._config = config
        self._failing: set[int] = set()

    async def send(self, message: base.Message) -> base.ExternalRefs:
        now = self._clock()
        alerts = [alert for notice in message.notices for alert in self._alerts(notice, now)]
        failures = await self._ask_all("alerts", base.encode(alerts))
        if all(failures):  # One is enough: the members of a cluster stand in for each other.
            passing = [failure for failure in failures if isinstance(failure, TryLater)]
            raise next(filter(None, [*passing, *failures]))
        failing = {number for number, failure in enumerate(failures, 1) if failure}
        for number in failing - self._failing:
            log.warning(
                "%s, URL %d: %s. The others took the alerts.", self._title, number, failures[number - 1]
            )
        self._failing = failing
        return {notice.key: notice.severity for notice in message.notices}

    def _alerts(self, notice: base.Notice, now: float) -> list[dict[str, Any]]:
        life = {"firing": _LIFE, "fired_and_resolved": _SHORT_LIFE, "resolved": -1}[notice.state]
        # Labels are the identity, so a new severity is a new alert there, and the old one must end.
        before = [
            old for old in get_args(base.Severity) if old == notice.external_ref and old != notice.severity
        ]
        ended = [self._alert(replace(notice, severity=old), now - 1) for old in before]
        return [*ended, self._alert(notice, now + life)]

    def _alert(self, notice: base.Notice, ends: float) -> dict[str, Any]:
        # Only what the subject fixes may be a label: a tool's alert names one session now, another later.
        place = base.present(server=notice.server, agent=notice.agent, session=notice.session)
        fixed = {"session": ("server", "session"), "agent": ("agent",), "server": ("server",)}
        already = "Fired, and now resolved: " if notice.state == "fired_and_resolved" else ""
        return {
            "labels": {
                "service": "turnmeter",
                **self._config.labels,
                **base.present(alertname=notice.rule, kind=notice.kind, subject=notice.subject),
                **{name: place[name] for name in fixed.get(notice.per, ()) if name in place},
                "alert_id": notice.key,
                "severity": notice.severity,
            },
            "annotations": {"summary": already + base.clip(notice.title), **place, **base.details(notice)},
            "startsAt": iso(min(notice.started, ends)),
            "endsAt": iso(ends),
            **({"generatorURL": notice.link} if notice.link else {}),
        }

    async def check(self, send_test: bool) -> list[CheckResult]:
        results = [
            CheckResult("problem", f"{self._title}, URL {number}: {failure}", self.advice)
            if failure
            else CheckResult("ok", f"{self._title}, URL {number}: it answers")
            for number, failure in enumerate(await self._ask_all("status", None), 1)
        ]
        return results + await super().check(send_test) if send_test else results

    async def _ask_all(self, route: str, body: bytes | None) -> list[TryLater | Rejected | None]:
        async def ask(url: str) -> TryLater | Rejected | None:
            try:
                await self._request(_api(url, route), body)
            except (TryLater, Rejected) as failure:
                return failure
            return None

        return await asyncio.gather(*(ask(url.get_secret_value()) for url in self._config.urls))
