"""Settings for destinations: where alerts go."""

import base64
import binascii
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    FilePath,
    SecretStr,
    model_validator,
)

from turnmeter.clock import MINUTE
from turnmeter.config.values import (
    BaseUrl,
    Delay,
    Duration,
    Name,
    Secret,
    SecretUrl,
    Section,
    as_list,
    lower_case,
)

_SHORTEST_KEY = 16  # Bytes.
_OWN_HEADERS = ("content-length", "content-type", "host", "transfer-encoding")
ALERTMANAGER_LABELS = ("alertname", "alert_id", "kind", "subject", "severity", "server", "agent", "session")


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


def _header_name(name: str) -> str:
    if name.lower() in _OWN_HEADERS or name.lower().startswith("webhook-"):
        raise ValueError("is a header that Turnmeter sets itself")
    return name


def _label_name(name: str) -> str:
    if name in ALERTMANAGER_LABELS:
        raise ValueError("is a label that Turnmeter sets itself")
    return name


def _routing_key(key: SecretStr) -> SecretStr:
    if len(key.get_secret_value()) != 32:
        raise ValueError("must be the 32-character key of an Events API v2 integration")
    return key


HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$"), AfterValidator(_header_name)]
LabelName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$"), AfterValidator(_label_name)]
Text = Annotated[str, Field(min_length=1, max_length=200)]


class _Destination(Section):
    name: Name
    # Waiting for company pays only where alerts share a message.
    group_wait: Delay = 0
    group_interval: Delay = 0


class HttpDestination(_Destination):
    timeout: Duration = 10
    ca_file: FilePath | None = None


class SlackDestination(HttpDestination):
    type: Literal["slack"]
    group_wait: Delay = 2
    group_interval: Delay = MINUTE
    webhook_url: SecretUrl | None = None
    token: Secret | None = None
    channel: Text | None = None
    api_url: BaseUrl = "https://slack.com/api"

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.webhook_url is None) == (self.token is None):
            raise ValueError("needs either `webhook_url`, or `token` and `channel`")
        if self.token and not self.channel:
            raise ValueError('`token` needs `channel`, an id or a name in quotes: "#alerts"')
        if self.webhook_url and self.channel:
            raise ValueError("a webhook's channel is set in Slack: leave out `channel`, or use `token`")
        return self


class WebhookDestination(HttpDestination):
    type: Literal["webhook"]
    url: SecretUrl
    secret: Annotated[Secret, AfterValidator(_signing_secret)] | None = None
    headers: dict[HeaderName, Secret] = Field(default_factory=dict)


class PagerDutyDestination(HttpDestination):
    type: Literal["pagerduty"]
    routing_key: Annotated[Secret, AfterValidator(_routing_key)]
    url: BaseUrl = "https://events.pagerduty.com/v2/enqueue"


class AlertmanagerDestination(HttpDestination):
    type: Literal["alertmanager"]
    urls: Annotated[
        tuple[SecretUrl, ...],
        BeforeValidator(as_list),
        Field(min_length=1, validation_alias=AliasChoices("urls", "url")),
    ]
    headers: dict[HeaderName, Secret] = Field(default_factory=dict)
    labels: dict[LabelName, Text] = Field(default_factory=dict)


class ParlantDestination(_Destination):
    type: Literal["parlant"]
    action: Annotated[Literal["label", "manual"], BeforeValidator(lower_case)] = "label"
    label: Text | None = None
    dry_run: bool = False


def _type_in_lower_case(value: Any) -> Any:
    if isinstance(value, dict) and "type" in value:
        return {**value, "type": lower_case(value["type"])}
    return value


Destination = Annotated[
    SlackDestination
    | WebhookDestination
    | PagerDutyDestination
    | AlertmanagerDestination
    | ParlantDestination,
    Field(discriminator="type"),
    BeforeValidator(_type_in_lower_case),
]
