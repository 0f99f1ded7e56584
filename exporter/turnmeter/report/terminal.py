"""A report for people."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.text import Text

from turnmeter.model.times import ALL_TIME, TimeRange
from turnmeter.model.wording import counted, local_time, printable
from turnmeter.report.contents import Report
from turnmeter.report.listing import Listing
from turnmeter.settings import Settings
from turnmeter.views import wording
from turnmeter.views.models import known_replay_cost
from turnmeter.views.tools import change_text
from turnmeter.views.wording import NOTHING, compact, cost_text, estimate_text, percent, spend_text

_ADVISED_TOOLS = 3
LEGEND = Text("\n≈ marks an estimate, and ≥ a figure that leaves something out.", style="dim")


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
        whole, lost = (
            (bill.spend.tokens, bill.spend.cost)[which],
            (bill.parts.lost_tokens, bill.parts.lost_cost),
        )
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
