"""Turns a span's messages into sizes and fingerprints. No content goes further than this."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

import msgspec
from pydantic_core import from_json, to_json

from turnmeter.model.turns import Prompt, ToolResult
from turnmeter.sources.otlp import emitters
from turnmeter.sources.otlp.emitters import Attributes, first
from turnmeter.sources.tokenizer import count_tokens

_MOST_MESSAGES = 4000
_LONGEST_TOOL_NAME = 128
_MOST_CALLS = 16
_REMEMBERED_MESSAGES = 40_000
_WRAPPERS = (*emitters.CALL_PARTS, *emitters.RESULT_PARTS)

Events = Sequence[tuple[str, Attributes]]


class _Part(NamedTuple):
    kind: str  # One of text, call and result.
    text: str
    call: str = ""
    tool: str = ""


class _Message(NamedTuple):
    fingerprint: str
    has_text: bool
    calls: tuple[tuple[str, str], ...]  # The id and the tool of each.
    results: tuple[tuple[str, str, int], ...]  # The id of its call, its tool if it says, and its tokens.


class PromptReader:
    def __init__(self, secret: str) -> None:
        """Fingerprints are keyed by `secret`, which replicas share."""
        self._key = hashlib.sha256(f"fingerprints:{secret}".encode()).digest()
        self._measured: dict[int, _Message | None] = {}

    def read(self, attributes: Attributes, events: Events, *, is_whole: bool) -> Prompt | None:
        """Messages are described only if they are all there and each result's tool is known."""
        for _, of_event in events:
            if emitters.MESSAGES[0] in of_event or emitters.REPLY in of_event:
                attributes = Attributes(of_event | attributes)
        listed = _listed(attributes, events) if is_whole else []
        described = self._describe(listed, attributes) if 0 < len(listed) <= _MOST_MESSAGES else None
        asked = list(filter(None, [_tool_name(attributes.get(emitters.TOOL[0]))]))  # OpenLIT names it here.
        if described:
            return described._replace(asks=asked)
        replies = _objects(_parsed(attributes.get(emitters.REPLY)))
        asks = [part.tool for reply in replies for part in _parts(reply) if part.kind == "call" and part.tool]
        return Prompt(asks=asks[:_MOST_CALLS] or asked) if asks or asked else None

    def _describe(self, listed: list[dict[str, Any]], attributes: Attributes) -> Prompt | None:
        leading = takewhile(lambda message: message.get("role") in ("system", "developer"), listed)
        system = [list(_parts(message)) for message in leading]
        if any(map(_is_redacted, system)):
            return None
        messages, results, tools = list[_Message](), list[ToolResult](), dict[str, str]()
        answered = 0
        for index, given in enumerate(listed[len(system) :]):
            if not (message := self._measure(given)):
                return None
            messages.append(message)
            tools.update(message.calls)
            results += [
                ToolResult(tools.get(call) or tool, size, index) for call, tool, size in message.results
            ]
            if message.calls or given.get("role") in ("assistant", "model"):
                answered = index + 1
        # With content off, Pydantic AI still sends the outline.
        if not (any(each.has_text for each in messages) and all(each.tool for each in results)):
            return None
        flat = [value for key, value in attributes.items() if key.startswith(emitters.FLAT_TOOLS)]
        prompt = Prompt.of(
            system=self._fingerprint([attributes.get(emitters.SYSTEM), *system]),
            tools=self._fingerprint(first(attributes, emitters.TOOL_LIST) or flat),
            messages=[message.fingerprint for message in messages],
            results=results,
        )
        return prompt._replace(unanswered=[result for result in results if result.message >= answered])

    def _fingerprint(self, value: object) -> str:
        return hashlib.blake2b(to_json(value), key=self._key, digest_size=2).hexdigest()

    def _measure(self, message: dict[str, Any]) -> _Message | None:
        """None if it is redacted. Every later request repeats a message, so its measures are remembered."""
        if (key := hash(msgspec.json.encode(message))) not in self._measured:
            if len(self._measured) >= _REMEMBERED_MESSAGES:
                self._measured.clear()
            parts = list(_parts(message))
            measured = _Message(
                fingerprint=self._fingerprint([message.get("role"), [part[:3] for part in parts]]),
                has_text=any(part.text for part in parts),
                calls=tuple((part.call, part.tool) for part in parts if part.kind == "call"),
                results=tuple((p.call, p.tool, count_tokens(p.text)) for p in parts if p.kind == "result"),
            )
            self._measured[key] = None if _is_redacted(parts) else measured
        return self._measured[key]


