"""Between decimal amounts and the ledger's integer billionths."""

from decimal import ROUND_HALF_EVEN, Decimal

BILLION = 10**9
CENT = BILLION // 100
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}


def to_billionths(amount: Decimal) -> int:
    return int((amount * BILLION).to_integral_value(ROUND_HALF_EVEN))


def decimal_text(billionths: int) -> str:
    """The exact amount, for JSON and CSV: `0.00111`, `2`."""
    return format(Decimal(billionths).scaleb(-9).normalize(), "f")


def money_text(billionths: int | None, currency: str) -> str:
    """For people: cents, or two significant digits of an amount that cents would hide."""
    if billionths is None:
        return "unpriced"
    amount = Decimal(billionths).scaleb(-9)
    places = 2 if amount == round(amount, 2) or amount >= Decimal("0.0995") else 1 - amount.adjusted()
    return _with_currency(f"{amount:,.{places}f}", currency)


def to_cents(billionths: int) -> int:
    return (billionths + CENT // 2) // CENT


def cents_text(cents: int, currency: str | None = None) -> str:
    """`-$1,944.70` for people or, without a currency, `-1944.70`."""
    amount = Decimal(abs(cents)).scaleb(-2)
    return "-" * (cents < 0) + (_with_currency(f"{amount:,}", currency) if currency else str(amount))


def _with_currency(digits: str, currency: str) -> str:
    return f"{_SYMBOLS[currency]}{digits}" if currency in _SYMBOLS else f"{digits} {currency}"


def currencies_of(mark: str) -> set[str]:
    """The currencies that a symbol or code typed beside an amount can mean."""
    if mark == "$":
        return {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"}
    if mark == "¥":
        return {"JPY", "CNY"}
    return {code for code, symbol in _SYMBOLS.items() if symbol == mark} or {mark.upper()}
