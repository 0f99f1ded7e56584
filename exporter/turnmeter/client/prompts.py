"""Describes a request without its content: sizes, names of tools and keyed fingerprints."""

import hashlib
import json
import marshal
import re
from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterator, Mapping
from enum import Enum, auto
from itertools import takewhile
from typing import Any, NamedTuple

# The pieces that a tokenizer cuts text into before it merges. Most of them end up as one token.
_PIECE = re.compile(
    r"""
    (?<=[ ])[A-Za-z][a-z]{0,11} | [_./-]?[A-Z]?[a-z]{1,9} | [A-Z]{1,3}  # Words, and parts of names.
    | [0-9]{1,3} | [ ](?=[0-9])
    | [!-/:-@\[-`{-~]{1,4}\n*  # Punctuation.
    | \s{2,16} | \n
    | [\x80-\u2dff]{1,5} | [^\x00-\u2dff]  # Other alphabets, and then ideographs.
    """,
    re.VERBOSE,
)
_SAMPLES, _SAMPLE_LENGTH = 16, 1000
MAX_MESSAGES = 4000  # A longer history is only counted, so that its record stays within the limit.
MAX_TOOL_NAME = 128
_SYSTEM_ROLES = ("system", "developer")
_MARKERS = ("cache_control", "prompt_cache_breakpoint")
_sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode
Json = dict[str, Any]


class Api(Enum):
    CHAT = auto()
    RESPONSES = auto()
    MESSAGES = auto()
    PLAIN = auto()  # Embeddings and old-style completions, which have no history.
    UNKNOWN = auto()  # It counts only if its reply has usage.


def objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def estimate_tokens(text: str) -> int:
    sampled = _SAMPLES * _SAMPLE_LENGTH
    if len(text) <= sampled:
        return len(_PIECE.findall(text))
    step = len(text) // _SAMPLES
    pieces = sum(len(_PIECE.findall(text, n * step, n * step + _SAMPLE_LENGTH)) for n in range(_SAMPLES))
    return pieces * len(text) // sampled


class Recent(OrderedDict[Hashable, Any]):
    """Forgets what was stored longest ago."""

    LIMIT = 20_000

    def store(self, key: Hashable, value: Any = True) -> None:
        self[key] = value
        self.move_to_end(key)
        if len(self) > self.LIMIT:
            self.popitem(last=False)


class _Result(NamedTuple):
    call: str
    tool: str
    content: object
    message: int


