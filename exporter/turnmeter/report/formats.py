"""A report for programs and spreadsheets, with the fields of the API."""

import csv
import io
import json
import re
from typing import Any

from turnmeter.model.wording import printable
from turnmeter.report.contents import Report
from turnmeter.settings import Settings
from turnmeter.views import models, wording
from turnmeter.views.tool_models import Tool

_FIRST_COLUMNS = ("type", "server", "id", "tool", "agent", "cost", "replay_cost", "currency")
_LATER_COLUMNS = ("release",)  # New columns go last, so that no other one moves.
_SESSION_COLUMNS = [name for name in models.Session.model_fields if name not in _LATER_COLUMNS]
COLUMNS = tuple(dict.fromkeys([*_FIRST_COLUMNS, *_SESSION_COLUMNS, *Tool.model_fields, *_LATER_COLUMNS]))

# Where commas are decimal marks, a spreadsheet starts a new cell at each semicolon.
_FORMULA = re.compile(r"""(^|;)(?=[ "]*[=+@\uff1d\uff0b\uff0d\uff20-])""")


def _document(report: Report, settings: Settings) -> dict[str, Any]:
    totals = models.Totals.build(report.totals, report.findings, settings.currency)
    return {
        "since": models.time(report.since),
        "summary": totals.model_dump() | {"sessions": report.session_count},
        "sessions": [models.Session.of(row, settings.currency).model_dump() for row in report.sessions],
        "tools": [Tool.of(tool, settings.currency).model_dump() for tool in report.tools],
        "agents": [models.Agent.of(bill).model_dump() for bill in report.agents],
        "causes": [models.Blame.of(cause).model_dump() for cause in report.causes],
        "notes": report.notes,
    }


def as_json(report: Report, settings: Settings) -> str:
    return json.dumps(_document(report, settings), indent=2) + "\n"


def _cell(value: object) -> object:
    if isinstance(value, dict):
        value = value["text"] if "text" in value else wording.findings_text(value)
    elif isinstance(value, list):
        value = " | ".join(item["text"] if isinstance(item, dict) else item for item in value)
    return _FORMULA.sub(r"\1'", printable(value)) if isinstance(value, str) else value


def as_csv(report: Report, settings: Settings) -> str:
    """One table, in which `type` tells a session from a tool. An empty cost is unknown."""
    document, text = _document(report, settings), io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    for kind in ("session", "tool"):
        for item in document[f"{kind}s"]:
            writer.writerow({"type": kind} | {name: _cell(value) for name, value in item.items()})
    return text.getvalue()
