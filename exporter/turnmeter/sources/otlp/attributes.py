"""Reads the attributes of a span, a resource or an event."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from turnmeter.model.usage import MAX_NAME_LENGTH

Attributes = Mapping[str, Any]


def as_dict(attributes: Iterable[KeyValue]) -> dict[str, Any]:
    return {each.key: each.value.string_value or _plain(each.value) for each in attributes}


def _plain(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "array_value":
            return [_plain(item) for item in value.array_value.values]
        case "kvlist_value":
            return as_dict(value.kvlist_value.values)
        case "string_value" | "int_value" | "double_value" | "bool_value" as kind:
            return getattr(value, kind)
    return None


def first(attributes: Attributes, keys: Iterable[str]) -> Any:
    for key in keys:
        if (value := attributes.get(key)) is not None and value != "":
            return value
    return None


def name(attributes: Attributes, keys: Iterable[str]) -> str:
    """Usage must not be lost for a name, so one that the ledger cannot hold is made to fit."""
    value = first(attributes, keys)
    if type(value) not in (str, int):
        return ""
    text = str(value).replace("\0", "\ufffd")
    if len(text) <= MAX_NAME_LENGTH:
        return text
    return f"{text[: MAX_NAME_LENGTH - 17]}…{hashlib.blake2b(text.encode(), digest_size=8).hexdigest()}"