class Describer:
    """Remembers just enough to report each tool result once. For use by one thread."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._fingerprints, self._tokens = Recent(), Recent()
        self._reported, self._sessions, self._tools = Recent(), Recent(), Recent()

    def note_calls(self, calls: Mapping[str, str]) -> None:
        """Where the provider keeps the history, only a reply says which tool a call id stands for."""
        for call, tool in calls.items():
            self._tools.store(call, tool)

    def describe(self, session: str, api: Api, request: Json, request_bytes: int) -> Json:
        """The `prompt` and `tool_results` of a record."""
        messages = _messages(api, request)
        fingerprints = [self._message_fingerprint(session, message) for message in messages]
        leading = sum(1 for _ in takewhile(lambda each: each.get("role") in _SYSTEM_ROLES, messages))
        system = [_blocks(request.get("system") or request.get("instructions") or []), fingerprints[:leading]]
        tools = [_plain(tool) for tool in objects(request.get("tools") or request.get("functions"))]
        results = list(self._results(messages))
        sizes = [self._size(result, fingerprints[result.message]) for result in results]
        prompt: Json = {
            "request_bytes": request_bytes,
            "system": self._fingerprint(session, _sorted_json(system)),
            "tools": self._fingerprint(session, json.dumps(tools)),  # The order of a schema's keys counts.
        }
        if not (request.get("previous_response_id") or request.get("conversation")):
            prompt["message_count"] = len(messages)
            if max(len(messages), len(results)) <= MAX_MESSAGES:
                prompt["messages"] = fingerprints
                prompt["results"] = [
                    {"tool": result.tool, "tokens": tokens, "message": result.message}
                    for result, tokens in zip(results, sizes, strict=True)
                ]
        new = [{"tool": results[n].tool, "tokens": sizes[n]} for n in self._new(session, messages, results)]
        return {"prompt": prompt, "tool_results": new[-MAX_MESSAGES:]}

    def _fingerprint(self, session: str, text: str) -> str:
        data = f"{session}\0{text}".encode(errors="replace")
        return hashlib.blake2b(data, key=self._key, digest_size=8).hexdigest()

    def _message_fingerprint(self, session: str, message: Json) -> str:
        """Most messages were in the last request too, and are quicker to recognise than to hash again."""
        key = hash((session, marshal.dumps(message, 2)))
        fingerprint: str | None = self._fingerprints.get(key)
        if fingerprint is None:
            fingerprint = self._fingerprint(session, _sorted_json(_plain(message)))
            self._fingerprints.store(key, fingerprint)
        return fingerprint

    def _results(self, messages: list[Json]) -> Iterator[_Result]:
        tools: dict[str, object] = {}

        def result(call: object, content: object, index: int, name: object = None) -> _Result:
            tool = tools.get(str(call)) or self._tools.get(str(call)) or name
            return _Result(str(call), _tool_name(tool), content, index)

        for index, message in enumerate(messages):
            kind = str(message.get("type"))
            for call in objects(message.get("tool_calls")):
                for target in objects([call.get("function"), call.get("custom")]):
                    tools[str(call.get("id"))] = target.get("name")
            if message.get("role") in ("tool", "function"):
                yield result(message.get("tool_call_id"), message.get("content"), index, message.get("name"))
            elif kind.endswith("_call"):
                tools[str(message.get("call_id"))] = message.get("name") or kind.removesuffix("_call")
            elif kind.endswith("_call_output"):
                yield result(message.get("call_id"), message.get("output"), index)
            for block in objects(message.get("content")):
                if block.get("type") == "tool_use":
                    tools[str(block.get("id"))] = block.get("name")
                elif block.get("type") == "tool_result":
                    yield result(block.get("tool_use_id"), block.get("content"), index)

    def _size(self, result: _Result, fingerprint: str) -> int:
        key = hash((fingerprint, result.call))
        tokens: int | None = self._tokens.get(key)
        if tokens is None:
            tokens = estimate_tokens(_text(result.content))
            self._tokens.store(key, tokens)
        return tokens

    def _new(self, session: str, messages: list[Json], results: list[_Result]) -> list[int]:
        """The places in `results` of those that no earlier request held."""
        # The session may have begun in another process, which reported whatever the model has answered.
        answered = -1
        if session not in self._sessions:
            answered = max((n for n, message in enumerate(messages) if _by_model(message)), default=-1)
        self._sessions.store(session)
        repeats: Counter[str] = Counter()  # Some servers give every call the same id.
        new = []
        for place, result in enumerate(results):
            repeats[result.call] += 1
            key = hash((session, result.call, repeats[result.call]))
            if key not in self._reported and result.message > answered:
                new.append(place)
            self._reported.store(key)
        return new


def _messages(api: Api, request: Json) -> list[Json]:
    given = request.get("input" if api is Api.RESPONSES else "messages")
    return [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)


def _by_model(message: Json) -> bool:
    return message.get("role") == "assistant" or str(message.get("type")).endswith("_call")


def _plain(part: Json) -> Json:
    """A message, block or tool as the model reads it. Cache markers move, and that changes nothing."""
    return {
        key: _blocks(value) if key in ("content", "output") else value
        for key, value in part.items()
        if value is not None and key not in _MARKERS
    }


def _blocks(content: object) -> object:
    """Text is turned into a block to carry a marker, and back again when the marker moves on."""
    if not isinstance(content, list):
        return content
    blocks = [_plain(block) if isinstance(block, dict) else block for block in content]
    match blocks:
        case [{"type": "text" | "input_text", "text": text, **rest}] if not rest:
            return text
    return blocks


def _text(content: object) -> str:
    """What a result gives the model to read. Images and files are not priced by their length."""
    if isinstance(content, str):
        return content
    parts = []
    for block in objects(content):
        parts += [block.get("text"), block.get("stdout"), block.get("stderr"), _text(block.get("content"))]
        parts += [
            source.get("data") for source in objects([block.get("source")]) if source.get("type") == "text"
        ]
    return "\n".join(part for part in parts if part and isinstance(part, str))


def _tool_name(name: object) -> str:
    """A model can call a tool by any text at all. That is content, and must not get its record rejected."""
    fits = isinstance(name, str) and 0 < len(name) <= MAX_TOOL_NAME
    return str(name) if fits and str(name).isprintable() and " " not in str(name) else "unknown"
