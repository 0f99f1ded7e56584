"""Reads one frame of `/logs`.

Frames quote customers, prompts and results, which can imitate anything. So a frame counts only if its
level and the very start of its text both match.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from turnmeter.diagnosis.findings.oversized_variable import OversizedVariable
from turnmeter.errors import BadRecord
from turnmeter.model.findings import Finding
from turnmeter.model.tools import Lifespan, Outcome
from turnmeter.sources import fields
from turnmeter.sources.parlant.results import Ruler, read_failure, read_result
from turnmeter.sources.parlant.signals import Mark, ModelFrame, Signal, TurnStarted, UsageFrame
from turnmeter.sources.parlant.tool_events import Channel, Sighting
from turnmeter.sources.parlant.usage_frames import USAGE_LEVELS, read_model, read_usage_frame

_PREFIX = re.compile(
    r"(?:\[T\+(\d{1,9}(?:\.\d{1,20})?(?:e-\d\d)?)s\])?((?:\[(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\])*+) ?"
)
_SCOPE = re.compile(r"\[([^\[\]]*)\]")
_LONGEST_PREFIX = 8192
_TRACE_LEVEL = re.compile(r'\{\s*"level":\s*"TRACE"')
_LONGEST_TRACE_FRAME = 16384

_TOOL = r"(?P<tool>[^\s/][^\n]{0,255}?)"
_COUNT = r"(?P<tokens>\d[\d,]{0,11})"
_WITH_CALL_ID = rf"\({_TOOL}/[\w-]{{1,64}}\)"


class Frame(NamedTuple):
    trace: str
    stamp: float | None  # Seconds since the trace began.
    signal: Signal | None


def is_prompt(raw: str | bytes) -> bool:
    """Most of the stream is prompts. This tells the long ones without parsing them."""
    return len(raw) > _LONGEST_TRACE_FRAME and isinstance(raw, str) and _TRACE_LEVEL.match(raw) is not None


class FrameReader:
    def __init__(self, ruler: Ruler, variable_threshold: int) -> None:
        self._ruler, self._variable_threshold = ruler, variable_threshold
        readers: list[tuple[str, str, Callable[[re.Match[str], float], Signal | None]]] = [
            ("TRACE", r"BackgroundTaskService: Starting task 'process-session\((.{1,256})\)'\Z", _started),
            ("TRACE", r"Histogram 'eng\.process' ", lambda *_: Mark.END),
            ("DEBUG", rf"Execution::Result: Tool call succeeded {_WITH_CALL_ID}\n", self._session_result),
            ("DEBUG", r"Tool (?P<tool>\S{1,256}) completed with result\s", self._auto_result),
            (
                "WARNING",
                rf"Tool {_TOOL} returned an? (session|response|auto)-lifespan result with {_COUNT} tok",
                _large,
            ),
            (
                "WARNING",
                rf"Tool result for {_TOOL} exceeds {_COUNT} tokens; defaulting to response",
                _demoted,
            ),
            (
                "WARNING",
                rf"Tool-enabled context variable '{_TOOL}' produced {_COUNT} tokens for key",
                self._variable,
            ),
            ("ERROR", rf"Execution::Result: Tool call failed {_WITH_CALL_ID}", _failed_with_traceback),
            ("ERROR", rf"Tool call failed \({_TOOL}\): ", _failed),
            ("ERROR", rf"Tool call timed out after (\d{{1,9}})(?:\.\d+)?s \({_TOOL}\)\s*\Z", _timed_out),
        ]
        self._readers = [(level, re.compile(pattern, re.ASCII), read) for level, pattern, read in readers]

    def read(self, raw: str | bytes, time: float) -> Frame:
        frame = fields.mapping(fields.loads(raw), "a frame")
        level, message = frame.get("level"), frame.get("message")
        trace = fields.name(frame.get("trace_id"), "trace_id")
        if not isinstance(level, str) or not isinstance(message, str):
            raise BadRecord("a frame must have a level and a message")
        prefix = _PREFIX.match(message, 0, _LONGEST_PREFIX)
        assert prefix is not None  # Every part of it is optional.
        stamp, text = float(prefix[1]) if prefix[1] else None, message[prefix.end() :]
        for wanted, pattern, read in self._readers:
            if level == wanted and (match := pattern.match(text)):
                try:
                    return Frame(trace, stamp, read(match, time))
                except RecursionError:
                    raise BadRecord("a result is nested too deeply") from None
        if level == "TRACE" and (model := read_model(text)):
            return Frame(trace, stamp, ModelFrame(stamp or 0, *model))
        if level in USAGE_LEVELS and (readings := read_usage_frame(_SCOPE.findall(prefix[2]), text)):
            return Frame(trace, stamp, UsageFrame(stamp or 0, readings))
        return Frame(trace, stamp, None)

    def _session_result(self, match: re.Match[str], time: float) -> Signal:
        return self._result(match, time, Lifespan.SESSION)

    def _auto_result(self, match: re.Match[str], time: float) -> Signal:
        return self._result(match, time, Lifespan.AUTO)

    def _result(self, match: re.Match[str], time: float, default: Lifespan) -> Signal:
        result = fields.loads(_rest(match))
        if isinstance(result, dict) and "data" in result and ("control" in result or "metadata" in result):
            return read_result(Channel.RESULT, _tool(match), time, result, default, self._ruler)
        # The data alone, which does not say how long it lives.
        bare = read_result(Channel.RESULT, _tool(match), time, {"data": result}, default, self._ruler)
        return bare._replace(lifespan=None)

    def _variable(self, match: re.Match[str], _time: float) -> Signal | None:
        tokens, limit = _tokens(match), self._variable_threshold
        return Finding(OversizedVariable.name, _tool(match), tokens, limit) if tokens > limit else None


def _tool(match: re.Match[str]) -> str:
    return fields.name(match["tool"], "a tool's name")


def _tokens(match: re.Match[str]) -> int:
    return fields.count(int(match["tokens"].replace(",", "")), "a size")


def _rest(match: re.Match[str]) -> str:
    return match.string[match.end() :]


def _started(match: re.Match[str], _time: float) -> Signal:
    return TurnStarted(fields.name(match[1], "a session id"))


def _large(match: re.Match[str], time: float) -> Signal:
    return Sighting(Channel.WARNING, _tool(match), time, lifespan=Lifespan(match[2]), tokens=_tokens(match))


def _demoted(match: re.Match[str], time: float) -> Signal:
    return Sighting(Channel.DEMOTION, _tool(match), time, lifespan=Lifespan.AUTO)


def _failed(match: re.Match[str], time: float) -> Signal:
    return read_failure(Channel.RESULT, _tool(match), time, _rest(match))


def _failed_with_traceback(match: re.Match[str], time: float) -> Signal:
    """Parlant 3 parses each network chunk alone, so a result above about 64 KiB fails under any cap.

    That error and a timeout name no limit. They show only as the first exception of the traceback.
    """
    failure, traceback = read_failure(Channel.RESULT, _tool(match), time, _rest(match)), _rest(match)
    causes = traceback.partition("parlant.core.tools.")[0]
    if failure.outcome is Outcome.ERROR and causes != traceback:
        if "json.decoder.JSONDecodeError: " in causes:
            return failure._replace(outcome=Outcome.PAYLOAD_CAP)
        if "httpx.ReadTimeout" in causes:
            return failure._replace(outcome=Outcome.TIMEOUT)
    return failure


def _timed_out(match: re.Match[str], time: float) -> Signal:
    return Sighting(Channel.RESULT, _tool(match), time, Outcome.TIMEOUT, limit=int(match[1]))
