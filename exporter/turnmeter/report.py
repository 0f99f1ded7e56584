"""`turnmeter report` as a table, JSON or CSV."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice
from typing import Any, TextIO

from msgspec.structs import replace
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.text import Text

from turnmeter.ledger import findings, sessions, tools, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.session_search import search
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.slices import Selection, spend_by_session
from turnmeter.ledger.splits import Split
from turnmeter.ledger.sql import chunks
from turnmeter.model.queries import SessionQuery, SpendQuery
from turnmeter.model.times import ALL_TIME, END_OF_TIME, TimeRange, iso
from turnmeter.model.usage import Spend, Totals, total_of
from turnmeter.model.wording import NOTHING, counted, local_time, percent, printable
from turnmeter.settings import Settings
from turnmeter.sources.base import ServerStatus
from turnmeter.sources.kinds import grand_total, server_statuses
from turnmeter.views import models, wording
from turnmeter.views.bills import agent_bills, main_causes
from turnmeter.views.models import Tool, known_replay_cost, spend_columns, spend_item
from turnmeter.views.sheets import Listing, Sheet
from turnmeter.views.spend import SpendView, spend_total
from turnmeter.views.tools import change_text, tool_now
from turnmeter.views.wording import compact, estimate_text, write_csv

_AT_ONCE = 500
_THINNED = (
    "Retention has removed some of these turns. Costs and tokens include them, but the tools do not, "
    "and neither does the count of turns of a session that reaches beyond these dates."
)


class SessionReport:
    def __init__(self, tx: Transaction, times: TimeRange, settings: Settings, limit: int | None) -> None:
        """Without a limit it has every tool, and only its CSV has sessions, since they are streamed."""
        statuses = server_statuses(tx, settings, time.time())
        notes = [note for status in statuses for note in _notes(status)]
        found: Counter[str] = Counter()
        if times == ALL_TIME:
            totals, count = grand_total(statuses), sum(status.row.sessions for status in statuses)
            found, ranked = sum(findings.counts_by_server(tx).values(), found), tools.by_cost(tx)
        elif turns.may_lack_turns(tx, times.start):
            # Planning a split refuses a range that has no exact sum.
            Split(tx, SpendQuery(("customer",), times), settings.zone)
            rows, ranked = list(sessions_within(tx, times)), tools.by_cost_within(tx, times)
            totals, count = total_of(Totals, (row.totals for row in rows)), len(rows)
            found = sum((Counter(row.findings) for row in rows), found)
            notes.append(_THINNED)
        else:
            (totals, count), ranked = turns.totals_within(tx, times), tools.by_cost_within(tx, times)
            for each in findings.counts_within(tx, times):
                found[each.kind] += each.times
        advised = [tool_now(tx, stats, settings, time.time(), times.start) for stats in ranked[:limit]]
        agents, causes = agent_bills(tx, times), main_causes(tx, times, settings, advised) or []
        cut = [
            f"{limit:,} of {counted(whole, noun)}"
            for noun, whole in (("session", count), ("tool", len(ranked)))
            if limit and whole > limit
        ]
        if cut:
            notes.append(f"This lists only {' and '.join(cut)}. `--format csv` without `--limit` lists all.")
        self.times, self.totals, self.session_count, self.findings = times, totals, count, found
        self.tools, self.agents, self.causes = advised, agents[:limit], causes
        self.sessions = list(islice(sessions_within(tx, times), limit or 0))
        self.notes = [*notes, *price_notes(totals)]
        self._settings, self._rows = settings, self.sessions if limit else sessions_within(tx, times)

    def as_table(self) -> Iterator[RenderableType]:
        settings, currency = self._settings, self._settings.currency
        servers = {row.session.server for row in self.sessions} | {tool.stats.server for tool in self.tools}
        with_server = len(servers) > 1
        yield from _summary(self, settings)
        if self.agents:
            yield from (_heading("Where the money goes"), _agents(self, currency))
            causes = [f"{cause.cause} {cause.fix}" for cause in self.causes]
            yield _Bullets(causes or ["No single cause stands out."])
        if self.tools:
            yield from (_heading("Most expensive tools"), _tools(self, currency, with_server))
        if self.sessions:
            yield from (_heading("Most expensive sessions"), _sessions(self, currency, with_server))
        advised = [(tool, advice) for tool, advice, _ in self.tools if advice]
        for tool, advice in advised[:_ADVISED_TOOLS]:
            name = f"{tool.server}/{tool.tool}" if with_server else tool.tool
            yield _heading(f"What to change in {printable(name)}")
            yield _Bullets(item.text for item in advice)
        changes = [
            f"`{tool.tool}`, "
            f"{datetime.fromtimestamp(change.time, settings.zone):%Y-%m-%d}: {change_text(change, currency)}"
            for tool, _, change in self.tools
            if change
        ]
        if changes:
            yield from (_heading("Tools that have changed"), _Bullets(changes))
        if self.sessions:
            yield LEGEND

    def write_csv(self, file: TextIO) -> None:
        """One table, in which `type` tells a session from a tool. An empty cost is unknown."""
        currency = self._settings.currency
        rows = chain(
            ({"type": "session"} | models.Session.of(row, currency).model_dump() for row in self._rows),
            ({"type": "tool"} | Tool.of(tool, currency).model_dump() for tool in self.tools),
        )
        write_csv(file, COLUMNS, rows)

    def as_json(self) -> dict[str, Any]:
        currency = self._settings.currency
        totals = models.Totals.build(self.totals, self.findings, currency)
        return {
            **range_fields(self.times),
            "summary": totals.model_dump() | {"sessions": self.session_count},
            "sessions": [models.Session.of(row, currency).model_dump() for row in self.sessions],
            "tools": [Tool.of(tool, currency).model_dump() for tool in self.tools],
            "agents": [models.Agent.of(bill).model_dump() for bill in self.agents],
            "causes": [models.Blame.join(cause).model_dump() for cause in self.causes],
            "notes": self.notes,
        }


def price_notes(spent: Totals | Spend) -> Iterator[str]:
    if spent.unpriced_tokens:
        yield "Costs leave out unpriced tokens. `turnmeter doctor` prints the `prices` to add."
    if spent.estimated_cost:
        yield "Some costs are estimates. `turnmeter doctor` says what they rest on."


def spend_notes(query: SpendQuery, spent: Spend, gaps: int) -> Iterator[str]:
    yield from price_notes(spent)
    if gaps:
        yield "Some turns were cut short or have no usage, so their rows are lower bounds."
    if "label" in query.by:
        yield "Spend with several labels counts once, under the first of them in sorted order."


def sessions_within(tx: Transaction, times: TimeRange) -> Iterator[SessionRow]:
    """The most expensive first, with the totals and findings of that time alone."""
    if times == ALL_TIME:
        after = None
        while found := search(tx, SessionQuery(), _AT_ONCE, after):
            after = found[-1][0]
            yield from (row for _, row in found)
        return
    by_session = _thinned if turns.may_lack_turns(tx, times.start) else turns.totals_by_session
    for totals in map(dict, chunks(by_session(tx, times), _AT_ONCE)):
        rows, counts = sessions.with_pks(tx, totals), findings.counts_by_session(tx, totals, times)
        for pk, sums in totals.items():
            is_whole = times.start <= (rows[pk].first_time or 0) <= (rows[pk].last_time or 0) < times.end
            yield rows[pk] if is_whole else replace(rows[pk], totals=sums, findings=counts[pk])


def _thinned(tx: Transaction, times: TimeRange) -> list[tuple[int, Totals]]:
    """Each session's spend comes from the roll-ups, and its other figures from the turns that are left."""
    totals = dict(turns.totals_by_session(tx, times))
    for pk, spent in spend_by_session(tx, Selection(times)).items():
        totals[pk] = totals.get(pk, Totals())._replace(**spent._asdict())
    return sorted(totals.items(), key=lambda item: (item[1].cost, item[0]), reverse=True)


