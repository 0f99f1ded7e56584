"""What a report says."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from turnmeter.ledger import findings, sessions, tools, turns
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.times import ALL_TIME, TimeRange, quarter_hour_of
from turnmeter.model.turns import Blame
from turnmeter.model.usage import Totals
from turnmeter.model.wording import counted
from turnmeter.settings import Settings
from turnmeter.sources.base import ServerStatus
from turnmeter.sources.kinds import grand_total, server_statuses
from turnmeter.views.bills import AgentBill, agent_bills, main_causes
from turnmeter.views.tools import ToolNow, tool_now


class Report(NamedTuple):
    since: float | None
    totals: Totals
    session_count: int
    findings: Mapping[str, int]
    sessions: list[SessionRow]
    tools: list[ToolNow]
    agents: list[AgentBill]
    causes: list[Blame]
    notes: list[str]  # Why the figures may be short.


def gather(ledger: Ledger, settings: Settings, since: float | None, limit: int) -> Report:
    with ledger.read() as tx:
        statuses = server_statuses(tx, settings, time.time())
        notes = [note for status in statuses for note in _notes(status)]
        found: Counter[str] = Counter()
        if since is None:
            totals, count = grand_total(statuses), sum(status.row.sessions for status in statuses)
            found = sum(findings.counts_by_server(tx).values(), found)
            listed, ranked = sessions.most_expensive(tx, limit), tools.by_waste(tx, limit)
        else:
            totals, count = turns.totals_since(tx, since)
            for each in findings.counts_since(tx, since):
                found[each.kind] += each.times
            listed, ranked = _sessions_since(tx, since, limit), tools.by_waste_since(tx, since)[:limit]
            if turns.may_lack_turns(tx, since):
                notes.append(
                    "Retention has removed old turns, and --since can count only those that are left."
                )
        advised = [tool_now(tx, stats, settings, time.time(), since or 0) for stats in ranked]
        agents = agent_bills(tx, ALL_TIME if since is None else TimeRange(quarter_hour_of(since)))
        causes = main_causes(
            tx, agents, (tool.stats for tool in advised if not tool.is_fixed), settings.currency
        )
    if totals.unpriced_tokens:
        notes.append("Costs leave out unpriced tokens. `turnmeter doctor` prints the `prices` to add.")
    if totals.estimated_cost:
        notes.append("Some costs are estimates. `turnmeter doctor` says what they rest on.")
    return Report(
        since=since,
        totals=totals,
        session_count=count,
        findings=found,
        sessions=listed,
        tools=advised,
        agents=agents[:limit],
        causes=causes,
        notes=notes,
    )


def _sessions_since(tx: Transaction, since: float, limit: int) -> list[SessionRow]:
    """The sessions that cost most in that time, with the totals and findings of that time alone."""
    totals = turns.totals_by_session_since(tx, since, limit)
    rows, found = sessions.with_pks(tx, totals), findings.counts_by_session_since(tx, totals, since)
    return [replace(rows[pk], totals=sums, findings=found[pk]) for pk, sums in totals.items()]


def _notes(status: ServerStatus) -> Iterator[str]:
    server = status.row
    if status.no_usage:
        yield status.no_usage
    if server.reading_history:
        yield f"The history of {server.name} has not all been read yet."
    if server.skipped_records:
        skipped = counted(server.skipped_records, "malformed record")
        yield f"{skipped} from {server.name} could not be counted."
