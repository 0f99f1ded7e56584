"""Reads a CSV file from a provider's console, also after a spreadsheet has saved it again.

The file as a whole decides how dates and numbers are spelled. Where that leaves a doubt, it is refused.
"""

import csv
import re
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TypeVar

from turnmeter.billing.lines import NUMBERS, Row
from turnmeter.errors import UserError

_DAY_COLUMNS = {"openai": ("start_time_iso", "start_time"), "anthropic": ("usage_date_utc",)}
_DATE_FORMS = [f"{order} {year}" for order in ("%d %m", "%m %d", "%d %b", "%b %d") for year in ("%Y", "%y")]
_Value = TypeVar("_Value")


def read_file(path: Path, provider: str, month: date) -> list[Row]:
    """The rows of that month."""
    try:
        table, separator = _table(path.read_text("utf-8-sig", errors="replace").split("\n"), provider)
        column = next(name for name in _DAY_COLUMNS[provider] if any(name in row for row in table.values()))
        days = _days({number: row.get(column, "") for number, row in table.items()}.items(), month)
        cells = [(number, row[name]) for number, row in table.items() for name in row.keys() & NUMBERS]
        numbers = _numbers(cells, separator)
    except OSError as error:
        raise UserError(f"--file: cannot read {path}: {error.strerror}.") from None
    except (ValueError, csv.Error) as error:
        raise UserError(f"--file: {path}: {error}.") from None
    rows: list[Row] = [
        row | {name: numbers[row[name]] for name in row.keys() & NUMBERS} | {"day": days[row[column]]}
        for row in table.values()
        if days[row[column]].replace(day=1) == month
    ]
    if not rows:
        first, last = min(days.values()), max(days.values())
        raise UserError(f"--file: {path} has nothing of {month:%Y-%m}. Its days are {first} to {last}.")
    return rows


def _table(lines: list[str], provider: str) -> tuple[dict[int, dict[str, str]], str]:
    """The filled cells of each row, by the number of its line, and what separates them."""
    for start, separator in ((start, each) for start in range(min(len(lines), 50)) for each in ",;\t|"):
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        header = ["_".join(cell.lower().split()) for cell in next(reader)]
        if set(header) & set(NUMBERS) and set(header) & set(_DAY_COLUMNS[provider]):
            break
    else:
        raise ValueError(
            f"it is not a cost or usage file of {provider}, which has a column "
            f"`{_DAY_COLUMNS[provider][0]}` beside its amounts. Export it again, and save it as CSV in UTF-8"
        )
    table = {}
    for cells in reader:
        named = zip(header, cells, strict=False)
        row = {name: " ".join(cell.split()) for name, cell in named if cell.strip(" -")}
        if not row or re.match(r"(?i)#|(grand |sub)?total", next(iter(row.values()))):
            continue
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise ValueError(f"line {start + reader.line_num} does not have {len(header)} cells")
        table[start + reader.line_num] = row
    if not any(row.keys() & _DAY_COLUMNS[provider] for row in table.values()):
        raise ValueError("it has no rows with a date")
    return table, separator


def _readings(
    cells: Collection[tuple[int, str]], forms: Iterable[Callable[[str], _Value]], example: str
) -> list[dict[str, _Value]]:
    """What the cells' texts mean, in each different way that fits them all."""
    found, furthest = [], (0, "")
    for read in forms:
        values = {}
        for number, text in cells:
            try:
                if text not in values:
                    values[text] = read(text)
            except ValueError:
                furthest = max(furthest, (number, text))
                break
        else:
            found += [] if values in found else [values]
    if not found:
        raise ValueError(f"line {furthest[0]}: cannot read {furthest[1][:40]!r}. Write it like {example}")
    return found


def _the_one(readings: list[dict[str, _Value]], example: str) -> Mapping[str, _Value]:
    for text, value in readings[0].items():
        if value != (other := readings[-1][text]):
            raise ValueError(f"{text!r} could mean {value} or {other}. Write it like {example}")
    return readings[0]


def _days(cells: Collection[tuple[int, str]], month: date) -> Mapping[str, date]:
    found = _readings(cells, (partial(_day, form) for form in _DATE_FORMS), "2026-11-30")
    within = [days for days in found if all(day.replace(day=1) == month for day in days.values())]
    return _the_one(within or found, "2026-11-30")


def _day(form: str, text: str) -> date:
    if re.fullmatch(r"\d{10}(\.0+)?", text):
        return datetime.fromtimestamp(float(text), UTC).date()
    if re.fullmatch(r"[45]\d{4}", text):  # A spreadsheet's own count of days.
        return date(1899, 12, 30) + timedelta(days=int(text))
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    words = " ".join(re.findall(r"(\d+|[A-Za-z]{3})[a-z]*", text)[:3])
    return date(*time.strptime(words, "%Y %m %d" if text[:4].isdigit() else form)[:3])


def _numbers(cells: Collection[tuple[int, str]], separator: str) -> Mapping[str, Decimal]:
    """A spreadsheet that writes decimal commas does not separate its cells with commas too."""
    found = _readings(cells, (partial(_number, ".", ","), partial(_number, ",", ".")), "1234.56")
    return _the_one(found[:1] if separator == "," else found, "1234.56")


def _number(point: str, grouping: str, text: str) -> Decimal:
    bare = re.sub(r"[\s$'\u2019]", "", re.sub(r"^\((.*)\)$|^\u2212(.*)", r"-\1\2", text))
    whole = rf"[1-9]\d{{0,2}}(\{grouping}\d{{3}})+|\d{{1,18}}|(?=\{point}\d)"
    if not re.fullmatch(rf"[-+]?({whole})(\{point}\d*)?([Ee](-\d{{1,4}}|\+?[01]?\d))?", bare):
        raise ValueError(text)
    return Decimal(bare.replace(grouping, "").replace(point, "."))
