"""Turns the usage object of one reply into a reading for each attempt that was billed."""

from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from turnmeter.errors import BadRecord
from turnmeter.model.assumptions import Assumption
from turnmeter.model.usage import Extras, Reading
from turnmeter.sources import fields
from turnmeter.sources.usage.costs import stated_cost
from turnmeter.sources.usage.counts import Counts, Fields
from turnmeter.sources.usage.tokens import read_tokens

_NO_TIER = ("unspecified", "service_tier_unspecified", "traffic_type_unspecified")
_TIER_FIELDS = ("speed", "service_tier", "traffic_type")
_COUNTED_TIERS = ("priority", "flex")
_NO_REGION = ("global", "not_available")
_ANSWERS = ("message", "fallback_message")
_HELPERS = ("compaction", "advisor_message")


class Beside(NamedTuple):
    """What is known of a request from outside its usage object. The object's own word wins."""

    request_id: str = ""
    service_tier: str = ""
    region: str = ""
    server_tool_use: object = None  # Counts of searches and the like, as Anthropic writes them.


_NOTHING = Beside()


def read_usage(value: object, provider: str, model: str, beside: Beside = _NOTHING) -> tuple[Reading, ...]:
    """The first reading is of the attempt that answered."""
    usage = Fields(value, "usage")
    if isinstance(usage.get("raw"), dict):  # The AI SDK keeps the provider's own object, which says more.
        with suppress(BadRecord):
            return _readings(usage.part("raw"), provider, model, beside)
    return _readings(usage, provider, model, beside)


def _readings(usage: Fields, provider: str, model: str, beside: Beside) -> tuple[Reading, ...]:
    counts, cost, steps = Counts(usage), stated_cost(usage), usage.parts("iterations")
    if beside.server_tool_use:
        counts.add(Fields(beside.server_tool_use, "server_tool_use"), "server.")
    tier = _served_tier(usage, counts) or beside.service_tier.strip().lower()
    region = usage.word("inference_geo").replace("not_available", "") or beside.region.strip().lower()

    def reading(part: Counts, name: str) -> Reading:
        used, extras = read_tokens(part, provider, name)
        return Reading(
            provider=provider,
            model=name,
            usage=used,
            # A reported cost covers the whole request, so it all goes to the first reading.
            reported=cost if cost is None or part is counts else cost._replace(amount=Decimal(0)),
            service_tier=tier,
            request_id=beside.request_id,
            extras=extras._replace(region=region) if region and region not in _NO_REGION else extras,
        )

    def model_of(step: Fields) -> str:
        return fields.name(*step.field("model")) if "model" in step else model

    # Anthropic's counts at the top are of the attempt that answered. Its other steps are billed beside them.
    fallbacks = [step for step in steps if step.get("type") == "fallback_message"]
    fallback = model_of(fallbacks[-1]) if fallbacks else None
    others, assumptions = [], []
    for step in steps:
        kind = step.get("type")
        if kind not in _ANSWERS:
            others.append(reading(Counts(step), model_of(step)))
            assumptions += [] if kind in _HELPERS else [Assumption.FIELD.about("usage.iterations")]
        elif fallback and (model_of(step) != fallback or (kind == "message" and "model" not in step)):
            if (declined := reading(Counts(step), model_of(step))).usage.output_tokens:
                others.append(declined)
            else:
                assumptions.append(str(Assumption.DECLINED))
    if cost is None and "cost" in usage:  # It is only a part of the cost, or has no total.
        assumptions.append(str(Assumption.USAGE))
    answer = reading(counts, fallback or model)
    if assumptions:
        answer = answer._replace(extras=answer.extras.plus(Extras(assumptions=tuple(assumptions))))
    return answer, *others


def _served_tier(usage: Fields, counts: Counts) -> str:
    if usage.given.keys().isdisjoint(_TIER_FIELDS) and counts.of.keys().isdisjoint(_COUNTED_TIERS):
        return ""
    if (speed := usage.word("speed")) not in ("", "standard"):
        return speed
    # Vertex writes ON_DEMAND, ON_DEMAND_FLEX and so on.
    stated = (tier_name(*usage.field("service_tier")), usage.word("traffic_type").removeprefix("on_demand_"))
    named = (name for name in _COUNTED_TIERS if name in counts.of)
    return next((tier for tier in (*stated, *named) if tier and tier not in _NO_TIER), "")


def tier_name(value: object, field: str) -> str:
    """Bedrock wraps it in an object."""
    value = value.get("type") if isinstance(value, dict) else value
    return "" if value in (None, "") else fields.name(value, field).strip().lower()
