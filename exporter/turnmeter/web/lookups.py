"""Finds sessions, tools, alerts and budgets for both the API and the pages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query
from starlette.convertors import PathConvertor, register_url_convertor

from turnmeter.alerts.rules.base import Rule
from turnmeter.ledger import sessions, tools
from turnmeter.ledger.alerts import ListedAlert, list_alerts
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.session_search import search
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.alerts import State
from turnmeter.model.queries import SessionQuery
from turnmeter.model.tools import ToolStats
from turnmeter.pipeline.store import Store
from turnmeter.settings import Settings
from turnmeter.web.questions import BAD_CURSOR, read_cursor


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
) -> tuple[list[SessionRow], str | None]:
    """The sessions after the cursor, and the cursor of the page after these."""
    scale, after = _TIME_SCALE if query.sort.endswith("_time") else 1, None
    if cursor:
        value, pk = read_cursor(cursor, 10**38 - 1 if query.sort.endswith("cost") else 2**63 - 1, 2**63 - 1)
        after = (value / scale if scale > 1 else value, pk)
    found = search(tx, query, limit + 1, after)
    last = found[limit - 1][0] if len(found) > limit else None
    return [row for _, row in found[:limit]], f"{int(last[0] * scale)}_{last[1]}" if last else None


def alert_page(
    tx: Transaction, limit: int, cursor: str, *, state: State | None, rule: str, subject: str
) -> tuple[list[ListedAlert], str | None]:
    after = None
    if cursor:
        if not (parts := _ALERT_CURSOR.fullmatch(cursor)):
            raise HTTPException(422, BAD_CURSOR)
        after = float(parts[1]), parts[2]
    found = list_alerts(tx, state=state, rule=rule, subject=subject, after=after, limit=limit + 1)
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
