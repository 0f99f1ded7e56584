"""What a report says."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from turnmeter.ledger import findings, sessions, tools, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.session_search import search
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.spend import spend_by_session
from turnmeter.ledger.splits import Split
from turnmeter.ledger.sql import chunks
from turnmeter.model.times import ALL_TIME, SessionQuery, SpendQuery, TimeRange, quarter_hour_of
from turnmeter.model.turns import Blame
from turnmeter.model.usage import Spend, Totals, total_of
from turnmeter.model.wording import counted
from turnmeter.settings import Settings
from turnmeter.sources.base import ServerStatus
from turnmeter.sources.kinds import grand_total, server_statuses
from turnmeter.views.bills import AgentBill, agent_bills, main_causes
from turnmeter.views.tools import ToolNow, tool_now

_AT_ONCE = 500
_THINNED = (
    "Retention has removed some of these turns. Costs and tokens include them, but the tools do not, "
    "and neither does the count of turns of a session that reaches beyond these dates."
)


class Report(NamedTuple):
    times: TimeRange
    totals: Totals
    session_count: int
    findings: Mapping[str, int]
    sessions: list[SessionRow]
    tools: list[ToolNow]
    agents: list[AgentBill]
    causes: list[Blame]
    notes: list[str]  # Why the figures may be short.


def gather(tx: Transaction, settings: Settings, times: TimeRange, limit: int | None) -> Report:
    """Without a limit it has every tool and no session, since `sessions_within` streams those."""
    statuses = server_statuses(tx, settings, time.time())
    notes = [note for status in statuses for note in _notes(status)]
    found: Counter[str] = Counter()
    if times == ALL_TIME:
        totals, count = grand_total(statuses), sum(status.row.sessions for status in statuses)
        found, ranked = sum(findings.counts_by_server(tx).values(), found), tools.by_waste(tx)
    elif turns.may_lack_turns(tx, times.start):
        # Planning a split refuses a range that has no exact sum.
        Split(tx, SpendQuery(("customer",), times), settings.zone)
        rows, ranked = list(sessions_within(tx, times)), tools.by_waste_within(tx, times)
        totals, count = total_of(Totals, (row.totals for row in rows)), len(rows)
        found = sum((Counter(row.findings) for row in rows), found)
        notes.append(_THINNED)
    else:
        (totals, count), ranked = turns.totals_within(tx, times), tools.by_waste_within(tx, times)
        for each in findings.counts_within(tx, times):
            found[each.kind] += each.times
    advised = [tool_now(tx, stats, settings, time.time(), times.start) for stats in ranked[:limit]]
    agents = agent_bills(tx, TimeRange(*map(quarter_hour_of, times)))
    causes = main_causes(tx, agents, (tool.stats for tool in advised if not tool.is_fixed), settings.currency)
    cut = [
        f"{limit:,} of {counted(whole, noun)}"
        for noun, whole in (("session", count), ("tool", len(ranked)))
        if limit and whole > limit
    ]
    if cut:
        notes.append(f"This lists only {' and '.join(cut)}. `--format csv` without `--limit` lists all.")
    return Report(
        times=times,
        totals=totals,
        session_count=count,
        findings=found,
        sessions=list(islice(sessions_within(tx, times), limit or 0)),
        tools=advised,
        agents=agents[:limit],
        causes=causes,
        notes=[*notes, *price_notes(totals)],
    )


def price_notes(spent: Totals | Spend) -> Iterator[str]:
    if spent.unpriced_tokens:
        yield "Costs leave out unpriced tokens. `turnmeter doctor` prints the `prices` to add."
    if spent.estimated_cost:
        yield "Some costs are estimates. `turnmeter doctor` says what they rest on."


def sessions_within(tx: Transaction, times: TimeRange) -> Iterator[SessionRow]:
    """The most expensive first, with the totals and findings of that time alone."""
    if times == ALL_TIME:
        after = None
        while found := search(tx, SessionQuery(), _AT_ONCE, after):
            after = found[-1][0]
            yield from (row for _, row in found)
        return
    by_session = (
        _thinned(tx, times) if turns.may_lack_turns(tx, times.start) else turns.totals_by_session(tx, times)
    )
    for totals in map(dict, chunks(by_session, _AT_ONCE)):
        rows, counts = sessions.with_pks(tx, totals), findings.counts_by_session(tx, totals, times)
        for pk, sums in totals.items():
            is_whole = times.start <= (rows[pk].first_time or 0) <= (rows[pk].last_time or 0) < times.end
            yield rows[pk] if is_whole else replace(rows[pk], totals=sums, findings=counts[pk])


def _thinned(tx: Transaction, times: TimeRange) -> list[tuple[int, Totals]]:
    """Each session's spend comes from the roll-ups, and its other figures from the turns that are left."""
    totals = dict(turns.totals_by_session(tx, times))
    for pk, spent in spend_by_session(tx, times).items():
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