def _is_redacted(parts: Sequence[_Part]) -> bool:
    return any(part.text in emitters.REDACTED for part in parts)


def _parsed(value: Any) -> Any:
    """Text that is not JSON, or that a limit on its length has cut, stays as it is."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError):
            return from_json(value)
    return value


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _listed(attributes: Attributes, events: Events) -> list[dict[str, Any]]:
    if whole := first(attributes, emitters.MESSAGES):
        return _objects(_parsed(whole))
    return _unflattened(attributes) or [
        {"role": emitters.MESSAGE_EVENTS[name], "content": _parsed(own.get("content"))}
        for name, own in events
        if name in emitters.MESSAGE_EVENTS
    ]


def _unflattened(attributes: Attributes) -> list[dict[str, Any]]:
    """OpenInference has an attribute for each field, such as `llm.input_messages.2.message.role`."""
    fields: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in attributes.items():
        if key.startswith(emitters.FLAT_MESSAGES):
            number, _, field = key.removeprefix(emitters.FLAT_MESSAGES).partition(".message.")
            if number.isdecimal() and len(number) < 6:
                fields[int(number)][field] = value
    messages = []
    for _, own in sorted(fields.items()):
        names = [key for key in own if key.startswith("tool_calls.") and key.endswith(".name")]
        calls = [key.removesuffix("function.name") for key in names]
        texts = [own[key] for key in sorted(own) if key == "content" or key.endswith(".text")]
        tool_calls = [
            {
                "type": "tool_call",
                "id": own.get(f"{at}id"),
                "name": own.get(f"{at}function.name"),
                "arguments": own.get(f"{at}function.arguments"),
            }
            for at in calls
        ]
        messages.append(own | {"content": texts, "tool_calls": tool_calls})
    return messages


def _parts(message: dict[str, Any]) -> Iterator[_Part]:
    content = message.get("parts") or message.get("content") or []
    parts = [_part(each) for each in (content if isinstance(content, list) else [content])]
    is_result = message.get("role") in ("tool", "function") or message.get("tool_call_id")
    if is_result and all(part.kind == "text" for part in parts):
        text = "\n".join(part.text for part in parts)
        yield _Part("result", text, str(message.get("tool_call_id") or ""), _tool_name(message.get("name")))
    else:
        yield from parts
    yield from map(_part, _objects(message.get("tool_calls")))


def _part(part: Any) -> _Part:
    if not isinstance(part, dict):
        return _Part("text", _text(part))
    kind = part.get("type")
    if wrapper := next((key for key in _WRAPPERS if isinstance(part.get(key), dict)), None):
        kind, part = wrapper, part | part[wrapper]
    if kind not in _WRAPPERS:
        return _Part("text", _text(first(part, emitters.BODY)))
    call, tool = str(first(part, emitters.CALL_ID) or ""), _tool_name(first(part, emitters.CALL_NAME))
    if kind in emitters.CALL_PARTS:
        return _Part("call", _text(first(part, emitters.ARGUMENTS)), call, tool)
    return _Part("result", _text(first(part, emitters.BODY)), call, tool)


def _text(body: Any) -> str:
    """What the model reads of it. Images and files are not priced by their length."""
    if body is None or isinstance(body, str):
        return body or ""
    if isinstance(body, list) and body and all(_is_block(each) for each in body):
        return "\n".join(map(_text, body))
    if _is_block(body):
        return _text(first(body, ("text", "content", "value", "json")))
    return to_json(body).decode()


def _is_block(value: Any) -> bool:
    """Whether it is a wrapper of the API's, and not a tool's own data."""
    kinds = ("text", "json", "input_text", "image", "input_image", "image_url", "blob", "file", "document")
    return isinstance(value, dict) and (
        value.get("type") in kinds or (len(value) == 1 and next(iter(value)) in kinds)
    )


def _tool_name(name: object) -> str:
    """A model can call a tool by any text at all, and that would be content."""
    text = name if isinstance(name, str) else ""
    return text if len(text) <= _LONGEST_TOOL_NAME and text.isprintable() and " " not in text else ""
