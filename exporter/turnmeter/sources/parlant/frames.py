"""Reads the frames of `/logs` into log events without content, and adds those up to news of a turn."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from turnmeter.diagnosis.findings.kinds import OversizedVariable
from turnmeter.errors import BadRecord
from turnmeter.model.turns import Finding, Lifespan, Outcome
from turnmeter.model.usage import UNKNOWN, ModelUsage
from turnmeter.sources import fields
from turnmeter.sources.fields import loads, name
from turnmeter.sources.parlant.tool_events import Channel, Ruler, ToolEvent, read_failure, read_result
from turnmeter.sources.parlant.turns import ParlantTurn, UsageSource, split_model
from turnmeter.sources.usage import read_usage

# --- Log events

_SAME_REQUEST = 0.5  # Seconds. A model frame follows its usage frame with no request in between.


class TurnStarted(NamedTuple):
    """A turn has begun in this session. The frame's own trace id may be no turn's."""

    session: str


class UsageFrame(NamedTuple):
    stamp: float  # Seconds since the trace began.
    usages: tuple[ModelUsage, ...]


class ModelFrame(NamedTuple):
    """The model of the request whose usage came just before."""

    stamp: float
    provider: str
    model: str


class Mark(StrEnum):
    END = "end"  # The engine has finished with the turn.
    GAP = "gap"  # Some of the trace's frames may have been missed.


LogEvent = TurnStarted | UsageFrame | ModelFrame | Mark | ToolEvent | Finding


USAGE_FRAME = "used"
_USAGE_FIELDS = 6
_STORED_AS = {ModelFrame: "named", TurnStarted: "started", ToolEvent: "sighting", Finding: "finding"}


def dump_log_event(signal: LogEvent) -> list[Any]:
    if isinstance(signal, UsageFrame):
        first, *others = map(_dump_usage, signal.usages)
        return [USAGE_FRAME, signal.stamp, *first, *others]
    return [signal.value] if isinstance(signal, Mark) else [_STORED_AS[type(signal)], *signal]


def _dump_usage(used: ModelUsage) -> list[Any]:
    """A frame names no request, so that field is not stored."""
    *before, _, extras = msgspec.to_builtins(used)
    return [*before, extras]


def load_log_event(stored: list[Any]) -> LogEvent:
    match stored:
        case ["used", stamp, *values]:
            first, others = values[:_USAGE_FIELDS], values[_USAGE_FIELDS:]
            return UsageFrame(
                stamp, tuple(msgspec.convert([*v[:5], "", *v[5:]], ModelUsage) for v in (first, *others))
            )
        case ["named", *values]:
            return ModelFrame(*values)
        case ["started", session]:
            return TurnStarted(session)
        case ["sighting", *values]:
            return msgspec.convert(values, ToolEvent)
        case ["finding", *values]:
            return Finding(*values)
    return Mark(stored[0])


def fold(
    trace: str, signals: Sequence[LogEvent], default_model: str | None, *, with_usage: bool
) -> ParlantTurn:
    """Each request's usage stays apart, so that it is priced at its own tier."""
    usages = _summed(signals, default_model) if with_usage else ()
    return ParlantTurn(
        trace,
        source=UsageSource.LOGS if usages else None,
        usages=usages,
        lower_bound=Mark.GAP in signals,
        tool_events=tuple(signal for signal in signals if isinstance(signal, ToolEvent)),
        findings=tuple(signal for signal in signals if isinstance(signal, Finding)),
    )


def _summed(signals: Sequence[LogEvent], default_model: str | None) -> tuple[ModelUsage, ...]:
    frames, usages = [signal for signal in signals if isinstance(signal, UsageFrame | ModelFrame)], []
    frames.sort(key=lambda frame: frame.stamp)
    for frame, following in zip(frames, [*frames[1:], None], strict=False):
        if isinstance(frame, UsageFrame):
            provider, model = split_model(default_model or UNKNOWN)
            if isinstance(following, ModelFrame) and following.stamp - frame.stamp < _SAME_REQUEST:
                provider, model = following.provider, following.model
            for each in frame.usages:
                named = replace(each, provider=provider or each.provider, model=model)
                usages.append(named if each.model == UNKNOWN else each)
    return tuple(usages)


# --- One frame
# Frames quote customers, prompts and results, which can imitate anything. So a frame counts only if its
# level and the very start of its text both match.

