"""Turns a request into what it asks for, or into a clear refusal."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Path, Query, Request
from pydantic import AfterValidator
from starlette.convertors import PathConvertor, register_url_convertor

from turnmeter.alerts.rules.base import Rule
from turnmeter.config.values import parse_range, parse_since
from turnmeter.errors import UserError
from turnmeter.ledger import sessions, tools
from turnmeter.ledger.alerts import ListedAlert, list_alerts
from turnmeter.ledger.database import Ledger, LedgerUnavailable, Transaction
from turnmeter.ledger.session_search import search
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.queries import KEYS, Filters, SessionQuery, Sort, SpendQuery
from turnmeter.model.times import ALL_TIME, Clock, TimeRange, day_range, period_of
from turnmeter.model.turns import ToolStats
from turnmeter.pipeline.store import Store
from turnmeter.settings import Settings
from turnmeter.views.spend import parse_keys

# --- What every route works with


@dataclass(frozen=True, slots=True)
class Context:
    ledger: Ledger
    settings: Settings
    clock: Clock
    store: Store
    demo: bool = False  # The data is simulated, and the pages say so.
    problem: Callable[[], str | None] = lambda: None  # Why this process is unhealthy, if it is.


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Ctx = Annotated[Context, Depends(_context)]


# --- A request's path and query

LARGEST_SKIP = 2**31 - 1
BAD_CURSOR = "cursor: pass the `next_cursor` of the page before, unchanged"
_LARGEST_FORM = 16_384


class _AnyText(PathConvertor):
    regex = "(?s:.*)"  # Starlette's own `path` stops at a line break.


register_url_convertor("text", _AnyText())
SESSION_PATH = "/sessions/{server}/{id:text}"
TOOL_PATH = "/tools/{server}/{tool:text}"
_TIME_SCALE = 2**24  # Any time since 1979 is a whole number of these parts of a second.
_ALERT_CURSOR = re.compile(r"(\d{1,12}\.\d{1,20})_([0-9a-f]{16})", re.ASCII)


async def _session_id(
    in_path: Annotated[str, Path(alias="id", description="Percent-encoded. It may hold slashes.")],
    session: Annotated[str, Query(description="The id, where a path cannot hold it: `.` or `..`.")] = "",
) -> str:
    return in_path or session


async def _tool_name(
    in_path: Annotated[str, Path(alias="tool", description="Percent-encoded. It may hold slashes.")],
    name: Annotated[str, Query(description="The name, where a path cannot hold it: `.` or `..`.")] = "",
) -> str:
    return in_path or name


ToolName = Annotated[str, Depends(_tool_name)]
SessionId = Annotated[str, Depends(_session_id)]


def session_page(
    tx: Transaction, query: SessionQuery, limit: int, cursor: str = ""
) -> tuple[list[tuple[float, SessionRow]], str | None]:
    """The sessions after the cursor, each with what it is sorted by, and the cursor of the next page."""
    scale, after = _TIME_SCALE if query.sort.endswith("_time") else 1, None
    if cursor:
        largest = 10**38 - 1 if query.sort.endswith("cost") else 2**63 - 1
        value, pk = read_cursor(cursor.removeprefix("="), largest, 2**63 - 1)
        after = (int(cursor.startswith("=")), value / scale if scale > 1 else value, pk)
    found, following = search(tx, query, limit + 1, after), None
    if len(found) > limit:
        is_exact, last, pk = found[limit - 1][0]
        following = f"{'=' * is_exact}{int(last * scale)}_{pk}"
    return [(place[1], row) for place, row in found[:limit]], following


def alert_page(
    tx: Transaction, limit: int, cursor: str, **asked: Any
) -> tuple[list[ListedAlert], str | None]:
    if not (parts := _ALERT_CURSOR.fullmatch(cursor)) and cursor:
        raise HTTPException(422, BAD_CURSOR)
    found = list_alerts(tx, after=parts and (float(parts[1]), parts[2]), limit=limit + 1, **asked)
    last = found[limit - 1].alert if len(found) > limit else None
    return found[:limit], f"{last.fired_at!r}_{last.id}" if last else None


def budget_rules(settings: Settings, name: str) -> list[Rule]:
    """All of them, or the one of that name."""
    rules = [rule for rule in settings.rules if rule.measure]
    if name and not any(rule.name == name for rule in rules):
        raise HTTPException(404, "There is no `spend` rule of that name.")
    return [rule for rule in rules if name in ("", rule.name)]


@contextmanager
def session_now(store: Store, server: str, session: str) -> Iterator[tuple[Transaction, SessionRow]]:
    """It is derived first, so that its turns and their causes agree."""
    with store.ledger.read() as tx:
        row = find_session(tx, server, session)
    if row.changed_place:
        with suppress(LedgerUnavailable):  # A ledger that cannot be written can still be read.
            store.catch_up([row.pk])
    with store.ledger.read() as tx:
        yield tx, find_session(tx, server, session)


def find_session(tx: Transaction, server: str, session: str) -> SessionRow:
    if row := sessions.find(tx, server, session):
        return row
    raise HTTPException(404, "The ledger has no such session on that server. A new one shows within seconds.")


def find_tool(tx: Transaction, server: str, tool: str) -> ToolStats:
    if stats := tools.find(tx, server, tool):
        return stats
    raise HTTPException(404, "The ledger has no such tool on that server. The list of tools has their names.")


def _can_be_stored(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL")
    return text


# A form sends its empty fields too, so an empty value asks for nothing.
Text = Annotated[str, Query(max_length=2048), AfterValidator(_can_be_stored)]
Cursor = Annotated[str, Query(description="The `next_cursor` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
When = Annotated[str, Query(description="A date or a time in `timezone`, or a duration back from now.")]


class Dates(NamedTuple):
    times: TimeRange = ALL_TIME
    typed: Mapping[str, str] = {}  # What a page's fields held, if it makes no sense.
    problem: str = ""  # It starts with the name of its field.


async def _dates(
    request: Request, context: Ctx, since: When = "", until: When = "", day: date | None = None
) -> Dates:
    """`until` is the first moment that is left out. On a page, one date in both fields is that day."""
    zone, is_page = context.settings.zone, not request.scope["path"].startswith("/api/")
    if day and (since or until or not 1970 < day.year < 9999):
        raise HTTPException(422, "day: give one day since 1971, without `since` and `until`")
    # In an address that was typed, the plus of an offset arrives as a space.
    start, end = (re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", each.strip()) or None for each in (since, until))
    try:
        if is_page and start and start == end:
            return Dates(period_of("day", parse_since(start, context.clock(), zone, "since"), zone))
        times = day_range(day, zone) if day else parse_range(start, end, context.clock(), zone, dashes="")
        return Dates(times)
    except UserError as error:
        if not is_page:
            raise
        return Dates(typed={"since": since, "until": until}, problem=str(error))


async def _filters(
    server: Text = "",
    agent: Text = "",
    customer: Text = "",
    model: Text = "",
    release: Text = "",
    without: Annotated[
        tuple[Literal["customer", "release"], ...], Query(description="Only usage that has none.")
    ] = (),
) -> Filters:
    given: Any = {"server": server, "agent": agent, "customer": customer, "model": model, "release": release}
    return {key: value for key, value in given.items() if value or key in without}


AskedDates = Annotated[Dates, Depends(_dates)]
AskedFilters = Annotated[Filters, Depends(_filters)]


async def _spend_query(
    dates: AskedDates,
    filters: AskedFilters,
    by: Annotated[tuple[str, ...], Query(description=f"Any of {', '.join(KEYS)}.")] = (),
) -> SpendQuery:
    return SpendQuery(parse_keys(",".join(by), "by"), dates.times, filters)


async def _session_query(
    dates: AskedDates, filters: AskedFilters, q: Text = "", label: Text = "", sort: Sort = "cost"
) -> SessionQuery:
    return SessionQuery(text=q.strip(), label=label, filters=filters, times=dates.times, sort=sort)


AskedSpend = Annotated[SpendQuery, Depends(_spend_query)]
AskedSessions = Annotated[SessionQuery, Depends(_session_query)]


def as_parameters(filters: Filters) -> dict[str, object]:
    """What asks for these filters in an address."""
    named: dict[str, object] = {key: value for key, value in filters.items() if value}
    return named | {"without": [key for key, value in filters.items() if not value]}


def read_cursor(cursor: str, *largest: int) -> list[int]:
    """One number for each bound."""
    numbers = [int(part) if re.fullmatch("[0-9]{1,38}", part) else -1 for part in cursor.split("_")]
    if len(numbers) != len(largest) or min(numbers) < 0 or any(map(operator.gt, numbers, largest)):
        raise HTTPException(422, BAD_CURSOR)
    return numbers


def read_skip(cursor: str) -> int:
    return read_cursor(cursor or "0", LARGEST_SKIP)[0]


async def _form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_FORM:
            raise HTTPException(413, "That is too long for this form.")
    return {name: value.strip() for name, value in parse_qsl(body.decode(errors="replace"))}


Form = Annotated[dict[str, str], Depends(_form)]
