"""The token counts of a span."""

import re
from collections.abc import Iterator

from turnmeter.model.assumptions import Assumption
from turnmeter.sources import fields
from turnmeter.sources.otlp import dialects
from turnmeter.sources.otlp.attributes import Attributes, first
from turnmeter.sources.otlp.facts import Counts

_KNOWN = {key for keys in dialects.COUNTS.values() for key in keys}
_MOST_UNKNOWN = 3


def read_counts(attributes: Attributes, scope: str) -> Counts:
    """Raises BadRecord for a count that makes no sense."""
    found = {name: _count(first(attributes, keys), name) for name, keys in dialects.COUNTS.items()}
    if isinstance(text := attributes.get(dialects.USAGE_REPR), str):
        for name, key in dialects.COUNTS_IN_REPR.items():
            if found[name] is None and (number := re.search(rf"'{key}': (\d{{1,15}})", text)):
                found[name] = _count(number[1], name)
    total = found.pop("total")
    if not any(found.values()):  # A failed request can have zeros.
        return Counts()
    counts = Counts(**found)
    if scope.startswith(dialects.OMITS_ZEROS):
        counts = counts._replace(read=counts.read or 0, write=counts.write or 0)
    inputs, cached = counts.input or 0, (counts.read or 0) + max(counts.write or 0, counts.hourly or 0)
    output, reasoning = counts.output or 0, counts.reasoning or 0
    if cached > inputs or scope.startswith(dialects.INPUT_WITHOUT_CACHE) or total == inputs + cached + output:
        inputs += cached
    if reasoning > output or (reasoning and total == inputs + output + reasoning):
        counts = counts._replace(output=output + reasoning)
    return counts._replace(input=inputs)


def _count(value: object, name: str) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}", value):
        value = int(value)
    return None if value is None else fields.count(value, f"the count of {name} tokens")


def unknown_counts(attributes: Attributes) -> Iterator[str]:
    """An assumption for each count that may have a price of its own."""
    unknown = [
        key
        for key, value in attributes.items()
        if key.startswith(dialects.USAGE_PREFIXES) and key not in _KNOWN and value not in (0, "0", "", None)
    ]
    priced = [key for key in unknown if key.isprintable() and not dialects.HARMLESS_COUNT.search(key)]
    return (Assumption.FIELD.about(key[:80]) for key in priced[:_MOST_UNKNOWN])
