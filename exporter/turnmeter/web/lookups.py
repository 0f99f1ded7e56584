"""Finds sessions and tools for both the API and the pages."""

import re
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query
from starlette.convertors import PathConvertor, register_url_convertor

from turnmeter.ledger import sessions, tools
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.tools import ToolStats


class _AnyText(PathConvertor):
    regex = "(?s:.*)"  # Starlette's own `path` stops at a line break.


register_url_convertor("text", _AnyText())
SESSION_PATH = "/sessions/{server}/{id:text}"
TOOL_PATH = "/tools/{server}/{tool:text}"
LAST_TURN_NUMBER = 2**31 - 1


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
Cursor = Annotated[str, Query(description="The `next_cursor` of the page before.")]


def read_cursor(cursor: str, *largest: int) -> list[int]:
    """One number for each bound."""
    numbers = [int(part) if re.fullmatch("[0-9]{1,38}", part) else -1 for part in cursor.split("_")]
    if len(numbers) != len(largest) or not all(
        0 <= n <= top for n, top in zip(numbers, largest, strict=True)
    ):
        raise HTTPException(422, "cursor: pass the `next_cursor` of the page before, unchanged")
    return numbers


def session_page(tx: Transaction, limit: int, cursor: str = "") -> tuple[list[SessionRow], str | None]:
    """The most expensive sessions after the cursor, and the cursor of the page after these."""
    after = None
    if cursor:
        cost, pk = read_cursor(cursor, 10**38 - 1, 2**63 - 1)
        after = (cost, pk)
    rows = sessions.most_expensive(tx, limit + 1, after)
    more, rows = len(rows) > limit, rows[:limit]
    return rows, f"{rows[-1].totals.cost}_{rows[-1].pk}" if more else None


def find_session(tx: Transaction, server: str, session: str) -> SessionRow:
    if row := sessions.find(tx, server, session):
        return row
    raise HTTPException(404, "The ledger has no such session on that server. A new one shows within seconds.")


def find_tool(tx: Transaction, server: str, tool: str) -> ToolStats:
    if stats := tools.find(tx, server, tool):
        return stats
    raise HTTPException(404, "The ledger has no such tool on that server. The list of tools has their names.")
