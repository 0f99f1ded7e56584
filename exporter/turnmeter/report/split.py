"""`turnmeter report --by`: spend, split by the keys that are asked for."""

import json
from collections.abc import Iterator
from typing import TextIO

from rich.console import RenderableType
from rich.text import Text

from turnmeter.ledger.database import Transaction
from turnmeter.model.queries import SpendQuery
from turnmeter.report.contents import price_notes
from turnmeter.report.formats import range_fields
from turnmeter.report.listing import Listing
from turnmeter.report.terminal import LEGEND, range_text
from turnmeter.settings import Settings
from turnmeter.views.spend import SpendView, spend_total
from turnmeter.views.spend_models import spend_item, write_spend_csv
from turnmeter.views.wording import compact, percent, row_text


class SplitReport:
    def __init__(self, tx: Transaction, query: SpendQuery, settings: Settings, limit: int | None) -> None:
        self._query, self._settings, self._currency = query, settings, settings.currency
        view, self._total = SpendView(tx, query, settings.zone), spend_total(tx, query, settings.zone)
        first = view.page(limit + 1) if limit else []
        self._rows = first[:limit] if limit else view.rows()
        self.notes = list(price_notes(self._total.spend))
        if self._total.has_gaps:
            self.notes.append("Some turns were cut short or have no usage, so their rows are lower bounds.")
        if limit and len(first) > limit:
            self.notes.append(f"This lists only the first {limit:,} rows. Without `--limit` it lists all.")

    def write_csv(self, file: TextIO) -> None:
        write_spend_csv(file, self._query.by, self._rows, self._currency)

    def as_json(self) -> str:
        document = {
            **range_fields(self._query.times),
            "by": self._query.by,
            "total": spend_item(self._total, self._currency),
            "items": [spend_item(row, self._currency) for row in self._rows],
            "notes": self.notes,
        }
        return json.dumps(document, indent=2) + "\n"

    def as_table(self) -> Iterator[RenderableType]:
        whole, when = self._total.spend.cost, range_text(self._query.times, self._settings)
        rows = [
            (
                *(name or "(none)" for name in row.names.values()),
                f"{row.spend.requests:,}",
                compact(row.spend.input_tokens),
                compact(row.spend.output_tokens),
                percent(row.spend.cost / whole if whole and row.spend.priced_charges else None),
                row_text(row, self._currency),
            )
            for row in self._rows
        ]
        yield Text(
            f"Spend{when}: {row_text(self._total, self._currency) if rows else 'nothing'}", style="bold"
        )
        if rows:
            names = [key.capitalize() for key in self._query.by]
            figures = ("Requests", "Input", "Output", "Share", "Cost")
            yield from (Listing(rows, names=names, figures=figures, ruled=True), LEGEND)
