"""The settings that the ledger, the sources and the prices need."""

from collections import Counter
from decimal import Decimal
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field

from turnmeter.config import values
from turnmeter.model.times import DAY, MINUTE
from turnmeter.model.usage import MAX_NAME_LENGTH

AttributeNames = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(values.as_list)]
Word = Annotated[str, Field(min_length=1), AfterValidator(str.lower)]
Factor = Annotated[Decimal, Field(gt=0, le=1000)]
PUSH_SERVER = "push"  # The server that pushed usage is stored under, which no Parlant may be named.


class Thresholds(values.Section):
    """Parlant 4's own figures are the defaults."""

    session_result_tokens: values.Count = 1000
    result_tokens: values.Count = 2000
    auto_result_tokens: values.Count = 1000
    variable_tokens: values.Count = 1000
    payload_cap_kb: values.Count = 16


class ContextLimit(values.Section):
    tokens: values.Count = 262_144
    warn_tokens: values.Count = 150_000
    request_bytes: values.Size = 2_000_000
    messages: values.Count = 500


class Otlp(values.Section):
    session_attribute: AttributeNames = ()
    customer_attribute: AttributeNames = ()
    # How long a request waits for the ancestors that may say whose it is.
    wait: Annotated[values.Duration, Field(le=10 * MINUTE)] = 30
    export_spans: bool = False
    grpc_listen: values.Listen | None = None
    # As sent, and again after decompression.
    max_export_size: Annotated[values.Size, Field(le=2**30)] = 64 * 2**20


class Rates(values.Section):
    input: values.Amount | None = None
    output: values.Amount | None = None  # Only an embedder can do without it.
    cache_read: values.Amount | None = None
    cache_write: values.Amount | None = None
    cache_write_1h: values.Amount | None = None
    cache_write_12h: values.Amount | None = None
    input_audio: values.Amount | None = None
    input_image: values.Amount | None = None
    input_video: values.Amount | None = None
    cache_audio_read: values.Amount | None = None
    cache_image_read: values.Amount | None = None
    cache_video_read: values.Amount | None = None
    output_audio: values.Amount | None = None
    output_image: values.Amount | None = None
    output_video: values.Amount | None = None

    def amounts(self) -> dict[str, Decimal]:
        return self.model_dump(include=set(Rates.model_fields), exclude_none=True)


class Tier(Rates):
    """The rates of a whole request whose input is above `above` tokens."""

    input: values.Amount
    above: values.Count


class ServiceTier(Rates):
    """What it leaves out is the standard rate, times `factor`."""

    factor: Factor = Decimal(1)


class Fees(values.Section):
    """Per thousand."""

    requests: values.Amount | None = None
    web_searches: values.Amount | None = None
    social_searches: values.Amount | None = None
    storage_searches: values.Amount | None = None
    code_executions: values.Amount | None = None


class Price(Rates):
    """Without `input`, it adjusts the price that the model has otherwise."""

    tiers: tuple[Tier, ...] = ()
    service_tiers: dict[Word, ServiceTier] = {}
    fees: Fees = Fees()
    regions: dict[Word, Factor] = {}  # The factor on tokens' rates in each.
    region: Word | None = None  # That of usage which names none.
    discount: Annotated[values.Percent, Field(lt=100)] | None = None

    @pydantic.model_validator(mode="after")
    def _complete(self) -> Self:
        if self.input is None and (self.amounts() or self.tiers or not self.model_fields_set):
            raise ValueError(
                "`input` is missing; only `discount`, `fees`, `region(s)` and `service_tiers` go without"
            )
        return self


def log_url(text: str) -> str:
    """The WebSocket address of a log stream, from that or from its server's address."""
    parts = urlsplit(values.parse_url(text, ("ws", "wss", "http", "https")))
    if parts.query or parts.username is not None:
        raise ValueError("must not hold a query or credentials; put the key in `api_key`")
    path = parts.path.rstrip("/").removesuffix("/logs") + "/logs"
    return parts._replace(scheme=parts.scheme.replace("http", "ws"), path=path).geturl()


LogUrl = Annotated[str, AfterValidator(log_url)]


class Server(values.Section):
    name: values.Name = "main"
    url: values.BaseUrl
    api_key: values.Secret | None = None
    auth_header: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")] = "Authorization"
    ca_file: pydantic.FilePath | None = None
    poll_interval: values.Duration = 2
    quiet_period: values.Duration = 5
    max_requests: Annotated[int, Field(ge=1, le=8)] = 4
    default_model: Annotated[str, Field(min_length=1)] | None = None
    release: Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)] | None = None
    logs: bool = True
    log_urls: Annotated[tuple[LogUrl, ...], BeforeValidator(values.as_list)] = ()
    log_dns: LogUrl | None = None

    @property
    def silent_after(self) -> float:
        """Seconds without a good poll after which the server counts as not being read."""
        return max(MINUTE, 3 * self.poll_interval)

    @pydantic.field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name == PUSH_SERVER:
            raise ValueError(f"{PUSH_SERVER!r} is the name of pushed usage; choose another")
        return name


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
ModelKey = Annotated[str, pydantic.StringConstraints(strip_whitespace=False)]  # As a source spells it.


class CoreSettings(values.Section):
    listen: values.Listen = values.Address("127.0.0.1", 9464)
    public_url: values.BaseUrl | None = None
    api_token: values.Secret | None = None
    ingest_token: values.Secret | None = None  # It may only send usage, and ask for an allowance.
    protect_metrics: bool = True  # Without `api_token` there is nothing to ask for.
    database: pydantic.SecretStr = pydantic.SecretStr("sqlite:///turnmeter.db")
    currency: Currency = "USD"
    exchange_rates: dict[Currency, Annotated[Decimal, Field(gt=0, le=10**6)]] = {}
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    check_interval: values.Duration = 2
    retention: Annotated[values.LongDuration, AfterValidator(_retention)] | None = None  # None is as before.
    label_limit: values.Count = 50
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(values.lower_case)] = (
        "info"
    )
    servers: tuple[Server, ...] = ()
    otlp: Otlp = Otlp()
    prices: dict[ModelKey, Price] = {}
    price_catalog: pydantic.FilePath | None = None  # A newer copy of the data of genai-prices.
    providers: dict[str, str] = {}  # A custom provider name, and the provider whose prices it has.
    thresholds: Thresholds = Thresholds()
    context_limits: dict[ModelKey, ContextLimit] = {}  # By `provider:model`, bare model or `default`.

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def or_timezone(self, remembered: str) -> Self:
        """Only a stated `timezone` replaces the ledger's, since days that are cut anew lose their detail."""
        stated = "timezone" in self.model_fields_set
        return self if stated else self.model_copy(update={"timezone": remembered})

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> Self:
        require_unique("servers", [server.name for server in self.servers])
        require_unique("prices", [key.lower() for key in self.prices])
        require_unique("context_limits", [key.lower() for key in self.context_limits])
        if len({server.url for server in self.servers}) < len(self.servers):
            raise ValueError("servers: two have the same url, which would count its usage twice")
        if self.protect_metrics and "protect_metrics" in self.model_fields_set and self.api_token is None:
            raise ValueError("protect_metrics: needs `api_token`")
        if self.ingest_token and self.api_token in (None, self.ingest_token):
            raise ValueError(
                "ingest_token: needs an `api_token` that differs from it, to guard everything else"
            )
        return self