Readings = tuple[ModelUsage, ...]
_MAX_LENGTH = 16_384  # The longest usage object, Gemini's, is about a tenth of this.
_JSON_START = '{\n  "'
_EMCIE_LABELS = ("Emcie usage data:\n", "Emcie streaming usage data:\n")
_MISTRAL = re.compile(r"Usage: input_tokens=(\S+), output_tokens=(\S+)")
_ZHIPU = re.compile(r"Token usage - Input: (\S+), Output: (\S+), Total: \S+")
# An adapter is named by the prefix of its model ids, as the plug-in names it.
_USAGE_SCOPE = re.compile(r"(\w+) LLM Request \(")
_OPENAI_STYLE = {"OpenAI", "Azure", "Cerebras", "DeepSeek", "GLM", "Novita", "Qwen"}
_GEMINI_STYLE = {"Gemini": "google", "Vertex": "vertex-ai"}
_MODEL_FRAME = re.compile(
    r"Histogram 'gen' recorded duration=[\d.]+ attributes="
    r"\{'class\.name': '([^']*)', 'model\.name': '([^']+)', 'schema\.name': '[^']*'\}"
)
# Left out, because two adapters have a class of that name: GPT_4o, GPT_4o_Mini, Claude_Sonnet_3_5 and
# Llama3_3_70B. So are adapters that log no usage, whose model frames have nothing to pair with.
_CLASSES = re.compile(
    r"(?P<openai>GPT_(4o_24_08_06|4_1(_Mini|_Nano)?|5_(1|Mini|Nano)))"
    r"|(?P<azure>CustomAzureSchematicGenerator)"
    r"|(?P<anthropic>Claude_(Sonnet_4|Opus_4_1))"
    r"|(?P<google>Gemini_2_[05]_(Flash(_Lite)?|Pro))"
    r"|(?P<vertex_ai>VertexGemini\d+(Flash|Pro)|VertexAIGeminiSchematicGenerator)"
    r"|(?P<litellm>LiteLLM_Default)"
    r"|(?P<openrouter>OpenRouter[\w.<>]+)"
    r"|(?P<novita>Novita_\w+|CustomNovitaSchematicGenerator)"
    r"|(?P<fireworks>Fireworks\w+|CustomFireworksSchematicGenerator)"
    r"|(?P<cerebras>Llama3_3_8B)"
    r"|(?P<deepseek>DeepSeek_Chat)"
    r"|(?P<glm>GLM_4_5)"
    r"|(?P<zhipu>GLM_4_(Plus|Flash|Air))"
    r"|(?P<qwen>Qwen_(MAX|Plus|2_5_72b))"
    r"|(?P<mistral>Mistral_(Large_2411|Medium_2508|Small_2506))"
    r"|(?P<emcie>Jackal|Bison)"
)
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


# --- The frames in which Parlant 3's adapters report one request's usage, and name its model
# Prompts and completions pass by at the same level and may quote anything. Parlant always puts a label such
# as `Prompt:` before them, so a frame counts only if its whole text has an adapter's form.


def read_usage_frame(scopes: Sequence[str], text: str) -> Readings | None:
    """One request's usage, or None if this is no usage frame. Raises BadRecord on impossible numbers."""
    if len(text) > _MAX_LENGTH:
        return None
    if text.startswith(_JSON_START):
        return _read_json(_adapter(scopes), text)
    if text.startswith("Usage: " + _JSON_START):
        usages = _read_json("", text.removeprefix("Usage: "))
        return usages and tuple(replace(used, provider="fireworks") for used in usages)
    if text.startswith(_EMCIE_LABELS):
        return _read_emcie(text.partition("\n")[2])
    for provider, pattern in (("mistral", _MISTRAL), ("zhipu", _ZHIPU)):
        if match := pattern.fullmatch(text):
            return _usages(provider, {"prompt_tokens": match[1], "completion_tokens": match[2]})
    return None


def read_model(text: str) -> tuple[str, str] | None:
    """The provider, or "", and the model of the request that has just ended, in success or failure."""
    match = _MODEL_FRAME.fullmatch(text) if len(text) <= _MAX_LENGTH else None
    if not match:
        return None
    known = _CLASSES.fullmatch(match[1])
    provider = (known.lastgroup or "").replace("_", "-") if known else ""
    return provider, name(match[2], "model")


def _adapter(scopes: Sequence[str]) -> str:
    # Only the innermost scope speaks: outer ones stay behind after an exception.
    match = _USAGE_SCOPE.match(scopes[-1]) if scopes else None
    return match[1] if match else ""


def _read_json(adapter: str, text: str) -> Readings | None:
    try:
        usage = loads(text, exact=True)
    except BadRecord:
        return None
    if "prompt_tokens" in usage and "completion_tokens" in usage:
        return _usages(adapter.lower() if adapter in _OPENAI_STYLE else "", usage)
    if "prompt_token_count" in usage and "candidates_token_count" in usage:
        return _usages(_GEMINI_STYLE.get(adapter, ""), usage)
    if adapter == "Anthropic" and "input_tokens" in usage and "output_tokens" in usage:
        return _usages("anthropic", usage)
    return None


