"""Writes CSV in which no text is a formula."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from turnmeter.model.wording import printable
from turnmeter.views.wording import findings_text

# Where commas are decimal marks, a spreadsheet starts a new cell at each semicolon.
_FORMULA = re.compile(r"""(^|;)(?=[ "]*[=+@\uff1d\uff0b\uff0d\uff20-])""")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        value = value["text"] if "text" in value else findings_text(value)
    elif isinstance(value, list):
        value = " | ".join(item["text"] if isinstance(item, dict) else item for item in value)
    return _FORMULA.sub(r"\1'", printable(value)) if isinstance(value, str) else value


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    writer = csv.DictWriter(file, columns)
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
