"""The routes and their fields, from the OpenAPI document."""

import time
from collections.abc import Iterator
from contextlib import closing
from string import Template
from tempfile import TemporaryDirectory
from typing import Any

from reference.markdown import code, table
from turnmeter.ledger.database import Ledger
from turnmeter.model.usage import Assumption, assumption_text
from turnmeter.pipeline.store import Store
from turnmeter.settings import Settings
from turnmeter.sources.push.records import _Prompt, _Record
from turnmeter.views.models import Totals
from turnmeter.web.app import create_app
from turnmeter.web.lookups import Context

Schema = dict[str, Any]


def _document() -> Schema:
    with TemporaryDirectory() as folder, closing(Ledger(f"{folder}/unused.db")) as ledger:
        store = Store(ledger, Settings(), time.time)
        return create_app(Context(ledger, Settings(), time.time, store)).openapi()


def _kind(schema: Schema) -> str:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        return f"[{name}](#{name.lower()})"
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if "enum" in schema:
        return code(*schema["enum"])
    if "items" in schema:
        return f"list of {_kind(schema['items'])}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"{_kind(values)} by name"
    return "money" if "pattern" in schema else str(schema.get("format") or schema.get("type", "any"))


def _route(method: str, path: str, route: Schema) -> Iterator[str]:
    yield f"### `{method.upper()} {path}`"
    reply = next(iter(route["responses"].values())).get("content", {}).get("application/json", {})
    returns = f" It returns {_kind(reply['schema'])}." if "$ref" in reply.get("schema", {}) else ""
    yield route.get("description", "") + returns
    if parameters := route.get("parameters"):
        rows = (
            (code(each["name"]), _kind(schema), code(default) if default else "", each.get("description", ""))
            for each in parameters
            for schema, default in [(each["schema"], each["schema"].get("default"))]
        )
        yield table(("Parameter", "Type", "Default", "Meaning"), rows)


def _record(name: str, schema: Schema, totals: Schema) -> Iterator[str]:
    yield f"### {name}"
    fields = schema.get("properties", {})
    if description := schema.get("description"):
        yield description
    if name != "Totals" and fields.keys() >= totals.keys():
        yield "It has the fields of [Totals](#totals), and these."
        fields = {key: each for key, each in fields.items() if key not in totals}
    rows = ((code(key), _kind(each), each.get("description", "")) for key, each in fields.items())
    yield table(("Field", "Type", "Meaning"), rows) if fields else f"One of {_kind(schema)}."


def page(prose: str) -> str:
    """Raises if the prose leaves out a field of a pushed record, which the OpenAPI document does not have."""
    pushed = [*_Record.__struct_fields__, *(f"prompt.{name}" for name in _Prompt.__struct_fields__)]
    if missing := [name for name in pushed if name != "prompt" and f"`{name}`" not in prose]:
        raise LookupError(f"reference/pages/api.md does not describe {', '.join(missing)}")
    document, totals = _document(), Totals.model_json_schema()
    routes = (
        _route(method, path, each) for path, own in document["paths"].items() for method, each in own.items()
    )
    schemas = document["components"]["schemas"] | {"Totals": totals}
    records = (_record(name, each, totals["properties"]) for name, each in sorted(schemas.items()))
    return Template(prose).substitute(
        routes="\n\n".join(part for route in routes for part in route),
        records="\n\n".join(part for record in records for part in record),
        assumptions="\n".join(f"- {assumption_text(each.about('…')).capitalize()}." for each in Assumption),
    )
