"""The settings that every part shares. `alerts.settings` adds the rules and destinations to them."""

from collections import Counter
from decimal import Decimal
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    SecretStr,
    StringConstraints,
    model_validator,
)

from turnmeter.clock import DAY
from turnmeter.config.limits import ContextLimit, Thresholds
from turnmeter.config.otlp import Otlp
from turnmeter.config.prices import Price
from turnmeter.config.servers import Server
from turnmeter.config.values import (
    Address,
    BaseUrl,
    Count,
    Duration,
    Listen,
    LongDuration,
    Secret,
    Section,
    lower_case,
)


def _timezone(name: str) -> str:
    if name.upper() == "UTC":
        return "UTC"
    known = {zone.lower(): zone for zone in available_timezones()}.get(name.lower().replace(" ", "_"))
    if known is None:
        raise ValueError("is not a time zone; write it like Europe/Berlin")
    return known


def _currency(code: str) -> str:
    if not (len(code) == 3 and code.isascii() and code.isalpha()):
        raise ValueError("must be a three-letter code, like USD or EUR")
    return code.upper()


def _retention(seconds: float) -> float:
    if seconds < DAY:
        raise ValueError("must be at least 1d")
    return seconds


def require_unique(section: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{section}: the name {name!r} is used {count} times")


Currency = Annotated[str, AfterValidator(_currency)]
ModelKey = Annotated[str, StringConstraints(strip_whitespace=False)]  # As a source spells it.


class CoreSettings(Section):
    listen: Listen = Address("127.0.0.1", 9464)
    public_url: BaseUrl | None = None
    api_token: Secret | None = None
    protect_metrics: bool = True  # Without `api_token` there is nothing to ask for.
    database: SecretStr = SecretStr("sqlite:///turnmeter.db")
    currency: Currency = "USD"
    exchange_rates: dict[Currency, Annotated[Decimal, Field(gt=0, le=10**6)]] = {}
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    check_interval: Duration = 2
    retention: Annotated[LongDuration, AfterValidator(_retention)] | None = None  # None is as before.
    label_limit: Count = 50
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(lower_case)] = "info"
    servers: tuple[Server, ...] = ()
    otlp: Otlp = Otlp()
    prices: dict[ModelKey, Price] = {}
    price_catalog: FilePath | None = None  # A newer copy of the data of genai-prices.
    providers: dict[str, str] = {}  # A custom provider name, and the provider whose prices it has.
    thresholds: Thresholds = Thresholds()
    context_limits: dict[ModelKey, ContextLimit] = {}  # By `provider:model`, bare model or `default`.

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_unique("servers", [server.name for server in self.servers])
        require_unique("prices", [key.lower() for key in self.prices])
        require_unique("context_limits", [key.lower() for key in self.context_limits])
        if len({server.url for server in self.servers}) < len(self.servers):
            raise ValueError("servers: two have the same url, which would count its usage twice")
        if self.protect_metrics and "protect_metrics" in self.model_fields_set and self.api_token is None:
            raise ValueError("protect_metrics: needs `api_token`")
        return self
