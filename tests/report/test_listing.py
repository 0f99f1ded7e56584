import io
import time
from collections import Counter

import pytest
from rich.console import Console

from tests.support.service import run
from tests.support.web import Site, runaway
from turnmeter.views.sheets import Listing

ROWS = [
    ("7f3a91c2", "0b1f6c1e-5d2a-4c7e-9a55-3f0e8d2b7c41", "Customer support", "1,204", "≥$1,234,567.89"),
    ("00e4b7d9", "s2", "請求書のエージェント", "3", "$0.02"),
]


def printed(width, **options):
    listing = Listing(ROWS, keys=("Id",), names=("Session", "Agent"), figures=("Turns", "Cost"), **options)
    Console(file=(file := io.StringIO()), width=width).print(listing)
    return file.getvalue()


@pytest.mark.parametrize("ruled", [False, True])
def test_no_width_cuts_a_figure_or_loses_part_of_a_name(ruled):
    letters = Counter("".join(cell for row in ROWS for cell in row).replace(" ", ""))
    for width in range(24, 110):
        text = printed(width, ruled=ruled)
        assert letters <= Counter(text) and "…" not in text, text
        assert {"7f3a91c2", "1,204", "≥$1,234,567.89", "$0.02"} <= set(text.split()), text


def test_it_is_a_table_until_its_names_would_have_no_room():
    assert printed(51).split("\n")[0].split() == ["Id", "Session", "Agent", "Turns", "Cost"]
    assert printed(50).split("\n")[0].split() == ["Id", "7f3a91c2"]


def test_a_report_in_a_pipe_has_each_row_and_sentence_on_one_line(sqlite_ledger, sqlite_url):
    session = "0b1f6c1e-5d2a-4c7e-9a55-3f0e8d2b7c41-and-then-some"
    Site(sqlite_ledger, time.time).book(runaway(session, time.time()))
    lines = run("report", "--database", sqlite_url, env={"COLUMNS": "60"}).stdout.splitlines()
    assert any(line.startswith(session) and "$" in line for line in lines)
    advice = [line for line in lines if line.startswith(" - ")]
    assert advice and all(line.endswith(".") for line in advice)
