"""The largest and most awkward frames and replies, in a process with a cap on memory and CPU time.

Each is large enough that anything slower than linear would run far past the cap.
"""

import json
import resource
import subprocess
import sys

from tests.support.programs import ROOT
from turnmeter.config.settings import Thresholds
from turnmeter.errors import BadRecord
from turnmeter.ledger.sessions import Position
from turnmeter.sources.fields import loads
from turnmeter.sources.parlant.frames import FrameReader
from turnmeter.sources.parlant.sessions import ParlantVersion, read_listed, read_session
from turnmeter.sources.parlant.streams import MAX_FRAME_BYTES
from turnmeter.sources.parlant.tool_events import Channel, Ruler, read_calls
from turnmeter.sources.tokenizer import count_tokens

SIZE = 2_000_000
STARTS = (
    ("TRACE", "[T+1s]"),
    ("TRACE", " Histogram 'gen' recorded "),
    ("DEBUG", " Execution::Result: Tool call succeeded ("),
    ("DEBUG", " Tool a:b completed with result "),
    ("WARNING", " Tool "),
    ("ERROR", " Tool call failed (a:b): "),
    ("ERROR", " Execution::Result: Tool call failed (a:b/c)\n"),
)
FILLERS = ("[", "[a]", "{", "9", " ", "a/", "Response exceeds 1KB limit", '"')


def read_frames(count):
    reader, refused = FrameReader(Ruler(count), 1000), 0
    for level, start in STARTS:
        for filler in FILLERS:
            message = start + filler * (SIZE // len(filler))
            try:
                reader.read(json.dumps({"level": level, "trace_id": "t", "message": message}), 0)
            except BadRecord:
                refused += 1
    assert 0 < refused < len(STARTS) * len(FILLERS)
    result = json.dumps({"data": "x" * (MAX_FRAME_BYTES - 1000), "control": {}})
    largest = json.dumps({"level": "DEBUG", "trace_id": "t", "message": STARTS[3][1] + result})
    assert reader.read(largest, 0).signal.tokens > 1_000_000


def read_deep_replies(count):
    """Near the parser's limit, a value can be parsed and yet be too deep to print."""
    read = 0
    for depth in range(900, 1100):
        deep = "[" * depth + "]" * depth
        try:
            body = loads(f'{{"id": "s", "metadata": {{"usage": {{"t": {deep}}}}}}}')
        except BadRecord:
            continue
        assert _deeper(20, read_listed(body).content_digest)
        assert _deeper(
            20, read_session, "s", body, [], Position(), ParlantVersion.PARLANT3, count, 0
        ).bad_marks
        read += 1
    assert read


def _deeper(levels, function, *arguments):
    return _deeper(levels - 1, function, *arguments) if levels else function(*arguments)


def read_a_turn_of_many_calls(count):
    calls = [{"tool_id": "a:b", "result": {"data": "x " * (n % 50)}} for n in range(50_000)]
    event = {"offset": 0, "kind": "tool", "source": "system", "trace_id": "t", "creation_utc": "2026-12-01"}
    events = [event | {"data": {"tool_calls": calls}}]
    (turn,) = read_session("s", {}, events, Position(), ParlantVersion.PARLANT4, count, 0).update.turns
    logged = [tool_event._replace(channel=Channel.RESULT) for tool_event in turn.tool_events]
    assert len(read_calls([*turn.tool_events, *logged], Thresholds())) == len(calls)


def test_no_frame_or_reply_breaks_the_caps():
    done = subprocess.run([sys.executable, "-m", __name__], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "read\n"), done.stderr


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (800 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    for read_all in (read_frames, read_deep_replies, read_a_turn_of_many_calls):
        read_all(count_tokens)
    print("read")
