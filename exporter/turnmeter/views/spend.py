"""Spend by day, server, agent, customer, model or release, for the page, the API and the report."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from turnmeter.errors import UserError
from turnmeter.ledger import spend
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.splits import Group, Split
from turnmeter.ledger.sql import chunks
from turnmeter.model.queries import KEYS, Key, SpendQuery
from turnmeter.model.usage import Spend, model_key

_DATES = {"day": "%Y-%m-%d", "month": "%Y-%m"}


class SpendRow(NamedTuple):
    group: Group = ()
    names: Mapping[Key, str] = {}  # A customer, a label or a release is empty where there is none.
    agent_id: str | None = None
    spend: Spend = Spend()
    gaps: int = 0  # How many of its turns were cut short or lack usage.

    @property
    def lower_bound(self) -> bool:
        return self.gaps > 0 or self.spend.unpriced_tokens > 0


def parse_keys(text: str, flag: str) -> tuple[Key, ...]:
    known, words = {str(key): key for key in KEYS}, text.lower().replace(",", " ").split()
    if unknown := [word for word in words if word not in known]:
        raise UserError(f"{flag}: there is no key {unknown[0][:40]!r}. Choose from {', '.join(KEYS)}.")
    return tuple(dict.fromkeys(known[word] for word in words))


class SpendView:
    """Its rows are in the order of days, and then the most expensive first."""

    def __init__(self, tx: Transaction, query: SpendQuery, zone: ZoneInfo) -> None:
        self._tx, self._query, self._zone = tx, query, zone
        self._split = Split(tx, query, zone)

    @property
    def gaps(self) -> int:
        return self._split.gaps().total()

    def page(self, limit: int, skip: int = 0) -> list[SpendRow]:
        found = self._split.page(limit, skip)
        return list(self._named(found, self._split.gaps([group for group, _ in found]))) if found else []

    def rows(self, only: Collection[Group] | None = None) -> Iterator[SpendRow]:
        """It streams."""
        return self._named(self._split.sums(only), self._split.gaps(only))

    def rows_and_gaps(self) -> Iterator[SpendRow]:
        """It also has the groups whose turns all lack usage. They must not be split by model."""
        sums, gaps = dict(self._split.sums()), self._split.gaps()
        return self._named((sums | dict.fromkeys(sorted(gaps.keys() - sums.keys()), Spend())).items(), gaps)

    def _named(self, sums: Iterable[tuple[Group, Spend]], gaps: Counter[Group]) -> Iterator[SpendRow]:
        for chunk in chunks(sums, 1000):
            values = [dict(zip(self._split.columns, group, strict=True)) for group, _ in chunk]
            ids = {each["agent_id"] for each in values if "agent_id" in each}
            agents = {agent_id: name for (_, agent_id), name in spend.agent_names(self._tx, ids).items()}
            for (group, spent), own in zip(chunk, values, strict=True):
                of_any_model = tuple(own[name] for name in own if name not in ("provider", "model"))
                for name in own.keys() & _DATES:
                    own[name] = datetime.fromtimestamp(own[name], self._zone).strftime(_DATES[name])
                if "model" in own:
                    own["model"] = model_key(own["provider"], own["model"])
                if "agent_id" in own:
                    own["agent"] = agents.get(own["agent_id"], own["agent_id"])
                yield SpendRow(
                    group=group,
                    names={key: own[key] for key in self._query.by},
                    agent_id=own.get("agent_id"),
                    spend=spent,
                    gaps=gaps[of_any_model],
                )


def spend_total(tx: Transaction, query: SpendQuery, zone: ZoneInfo) -> SpendRow:
    view = SpendView(tx, query._replace(by=()), zone)
    return next(iter(view.page(1)), None) or SpendRow(gaps=view.gaps)
