"""Writes a report as a table, CSV or JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.table import Column, Table
from rich.text import Text

from turnmeter.clock import iso
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.times import ALL_TIME, END_OF_TIME, SpendQuery, TimeRange
from turnmeter.model.wording import counted, local_time, printable
from turnmeter.report.contents import Report, price_notes
from turnmeter.settings import Settings
from turnmeter.views import models, wording
from turnmeter.views.models import Tool, known_replay_cost, spend_item, write_spend_csv
from turnmeter.views.spend import SpendView, spend_total
from turnmeter.views.spreadsheet import write_csv
from turnmeter.views.tools import change_text
from turnmeter.views.wording import NOTHING, compact, cost_text, estimate_text, percent, row_text, spend_text

_FIRST_COLUMNS = ("type", "server", "id", "tool", "agent", "cost", "replay_cost", "currency")
_LATER_COLUMNS = ("release",)  # New columns go last, so that no other one moves.
_SESSION_COLUMNS = [name for name in models.Session.model_fields if name not in _LATER_COLUMNS]
COLUMNS = tuple(dict.fromkeys([*_FIRST_COLUMNS, *_SESSION_COLUMNS, *Tool.model_fields, *_LATER_COLUMNS]))
_GAP = 2
_NARROWEST_NAME = 8  # A name that is folded more tightly than this cannot be read.
_ADVISED_TOOLS = 3
LEGEND = Text("\n≈ marks an estimate, and ≥ a figure that leaves something out.", style="dim")


def range_fields(times: TimeRange) -> dict[str, str | None]:
    until = iso(times.end) if times.end < END_OF_TIME else None
    return {"since": iso(times.start) if times.start else None, "until": until}


def _document(report: Report, settings: Settings) -> dict[str, Any]:
    totals = models.Totals.build(report.totals, report.findings, settings.currency)
    return {
        **range_fields(report.times),
        "summary": totals.model_dump() | {"sessions": report.session_count},
        "sessions": [models.Session.of(row, settings.currency).model_dump() for row in report.sessions],
        "tools": [Tool.of(tool, settings.currency).model_dump() for tool in report.tools],
        "agents": [models.Agent.of(bill).model_dump() for bill in report.agents],
        "causes": [models.Blame.join(cause).model_dump() for cause in report.causes],
        "notes": report.notes,
    }


def as_json(report: Report, settings: Settings) -> str:
    return json.dumps(_document(report, settings), indent=2) + "\n"


def write_report_csv(file: TextIO, report: Report, sessions: Iterable[SessionRow], currency: str) -> None:
    """One table, in which `type` tells a session from a tool. An empty cost is unknown."""
    rows = chain(
        ({"type": "session"} | models.Session.of(row, currency).model_dump() for row in sessions),
        ({"type": "tool"} | Tool.of(tool, currency).model_dump() for tool in report.tools),
    )
    write_csv(file, COLUMNS, rows)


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


def _heading(text: str) -> Text:
    return Text(f"\n{text}", style="bold")


def range_text(times: TimeRange, settings: Settings) -> str:
    return "".join(
        f" {word} {local_time(edge, settings.zone)}"
        for word, edge in zip(("since", "until"), times, strict=True)
        if edge not in ALL_TIME
    )


def _summary(report: Report, settings: Settings) -> Iterator[RenderableType]:
    totals, currency = report.totals, settings.currency
    when = range_text(report.times, settings)
    counts = f"{counted(report.session_count, 'session')} and {counted(totals.turns, 'turn')}{when}"
    yield Text(f"{counts}: {cost_text(totals, currency)}" if report.sessions else counts, style="bold")
    if totals.input_tokens:
        yield Text(
            f"{totals.input_tokens:,} input tokens ({percent(totals.cached_ratio)} cached) "
            f"and {totals.output_tokens:,} output tokens"
        )
    if parts := wording.cost_parts(totals, currency):
        yield Text(f"Cost: {' + '.join(parts)}")
    if gaps := wording.gaps(totals):
        yield Text(f"Incomplete: {', '.join(gaps)}")


def _sessions(report: Report, currency: str, with_server: bool) -> Listing:
    rows = [
        (
            f"{row.session.server}/{row.session.id}" if with_server else row.session.id,
            row.session.owner.agent,
            f"{row.totals.turns:,}",
            compact(row.totals.input_tokens) if row.totals.input_tokens else NOTHING,
            percent(row.totals.cached_ratio),
            estimate_text(known_replay_cost(row.totals), currency, row.totals.unpriced_tokens),
            cost_text(row.totals, currency),
        )
        for row in report.sessions
    ]
    figures = ("Turns", "Input", "Cached", "Replays", "Cost")
    return Listing(rows, names=("Session", "Agent"), figures=figures, ruled=True)


def _tools(report: Report, currency: str, with_server: bool) -> Listing:
    rows = [
        (
            f"{tool.server}/{tool.tool}" if with_server else tool.tool,
            f"{tool.calls:,}",
            f"{sum(tool.findings.values()):,}",
            f"{tool.max_tokens:,}" if tool.max_tokens else NOTHING,
            f"≈{compact(tool.replayed_tokens)}" if tool.replayed_tokens else NOTHING,
            estimate_text(known_replay_cost(tool), currency, tool.unpriced_replayed_tokens),
        )
        for tool, _, _ in report.tools
    ]
    figures = ("Calls", "Findings", "Most tokens", "Replayed", "Replay cost")
    return Listing(rows, names=("Tool",), figures=figures, ruled=True)


def _agents(report: Report, currency: str) -> Listing:
    """Each part is a share of the agent's cost or, if nothing is priced, of its tokens."""
    rows = []
    for bill in report.agents:
        which = int(bill.spend.cost > 0)
        whole = (bill.spend.tokens, bill.spend.cost)[which]
        lost = (bill.parts.lost_tokens, bill.parts.lost_cost)
        shares = [
            percent(part[which] / whole if whole else None) for part in (*bill.breakdown.values(), lost)
        ]
        rows.append((bill.agent, *shares, spend_text(bill.spend, currency)))
    figures = ("Instr.", "Msgs", "Replies", "Results", "Output", "Other", "Cache loss", "Cost")
    return Listing(rows, names=("Agent",), figures=figures, ruled=True)


