"""Reads what an address or a form asks for. The API and the pages take the same parameters."""

import re
from datetime import date
from typing import Annotated, Literal
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Query, Request
from pydantic import AfterValidator

from turnmeter.config.values import parse_range
from turnmeter.model.queries import Filters, Key, SessionQuery, Sort, SpendQuery
from turnmeter.model.times import TimeRange, day_range
from turnmeter.views.spend import parse_keys
from turnmeter.web.context import Ctx

LARGEST_SKIP = 2**31 - 1
BAD_CURSOR = "cursor: pass the `next_cursor` of the page before, unchanged"
_LARGEST_FORM = 16_384


def _can_be_stored(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL")
    return text


# A form sends its empty fields too, so an empty value asks for nothing.
Text = Annotated[str, Query(max_length=2048), AfterValidator(_can_be_stored)]
Cursor = Annotated[str, Query(description="The `next_cursor` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
When = Annotated[str, Query(description="A date or a time in `timezone`, or a duration back from now.")]


async def _times(context: Ctx, since: When = "", until: When = "", day: date | None = None) -> TimeRange:
    """`until` is the first moment that is left out."""
    zone = context.settings.zone
    if day and (since or until or not 1970 < day.year < 9999):
        raise HTTPException(422, "day: give one day since 1971, without `since` and `until`")
    if day:
        return day_range(day, zone)
    # In an address that was typed, the plus of an offset arrives as a space.
    start, end = (re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", each.strip()) or None for each in (since, until))
    return parse_range(start, end, context.clock(), zone, dashes="")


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
    given: dict[Key, str] = {
        "server": server,
        "agent": agent,
        "customer": customer,
        "model": model,
        "release": release,
    }
    return {key: value for key, value in given.items() if value or key in without}


Times = Annotated[TimeRange, Depends(_times)]
AskedFilters = Annotated[Filters, Depends(_filters)]


async def _spend_query(
    times: Times,
    filters: AskedFilters,
    by: Annotated[
        tuple[str, ...], Query(description="Any of day, server, agent, customer, model, release.")
    ] = (),
) -> SpendQuery:
    return SpendQuery(parse_keys(",".join(by), "by"), times, filters)


async def _session_query(
    times: Times, filters: AskedFilters, q: Text = "", label: Text = "", sort: Sort = "cost"
) -> SessionQuery:
    return SessionQuery(text=q.strip(), label=label, filters=filters, times=times, sort=sort)


AskedSpend = Annotated[SpendQuery, Depends(_spend_query)]
AskedSessions = Annotated[SessionQuery, Depends(_session_query)]


def as_parameters(filters: Filters) -> dict[str, object]:
    """What asks for these filters in an address."""
    named: dict[str, object] = {key: value for key, value in filters.items() if value}
    return named | {"without": [key for key, value in filters.items() if not value]}


def read_cursor(cursor: str, *largest: int) -> list[int]:
    """One number for each bound."""
    numbers = [int(part) if re.fullmatch("[0-9]{1,38}", part) else -1 for part in cursor.split("_")]
    if len(numbers) != len(largest) or not all(
        0 <= n <= top for n, top in zip(numbers, largest, strict=True)
    ):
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
