"""Words a failed validation as one line for each field. Text values stay out, since any may be a secret."""

import difflib
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from turnmeter.config.values import Section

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
    return f"; did you mean `{close[0]}`?" if close else "; docs/configuration.md lists them"


@cache
def _setting_names(model: type[Section]) -> set[str]:
    schema = model.model_json_schema()
    return {name for part in (schema, *schema["$defs"].values()) for name in part.get("properties", ())}
