"""Words a failed validation as one line for each field. Values stay out, since any may be a secret."""

import difflib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from turnmeter.config.settings import Settings

_MOST = 10
_WORDING = {
    "missing": "is missing",
    "tuple_type": "must be a list, with `- ` before each item",
    "dict_type": "must be a group of `key: value` settings",
    "model_type": "must be a group of `key: value` settings",
    "model_attributes_type": "must be a group of `key: value` settings",
    "path_not_file": "is not a file",
    "string_pattern_mismatch": "is empty or holds a character that it cannot have",
}


def describe_problems(error: ValidationError, given: dict[str, Any], origins: Mapping[str, str]) -> list[str]:
    """`origins` names the flag or variable behind a field that did not come from the file."""
    details = error.errors(include_url=False)
    lines = []
    for detail in details[:_MOST]:
        field = _field(detail, given)
        lines.append(f"{origins.get(field, field)}: {_problem(detail)}".removeprefix(": "))
    return lines + ([f"and {len(details) - _MOST} more"] if len(details) > _MOST else [])


def _field(detail: ErrorDetails, given: Any) -> str:
    field, parts = "", [part for part in detail["loc"] if part != "[key]"]
    for position, part in enumerate(parts, 1):
        if isinstance(part, int):
            field += f"[{part}]"
            given = given[part] if isinstance(given, list) and part < len(given) else None
        elif isinstance(given, dict) and part in given and not _is_tag(part, given, position < len(parts)):
            field, given = f"{field}.{part}", given[part]
        elif position == len(parts) and detail["type"] == "missing":
            field += f".{part}"
    return field.lstrip(".")


def _is_tag(part: str, given: dict[str, Any], has_more: bool) -> bool:
    """A union puts its member's tag into the path, and the user wrote no such key."""
    return has_more and part in (given.get("kind"), given.get("type"))


def _problem(detail: ErrorDetails) -> str:
    if detail["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(detail["loc"][-1]).lower()[:64], _setting_names(), 1, 0.7)
        if close and close[0] == detail["loc"][-1]:
            return "is not a setting here; check its indentation and what it is under"
        return "is not a setting" + (f"; did you mean `{close[0]}`?" if close else "")
    message = _WORDING.get(detail["type"], detail["msg"])
    return message.removeprefix("Value error, ").replace("Input should be", "must be")


def _setting_names() -> set[str]:
    schema = Settings.model_json_schema()
    return {name for model in (schema, *schema["$defs"].values()) for name in model.get("properties", ())}
