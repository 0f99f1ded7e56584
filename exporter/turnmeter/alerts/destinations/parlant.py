"""Acts on the session that an alert is about: labels it, or switches it to manual mode."""

import logging
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator

from turnmeter.alerts.destinations import base
from turnmeter.config.settings import CoreSettings, Server
from turnmeter.config.values import lower_case
from turnmeter.errors import TryLater
from turnmeter.jobs import CheckResult, ok, problem, warning
from turnmeter.model.times import Clock
from turnmeter.sources.parlant.api import ParlantApi, Refused

log = logging.getLogger(__name__)

DEFAULT_LABEL = "turnmeter-alert"


class ParlantDestination(base.Destination):
    type: Literal["parlant"]
    action: Annotated[Literal["label", "manual"], BeforeValidator(lower_case)] = "label"
    label: base.ShortText | None = None
    dry_run: bool = False

    acts_on_sessions: ClassVar[bool] = True

    @property
    def stops_sessions(self) -> bool:
        return self.action == "manual"

    def open(self, settings: CoreSettings, clock: Clock) -> base.Sender:
        return ParlantAction(self, settings.servers)


class ParlantAction:
    traits = base.Traits()

    def __init__(self, config: ParlantDestination, servers: Sequence[Server]) -> None:
        self._config = config
        self._apis = {server.name: ParlantApi(server) for server in servers}
        self._change: dict[str, Any] = {}
        steps = []
        if config.action == "manual":
            self._change["mode"] = "manual"
            steps.append("manual mode")
        if config.label or config.action == "label":
            label = config.label or DEFAULT_LABEL
            self._change["labels"] = {"upsert": [label]}
            steps.append(f"the label {label!r}")
        self._action = " and ".join(steps)

    async def send(self, message: base.Message) -> base.ExternalRefs:
        (notice,) = message.notices
        firing = base.fingerprint(f"{self._config.name} {notice.key}")[:16]
        receipt = f"turnmeter_dry_run_{firing}" if self._config.dry_run else f"turnmeter_acted_{firing}"
        if notice.state != "firing" or notice.early or notice.external_ref == receipt:
            return {}
        try:
            await self._act(notice, receipt)
        except Refused as error:
            raise TryLater(f"{error} The key must be allowed to change sessions.") from None
        return {notice.key: receipt}

    async def _act(self, notice: base.Notice, receipt: str) -> None:
        api = self._apis.get(notice.server or "")
        if api is None or notice.per != "session" or notice.session is None:
            log.info("%s: no action, since %r is no Parlant session", self._config.name, notice.subject)
            return
        session = await api.session(notice.session)
        metadata = None if session is None else session.get("metadata")
        if session is None or (isinstance(metadata, dict) and receipt in metadata):
            return
        if not self._config.dry_run:
            # The receipt travels with the change. If we die before the ledger hears of it, the next
            # attempt finds it on the session and leaves alone whatever a person has done since.
            await api.patch_session(notice.session, self._change | {"metadata": {"set": {receipt: True}}})
        log.warning(
            "%s: %s %s on session %r of %s, for rule %s",
            self._config.name,
            "dry run, would set" if self._config.dry_run else "set",
            self._action,
            notice.session,
            notice.server,
            notice.rule,
        )

    async def check(self, send_test: bool) -> list[CheckResult]:
        """Never acts, since a test would have to change a real session."""
        title = f"Destination {self._config.name}"
        if not self._apis:
            return [problem(f"{title}: there is no server to act on", "Add one under `servers`.")]
        if self._config.dry_run:
            text = f"{title}: a dry run, which only logs where it would set {self._action}"
            return [warning(text, "Remove `dry_run` once the log shows what you want.")]
        return [ok(f"{title}: sets {self._action}; not tried, since that would change a session")]

    async def aclose(self) -> None:
        for api in self._apis.values():
            await api.aclose()
