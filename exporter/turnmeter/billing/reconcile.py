"""Splits the gap between a provider's bill and the ledger into unseen usage and prices that differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

from turnmeter.billing.lines import KINDS, Line
from turnmeter.errors import UserError
from turnmeter.ledger.database import Transaction
from turnmeter.model.money import cents_text, decimal_text, to_billionths, to_cents
from turnmeter.model.queries import SpendQuery
from turnmeter.model.times import DAY, TimeRange
from turnmeter.model.wording import NOTHING, counted
from turnmeter.pricing.catalog import releases
from turnmeter.pricing.pricer import Pricer
from turnmeter.settings import Settings
from turnmeter.views.sheets import Listing, Sheet
from turnmeter.views.spend import SpendView
from turnmeter.views.wording import compact

_AMOUNTS = ("billed", "metered", "unseen_cost", "price_difference")
_COUNTS = [f"{side}_{kind}" for side in ("billed", "metered") for kind in ("tokens", *KINDS)]
_SAME_PRICE = 0.005
_FEW = 5
# The figures above. It also has `unpriced` tokens, and `unsplit` if the bill lacks the counts for a split.
Item = Counter[str]


class Reconciliation:
    def __init__(
        self, tx: Transaction, settings: Settings, provider: str, month: TimeRange, lines: Sequence[Line]
    ) -> None:
        self._settings, self._provider, self._month = settings, provider, month
        self._items = defaultdict[tuple[str, str], Item](Counter)  # By day and name.
        self._names: dict[str, str] = {}
        pricer, utc = Pricer(settings), ZoneInfo("UTC")
        days = SpendView(tx, SpendQuery(("day",), month), utc).rows_and_gaps()
        self._gaps = Counter({row.names["day"]: row.gaps for row in days})
        for row in SpendView(tx, SpendQuery(("day", "model"), month), utc).rows():
            if pricer.biller(*row.group[1:]) == provider:
                item, spent = self._items[row.names["day"], self._name(row.group[-1])], row.spend
                item.update(metered=spent.cost, unpriced=spent.unpriced_tokens)
                item.update({f"metered_{kind}": getattr(spent, kind) for kind in ("tokens", *KINDS)})
        self._split(lines)
        self.total = self._sums(lambda day, name: "")[""]

    def _name(self, model: str) -> str:
        """`claude-3-5-haiku-20241022` and the console's `Claude Haiku 3.5` are one model."""
        *_, plain = releases(model.lower().rpartition("/")[2])
        return self._names.setdefault(" ".join(sorted(re.split("[ .-]", plain), key=str.isdigit)), plain)

    def _split(self, lines: Sequence[Line]) -> None:
        """What is left of the bill, after our tokens at the provider's prices, was not seen."""
        rates = self._settings.exchange_rates | {self._settings.currency: 1}
        # The tokens and cost of each tier, by day, model and kind. The day "" is the whole month.
        tiers = defaultdict[tuple[str, str, str], defaultdict[str, Item]](lambda: defaultdict(Counter))
        for line in (line for line in lines if line.cost or line.tokens):
            if not (rate := rates.get(line.currency)):
                raise UserError(f"The bill is in {line.currency}. Give its rate in `exchange_rates`.")
            name, tokens = self._name(line.name) if line.kind else f"({line.name})", line.tokens or 0
            item, cost = self._items[str(line.day), name], to_billionths(line.cost * rate)
            item["billed"] += cost
            if line.kind:
                item.update({"unseen_cost": cost, "billed_tokens": tokens, f"billed_{line.kind}": tokens})
                for day in (str(line.day), ""):
                    tiers[day, name, line.kind][line.tier].update(tokens=tokens, cost=cost)
        is_money_only = any(line.cost for line in lines) and not any(line.tokens for line in lines)
        for (day, name), item in self._items.items():
            lacks_counts = item["billed"] and item["metered"] and not item["billed_tokens"]
            item["unsplit"] = is_money_only or bool(lacks_counts)
            seen = sum(_price(item[f"metered_{k}"], tiers[day, name, k], tiers["", name, k]) for k in KINDS)
            is_on_bill = any(tiers["", name, kind] for kind in KINDS)
            item["unseen_cost"] -= round(seen) if is_on_bill else item["metered"]
            item["price_difference"] = item["billed"] - item["metered"] - item["unseen_cost"]

    def _sums(self, key: Callable[[str, str], Any]) -> defaultdict[Any, Item]:
        sums = defaultdict[Any, Item](Counter)
        for (day, name), item in self._items.items():
            sums[key(day, name)].update(item)
        return sums

    def sheet(self, *, by_day: bool, now: float) -> Sheet:
        month, currency = f"{datetime.fromtimestamp(self._month.start, UTC):%Y-%m}", self._settings.currency
        keys = ["day", "model"] if by_day else ["model"]
        sums = self._sums(lambda day, name: (day, name) if by_day else (name,)).items()
        rows = sorted(sums, key=lambda row: (row[0][:-1], -row[1]["billed"], row[0]))
        cells = [
            [*names, *_cells(item, currency)]
            for names, item in [*rows, (("", "In all")[-len(keys) :], self.total)]
        ]
        figures = ("Their tokens", "Our tokens", "Billed", "Metered", "Unseen", "Price")
        return Sheet(
            title=f"The bill of {self._provider} for {month}, in UTC",
            table=[Listing(cells, names=[key.capitalize() for key in keys], figures=figures, ruled=True)],
            fields={"month": month, "provider": self._provider, **_figures(self.total, _AMOUNTS)},
            columns=[*keys, *_AMOUNTS, *_COUNTS],
            items=[
                dict(zip(keys, names, strict=True)) | _figures(item, [*_AMOUNTS, *_COUNTS])
                for names, item in rows
            ],
            notes=[*self._usage_notes(), *self._price_notes(month), *self._other_notes(now)],
        )

    # --- What to do next

    def _usage_notes(self) -> Iterator[str]:
        by_day = self._sums(lambda day, name: day)
        days = {day: item["unseen_cost"] for day, item in by_day.items() if not item["unsplit"]}
        if more := {day: cost for day, cost in days.items() if to_cents(cost) > 0}:
            turns = counted(sum(self._gaps[day] for day in more), "unmetered turn")
            yield (
                f"Unseen usage fell on {counted(len(more), 'day')}: {self._listed(more)}. On those days the "
                f"ledger has {turns}, of any provider. Beyond those, look for other programs on the "
                "account, and name your own keys with --only."
            )
        if less := {day: -cost for day, cost in days.items() if to_cents(cost) < 0}:
            yield (
                f"Turnmeter saw more than was billed on {counted(len(less), 'day')}: {self._listed(less)}. "
                "Check that the bill covers the whole month, and every key that your agents use."
            )

    def _price_notes(self, month: str) -> Iterator[str]:
        """A discount is steady if nearly all of the money has it, whatever the day."""
        scopes = defaultdict(list)
        for (_, name), item in self._items.items():
            if item["metered"] and item["billed_tokens"] and not item["unpriced"]:
                for scope in ("*", name):
                    scopes[scope].append((item["metered"], -item["price_difference"]))
        for scope, days in scopes.items():
            metered, less = map(sum, zip(*days, strict=True))
            off, key = less / metered, f"{self._provider}:{scope}"
            alike = sum(cost for cost, own in days if abs(own / cost - off) < _SAME_PRICE)
            is_steady = alike >= 0.95 * metered
            stated = getattr(self._settings.prices.get(key), "discount", 0)
            fact = f"`{key}` was billed {abs(off):.1%} {'below' if off > 0 else 'above'} our prices"
            if is_steady and _SAME_PRICE <= off < 1:
                # Turns that were stored before the setting was made still have their old costs.
                kept = 1 - float(stated or 0) / 100
                is_stated = abs(1 - off - kept) < _SAME_PRICE
                discount = round(100 * (off if is_stated else 1 - (1 - off) * kept), 1)
                yield (
                    f'{fact}, day after day. The setting `prices: {{"{key}": {{discount: {discount:g}%}}}}` '
                    f"matches that, and `turnmeter reprice --since {month}` applies it to stored turns."
                )
            elif abs(off) >= _SAME_PRICE and (is_steady or scope != "*"):
                yield f"{fact}. Look for a region, a service tier or a new price, and state it in `prices`."
            if is_steady and scope == "*":
                return

    def _other_notes(self, now: float) -> Iterator[str]:
        names = self._sums(lambda day, name: name).items()
        if self.total["unsplit"]:
            yield (
                "The bill has money without token counts, so Turnmeter cannot split the gap into usage and "
                "prices. Give the usage file as a second --file, or export the costs by line item."
            )
        elif products := {name: item["billed"] for name, item in names if name.startswith("(")}:
            yield f"Lines that are not tokens count as a difference of price: {self._listed(products)}."
        if not self.total["metered_tokens"]:
            yield f"The ledger has no usage of {self._provider} then. `providers` maps other names to it."
        if unpriced := self.total["unpriced"]:
            yield f"The ledger has no price for {counted(unpriced, 'token')}. See `turnmeter doctor`."
        if now < self._month.end + 7 * DAY:
            yield "The provider's figures can still change until a week after the month. Run this again then."

    def _listed(self, amounts: Mapping[str, int]) -> str:
        ranked = sorted(amounts, key=lambda name: (-abs(amounts[name]), name))
        shown = [f"{name} {cents_text(to_cents(amounts[name]), self._settings.currency)}" for name in ranked]
        return ", ".join(shown[:_FEW]) + (f" and {len(shown) - _FEW} more" if shown[_FEW:] else "")


