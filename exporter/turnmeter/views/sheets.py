"""What a command prints, and the table that fits it to a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.table import Column, Table
from rich.text import Text

from turnmeter.model.wording import printable
from turnmeter.views.wording import write_csv


class Sheet(NamedTuple):
    """What a command prints. Only one format is asked for, so each may be worked out as it is read."""

    title: str
    table: Iterable[RenderableType]
    fields: Mapping[str, Any]  # Those of its JSON, apart from `items` and `notes`.
    columns: Sequence[str]
    items: Iterable[Mapping[str, Any]]
    notes: Sequence[str]  # Why the figures may be short, and what to do next.

    def as_table(self) -> Iterable[RenderableType]:
        return chain([Text(self.title, style="bold")], self.table)

    def as_json(self) -> dict[str, Any]:
        return {**self.fields, "items": list(self.items), "notes": self.notes}

    def write_csv(self, file: TextIO) -> None:
        write_csv(file, self.columns, self.items)


_GAP = 2
_NARROWEST_NAME = 8  # A name that is folded more tightly than this cannot be read.


class Listing:
    """A row has its keys, then its names, and then its figures. Only names may be folded."""

    def __init__(
        self,
        rows: Iterable[Sequence[str]],
        *,
        keys: Sequence[str] = (),
        names: Sequence[str],
        figures: Sequence[str] = (),
        ruled: bool = False,
    ) -> None:
        self._rows = [list(map(printable, row)) for row in rows]
        self._keys, self._names, self._figures, self._ruled = keys, names, figures, ruled
        self._headings = [*keys, *names, *figures]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self._table() if self._least_width() <= options.max_width else self._row_by_row()

    def _least_width(self) -> int:
        widths = []
        for heading, *cells in zip(self._headings, *self._rows, strict=True):
            widest = max(map(cell_len, (heading, *cells)))
            widths.append(min(widest, _NARROWEST_NAME) if heading in self._names else widest)
        return sum(widths) + _GAP * (len(widths) - 1)

    def _table(self) -> Table:
        table = Table(
            *(Column(heading, no_wrap=True) for heading in self._keys),
            *(Column(heading, overflow="fold") for heading in self._names),
            *(Column(heading, justify="right", no_wrap=True) for heading in self._figures),
            box=box.SIMPLE_HEAD if self._ruled else None,
            collapse_padding=self._ruled,  # The box has a space of its own between columns.
            show_edge=False,
            pad_edge=False,
            header_style="dim",
        )
        for row in self._rows:
            table.add_row(*map(Text, row))
        return table

    def _row_by_row(self) -> Table:
        """Each cell has a line, beside its heading."""
        lines = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, _GAP))
        for row in self._rows:
            if lines.row_count:
                lines.add_row()
            for heading, cell in zip(self._headings, row, strict=True):
                lines.add_row(heading, Text(cell))
        return lines
