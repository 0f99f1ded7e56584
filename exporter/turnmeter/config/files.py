"""Reads the configuration from its file and the environment, and says what is wrong with it."""

import difflib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from turnmeter.config.values import Section
from turnmeter.errors import UserError

_MOST = 10
_GROUP = "must be a group of `key: value` settings"
_WORDING = {
    "missing": "is missing",
    "tuple_type": "must be a list, with `- ` before each item",
    "dict_type": _GROUP,
    "model_type": _GROUP,
    "model_attributes_type": _GROUP,
    "string_type": "must be one value, not a list or a group",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "int_parsing": "must be a whole number",
    "decimal_parsing": "must be a number, like 0.92",
    "path_not_file": "is not a file; check the path",
    "string_pattern_mismatch": "is empty or holds a character that it cannot have",
    "union_tag_invalid": "{discriminator} must be one of {expected_tags}",
    "union_tag_not_found": "{discriminator} is missing",
}
_NAME = re.compile(r"[\w.-]{0,32}")
MAX_BYTES = 2**18  # Of a file, and of all that its references fill in.
MAX_DEPTH = 16
MAX_VALUES = 20_000  # After aliases are expanded.
_CHARACTERS_A_VALUE = 50  # A longer text counts as several, or aliases could multiply it for nothing.
_REFERENCE = re.compile(r"\$(\$?)\{([^{}]*)\}")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")
_QUOTE_IT = "Put a value in quotes if it holds `: ` or ` #`, or starts with one of ! & * @ % [ {."
_HINTS = {
    "\\t": "Indent with spaces, not tabs.",
    "but got '{'": 'Inside {...} or [...], write "${NAME}" in quotes.',
    "another document": "Remove the `---`.",
    "escape": "In double quotes a backslash starts an escape. Use single quotes.",
    "end of stream": "Close the quotes that were opened before it.",
    "given twice": "Merge the two.",
    "too ": "",
}


def shown_key(key: object) -> str:
    """Only as much as looks like a name: in `{api_key:secret}`, which lacks a space, all of it is the key."""
    match = _NAME.match(text := str(key))
    return text if match is None or match[0] == text else f"{match[0]}..."


def describe_problems(
    model: type[Section], error: ValidationError, given: dict[str, Any], origins: Mapping[str, str]
) -> list[str]:
    """`origins` names the flag or variable behind a field that did not come from the file."""
    lines = []
    for detail in error.errors(include_url=False)[:_MOST]:
        field = _field(detail, given)
        lines.append(f"{_origin(field, origins)}: {_problem(model, detail)}".removeprefix(": "))
    more = error.error_count() - _MOST
    return lines + ([f"and {more:,} more"] if more > 0 else [])


def _origin(field: str, origins: Mapping[str, str]) -> str:
    if field in origins:
        return origins[field]
    within = (name for start, name in origins.items() if field.startswith((f"{start}.", f"{start}[")))
    return next((f"{field} (from {name})" for name in within), field)


def _field(detail: ErrorDetails, given: Any) -> str:
    field, parts = "", [part for part in detail["loc"] if part != "[key]"]
    for position, part in enumerate(parts, 1):
        last = position == len(parts)
        if isinstance(part, int):
            field += f"[{part}]"
            given = given[part] if isinstance(given, list) and part < len(given) else None
        elif last and detail["type"] in ("missing", "extra_forbidden"):
            field += f".{shown_key(part)}"
        elif isinstance(given, dict) and part in given and (last or not _is_tag(part, given)):
            field, given = f"{field}.{part[:100]}", given[part]
    return field.lstrip(".")


def _is_tag(part: str, given: dict[str, Any]) -> bool:
    """A union puts its member's tag into the path, and the user wrote no such key."""
    return part in (given.get("kind"), given.get("type"))


def _problem(model: type[Section], detail: ErrorDetails) -> str:
    kind = detail["type"]
    if kind == "extra_forbidden":
        return f"is not a setting{_guess(str(detail['loc'][-1]), _setting_names(model))}"
    if kind == "invalid_key":
        return "has a value without a key"
    if detail["input"] is None:
        return "has no value; give it one or leave it out"
    if kind.startswith("union_tag"):
        return _WORDING[kind].format_map(detail["ctx"])
    return _WORDING.get(kind, detail["msg"]).removeprefix("Value error, ").replace("Input should", "must")


def _guess(key: str, names: set[str]) -> str:
    if key[:1].isdigit():
        return "; inside {...} a comma ends the value, so write numbers without one"
    if ":" in key or "=" in key:
        return "; write `key: value`, with a space after the colon"
    if key in names:
        return " here; check its indentation and what it is under"
    close = difflib.get_close_matches(key.lower()[:64], names, 1, 0.7)
    return f"; did you mean `{close[0]}`?" if close else "; docs/reference/settings.md lists them"


@cache
def _setting_names(model: type[Section]) -> set[str]:
    schema = model.model_json_schema()
    return {name for part in (schema, *schema["$defs"].values()) for name in part.get("properties", ())}


