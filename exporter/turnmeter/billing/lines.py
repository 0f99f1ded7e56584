"""The lines of a provider's bill. Its API and its console's files name their fields much alike."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from turnmeter.errors import UserError
from turnmeter.model.usage import is_embedder

KINDS = ("uncached_input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
INPUT, READ, WRITE, OUTPUT = KINDS

# What each field adds to each kind of token. Only OpenAI's input includes the cache.
_COUNTS = {
    "input_tokens": {INPUT: 1},
    "input_cached_tokens": {READ: 1, INPUT: -1},
    "input_cache_write_tokens": {WRITE: 1, INPUT: -1},
    "output_tokens": {OUTPUT: 1},
    "uncached_input_tokens": {INPUT: 1},
    "cache_read_input_tokens": {READ: 1},
    "cache_creation_ephemeral_5m_input_tokens": {WRITE: 1},
    "cache_creation_ephemeral_1h_input_tokens": {WRITE: 1},
    "usage_input_tokens_no_cache": {INPUT: 1},
    "usage_input_tokens_cache_read": {READ: 1},
    "usage_input_tokens_cache_write_5m": {WRITE: 1},
    "usage_input_tokens_cache_write_1h": {WRITE: 1},
    "usage_output_tokens": {OUTPUT: 1},
}
_AMOUNTS = {"amount_value": 1, "cost_usd": 1, "amount": 100}  # How many make a dollar.
_UNITS = {"": 1, "tokens": 1, "1000_tokens": 1000}
_KIND_WORDS = {WRITE: "write|creation", READ: "(?<!un)cached|read", OUTPUT: "output", INPUT: "input|total"}
_OWNERS = ("api_key_id", "api_key", "project_id", "project_name", "workspace_id", "workspace")
NUMBERS = (*_COUNTS, *_AMOUNTS, "quantity")

Row = Mapping[str, Any]  # It has a `day`. The fields in `NUMBERS` are decimals, and no field is empty.


class Line(NamedTuple):
    day: date
    name: str  # Of the model or, where no tokens were billed, of the product.
    kind: str | None  # One of `KINDS`, or None if it is not for tokens.
    tier: str  # The lines of one model and kind have one price if they have one tier.
    tokens: int | None = None
    cost: Decimal = Decimal(0)
    currency: str = "USD"  # Of the cost.


def has_costs(rows: Sequence[Row]) -> bool:
    return any(row.keys() & _AMOUNTS.keys() for row in rows)


def lines_of(reports: Sequence[Sequence[Row]], only: Sequence[str]) -> list[Line]:
    """One report has the costs. Another may have the usage, for those costs that lack their counts."""
    rows = [row for report in reports for row in _owned(report, only)]
    costs = [_cost(row, name) for row in rows for name in _AMOUNTS if name in row]
    usage = [line for row in rows for line in _usage(row)]
    if any(line.tokens for line in costs):
        uncounted = {line.name for line in costs if line.kind and line.tokens is None}
        usage = [line for line in usage if line.name in uncounted]
    return costs + usage


def _owned(rows: Sequence[Row], only: Sequence[str]) -> Sequence[Row]:
    if not (only and rows):
        return rows
    wanted = {name.strip().casefold() for name in only}
    if found := [row for row in rows if wanted & _owners(row)]:
        return found
    known = ", ".join(sorted(set().union(*map(_owners, rows)))[:10]) or "no key, project or workspace"
    report = "costs" if has_costs(rows) else "usage"
    raise UserError(f"--only: the provider's report of {report} has none of these. It names {known}.")


def _owners(row: Row) -> set[str]:
    return {row[field].casefold() for field in _OWNERS if field in row}


def _tier(row: Row) -> str:
    said = " ".join(row.get(field, "") for field in ("service_tier", "usage_type", "line_item"))
    return "batch" if "batch" in said.lower() or str(row.get("batch")).lower() == "true" else ""


def _usage(row: Row) -> Iterator[Line]:
    model = row.get("model_version") or row.get("model")
    for field in row.keys() & _COUNTS.keys() if model else ():
        for kind, sign in _COUNTS[field].items():
            yield Line(row["day"], str(model), kind, _tier(row), tokens=sign * int(row[field]))


def _cost(row: Row, field: str) -> Line:
    """OpenAI's file gives the model and the kind of token only in a text like `batch | gpt-4.1, input`."""
    item = row.get("line_item", "")
    product, _, billed = item.rpartition("|")[2].partition(",")
    model = row.get("model") or product.strip().partition(" ")[0]
    billed = row.get("token_type", billed).lower()
    kinds = (kind for kind, words in _KIND_WORDS.items() if re.search(words, billed))
    kind, size = INPUT if is_embedder(model) else next(kinds, None), _UNITS.get(row.get("quantity_unit", ""))
    if not (model and kind and size):
        model, kind, size = item or row.get("cost_type") or "not itemized", None, None
    is_counted = size and "quantity" in row and (billed != "total" or is_embedder(model))
    return Line(
        day=row["day"],
        name=model,
        kind=kind,
        tier=item if is_counted else _tier(row),
        tokens=round(row["quantity"] * size) if is_counted else None,
        cost=row[field] / _AMOUNTS[field],
        currency=(row.get("amount_currency") or row.get("currency") or "USD").upper(),
    )
