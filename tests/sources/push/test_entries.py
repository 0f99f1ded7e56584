import io
import json

import pytest

from tests.support.push import lines, record
from turnmeter.errors import Unreadable
from turnmeter.sources.push.entries import MAX_RECORD_LENGTH, read_entries

RECORDS = [record("a", agent="Zoë\u2028"), record("b", agent='"}\n{]'), record("c")]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in RECORDS)
ARRAY = json.dumps(RECORDS, ensure_ascii=False, indent=2)
FORMS = {
    "lines": LINES,
    "no last newline": LINES.rstrip("\n"),
    "curl -d": LINES.replace("\n", ""),
    "blank lines": "\n \n" + LINES.replace("\n", "\n\t\n\n"),
    "joined files": LINES.replace("\n", "\n\ufeff"),
    "array": json.dumps(RECORDS),
    "indented array": ARRAY,
    "last comma": ARRAY[:-2] + ",\n]",
    "an array a line": "".join(json.dumps([each]) + "\n" for each in RECORDS),
    "jq": "\n".join(json.dumps(each, indent=2) for each in RECORDS),
    "wrapped by hand": LINES.replace(', "usage"', ',\n "usage"'),
}


def entries(data):
    return read_entries(io.BufferedReader(io.BytesIO(data if isinstance(data, bytes) else data.encode())))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_records_as_people_save_them(form, newline, encoding):
    data = FORMS[form].replace("\n", newline).encode(encoding)
    assert [json.loads(entry.text) for entry in entries(data)] == RECORDS


def test_a_damaged_line_takes_no_other_with_it():
    found = list(entries('{"id": "cut\n\n' + lines(record("a")) + "oops\n" + lines(record("b"))))
    assert [(entry.position, entry.line) for entry in found] == [(0, 1), (1, 3), (2, 4), (3, 5)]
    assert json.loads(found[3].text) == record("b")


def test_a_first_line_of_two_records_leaves_the_rest_to_be_read_as_lines():
    assert [entry.text for entry in entries("{}{}\noops\n{}\n")] == ["{}{}", "oops", "{}"]


@pytest.mark.parametrize("indent", [None, 1], ids=["lines", "array"])
def test_nothing_is_lost_where_one_read_ends(indent):
    records = [record(n, padding="é" * (n * 997 % 150_000)) for n in range(0, 6000, 101)]
    text = json.dumps(records, indent=1, ensure_ascii=False) if indent else lines(*records)
    found = list(entries(text))
    assert len(text) > 3 * MAX_RECORD_LENGTH
    assert [json.loads(entry.text) for entry in found] == records
    assert found[-1].line == text.count("\n", 0, text.rindex(found[-1].text)) + 1


def test_an_endless_line_is_skipped_without_being_kept():
    first, second = entries(lines(record("a", padding="x" * 5 * MAX_RECORD_LENGTH), record("b")))
    assert len(first.text) == MAX_RECORD_LENGTH + 1
    assert (second.line, json.loads(second.text)) == (2, record("b"))


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("[{},\n{}", "line 2: not valid JSON: the array is never closed"),
        ("[{},\n{},", "line 2: not valid JSON: the array is never closed"),
        ("[{}\n{}]", "line 2: not valid JSON: a comma or ] should come next"),
        ('[{},\n{\n"id": secret}]', "line 3: not valid JSON: Expecting value$"),
        ("[{}," + "[" * 100_000, "line 1: a record is nested too deeply"),
        ('[{},"' + "x" * 3 * MAX_RECORD_LENGTH + '"]', "line 1: a record is longer than 1,048,576"),
    ],
    ids=range(6),
)
def test_a_damaged_array_is_read_up_to_the_damage(text, error):
    found = entries(text)
    assert next(found).text == "{}"
    with pytest.raises(Unreadable, match=error):
        list(found)