def _refusal(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _Loader(yaml.SafeLoader):
    """Leaves every scalar but null as text, so that `0.10` is no float, `no` no boolean and `1:30` not 90."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [entry for entry in entries if entry[0].endswith((":null", ":merge"))]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refusal("a key must be a name, not a list or a group", key.start_mark)
            if key.value in seen:
                raise _refusal(f"the key `{shown_key(key.value)}` is given twice", key.start_mark)
            seen.add(key.value)
        return node


def read_file(path: Path) -> dict[str, Any]:
    document = parse(_read(path, "Cannot read the configuration"), str(path))
    if not isinstance(document, dict | None):
        raise UserError(f"{path} must hold settings, like `listen: 127.0.0.1:9464`.")
    return document or {}


def _read(path: Path, failure: str) -> bytes:
    try:
        with open(os.path.expanduser(path), "rb") as file:  # noqa: PTH111, PTH123 (Path's own can raise.)
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{failure} {path}: {error.strerror}.") from None
    except ValueError:
        raise UserError(f"{failure}: its name is no path.") from None
    if len(content) > MAX_BYTES:
        raise UserError(f"{failure} {path}: it is over {MAX_BYTES // 1024} KiB.")
    return content


def parse(content: bytes | str, origin: str) -> Any:
    try:
        _measure(content)
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:  # Its own text would quote the line, which may hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = (error.problem or "").removeprefix("but ")
        hints = (hint for words, hint in _HINTS.items() if words in problem)
        hint = next(hints, f"Check the indentation and brackets. {_QUOTE_IT}")
        if isinstance(content, bytes) and "\N{NO-BREAK SPACE}".encode() in content:
            hint += " The file holds a no-break space, which YAML does not take for a space."
        raise UserError(f"{origin}{line}: {problem}. {hint}".strip()) from None
    except (yaml.YAMLError, ValueError, OverflowError):  # The last two are escapes that name no character.
        raise UserError(f"{origin} holds something that is not text. Save it as UTF-8.") from None


@dataclass(slots=True)
class _Extent:
    anchor: str | None = None
    values: int = 1
    depth: int = 0


def _measure(content: bytes | str) -> None:
    """Measures the document as its aliases would expand it, before anything is built."""
    anchored: dict[str | None, _Extent] = {}
    stack = [_Extent()]  # The collections that are open.
    for event in yaml.parse(content, _Loader):
        if getattr(event, "tag", None):
            raise _refusal("YAML tags are not read", event.start_mark)
        match event:
            case yaml.CollectionStartEvent():
                stack.append(_Extent(event.anchor))
                done = _Extent(values=0)
            case yaml.CollectionEndEvent():
                done = stack.pop()
                done.depth += 1
            case yaml.ScalarEvent() if event.anchor and not event.value:  # A secret that starts with `&`.
                raise _refusal("an anchor has no value", event.start_mark)
            case yaml.ScalarEvent():
                done = _Extent(event.anchor, 1 + len(event.value) // _CHARACTERS_A_VALUE)
            case yaml.AliasEvent() if event.anchor in anchored:
                done = anchored[event.anchor]
            case yaml.AliasEvent():
                raise _refusal("an alias has no anchor before it", event.start_mark)
            case _:
                continue
        anchored[done.anchor] = done
        stack[-1].values += done.values
        stack[-1].depth = max(stack[-1].depth, done.depth)
        if len(stack) - 1 + done.depth > MAX_DEPTH:
            raise _refusal(f"too deep; the limit is {MAX_DEPTH} levels of nesting", event.start_mark)
        if stack[-1].values > MAX_VALUES:
            raise _refusal(f"too large; the limit is {MAX_VALUES:,} values", event.start_mark)


def fill_in(document: dict[str, Any]) -> dict[str, Any]:
    """References are filled in after parsing, so that a secret's text is never read as YAML."""
    room = MAX_BYTES

    def replace(match: re.Match[str], field: str) -> str:
        nonlocal room
        text = match[0][1:] if match[1] else _resolve(match[2], field)
        if (room := room - len(text)) < 0:
            raise UserError(f"{field}: references fill in over {MAX_BYTES // 1024} KiB in all.")
        return text

    def fill(value: Any, field: str) -> Any:
        if isinstance(value, dict):
            return {key: fill(item, f"{field}.{shown_key(key)}".lstrip(".")) for key, item in value.items()}
        if isinstance(value, list):
            return [fill(item, f"{field}[{index}]") for index, item in enumerate(value)]
        return _REFERENCE.sub(lambda match: replace(match, field), value) if isinstance(value, str) else value

    return dict(fill(document, ""))


def _resolve(reference: str, field: str) -> str:
    if reference.startswith("file:"):
        return _secret_file(reference.removeprefix("file:"), field)
    name, has_default, default = reference.strip().partition(":-")
    if not _VARIABLE.fullmatch(name):
        raise UserError(
            f"{field}: write ${{NAME}}, ${{NAME:-default}} or ${{file:PATH}}, or $${{ for a plain ${{."
        )
    value = variable(name)
    if value is None and not has_default:
        raise UserError(f"{field}: the environment variable {name} is not set. Set it, or {name}_FILE.")
    return value or default


def variable(name: str) -> str | None:
    """An environment variable, or the content of the file that `NAME_FILE` names. Empty is unset."""
    if value := os.environ.get(name):
        return value
    path = os.environ.get(f"{name}_FILE")
    return _secret_file(path, f"{name}_FILE") if path else None


def _secret_file(path: str, field: str) -> str:
    try:
        return _read(Path(path), f"{field}: cannot read the file").decode("utf-8-sig").strip()
    except UnicodeError:
        raise UserError(f"{field}: the file {path} is not text. Save it as UTF-8.") from None
