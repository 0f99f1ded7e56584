"""The cost that a usage object states."""

from decimal import Decimal

from turnmeter.errors import BadRecord
from turnmeter.model.usage import Money
from turnmeter.sources import fields
from turnmeter.sources.usage.counts import Fields

_FRACTIONS = {"cost_in_usd_ticks": 10, "cost_in_nano_usd": 9}  # xAI's units, by their decimal places.
_DOLLARS = ("total_cost", "total_cost_usd", "cost_usd")
_TOTALS = ("total_cost", "total", "amount", "usd")  # Within an object of costs, such as Perplexity's.


def stated_cost(usage: Fields) -> Money | None:
    if usage.given.keys().isdisjoint((*_FRACTIONS, *_DOLLARS, "cost")):
        return None
    for key, places in _FRACTIONS.items():
        if key in usage:
            value, path = usage.field(key)
            if not str(value).isdecimal() or len(str(value)) > places + 6:
                raise BadRecord(f"{path} must be a whole number that is worth less than a million dollars")
            return Money(Decimal(value).scaleb(-places), "USD")
    if isinstance(usage.get("cost"), dict):
        costs = usage.part("cost")
        return _first(costs, _TOTALS, costs.word("currency").upper() or "USD")
    return _credits(usage) if "cost" in usage else _first(usage, _DOLLARS, "USD")


def _first(holder: Fields, keys: tuple[str, ...], currency: str) -> Money | None:
    key = next((key for key in keys if key in holder), None)
    return Money(fields.amount(*holder.field(key), currency), currency) if key else None


def _credits(usage: Fields) -> Money | None:
    """OpenRouter's figure, in credits, which are dollars."""
    cost, details = fields.amount(*usage.field("cost")), usage.part("cost_details")
    known = "upstream_inference_cost" in details
    upstream = fields.amount(*details.field("upstream_inference_cost")) if known else None
    # With the user's own provider key, `cost` is only a fee. Otherwise `upstream` may repeat it.
    own_key = usage.get("is_byok") if "is_byok" in usage else upstream is not None and upstream > cost
    if not own_key:
        return Money(cost, "USD")
    return None if upstream is None else Money(fields.amount(cost + upstream, f"{usage.path}.cost"), "USD")
