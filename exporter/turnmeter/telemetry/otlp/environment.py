"""The standard `OTEL_*` variables.

Other programs share them, so a value that means nothing here is warned of and ignored, as the specification
says. A warning or an error names the variable, and never quotes its value.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

import httpx

from turnmeter.config.values import parse_url
from turnmeter.errors import UserError
from turnmeter.model.times import DAY
from turnmeter.model.wording import printable

OtlpSignal = Literal["traces", "metrics"]
SIGNALS: tuple[OtlpSignal, ...] = ("traces", "metrics")
Warn = Callable[[str], object]
_HEADER_NAME = re.compile(r"[a-z0-9_.-]+")


class Variable(NamedTuple):
    name: str
    value: str  # Empty if it is not set; the specification treats the two alike.

    @classmethod
    def first(cls, *names: str) -> "Variable":
        variables = [cls(name, os.environ.get(name, "").strip()) for name in names]
        return next((variable for variable in variables if variable.value), variables[-1])

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.name}: {problem}")

    def choice(self, warn: Warn, *choices: str) -> str:
        """The first is the default."""
        value = self.value.lower() or choices[0]
        if value not in choices:
            warn(f"{self.name} is not {', '.join(choices[:-1])} or {choices[-1]}, so {choices[0]} is used.")
        return value if value in choices else choices[0]

    def milliseconds(self, warn: Warn, default: float) -> float:
        if re.fullmatch(r"[0-9]{1,18}(\.[0-9]+)?", self.value):
            return min(float(self.value), DAY * 1000)
        if self.value:
            warn(f"{self.name} is not a number of milliseconds, so {default:.0f} is used.")
        return default

    def pairs(
        self, warn: Warn, fits: Callable[[str, str], bool] = lambda name, value: True
    ) -> dict[str, str]:
        pairs = {}
        for number, entry in enumerate(filter(str.strip, self.value.split(",")), 1):
            name, equals, value = (unquote(part).strip() for part in entry.partition("="))
            if not (equals and name):
                warn(
                    f"{self.name}: entry {number} is not name=value, so it is ignored. Write a comma as %2C."
                )
            elif not fits(name, value):
                warn(f"{self.name}: entry {number} holds a character that it cannot carry, so it is ignored.")
            else:
                pairs[name] = value
        return pairs

    def file(self) -> Path | None:
        if not self.value:
            return None
        if not (os.path.isfile(self.value) and os.access(self.value, os.R_OK)):  # noqa: PTH113 (never raises)
            raise self.error("must be the path of a PEM file that Turnmeter can read")
        return Path(self.value)


@dataclass(frozen=True, slots=True)
class Target:
    """Where and how one signal is sent."""

    signal: OtlpSignal
    protocol: str
    url: str = field(repr=False)  # For gRPC, its scheme says whether to use TLS.
    headers: dict[str, str] = field(repr=False)
    compression: str
    timeout: float
    interval: float
    delta: bool

    def __str__(self) -> str:
        return f"{self.signal} to {self.host} over {self.protocol}{', as deltas' if self.delta else ''}"

    @property
    def host(self) -> str:
        """Safe to show, as a path or a query may not be."""
        return urlsplit(self.url).netloc

    @property
    def secrets(self) -> list[str]:
        parts = urlsplit(self.url)
        return [*self.headers.values(), parts.query, parts.path.removesuffix(f"/v1/{self.signal}")]

    def variable(self, setting: str) -> Variable:
        return _otlp(self.signal, setting)


def _otlp(signal: OtlpSignal, setting: str) -> Variable:
    return Variable.first(f"OTEL_EXPORTER_OTLP_{signal.upper()}_{setting}", f"OTEL_EXPORTER_OTLP_{setting}")


def is_exported(signal: OtlpSignal, warn: Warn = lambda text: None) -> bool:
    if not _otlp(signal, "ENDPOINT").value or Variable.first("OTEL_SDK_DISABLED").value.lower() == "true":
        return False
    variable = Variable.first(f"OTEL_{signal.upper()}_EXPORTER")
    names = {name.strip() for name in (variable.value.lower() or "otlp").split(",")}
    if not names & {"otlp", "none", "prometheus"}:  # /metrics is always served.
        warn(f"{variable.name} names no exporter that Turnmeter has, so it is ignored and otlp is used.")
        return True
    return "otlp" in names


def target_of(signal: OtlpSignal, warn: Warn) -> Target:
    """Raises UserError if its endpoint cannot be used."""
    protocol = _otlp(signal, "PROTOCOL").choice(warn, "http/protobuf", "http/json", "grpc")
    if signal == "traces":
        interval, delta = max(Variable.first("OTEL_BSP_SCHEDULE_DELAY").milliseconds(warn, 1000), 10), False
    else:
        asked = Variable.first("OTEL_METRIC_EXPORT_INTERVAL").milliseconds(warn, 60_000)
        interval = max(asked or 60_000, 100)
        temporality = Variable.first("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE")
        delta = temporality.choice(warn, "cumulative", "delta", "lowmemory") != "cumulative"
    headers = _otlp(signal, "HEADERS").pairs(warn, _fits_a_header)
    return Target(
        signal=signal,
        protocol=protocol,
        url=_url(signal, protocol, warn),
        headers={name.lower(): value for name, value in headers.items()},
        compression=_otlp(signal, "COMPRESSION").choice(warn, "none", "gzip", "deflate"),
        timeout=_timeout(_otlp(signal, "TIMEOUT").milliseconds(warn, 10_000)),
        interval=interval / 1000,
        delta=delta,
    )


def _timeout(number: float) -> float:
    """The specification counts in milliseconds, but Python's SDK in seconds, and both are copied to us."""
    if number == 0:  # This means no limit.
        return DAY
    return number if number < 100 else number / 1000


def _url(signal: OtlpSignal, protocol: str, warn: Warn) -> str:
    variable = _otlp(signal, "ENDPOINT")
    text = re.sub(r"^dns:(//[^/]*/)?", "", variable.value) if protocol == "grpc" else variable.value
    if protocol == "grpc" and "://" not in text:
        insecure = _otlp(signal, "INSECURE").choice(warn, "false", "true") == "true"
        text = f"{'http' if insecure else 'https'}://{text}"
    # Kubernetes puts a node's address into `http://$(HOST_IP):4318` as it is, even if it is IPv6.
    text = re.sub(r"(?i)(?<=://)((?:[0-9a-f]*:){2,7}[0-9a-f]+)(?=:\d+(/|$))", r"[\1]", text)
    try:
        parts = urlsplit(parse_url(text))
        httpx.URL(parts.geturl())
    except (ValueError, httpx.InvalidURL):
        raise variable.error("is not an HTTP URL; write it like http://localhost:4318") from None
    if parts.username is not None:
        raise variable.error("must not hold credentials; put them in OTEL_EXPORTER_OTLP_HEADERS")
    if variable.name == "OTEL_EXPORTER_OTLP_ENDPOINT":
        base = re.sub(r"/v1/(traces|metrics)$", "", parts.path.rstrip("/"))
        parts = parts._replace(path=f"{base}/v1/{signal}")
    return parts.geturl()


def _fits_a_header(name: str, value: str) -> bool:
    return bool(_HEADER_NAME.fullmatch(name.lower())) and value.isascii() and value.isprintable()


def resource_attributes(warn: Warn = lambda text: None) -> dict[str, str]:
    attributes = Variable.first("OTEL_RESOURCE_ATTRIBUTES").pairs(warn)
    if name := Variable.first("OTEL_SERVICE_NAME").value:
        attributes["service.name"] = name
    return {printable(key): printable(value) for key, value in attributes.items()}