def _price(tokens: int, day: Mapping[str, Item], month: Mapping[str, Item]) -> Fraction:
    """Our tokens fill the dearest tier first, since an agent's requests are not batches."""

    def ranked(tiers: Mapping[str, Item]) -> list[tuple[Fraction, int]]:
        billed = ((each["cost"], each["tokens"]) for each in tiers.values() if each["tokens"] > 0)
        return sorted(((Fraction(cost, count), count) for cost, count in billed), reverse=True)

    cost = Fraction()
    for price, billed in ranked(day):
        cost, tokens = cost + price * min(tokens, billed), max(tokens - billed, 0)
    return cost + sum(tokens * price for price, _ in ranked(month)[:1])


def _figures(item: Item, names: Iterable[str]) -> dict[str, Any]:
    unknown = ("unseen_", "price_", "billed_") if item["unsplit"] else ()
    figures = {name: decimal_text(item[name]) if name in _AMOUNTS else item[name] for name in names}
    return {name: None if name.startswith(unknown) else value for name, value in figures.items()}


def _cells(item: Item, currency: str) -> list[str]:
    """A row adds up as it is printed, since the difference of price takes what rounding leaves."""
    billed, metered, unseen = (to_cents(item[name]) for name in _AMOUNTS[:3])
    tokens = (compact(item[name]) if item[name] else NOTHING for name in ("billed_tokens", "metered_tokens"))
    amounts = [cents_text(each, currency) for each in (billed, metered, unseen, billed - metered - unseen)]
    return [*tokens, *amounts[:2], *((NOTHING, NOTHING) if item["unsplit"] else amounts[2:])]
