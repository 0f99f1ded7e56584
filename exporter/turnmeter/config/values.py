"""Setting values as people type them: `$2.00`, `80%`, `150k`, `5 min`, a URL without its scheme."""

import ipaddress
import operator
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial, reduce
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit, urlunsplit
from zoneinfo import ZoneInfo

import pydantic
from httpx import URL, InvalidURL
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from turnmeter.errors import UserError
from turnmeter.model.money import currencies_of
from turnmeter.model.times import DAY, END_OF_TIME, HOUR, MINUTE, TimeRange, period_of


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


_NUMBER = r"-?(?:[1-9]\d{0,2}(?:[,_ ]\d{3}){1,5}|\d{1,18})(?:\.\d{0,18})?|-?\.\d{1,18}"
_QUANTITY = re.compile(rf"({_NUMBER})(e[+-]?\d{{1,2}})? ?([a-z%]*)", re.ASCII)
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "million": 10**6, "b": 10**9}
_BYTES = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}
_SECONDS = {"": Decimal(1), "ms": Decimal("0.001")} | {
    name: Decimal(seconds)
    for seconds, names in {
        1: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        7 * DAY: "w week weeks",
        365 * DAY: "y year years",
    }.items()
    for name in names.split()
}
_HOST = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-f.]*:[0-9a-f:.]+")
_CURRENCY_MARK = re.compile(r"^(?:[$€£¥₹]|[a-z]{3}(?= ?[\d.]))|(?:[$€£¥₹]|(?<=[\d ])[a-z]{3})$")


def _text(value: object) -> str:
    text = " ".join(str(value).lower().split())
    if isinstance(value, bool | list | dict) or len(text) > 64:
        raise ValueError("is not a number")
    return text


def _quantity(text: str, units: dict[str, Any], example: str) -> Decimal:
    match = _QUANTITY.fullmatch(text)
    if match is None or match[3] not in units:
        hint = " (decimals take a point, not a comma)" if re.search(r"\d,\d", text) else ""
        shown = repr(text) if len(text) <= 12 else "it"  # A longer text could be a misplaced secret.
        raise ValueError(f"cannot read {shown}{hint}; write it like {example}")
    return Decimal(re.sub("[,_ ]", "", match[1]) + (match[2] or "")) * Decimal(units[match[3]])


def parse_duration(value: object, *, needs_unit: bool = True) -> float:
    """Seconds, from `5 min` or `1h30m`. Only a setting that is thought of in seconds may lack the unit."""
    text = _text(value)
    parts = re.split(r"(?<=[a-z]) ?(?=\d)", text) if text[:1].isdigit() else [text]
    seconds = float(sum(_quantity(part, _SECONDS, "30s, 5m, 2h or 7d") for part in parts))
    if re.search(r"\d ?M(?![A-Za-z])", str(value)):
        raise ValueError("`M` could be minutes or months; write it like 5m or 30d")
    if isinstance(value, str) and not text[-1].isalpha() and (needs_unit or len(parts) > 1):
        raise ValueError("needs a unit after each number, like 30s, 1h30m or 30d")
    return seconds


def _whole(number: Decimal) -> int:
    if number != number.to_integral_value():
        raise ValueError("must be a whole number")
    return int(number)


def _count(value: object) -> int:
    text = _text(value).removesuffix("tokens").strip()
    if re.fullmatch(r"\d{1,3}\.000", text):
        raise ValueError(f"{text!r} could mean two things; leave out the point")
    return _whole(_quantity(text, _MULTIPLES, "150000 or 150k"))


def _amount(value: object, info: pydantic.ValidationInfo) -> Decimal:
    text = _text(value)
    if mark := _CURRENCY_MARK.search(text):
        currency = (info.context or {}).get("currency", "USD")
        if currency not in currencies_of(mark[0]):
            raise ValueError(f"is not in {currency}, the ledger's `currency`")
        text = (text[: mark.start()] + text[mark.end() :]).strip()
    return _quantity(text, _MULTIPLES, "2.00")


