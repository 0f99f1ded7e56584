"""Which usage a rule looks at."""

import unicodedata
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from turnmeter.config.values import Section, not_empty
from turnmeter.model.sessions import Owner


def _one_or_many(value: object) -> object:
    """Unlike `as_list`, this leaves commas alone: an agent's name may hold one."""
    return [value] if isinstance(value, str) else value


Choices = Annotated[
    tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_one_or_many), AfterValidator(not_empty)
]


def _composed(names: tuple[str, ...]) -> tuple[str, ...]:
    """As the names of servers are."""
    return tuple(unicodedata.normalize("NFC", name) for name in names)


class Conditions(Section):
    """Every key that is given must fit. A list fits if any of its values does."""

    server: Annotated[Choices, AfterValidator(_composed)] = ()
    agent: Choices = ()  # A name or an id.
    label: Choices = ()
    customer: Choices = ()
    release: Choices = ()

    def fits(self, server: str, owner: Owner) -> bool:
        return (
            (not self.server or server in self.server)
            and (not self.agent or owner.agent in self.agent or owner.agent_id in self.agent)
            and (not self.label or any(label in owner.labels for label in self.label))
            and (not self.customer or owner.customer in self.customer)
            and (not self.release or owner.release in self.release)
        )


_C = TypeVar("_C", bound=Conditions)


def says_something(conditions: _C) -> _C:
    if not conditions.model_fields_set:
        raise ValueError("is empty; give it a value or leave it out")
    return conditions


class Match(Conditions):
    excluded: Annotated[Conditions, AfterValidator(says_something)] | None = Field(None, alias="not")

    def covers(self, server: str, owner: Owner) -> bool:
        return self.fits(server, owner) and not (self.excluded and self.excluded.fits(server, owner))

    @property
    def names_customers(self) -> bool:
        return bool(self.customer or (self.excluded and self.excluded.customer))


EVERYTHING = Match()
