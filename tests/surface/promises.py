"""The public surface as a flat list of promises, such as `setting rules[spend].limit`.

At a release, `python -m tests.surface.promises 0.2.0` freezes the list in released/. Nothing rewrites such a
file, and a test fails if the product no longer keeps a promise in one.
"""

import json
import sys
from pathlib import Path

from tests.surface.snapshots import PARTS

RELEASED = Path(__file__).with_name("released")


def of_schema(schema, path, root, *, given):
    """Each field of a JSON schema. `given` says that users write it, so its choices must stay too."""
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        schema = target
    for member in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        tags = {ref: tag for tag, ref in schema.get("discriminator", {}).get("mapping", {}).items()}
        tag = tags.get(member.get("$ref"))
        yield from of_schema(member, f"{path}[{tag}]" if tag else path, root, given=given)
    if given:
        yield from (f"{path} takes {choice}" for choice in schema.get("enum", ()))
    elif schema.get("type") not in (None, "null"):
        yield f"{path} is {schema['type']}"
    for name, field in schema.get("properties", {}).items():
        if given:
            yield f"{path}.{name}"
            if name not in schema.get("required", ()):
                yield f"{path}.{name} is optional"
        yield from of_schema(field, f"{path}.{name}", root, given=given)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield from of_schema(schema[key], f"{path}.*", root, given=given)


def of_routes(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"route {method.upper()} {path}"
            yield route
            for parameter in operation.get("parameters", ()):
                yield f"{route} ?{parameter['name']}"
                yield from of_schema(
                    parameter["schema"], f"{route} ?{parameter['name']}", document, given=True
                )
            for kind, content in operation.get("requestBody", {}).get("content", {}).items():
                yield from of_schema(content["schema"], f"{route} {kind}", document, given=True)
            for status, reply in operation["responses"].items():
                for content in reply.get("content", {}).values() if status < "300" else ():
                    yield from of_schema(content["schema"], f"{route} {status}", document, given=False)


def of_values(values, path):
    for name, value in values.items():
        yield f"{path}.{name}"
        if isinstance(value, dict):
            yield from of_values(value, f"{path}.{name}")


def promises(parts):
    """`parts` is what `snapshots.PARTS` give, by name."""
    telemetry, settings = parts["telemetry"], parts["configuration"]
    found = {
        *of_routes(parts["openapi"]),
        *of_schema(settings, "setting ", settings, given=True),
        *of_values(parts["chart_values"], "chart "),
        *(f"metric {name}: {text}" for name, text in telemetry["metrics"].items()),
        *(f"buckets of {name}: {bounds}" for name, bounds in telemetry["buckets"].items()),
        *(f"attribute on {attribute}" for attribute in telemetry["attributes"]),
    }
    for command, parameters in parts["commands"].items():
        found.add(f"command {command}")
        for parameter in parameters:
            optional = "" if parameter.endswith("(required)") else " is optional"
            flags = parameter.removesuffix(" (required)").split()
            found.update(f"command {command} {flag}{end}" for flag in flags for end in ("", optional))
    for name, parameters in parts["python_names"].items():
        found.add(f"client {name}")
        found.update(f"client {name} parameter {place} is {each}" for place, each in enumerate(parameters))
    return sorted(promise.replace(" .", " ") for promise in found)


def present():
    return promises({part.__name__: json.loads(json.dumps(part())) for part in PARTS})


if __name__ == "__main__":
    with (RELEASED / f"{sys.argv[1]}.txt").open("x") as file:
        file.writelines(f"{promise}\n" for promise in present())
