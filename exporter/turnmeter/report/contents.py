"""What a report says."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import reduce
from typing import NamedTuple
from zoneinfo import ZoneInfo

from turnmeter.config.values import parse_duration
from turnmeter.diagnosis.advice import ToolStats
from turnmeter.errors import UserError
from turnmeter.ledger import views, views_since
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.rows import SessionRow
from turnmeter.ledger.servers import ServerRow, all_servers
from turnmeter.model.usage import Totals
from turnmeter.model.wording import counted


class Report(NamedTuple):
    since: float | None
    totals: Totals
    session_count: int
    findings: Mapping[str, int]
    sessions: list[SessionRow]
    tools: list[ToolStats]
    notes: list[str]  # Why the figures may be short.


def parse_since(text: str, now: float, zone: ZoneInfo) -> float:
    """A duration back from now, or a date or time, which is in `zone` unless it names its own."""
    text = text.strip()
    try:
        if re.match(r"\d{4}-\d\d-", text):
            time = datetime.fromisoformat(text.upper())
            since = time.replace(tzinfo=time.tzinfo or zone).timestamp()
        elif text[-1:].isalpha():  # A bare 7 would be seconds, which nobody means.
            since = now - parse_duration(text)
        else:
            raise ValueError(text)
    except (ValueError, OverflowError):
        raise UserError(
            f"--since: cannot read {text!r}. Write a duration like 24h or 7d, or a date like 2026-12-01."
        ) from None
    if since > now:
        raise UserError(f"--since: {text!r} is in the future.")
    return max(since, 0)


def gather(ledger: Ledger, since: float | None, limit: int) -> Report:
    with ledger.read() as tx:
        servers = all_servers(tx).values()
        notes = [note for server in servers for note in _notes(server)]
        if since is None:
            totals = reduce(Totals.plus, (server.totals for server in servers), Totals())
            count = sum(server.sessions for server in servers)
            findings: Mapping[str, int] = sum(views.finding_counts(tx).values(), Counter())
            sessions, tools = views.most_expensive_sessions(tx, limit), views.wasteful_tools(tx)
        else:
            totals, count, findings = views_since.totals_since(tx, since)
            sessions, tools = views_since.sessions_since(tx, since, limit), views_since.tools_since(tx, since)
            if views_since.may_lack_turns(tx, since):
                notes.append(
                    "Retention has removed old turns, and --since can count only those that are left."
                )
    if totals.unpriced_tokens:
        notes.append("Costs leave out unpriced tokens. `turnmeter doctor` prints the `prices` to add.")
    return Report(since, totals, count, findings, sessions, tools[:limit], notes)


def _notes(server: ServerRow) -> Iterator[str]:
    if server.kind == "parlant3" and server.sessions and not server.totals.input_tokens:
        yield (
            f"{server.name} is a stock Parlant 3, which stores no usage, so its costs are unknown. "
            "Run `turnmeter serve` beside it to meter turns as they happen, "
            "or add the plug-in that `turnmeter plugin` prints."
        )
    if server.reading_history:
        yield f"The history of {server.name} has not all been read yet."
    if server.skipped_records:
        skipped = counted(server.skipped_records, "malformed record")
        yield f"{skipped} from {server.name} could not be counted."