def _notes(status: ServerStatus) -> Iterator[str]:
    server = status.row
    if status.no_usage:
        yield status.no_usage
    if server.reading_history:
        yield f"The history of {server.name} has not all been read yet."
    if server.skipped_records:
        skipped = counted(server.skipped_records, "malformed record")
        yield f"{skipped} from {server.name} could not be counted."


_FIRST_COLUMNS = ("type", "server", "id", "tool", "agent", "cost", "replay_cost", "currency")
_LATER_COLUMNS = ("release",)  # New columns go last, so that no other one moves.
_SESSION_COLUMNS = [name for name in models.Session.model_fields if name not in _LATER_COLUMNS]
COLUMNS = tuple(dict.fromkeys([*_FIRST_COLUMNS, *_SESSION_COLUMNS, *Tool.model_fields, *_LATER_COLUMNS]))
_ADVISED_TOOLS = 3
LEGEND = Text("\n≈ marks an estimate, and ≥ a figure that leaves something out.", style="dim")


def range_fields(times: TimeRange) -> dict[str, str | None]:
    until = iso(times.end) if times.end < END_OF_TIME else None
    return {"since": iso(times.start) if times.start else None, "until": until}


def split_report(tx: Transaction, query: SpendQuery, settings: Settings, limit: int | None) -> Sheet:
    view, total = SpendView(tx, query, settings.zone), spend_total(tx, query, settings.zone)
    first, currency, whole = view.page(limit + 1) if limit else [], settings.currency, total.spend.cost
    rows, notes = first[:limit] if limit else view.rows(), list(spend_notes(query, total.spend, total.gaps))
    if limit and len(first) > limit:
        notes.append(f"This lists only the first {limit:,} rows. Without `--limit` it lists all.")

    def table() -> Iterator[RenderableType]:
        cells = [
            (
                *(name or "(none)" for name in row.names.values()),
                f"{row.spend.requests:,}",
                compact(row.spend.input_tokens),
                compact(row.spend.output_tokens),
                percent(row.spend.cost / whole if whole and row.spend.priced_charges else None),
                wording.row_text(row, currency),
            )
            for row in rows
        ]
        names = [key.capitalize() for key in query.by]
        figures = ("Requests", "Input", "Output", "Share", "Cost")
        yield from (Listing(cells, names=names, figures=figures, ruled=True), LEGEND) if cells else ()

    cost = wording.row_text(total, currency) if any(total.spend) else "nothing"
    return Sheet(
        title=f"Spend{range_text(query.times, settings)}: {cost}",
        table=table(),
        fields={**range_fields(query.times), "by": query.by, "total": spend_item(total, currency)},
        columns=spend_columns(query.by),
        items=(spend_item(row, currency) for row in rows),
        notes=notes,
    )


