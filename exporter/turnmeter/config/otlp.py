"""Settings for the spans that Turnmeter receives."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from turnmeter.clock import MINUTE
from turnmeter.config.values import Duration, Section, as_list

AttributeNames = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(as_list)]


class Otlp(Section):
    session_attribute: AttributeNames = ()
    customer_attribute: AttributeNames = ()
    # How long a request waits for the ancestors that may say whose it is.
    wait: Annotated[Duration, Field(le=10 * MINUTE)] = 30
    export_spans: bool = False
