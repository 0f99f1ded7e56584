"""Writes the schema of the chart's `config` from the service's settings: `python -m helm.config_schema`.

It must pass all that the service accepts, and the service reads values as people type them. So it checks
keys, shapes and keywords, and leaves the reading of numbers, times and URLs to the service.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AliasChoices, BaseModel, BeforeValidator

from turnmeter.config.values import lower_case, snake_case
from turnmeter.settings import Settings

FILE = Path(__file__).with_name("turnmeter") / "values.schema.json"
_PREFIX = "config."
_SINGLE = ["string", "number", "boolean", "null"]

Schema = dict[str, Any]


def _pattern(words: Sequence[str]) -> str:
    return rf"(?i)^\s*({'|'.join(words).replace('_', '[ _-]')})\s*$"


def _keyword(words: Sequence[str]) -> Schema:
    """It may also be a reference, which is filled in only at the start."""
    return {"type": ["string", "null"], "pattern": _pattern(words) + r"|\$\{"}


class _Schemas:
    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}

    def of(self, annotation: Any, readers: Sequence[object] = ()) -> Schema:
        """`readers` are the functions that see a value before its type does."""
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            own = [each.func for each in arguments[1:] if isinstance(each, BeforeValidator)]
            return self.of(arguments[0], [*readers, *own])
        if origin in (Union, UnionType):
            kinds = [each for each in arguments if each is not NoneType]
            return self.of(kinds[0], readers) if len(kinds) == 1 else self._one_of(kinds)
        if origin is tuple:  # With a reader, one value can stand for the list.
            return {"type": ["array", *(_SINGLE if readers else ["null"])], "items": self.of(arguments[0])}
        if origin is dict:
            return {"type": ["object", "null"], "additionalProperties": self.of(arguments[1])}
        if origin is Literal and set(readers) <= {lower_case, snake_case}:
            return _keyword(arguments)
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            name = _PREFIX + annotation.__name__.partition("[")[0]
            self.definitions[name] = self._section(annotation)
            return {"$ref": f"#/definitions/{name}"}
        return {"$ref": "#/definitions/single"}

    def _section(self, model: type[BaseModel]) -> Schema:
        properties, required = {}, []
        for name, field in model.model_fields.items():
            alias = field.validation_alias
            keys = alias.choices if isinstance(alias, AliasChoices) else [alias or name]
            properties.update(dict.fromkeys(keys, self.of(field.rebuild_annotation())))
            required += keys if field.is_required() and len(keys) == 1 else []
        section = {"type": ["object", "null"], "additionalProperties": False, "properties": properties}
        return section | {"required": required} if required else section

    def _one_of(self, kinds: Sequence[type[BaseModel]]) -> Schema:
        """Only the kind that the tag names is checked, so that an error is about that kind alone."""
        tag = "kind" if "kind" in kinds[0].model_fields else "type"
        names = [get_args(kind.model_fields[tag].annotation)[0] for kind in kinds]
        cases = [
            {
                "if": {"required": [tag], "properties": {tag: {"pattern": _pattern([name])}}},
                "then": self.of(kind),
            }
            for name, kind in zip(names, kinds, strict=True)
        ]
        return {"type": "object", "required": [tag], "properties": {tag: _keyword(names)}, "allOf": cases}


def schema_text() -> str:
    """The file as it should be. All but `config` is written by hand."""
    schema, schemas = json.loads(FILE.read_text()), _Schemas()
    schema["properties"]["config"] = schemas.of(Settings)
    others = {name: each for name, each in schema["definitions"].items() if not name.startswith(_PREFIX)}
    schema["definitions"] = others | {"single": {"type": _SINGLE}} | schemas.definitions
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    FILE.write_text(schema_text())