class _Bullets:
    def __init__(self, items: Iterable[str]) -> None:
        self._items = [Text(printable(item)) for item in items]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for item in self._items:
            for number, line in enumerate(item.wrap(console, max(options.max_width - 3, 1))):
                yield Text.assemble("   " if number else " - ", line)


def as_table(report: Report, settings: Settings) -> Iterator[RenderableType]:
    currency = settings.currency
    with_server = (
        len({row.session.server for row in report.sessions} | {t.stats.server for t in report.tools}) > 1
    )
    yield from _summary(report, settings)
    if report.agents:
        yield from (_heading("Where the money goes"), _agents(report, currency))
        causes = [f"{cause.cause} {cause.fix}" for cause in report.causes]
        yield _Bullets(causes or ["No single cause stands out."])
    if report.tools:
        yield from (_heading("Tools by waste"), _tools(report, currency, with_server))
    if report.sessions:
        yield from (_heading("Most expensive sessions"), _sessions(report, currency, with_server))
    advised = [(tool, advice) for tool, advice, _ in report.tools if advice]
    for tool, advice in advised[:_ADVISED_TOOLS]:
        name = f"{tool.server}/{tool.tool}" if with_server else tool.tool
        yield _heading(f"What to change in {printable(name)}")
        yield _Bullets(item.text for item in advice)
    changes = [
        f"`{tool.tool}`, "
        f"{datetime.fromtimestamp(change.time, settings.zone):%Y-%m-%d}: {change_text(change, currency)}"
        for tool, _, change in report.tools
        if change
    ]
    if changes:
        yield from (_heading("Tools that have changed"), _Bullets(changes))
    if report.sessions:
        yield LEGEND