def _heading(text: str) -> Text:
    return Text(f"\n{text}", style="bold")


def range_text(times: TimeRange, settings: Settings) -> str:
    return "".join(
        f" {word} {local_time(edge, settings.zone)}"
        for word, edge in zip(("since", "until"), times, strict=True)
        if edge not in ALL_TIME
    )


def _summary(report: SessionReport, settings: Settings) -> Iterator[RenderableType]:
    totals, currency = report.totals, settings.currency
    when = range_text(report.times, settings)
    counts = f"{counted(report.session_count, 'session')} and {counted(totals.turns, 'turn')}{when}"
    yield Text(
        f"{counts}: {wording.cost_text(totals, currency)}" if report.sessions else counts, style="bold"
    )
    if totals.input_tokens:
        yield Text(
            f"{totals.input_tokens:,} input tokens ({percent(totals.cached_ratio)} cached) "
            f"and {totals.output_tokens:,} output tokens"
        )
    if parts := wording.cost_parts(totals, currency):
        yield Text(f"Cost: {' + '.join(parts)}")
    if gaps := wording.gaps(totals):
        yield Text(f"Incomplete: {', '.join(gaps)}")


def _sessions(report: SessionReport, currency: str, with_server: bool) -> Listing:
    rows = [
        (
            f"{row.session.server}/{row.session.id}" if with_server else row.session.id,
            row.session.owner.agent,
            f"{row.totals.turns:,}",
            compact(row.totals.input_tokens) if row.totals.input_tokens else NOTHING,
            percent(row.totals.cached_ratio),
            estimate_text(known_replay_cost(row.totals), currency, row.totals.unpriced_tokens),
            wording.cost_text(row.totals, currency),
        )
        for row in report.sessions
    ]
    figures = ("Turns", "Input", "Cached", "Replays", "Cost")
    return Listing(rows, names=("Session", "Agent"), figures=figures, ruled=True)


def _tools(report: SessionReport, currency: str, with_server: bool) -> Listing:
    rows = [
        (
            f"{tool.server}/{tool.tool}" if with_server else tool.tool,
            f"{use.calls:,}",
            f"{sum(tool.findings.values()):,}",
            f"{use.max_tokens:,}" if use.max_tokens else NOTHING,
            f"≈{compact(use.replayed_tokens)}" if use.replayed_tokens else NOTHING,
            estimate_text(known_replay_cost(use), currency, use.unpriced_replayed_tokens),
            estimate_text(use.known_cost, currency, use.unpriced_replayed_tokens),
        )
        for tool, _, _ in report.tools
        for use in [tool.use]
    ]
    figures = ("Calls", "Findings", "Most tokens", "Replayed", "Replay cost", "Cost")
    return Listing(rows, names=("Tool",), figures=figures, ruled=True)


def _agents(report: SessionReport, currency: str) -> Listing:
    """Each part is a share of the agent's cost or, if nothing is priced, of its tokens."""
    rows = []
    for bill in report.agents:
        which = int(bill.spend.cost > 0)
        whole = (bill.spend.tokens, bill.spend.cost)[which]
        parts = (*bill.breakdown.values(), bill.lost)
        shares = [percent(part[which] / whole if whole else None) for part in parts]
        rows.append((bill.agent, *shares, wording.spend_text(bill.spend, currency)))
    figures = ("Instr.", "Msgs", "Replies", "Results", "Output", "Other", "Cache loss", "Cost")
    return Listing(rows, names=("Agent",), figures=figures, ruled=True)


class _Bullets:
    def __init__(self, items: Iterable[str]) -> None:
        self._items = [Text(printable(item)) for item in items]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for item in self._items:
            for number, line in enumerate(item.wrap(console, max(options.max_width - 3, 1))):
                yield Text.assemble("   " if number else " - ", line)
