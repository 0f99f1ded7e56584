"""The standard `OTEL_*` variables. An error names the variable and never quotes its value."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

import httpx

from turnmeter.clock import DAY
from turnmeter.config.values import parse_url
from turnmeter.errors import UserError

OtlpSignal = Literal["traces", "metrics"]
SIGNALS: tuple[OtlpSignal, ...] = ("traces", "metrics")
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

    def choice(self, *choices: str) -> str:
        """The first is the default."""
        value = self.value.lower() or choices[0]
        if value not in choices:
            raise self.error(f"must be {', '.join(choices[:-1])} or {choices[-1]}")
        return value

    def seconds(self, default: float, least: float) -> float:
        if not self.value:
            return default
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", self.value):
            raise self.error(f"must be a number of milliseconds, like {default * 1000:.0f}")
        if not least <= (seconds := float(self.value) / 1000) <= DAY:
            raise self.error(f"is in milliseconds, and must be between {least * 1000:.0f} and {DAY * 1000}")
        return seconds

    def pairs(self) -> dict[str, str]:
        entries = [entry.partition("=") for entry in self.value.split(",") if entry.strip()]
        for number, (name, equals, _) in enumerate(entries, 1):
            if not (equals and name.strip()):
                raise self.error(f"entry {number} is not name=value (write a comma inside a value as %2C)")
        return {unquote(name.strip()): unquote(value).strip() for name, _, value in entries}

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

    @property
    def host(self) -> str:
        """Safe to show, as a path or a query may not be."""
        return urlsplit(self.url).netloc

    def variable(self, setting: str) -> Variable:
        return _otlp(self.signal, setting)


def _otlp(signal: OtlpSignal, setting: str) -> Variable:
    return Variable.first(f"OTEL_EXPORTER_OTLP_{signal.upper()}_{setting}", f"OTEL_EXPORTER_OTLP_{setting}")


def is_exported(signal: OtlpSignal) -> bool:
    if not _otlp(signal, "ENDPOINT").value or Variable.first("OTEL_SDK_DISABLED").value.lower() == "true":
        return False
    variable = Variable.first(f"OTEL_{signal.upper()}_EXPORTER")
    names = {name.strip() for name in (variable.value.lower() or "otlp").split(",")}
    if not names & {"otlp", "none", "prometheus"}:  # /metrics is always served.
        raise variable.error("must be otlp or none")
    return "otlp" in names


def targets() -> list[Target]:
    return [_target(signal) for signal in SIGNALS if is_exported(signal)]


def _target(signal: OtlpSignal) -> Target:
    protocol = _otlp(signal, "PROTOCOL").choice("http/protobuf", "http/json", "grpc")
    if signal == "traces":
        interval, delta = Variable.first("OTEL_BSP_SCHEDULE_DELAY").seconds(1, least=0.01), False
    else:
        interval = Variable.first("OTEL_METRIC_EXPORT_INTERVAL").seconds(60, least=0.1)
        temporality = Variable.first("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE")
        delta = temporality.choice("cumulative", "delta", "lowmemory") != "cumulative"
    return Target(
        signal,
        protocol,
        _url(signal, protocol),
        _headers(_otlp(signal, "HEADERS")),
        _otlp(signal, "COMPRESSION").choice("none", "gzip", "deflate"),
        _timeout(_otlp(signal, "TIMEOUT")),
        interval,
        delta,
    )


def _timeout(variable: Variable) -> float:
    """The specification counts in milliseconds, but Python's SDK in seconds, and both are copied to us."""
    number = variable.seconds(10, least=0.001) * 1000
    return number if number < 100 else number / 1000


def _url(signal: OtlpSignal, protocol: str) -> str:
    variable = _otlp(signal, "ENDPOINT")
    text = variable.value
    if protocol == "grpc" and "://" not in text:
        insecure = _otlp(signal, "INSECURE").choice("false", "true") == "true"
        text = f"{'http' if insecure else 'https'}://{text}"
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


def _headers(variable: Variable) -> dict[str, str]:
    headers = {name.lower(): value for name, value in variable.pairs().items()}
    for number, (name, value) in enumerate(headers.items(), 1):
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise variable.error(f"entry {number} holds a character that a header cannot carry")
    return headers


def resource_attributes() -> dict[str, str]:
    attributes = Variable.first("OTEL_RESOURCE_ATTRIBUTES").pairs()
    if name := Variable.first("OTEL_SERVICE_NAME").value:
        attributes["service.name"] = name
    return attributes
