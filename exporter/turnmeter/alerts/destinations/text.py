"""Makes a notice's text fit to send. Names come from outside and can hold anything."""

import hashlib
import re

from turnmeter.alerts.destinations.base import Notice

# Control characters, lone surrogates, line separators, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def clip(text: str, longest: int = 2000) -> str:
    """One printable line of at most `longest` bytes, which is within any way of counting characters."""
    text = _UNPRINTABLE.sub(" ", text)
    data = text.encode()
    return text if len(data) <= longest else data[: longest - 3].decode(errors="ignore") + "…"


def fingerprint(text: str) -> str:
    """A short, stable id with no character that a receiver could refuse."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def present(**fields: str | None) -> dict[str, str]:
    """The fields that have a value, clipped."""
    return {name: clip(value) for name, value in fields.items() if value}


def details(notice: Notice) -> dict[str, str]:
    """What changes while an alert fires."""
    return present(
        description=" ".join(notice.lines),
        cause=notice.cause,
        fix=notice.fix,
        value=notice.value,
        limit=notice.limit,
        unit=notice.unit,
    )
