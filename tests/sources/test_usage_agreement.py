"""One usage object gives one bill, whichever way it reaches the ledger."""

import json

import pytest

from tests.support.usage_cases import CASES
from turnmeter.client.replies import read_reply
from turnmeter.plugins import parlant3
from turnmeter.sources.parlant.records import read_running_total
from turnmeter.sources.parlant.usage_frames import read_usage_frame
from turnmeter.sources.push.records import read_record


def pushed(usage):
    record = {"id": "r", "session": "s", "model": "m", "usage": usage}
    return read_record(json.dumps(record), now=2e9).turns[0].readings[0]


def through_the_client(usage):
    stream = f"data: {json.dumps({'choices': [], 'usage': usage})}\n\ndata: [DONE]\n\n"
    return pushed(read_reply(stream.encode(), "text/event-stream").usage)


def through_the_plugin(usage):
    return read_running_total({"acme:m": parlant3._entry(parlant3.tally(usage), {})}).readings[0]


def meaning(reading):
    return reading.usage, reading.reported and reading.reported.amount


@pytest.mark.parametrize("way", [pushed, through_the_client, through_the_plugin])
@pytest.mark.parametrize("name", CASES)
def test_every_way_reads_it_alike(way, name):
    assert meaning(way(CASES[name].usage)) == CASES[name].expected


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.adapter])
def test_a_log_frame_reads_it_alike(name):
    case = CASES[name]
    reading = read_usage_frame([f"{case.adapter} LLM Request (Reply)"], json.dumps(case.usage, indent=2))
    assert meaning(reading) == case.expected