def _usages(provider: str, usage: Mapping[str, Any]) -> Readings:
    """A frame names no model, but for those of advisors and fallbacks."""
    if any(usage.get(key, 0) is None for key in ("completion_tokens", "output_tokens")):
        raise BadRecord("a usage frame has no count of its output")
    return read_usage(usage, provider, UNKNOWN)


def _read_emcie(text: str) -> Readings:
    """Emcie prints a Python dict: usage and cost side by side, or each under its own key for a stream."""
    try:
        data = ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise BadRecord("Emcie's usage frame holds no dictionary")
    usage = _part(data, "usage") or data
    counts = {key: usage.get(key) for key in ("input_tokens", "output_tokens")}
    return _usages("emcie", counts | {"cost": (_part(data, "cost") or data).get("total_cost")})


def _part(usage: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    part = usage.get(key)
    return part if isinstance(part, dict) else {}


class Frame(NamedTuple):
    trace: str
    stamp: float | None  # Seconds since the trace began.
    signal: LogEvent | None


def is_prompt(raw: str | bytes) -> bool:
    """Most of the stream is prompts. This tells the long ones without parsing them."""
    return len(raw) > _LONGEST_TRACE_FRAME and isinstance(raw, str) and _TRACE_LEVEL.match(raw) is not None


class FrameReader:
    def __init__(self, ruler: Ruler, variable_threshold: int) -> None:
        self._ruler, self._variable_threshold = ruler, variable_threshold
        session, auto = (partial(self._result, default=each) for each in (Lifespan.SESSION, Lifespan.AUTO))
        readers: list[tuple[str, str, Callable[[re.Match[str], float], LogEvent | None]]] = [
            ("TRACE", r"BackgroundTaskService: Starting task 'process-session\((.{1,256})\)'\Z", _started),
            ("TRACE", r"Histogram 'eng\.process' ", lambda *_: Mark.END),
            ("DEBUG", rf"Execution::Result: Tool call succeeded {_WITH_CALL_ID}\n", session),
            ("DEBUG", r"Tool (?P<tool>\S{1,256}) completed with result\s", auto),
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
        if level == "TRACE" and (usages := read_usage_frame(_SCOPE.findall(prefix[2]), text)):
            return Frame(trace, stamp, UsageFrame(stamp or 0, usages))
        return Frame(trace, stamp, None)

    def _result(self, match: re.Match[str], time: float, default: Lifespan) -> LogEvent:
        result = fields.loads(_rest(match))
        if isinstance(result, dict) and "data" in result and ("control" in result or "metadata" in result):
            return read_result(Channel.RESULT, _tool(match), time, result, default, self._ruler)
        # The data alone, which does not say how long it lives.
        bare = read_result(Channel.RESULT, _tool(match), time, {"data": result}, default, self._ruler)
        return bare._replace(lifespan=None)

    def _variable(self, match: re.Match[str], _time: float) -> LogEvent | None:
        tokens, limit = _tokens(match), self._variable_threshold
        return Finding(OversizedVariable.name, _tool(match), tokens, limit) if tokens > limit else None


def _tool(match: re.Match[str]) -> str:
    return fields.name(match["tool"], "a tool's name")


def _tokens(match: re.Match[str]) -> int:
    return fields.count(int(match["tokens"].replace(",", "")), "a size")


def _rest(match: re.Match[str]) -> str:
    return match.string[match.end() :]


def _started(match: re.Match[str], _time: float) -> LogEvent:
    return TurnStarted(fields.name(match[1], "a session id"))


def _large(match: re.Match[str], time: float) -> LogEvent:
    return ToolEvent(Channel.WARNING, _tool(match), time, lifespan=Lifespan(match[2]), tokens=_tokens(match))


def _demoted(match: re.Match[str], time: float) -> LogEvent:
    return ToolEvent(Channel.DEMOTION, _tool(match), time, lifespan=Lifespan.AUTO)


def _failed(match: re.Match[str], time: float) -> LogEvent:
    return read_failure(Channel.RESULT, _tool(match), time, _rest(match))


def _failed_with_traceback(match: re.Match[str], time: float) -> LogEvent:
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


def _timed_out(match: re.Match[str], time: float) -> LogEvent:
    return ToolEvent(Channel.RESULT, _tool(match), time, Outcome.TIMEOUT, limit=int(match[1]))
