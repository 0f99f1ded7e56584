"""Reads the YAML file, and fills in `${NAME}` and `${file:PATH}`."""

import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar

import yaml

from turnmeter.errors import UserError

MAX_BYTES = 2**18
MAX_DEPTH = 16
MAX_VALUES = 50_000  # After aliases are expanded.
_REFERENCE = re.compile(r"\$(\$?)\{([^{}]*)\}")


class _Loader(yaml.SafeLoader):
    """Leaves every scalar but null as text, so that `0.10` is no float, `no` no boolean and `1:30` not 90."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [entry for entry in entries if entry[0].endswith((":null", ":merge"))]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_file(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read the configuration {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES // 1024} KiB, which is too large for a configuration.")
    try:
        _check_size(content)
        document = yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:  # Its own text would quote the line, which may hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{path}{line}: {error.problem}.{_hint(error)}") from None
    except yaml.YAMLError:
        raise UserError(f"{path} is not text. Save it as UTF-8.") from None
    except (ValueError, TypeError, LookupError, AttributeError):
        raise UserError(f"{path}: a value does not fit its !!tag. Leave the tag out.") from None
    if not isinstance(document, dict | None):
        raise UserError(f"{path} must hold settings, like `listen: 127.0.0.1:9464`.")
    filled: dict[str, Any] = _fill(document or {}, "")
    return filled


def _hint(error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or ""
    if "\\t" in problem:
        return " Indent with spaces, not tabs."
    return ' Inside {...} or [...], write "${NAME}" in quotes.' if "but got '{'" in problem else ""


def _check_size(content: bytes) -> None:
    """Measures the document as its aliases would expand it, before anything is built."""
    anchored: dict[str, tuple[int, int]] = {}  # An anchor's size and height.
    stack: list[list[Any]] = [[None, 0, 0]]  # The anchor, size and height of each open collection.
    for event in yaml.parse(content, _Loader):
        anchor, size, height = getattr(event, "anchor", None), 1, 0
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append([anchor, 0, 0])
            anchor = None
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size, height = stack.pop()
            height += 1
        elif isinstance(event, yaml.AliasEvent):
            if anchor not in anchored:
                raise yaml.MarkedYAMLError(
                    problem="an alias has no anchor before it", problem_mark=event.start_mark
                )  # type: ignore[arg-type]
            size, height = anchored[anchor]
        if anchor:
            anchored[anchor] = size, height
        stack[-1][1:] = stack[-1][1] + size, max(stack[-1][2], height)
        if len(stack) + height > MAX_DEPTH or stack[-1][1] > MAX_VALUES:
            problem = f"over {MAX_DEPTH} levels of nesting or {MAX_VALUES:,} values"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)  # type: ignore[arg-type]


def _fill(value: Any, field: str) -> Any:
    """References are filled in after parsing, so that a secret's text is never read as YAML."""
    if isinstance(value, dict):
        return {key: _fill(item, f"{field}.{key}".lstrip(".")) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, f"{field}[{index}]") for index, item in enumerate(value)]
    if isinstance(value, str):
        return _REFERENCE.sub(lambda match: match[0][1:] if match[1] else _resolve(match[2], field), value)
    return value


def _resolve(reference: str, field: str) -> str:
    if reference.startswith("file:"):
        return _secret_file(reference.removeprefix("file:"), field)
    name, has_default, default = reference.partition(":-")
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
        with Path(path).open(encoding="utf-8-sig") as file:
            return file.read(MAX_BYTES).strip()
    except OSError as error:
        raise UserError(f"{field}: cannot read the file {path}: {error.strerror}.") from None
    except ValueError:
        raise UserError(f"{field}: the file {path!r} is not UTF-8 text.") from None