def _percent(value: object) -> Decimal:
    text = _text(value)
    number = _quantity(text, {"": 1, "%": 1}, "80 or 80%")
    if 0 < number <= 1 and not text.endswith("%"):
        raise ValueError(f"is a percentage: write {number * 100:.0f} or, if you do mean so little, {text}%")
    return number


def _ratio(value: object) -> float:
    return float(_quantity(_text(value), {"": 1, "%": Decimal("0.01")}, "0.5 or 50%"))


def _size(value: object) -> int:
    return _whole(_quantity(_text(value), _BYTES, "2MB"))


def _name(text: str) -> str:
    text = unicodedata.normalize("NFC", text)  # Some editors write an accent as a character of its own.
    if not re.fullmatch(r"\w[\w .-]*", text):
        raise ValueError("must start with a letter or digit, and hold only those, spaces, `_`, `.` and `-`")
    return text


def lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def snake_case(value: object) -> object:
    """Lets `Prompt growth` and `prompt-growth` stand for `prompt_growth`."""
    text = lower_case(value)
    return text.replace("-", "_").replace(" ", "_") if isinstance(text, str) else text


def not_empty(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if not items:
        raise ValueError("is empty; give it a value or leave it out")
    return items


def one_of(kinds: Sequence[type[Section]], tag: str) -> Any:
    """The type of a setting that is one of `kinds`. Its key `tag` says which."""

    def plain_tag(value: object) -> object:
        return {**value, tag: snake_case(value[tag])} if isinstance(value, dict) and tag in value else value

    return Annotated[reduce(operator.or_, kinds), Field(discriminator=tag), BeforeValidator(plain_tag)]


def as_list(value: object) -> object:
    """Lets `to: ops` and `levels: 80, 100` stand for lists."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value] if isinstance(value, int | float) else value


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return "." not in host or host.endswith((".local", ".svc", ".internal", ".localhost"))


def parse_url(text: str, schemes: tuple[str, ...] = ("http", "https")) -> str:
    """Adds a missing scheme: plain for a port or a local name, otherwise TLS. Errors never quote the URL."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, port = parts.hostname, parts.port
        usable = _HOST.fullmatch(URL(host=host or "").raw_host.decode()) and port != 0
    except (ValueError, InvalidURL):
        host, port, usable = None, None, False
    # `http:/host` and `http://http://host` would both pass for a host named http.
    if not (host and usable and text.isprintable()) or " " in text or parts.netloc.endswith(":"):
        raise ValueError(f"is not a URL; write it like {schemes[0]}://localhost:8800")
    plain = port not in (None, 443) or (port is None and _is_local(host))
    scheme = parts.scheme or schemes[0 if plain else 1]
    if scheme not in schemes:
        raise ValueError(f"must start with {' or '.join(f'{name}://' for name in schemes)}")
    return urlunsplit((scheme, parts.netloc, parts.path, parts.query, ""))


def _base_url(text: str) -> str:
    parts = urlsplit(parse_url(text))
    if parts.query or parts.username is not None:
        raise ValueError("must not hold a query or credentials")
    return parts.geturl().rstrip("/")


def _secret(value: SecretStr) -> SecretStr:
    text = value.get_secret_value().strip()
    if not text:
        raise ValueError("is empty; give it a value or leave it out")
    if not (text.isascii() and text.isprintable()):
        raise ValueError("holds a line break or a character that an HTTP header cannot carry")
    return SecretStr(text)


def _secret_url(value: SecretStr) -> SecretStr:
    return SecretStr(parse_url(value.get_secret_value()))


class Address(NamedTuple):
    host: str
    port: int

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _address(value: object) -> Address:
    if isinstance(value, Address):
        return value
    text = str(value).strip().lower().removeprefix("http://").rstrip("/")
    host, colon, port = text.rpartition(":")
    plain_host = re.fullmatch(r"[a-z0-9_.-]*|\[[0-9a-f:.]+\]", host)
    if not (plain_host and re.fullmatch(r"[0-9]{1,5}", port)) or int(port) > 65535:
        raise ValueError("must be HOST:PORT, like 127.0.0.1:9464")
    return Address(host.strip("[]") or ("0.0.0.0" if colon else "127.0.0.1"), int(port))


def _typed(parse: Any) -> BeforeValidator:
    return BeforeValidator(parse, json_schema_input_type=str | float)


_IN_SECONDS = _typed(partial(parse_duration, needs_unit=False))
Duration = Annotated[float, Field(gt=0, le=100 * 365 * DAY), _IN_SECONDS]
LongDuration = Annotated[float, Field(gt=0, le=100 * 365 * DAY), _typed(parse_duration)]
Delay = Annotated[float, Field(ge=0, le=7 * DAY), _IN_SECONDS]
Count = Annotated[int, Field(gt=0, le=10**15), _typed(_count)]
Size = Annotated[int, Field(gt=0, le=10**15), _typed(_size)]
Amount = Annotated[Decimal, Field(ge=0, le=10**15), _typed(_amount)]
Percent = Annotated[Decimal, Field(gt=0, le=10**5), _typed(_percent)]
Tolerance = Annotated[Decimal, Field(ge=0), _typed(_percent)]
Ratio = Annotated[float, Field(gt=0, le=1), _typed(_ratio)]
Name = Annotated[str, Field(max_length=64), AfterValidator(_name)]
BaseUrl = Annotated[str, AfterValidator(_base_url)]
Secret = Annotated[SecretStr, AfterValidator(_secret)]
SecretUrl = Annotated[Secret, AfterValidator(_secret_url)]
Listen = Annotated[Address, _typed(_address)]


def parse_flag(flag: str, text: str, kind: Any, currency: str = "USD") -> Any:
    """Reads a flag or a variable as a setting of that kind."""
    try:
        return pydantic.TypeAdapter(kind).validate_python(text, context={"currency": currency})
    except pydantic.ValidationError as error:
        raise UserError(f"{flag}: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None


def parse_month(text: str, now: float, zone: ZoneInfo) -> TimeRange:
    this = period_of("month", now, zone)
    if (text := text.strip().lower()) in ("this", "last"):
        return this if text == "this" else period_of("month", this.start - 1, zone)
    if not (match := re.fullmatch(r"(2\d{3})[-/](0?[1-9]|1[0-2])", text)):
        raise UserError(f"--month: cannot read {text[:40]!r}. Write it like 2026-11, or `last`.")
    if (start := datetime(int(match[1]), int(match[2]), 1, tzinfo=zone).timestamp()) > now:
        raise UserError(f"--month: {text} is in the future.")
    return period_of("month", start, zone)


def _parse_time(text: str, flag: str, now: float, zone: ZoneInfo) -> float:
    """A duration back from now, or a date or time, which is in `zone` unless it names its own."""
    text = text.strip()
    try:
        if re.match(r"\d{4}-\d\d", text):  # A month stands for its first day.
            time = datetime.fromisoformat(text.upper() + "-01" * (len(text) == 7))
            return max(time.replace(tzinfo=time.tzinfo or zone).timestamp(), 0)
        return max(now - parse_duration(text), 0)
    except (ValueError, OverflowError) as error:
        fix = error if "`M`" in str(error) else "Write a duration like 24h or 7d, or a date like 2026-12-01"
        raise UserError(f"{flag}: cannot read {text!r}. {fix}.") from None


def parse_since(text: str, now: float, zone: ZoneInfo, flag: str = "--since") -> float:
    if (since := _parse_time(text, flag, now, zone)) > now:
        raise UserError(f"{flag}: {text.strip()!r} is in the future.")
    return since


def parse_range(
    since: str | None, until: str | None, now: float, zone: ZoneInfo, dashes: str = "--"
) -> TimeRange:
    """`until` is the first moment that is left out."""
    start = 0 if since is None else parse_since(since, now, zone, f"{dashes}since")
    end = END_OF_TIME if until is None else _parse_time(until, f"{dashes}until", now, zone)
    if end <= start:
        raise UserError(
            f"{dashes}until must be after {dashes}since. It is the first moment that is left out."
        )
    return TimeRange(start, end)
