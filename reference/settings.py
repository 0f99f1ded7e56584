"""The settings. In the prose, a line `@Model` is followed by a line `field: meaning` for each field."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

from reference.markdown import code, table
from turnmeter.settings import Settings

_BLOCK = re.compile(r"^@(.+)\n((?:.+\n)+)", re.MULTILINE)


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    """Those that a setting of this type can hold, at any depth."""
    parts = get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
        parts = tuple(field.annotation for field in annotation.model_fields.values())
    for part in parts:
        yield from _models(part)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, SecretStr):
        value = value.get_secret_value()
    items = value if type(value) is tuple else (value,)
    if value in (None, (), {}) or any(isinstance(item, BaseModel) for item in items):
        return ""
    return code(*(str(item).lower() if isinstance(item, bool) else item for item in items))


def page(prose: str) -> str:
    """Raises if the prose leaves out a field, or has one that no model has."""
    fields = {
        model.__name__.partition("[")[0]: {
            each.alias or name: each for name, each in model.model_fields.items()
        }
        for model in _models(Settings)
    }
    told = defaultdict[str, set[str]](set)

    def block(match: re.Match[str]) -> str:
        models, rows = match[1].split(), []
        for keys, _, meaning in (line.partition(": ") for line in match[2].splitlines()):
            names = keys.split(", ")
            own = [next(fields[model][name] for model in models if name in fields[model]) for name in names]
            rows.append((code(*names), ", ".join(dict.fromkeys(map(_default, own))), meaning))
            for model in models:
                told[model].update(names)
        return table(("Setting", "Default", "Meaning"), rows) + "\n"

    text = _BLOCK.sub(block, prose)
    if missing := [f"{model}.{name}" for model, own in fields.items() for name in own.keys() - told[model]]:
        raise LookupError(f"reference/pages/settings.md does not describe {', '.join(missing)}")
    return text
