"""A JSON request for each piece of news, signed in the Standard Webhooks way."""

import base64
import binascii
import hmac
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, SecretStr

from turnmeter.alerts.destinations import base
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import Secret, SecretUrl
from turnmeter.model.times import Clock, iso

_FIELDS = ("rule", "kind", "per", "subject", "state", "severity", "early", "title", "lines", "cause", "fix",
           "link", "value", "limit", "unit", "server", "session", "agent")  # fmt: skip


def _event(notice: base.Notice) -> dict[str, Any]:
    return {
        "type": base.DIGEST if notice.kind == base.DIGEST else f"alert.{notice.state}",
        "timestamp": iso(notice.resolved or notice.raised or notice.started),
        "data": {
            "id": notice.key,
            **{name: getattr(notice, name) for name in _FIELDS},
            "started_at": iso(notice.started),
            "resolved_at": None if notice.resolved is None else iso(notice.resolved),
        },
    }


_SHORTEST_KEY = 16  # Bytes.


def signing_key(secret: SecretStr) -> bytes:
    """The key in a Standard Webhooks secret: base64, after an optional `whsec_`."""
    text = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except binascii.Error:
        key = b""
    if len(key) < _SHORTEST_KEY:
        raise ValueError(
            f"must be at least {_SHORTEST_KEY} bytes in base64; "
            'make one with: echo "whsec_$(openssl rand -base64 32)"'
        )
    return key


def _signing_secret(secret: SecretStr) -> SecretStr:
    signing_key(secret)
    return secret


class WebhookDestination(base.HttpDestination):
    type: Literal["webhook"]
    url: SecretUrl
    secret: Annotated[Secret, AfterValidator(_signing_secret)] | None = None
    headers: dict[base.HeaderName, Secret] = Field(default_factory=dict)

    takes_digests: ClassVar[bool] = True

    def open(self, settings: CoreSettings, clock: Clock) -> base.Sender:
        return Webhook(self, clock)


class Webhook(base.HttpSender):
    traits = base.Traits(every_resolve=True)
    advice = "Check `url` and `headers`, and that the receiver has the same `secret`."

    def __init__(self, config: WebhookDestination, clock: Clock) -> None:
        super().__init__(config, clock, base.reveal(config.headers))
        self._url = config.url
        self._key = signing_key(config.secret) if config.secret else None

    async def send(self, message: base.Message) -> base.ExternalRefs:
        (notice,) = message.notices
        body = base.encode(_event(notice))
        # Receivers drop an id that they have seen, so a retry that also tells of the end needs its own.
        event = base.fingerprint(f"{notice.key} {notice.delivery} {notice.state}")
        headers = {"webhook-id": f"msg_{event}", "webhook-timestamp": str(int(self._clock()))}
        if self._key:
            signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
            signature = base64.b64encode(hmac.digest(self._key, signed, "sha256")).decode()
            headers["webhook-signature"] = f"v1,{signature}"
        await self._request(self._url.get_secret_value(), body, headers)
        return {}
