"""No input may do worse than be refused, or need more than a little memory and time."""

import contextlib
import json
import random
import subprocess
import sys

from tests.support.facts import Keeper, settings
from tests.support.push import record, totals
from turnmeter.errors import BadRecord, Unreadable
from turnmeter.sources.push.records import read_record
from turnmeter.sources.push.route import read_body
from turnmeter.sources.push.source import Intake

RESULTS = [{"tool": "grep", "tokens": 3000, "message": 1}]
PROMPT = {"request_bytes": 9, "message_count": 2, "system": "a", "tools": "b", "messages": ["c", "d"]}
USAGES = [
    {"prompt_tokens": 9000, "prompt_tokens_details": {"cached_tokens": 5000}, "completion_tokens": 1},
    {"prompt_tokens": 9, "cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}},
    {"input_tokens": 9, "iterations": [{"type": "advisor_message", "model": "m", "input_tokens": 1}]},
    {"inputTokens": 9, "cacheWriteInputTokens": 4, "cacheDetails": [{"ttl": "1h", "inputTokens": 4}]},
    {"promptTokenCount": 9, "thoughtsTokenCount": 2},
]
ODD_VALUES = [
    *[
        "null",
        "true",
        "0",
        "-1",
        "-0.0",
        "1.5",
        "100000000000",
        "1" + "0" * 30,
        "9" * 5000,
        "NaN",
        "Infinity",
    ],
    *[
        "1e999999999",
        "1e-999999999",
        "0e999999999",
        "1e" + "9" * 30,
        "[]",
        "{}",
        "[null]",
        "[[]]",
        '{"a": {}}',
    ],
    *['""', '" "', '"NaN"', '"\\u0000"', '"\\ud800"', '"\\u001b[2J"', '"tool"', '"a:b"', f'"{"x" * 300}"'],
]


def mutated(chance, value):
    """JSON text, with a few values swapped for odd ones."""
    if chance.random() < 0.04:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{mutated(chance, item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(mutated(chance, item) for item in value) + "]"
    return json.dumps(value)


def sample(chance):
    return record(
        chance.randrange(10**6),
        session=chance.randrange(5),
        provider="acme",
        model="large",
        usage=chance.choice(USAGES),
        time=1796119100,
        duration_seconds=2,
        labels=["a"],
        customer="c",
        failed=False,
        tool_results=RESULTS,
        prompt=PROMPT | {"results": RESULTS},
    )


def test_odd_values_are_booked_or_rejected(ledger, clock):
    chance = random.Random(6)
    body = "{}\n" + "\n".join(mutated(chance, sample(chance)) for _ in range(2500))
    intake = Intake(Keeper(ledger, settings(), clock))
    tallies = list(intake.take(read_body(body.encode())))
    assert sum(tally.accepted + tally.duplicates + len(tally.rejected) for tally in tallies) == 2501
    assert 500 < totals(ledger).turns == sum(tally.accepted for tally in tallies) < 2000


def test_damaged_bytes_are_read_or_refused(clock):
    chance, read = random.Random(8), 0
    for _ in range(1500):
        records = [sample(chance), sample(chance)]
        text = chance.choice([json.dumps(records, indent=1), "\n".join(map(json.dumps, records))])
        body = bytearray(text.encode(chance.choice(["utf-8", "utf-8", "utf-16"])))
        for _ in range(chance.randrange(1, 4)):
            at = chance.choice([chance.randrange(4), chance.randrange(len(body))])
            body[at : at + chance.randrange(3)] = bytes(chance.choices(b'\0\n"\\[]{},:\xff\xd8e9', k=2))
        with contextlib.suppress(Unreadable):
            for entry in read_body(bytes(body)):
                with contextlib.suppress(BadRecord):
                    read += len(read_record(entry.text, clock()).turns)
    assert read > 200


CAPPED = """
import contextlib, gzip, resource
from turnmeter.errors import BadRecord
from turnmeter.sources.push.route import read_body
from turnmeter.sources.uploads import MAX_BODY_BYTES as SIZE, BodyTooLarge, decompressed
from turnmeter.sources.push.entries import read_entries
from turnmeter.sources.push.source import RecordText, Unreadable
from turnmeter.sources.push.records import read_record

imported = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (imported + 100 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

def fill(start, part):
    return start + part * ((SIZE - len(start)) // len(part))

def wide(part):
    return fill(b"", b'{"a":[' + part * (10**6 // len(part)) + b'0]}\\n')

def attempt(body, encoding="identity"):
    with contextlib.suppress(BodyTooLarge, Unreadable):
        for entry in read_body(decompressed(body, encoding)):
            with contextlib.suppress(BadRecord):
                read_record(entry.text, 2e9)

for start in (b"", b"[", b'{"a":', b'["'):
    for part in (b"[", b"{},", b"{\\n", b'{"a":\\n', b"x\\n", b" ", b"\\n", b"9", b"\\\\", b"\\xff", b"[]"):
        attempt(fill(start, part))
attempt(fill(b"", b'{"a":' * 200 + b"\\n"))
for part in (b"{},", b"1.5,", b"[[]],"):
    attempt(wide(part))
attempt(fill(b"", gzip.compress(b" " * 2**24)), "gzip")
attempt(fill(b"", gzip.compress(b"")), "gzip")
"""


def test_the_worst_bodies_fit_under_a_cap_on_memory_and_time():
    result = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
