"""Another limit for some of a rule's subjects."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, field_validator

from turnmeter.config.match import Match, says_something
from turnmeter.config.values import Section, lower_case
from turnmeter.model.alerts import Stamp

Limit = TypeVar("Limit")
_KEYS = ("customer", "agent", "release", "label", "server")  # The most telling first.


class Override(Section, Generic[Limit]):
    match: Annotated[Match, AfterValidator(says_something)]
    limit: Limit | None  # None exempts.

    @field_validator("limit", mode="before")
    @classmethod
    def _none_in_words(cls, value: object) -> object:
        return None if lower_case(value) == "none" else value

    @field_validator("limit")
    @classmethod
    def _above_zero(cls, limit: Any) -> Any:
        if limit is not None and limit * 10**9 < 1:
            raise ValueError("must be above 0; write `none` for no limit")
        return limit


class OverrideIndex:
    """Finds the first override that fits, without trying those that name others."""

    def __init__(self, overrides: Sequence[Override[Any]]) -> None:
        self._overrides = overrides
        self._places: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for place, override in enumerate(overrides):
            key = next((key for key in _KEYS if getattr(override.match, key)), "")
            for value in getattr(override.match, key) if key else [""]:
                self._places[key, value].append(place)

    def find(self, stamp: Stamp) -> Override[Any] | None:
        places = sorted({place for name in _names(stamp) for place in self._places.get(name, ())})
        return next((self._overrides[at] for at in places if self._overrides[at].match.covers(*stamp)), None)


def _names(stamp: Stamp) -> Iterator[tuple[str, str]]:
    owner = stamp.owner
    yield from (
        ("", ""),
        ("server", stamp.server),
        ("customer", owner.customer),
        ("release", owner.release),
    )
    yield from (("agent", owner.agent), ("agent", owner.agent_id))
    yield from (("label", label) for label in owner.labels)
