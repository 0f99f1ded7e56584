"""Checks on single values from outside. An error names the field and never quotes the value."""

import json
import re
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

from turnmeter.errors import BadRecord
from turnmeter.model.usage import MAX_AMOUNT, MAX_DOLLARS, MAX_NAME_LENGTH, MAX_TOKENS

EARLIEST_TIME = 10**9  # September 2001. Less is a duration, the wrong unit or a clock that was never set.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_exactly = msgspec.json.Decoder(float_hook=Decimal).decode
_LAST_TIME = datetime(9000, 1, 1, tzinfo=UTC).timestamp()


def loads(data: str | bytes, *, exact: bool = False) -> Any:
    """Parses JSON. With `exact`, fractions are Decimals, as money needs."""
    try:
        return (_exactly if exact else msgspec.json.decode)(data)
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        pass  # The standard library is slower, but takes more and explains better.
    try:
        return json.loads(data, parse_float=Decimal if exact else None)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if "\n" in error.doc else f"column {error.colno}"
        raise BadRecord(f"not valid JSON: {error.msg.removesuffix(' at')} at {place}") from None
    except UnicodeError:
        raise BadRecord("not valid JSON: the text is not UTF-8") from None
    except RecursionError:
        raise BadRecord("not valid JSON: nested too deeply") from None
    except (ValueError, InvalidOperation):
        raise BadRecord("not valid JSON: a number is too long") from None


def outline(value: object) -> str:
    """Text that changes when the value does, for hashing. A value can be too deep to print."""
    try:
        return ascii(value)
    except RecursionError:
        return ""


def mapping(value: object, field: str) -> dict[str, Any]:
    """An object; missing or null is an empty one."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise BadRecord(f"{field} must be an object")
    return value


def name(value: object, field: str) -> str:
    """An id or a name."""
    if not isinstance(value, str) or not value:
        raise BadRecord(f"{field} must be text that is not empty")
    if len(value) > MAX_NAME_LENGTH:
        raise BadRecord(f"{field} is longer than {MAX_NAME_LENGTH} characters")
    if not value.isprintable() and (found := _UNSTORABLE.search(value)):
        if "\udc80" <= found[0] <= "\udcff":  # This is how a byte that could not be decoded arrives.
            raise BadRecord(f"{field} is not UTF-8 text; save it as UTF-8")
        raise BadRecord(f"{field} holds a NUL or half of a surrogate pair")
    return value


def count(value: object, field: str) -> int:
    """A number of tokens or requests; missing or null is zero."""
    if type(value) is int and 0 <= value <= MAX_TOKENS:
        return value
    if value is None:
        return 0
    if isinstance(value, float | Decimal) and 0 <= float(value) <= MAX_TOKENS and value == int(value):
        return int(value)
    raise BadRecord(f"{field} must be a whole number from 0 to {MAX_TOKENS:,}")


def amount(value: object, field: str, currency: str = "USD") -> Decimal:
    """Money, from a number or a decimal string."""
    largest = MAX_DOLLARS if currency == "USD" else MAX_AMOUNT
    try:
        if type(value) in (str, int, float, Decimal) and len(text := str(value)) < 100:
            number = Decimal(text)
            if 0 <= number <= largest:
                return number
    except InvalidOperation:
        pass
    raise BadRecord(f"{field} must be an amount from 0 to {largest:,}")


def timestamp(value: object, field: str) -> float:
    """Seconds since the epoch, from ISO 8601 text. A time without an offset is UTC."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
            seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
            if 0 <= seconds < _LAST_TIME:
                return seconds
    except (ValueError, OverflowError):
        pass
    raise BadRecord(f"{field} must be a time like 2026-12-01T10:00:00Z")
