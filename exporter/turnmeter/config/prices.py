"""Settings for prices, per million tokens in the ledger's currency."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from turnmeter.config.values import Amount, Count, Percent, Section

Word = Annotated[str, Field(min_length=1), AfterValidator(str.lower)]


class Rates(Section):
    input: Amount | None = None
    output: Amount | None = None  # Only an embedder can do without it.
    cache_read: Amount | None = None
    cache_write: Amount | None = None
    cache_write_1h: Amount | None = None
    cache_write_12h: Amount | None = None
    input_audio: Amount | None = None
    input_image: Amount | None = None
    input_video: Amount | None = None
    cache_audio_read: Amount | None = None
    cache_image_read: Amount | None = None
    cache_video_read: Amount | None = None
    output_audio: Amount | None = None
    output_image: Amount | None = None
    output_video: Amount | None = None

    def amounts(self) -> dict[str, Decimal]:
        return self.model_dump(include=set(Rates.model_fields), exclude_none=True)


class Tier(Rates):
    """The rates of a whole request whose input is above `above` tokens."""

    input: Amount
    above: Count


class ServiceTier(Rates):
    """What it leaves out is the standard rate, times `factor`."""

    factor: Annotated[Decimal, Field(gt=0, le=1000)] = Decimal(1)


class Fees(Section):
    """Per thousand."""

    requests: Amount | None = None
    web_searches: Amount | None = None
    social_searches: Amount | None = None
    storage_searches: Amount | None = None
    code_executions: Amount | None = None


class Price(Rates):
    """Without `input`, it adjusts the price that the model has otherwise."""

    tiers: tuple[Tier, ...] = ()
    service_tiers: dict[Word, ServiceTier] = {}
    fees: Fees = Fees()
    regions: dict[Word, Annotated[Decimal, Field(gt=0, le=1000)]] = {}  # The factor on tokens' rates in each.
    region: Word | None = None  # That of usage which names none.
    discount: Annotated[Percent, Field(lt=100)] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.input is None and (self.amounts() or self.tiers or not self.model_fields_set):
            raise ValueError(
                "`input` is missing; only `discount`, `fees`, `region(s)` and `service_tiers` go without"
            )
        return self
