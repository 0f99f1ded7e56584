"""PagerDuty's Events API v2. One alert of ours is one alert there, by its `dedup_key`."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, SecretStr

from turnmeter.alerts.destinations import base
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import BaseUrl, Secret
from turnmeter.model.times import Clock, iso


def _trigger(notice: base.Notice) -> dict[str, Any]:
    return {
        "client": "Turnmeter",
        "links": [{"href": notice.link, "text": "Open in Turnmeter"}] if notice.link else [],
        "payload": {
            "summary": base.clip(f"[{notice.rule}] {notice.title}", 1024),
            "source": base.clip(notice.server or "turnmeter", 255),
            "severity": notice.severity,
            "timestamp": iso(notice.started),
            "group": notice.rule,
            "class": notice.kind,
            **({"component": base.clip(notice.agent, 255)} if notice.agent else {}),
            "custom_details": base.present(subject=notice.subject, session=notice.session)
            | base.details(notice),
        },
    }


def _routing_key(key: SecretStr) -> SecretStr:
    if len(key.get_secret_value()) != 32:
        raise ValueError("must be the 32-character key of an Events API v2 integration")
    return key


class PagerDutyDestination(base.HttpDestination):
    type: Literal["pagerduty"]
    routing_key: Annotated[Secret, AfterValidator(_routing_key)]
    url: BaseUrl = "https://events.pagerduty.com/v2/enqueue"

    def open(self, settings: CoreSettings, clock: Clock) -> base.Sender:
        return PagerDuty(self, clock)


class PagerDuty(base.HttpSender):
    traits = base.Traits(every_resolve=True)
    advice = (
        "Check `routing_key`. An account in the EU needs `url: https://events.eu.pagerduty.com/v2/enqueue`."
    )

    def __init__(self, config: PagerDutyDestination, clock: Clock) -> None:
        super().__init__(config, clock)
        self._config = config

    async def send(self, message: base.Message) -> base.ExternalRefs:
        (notice,) = message.notices
        # An event that joins an open alert pages nobody, so an early warning that was acknowledged
        # would swallow the breach. The warning is an alert of its own, which the breach closes.
        breach, warning = f"turnmeter-{notice.key}", f"turnmeter-{notice.key}-early"
        current, other = (warning, breach) if notice.early else (breach, warning)
        if notice.state != "resolved":
            await self._enqueue("trigger", current, _trigger(notice))
        if notice.state != "firing":
            await self._enqueue("resolve", current, {})
        if notice.external_ref == other:
            await self._enqueue("resolve", other, {})
        return {notice.key: current}

    async def _send_test(self, notice: base.Notice) -> None:
        await super()._send_test(replace(notice, state="fired_and_resolved"))

    async def _enqueue(self, action: str, key: str, fields: dict[str, Any]) -> None:
        routing_key = self._config.routing_key.get_secret_value()
        event = {"routing_key": routing_key, "event_action": action, "dedup_key": key, **fields}
        await self._request(self._config.url, base.encode(event))
