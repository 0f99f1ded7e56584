"""Spend by day, server, agent, customer, model or release, for the page, the API and the report."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from turnmeter.errors import UserError
from turnmeter.ledger import spend
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.spend import Group, Split
from turnmeter.ledger.sql import chunks
from turnmeter.model.times import KEYS, Key, SpendQuery
from turnmeter.model.usage import Spend, model_key


class SpendRow(NamedTuple):
    group: Group
    names: Mapping[Key, str]  # A customer or a release is empty where there is none.
    agent_id: str | None
    spend: Spend
    has_gaps: bool  # A turn of it was cut short or lacks usage.

    @property
    def lower_bound(self) -> bool:
        return self.has_gaps or self.spend.unpriced_tokens > 0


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
    def has_gaps(self) -> bool:
        return bool(self._split.gaps())

    def page(self, limit: int, skip: int = 0) -> list[SpendRow]:
        found = self._split.page(limit, skip)
        return list(self._named(found, self._split.gaps([group for group, _ in found]))) if found else []

    def rows(self, only: Collection[Group] | None = None) -> Iterator[SpendRow]:
        """It streams."""
        return self._named(self._split.sums(only), self._split.gaps(only))

    def _named(self, sums: Iterable[tuple[Group, Spend]], gaps: set[Group]) -> Iterator[SpendRow]:
        for chunk in chunks(sums, 1000):
            values = [dict(zip(self._split.columns, group, strict=True)) for group, _ in chunk]
            ids = {each["agent_id"] for each in values if "agent_id" in each}
            agents = {agent_id: name for (_, agent_id), name in spend.agent_names(self._tx, ids).items()}
            for (group, spent), own in zip(chunk, values, strict=True):
                of_any_model = tuple(own[name] for name in own if name not in ("provider", "model"))
                if "day" in own:
                    own["day"] = f"{datetime.fromtimestamp(own['day'], self._zone):%Y-%m-%d}"
                if "model" in own:
                    own["model"] = model_key(own["provider"], own["model"])
                if "agent_id" in own:
                    own["agent"] = agents.get(own["agent_id"], own["agent_id"])
                yield SpendRow(
                    group=group,
                    names={key: own[key] for key in self._query.by},
                    agent_id=own.get("agent_id"),
                    spend=spent,
                    has_gaps=of_any_model in gaps,
                )


def spend_total(tx: Transaction, query: SpendQuery, zone: ZoneInfo) -> SpendRow:
    view = SpendView(tx, query._replace(by=()), zone)
    return next(iter(view.page(1)), None) or SpendRow((), {}, None, Spend(), view.has_gaps)
