"""A report for programs and spreadsheets, with the fields of the API."""

import json
from collections.abc import Iterable
from itertools import chain
from typing import Any, TextIO

from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.times import END_OF_TIME, TimeRange
from turnmeter.report.contents import Report
from turnmeter.settings import Settings
from turnmeter.views import models
from turnmeter.views.spreadsheet import write_csv
from turnmeter.views.tool_models import Tool

_FIRST_COLUMNS = ("type", "server", "id", "tool", "agent", "cost", "replay_cost", "currency")
_LATER_COLUMNS = ("release",)  # New columns go last, so that no other one moves.
_SESSION_COLUMNS = [name for name in models.Session.model_fields if name not in _LATER_COLUMNS]
COLUMNS = tuple(dict.fromkeys([*_FIRST_COLUMNS, *_SESSION_COLUMNS, *Tool.model_fields, *_LATER_COLUMNS]))


def range_fields(times: TimeRange) -> dict[str, str | None]:
    until = times.end if times.end < END_OF_TIME else None
    return {"since": models.time(times.start or None), "until": models.time(until)}


def _document(report: Report, settings: Settings) -> dict[str, Any]:
    totals = models.Totals.build(report.totals, report.findings, settings.currency)
    return {
        **range_fields(report.times),
        "summary": totals.model_dump() | {"sessions": report.session_count},
        "sessions": [models.Session.of(row, settings.currency).model_dump() for row in report.sessions],
        "tools": [Tool.of(tool, settings.currency).model_dump() for tool in report.tools],
        "agents": [models.Agent.of(bill).model_dump() for bill in report.agents],
        "causes": [models.Blame.of(cause).model_dump() for cause in report.causes],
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
