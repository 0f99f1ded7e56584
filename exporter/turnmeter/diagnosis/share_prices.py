"""Puts a cost on shares: each gets the part of its charge's cost that its tokens were billed for."""

from collections.abc import Sequence

from msgspec.structs import replace

from turnmeter.model.shares import BILL_KINDS, Kind, Share
from turnmeter.model.usage import Charge, Usage, by_model
from turnmeter.pricing.pricer import Pricer
from turnmeter.pricing.rates import Rates

# Only the proportions count: they split a reported cost where the model's own rates are unknown.
_USUAL_RATES = Rates(input=20, cache_read=2, cache_write=25, cache_write_1h=40, output=80)
_OUTPUT, _LOSS, _MODEL = Kind.OUTPUT, Kind.LOSS, Kind.MODEL  # Python 3.11 is slow to look these up in a loop.


def at_place(kind: Kind, name: str, charge: Charge, tokens: int, start: int, length: int) -> Share:
    """`tokens` spread evenly over a stretch of the input.

    Cache reads come first, then writes, then the rest.
    """
    reads = charge.usage.cache_read_tokens - start
    if reads >= length:  # Most of a history lies wholly in the cache.
        return Share(kind, name, charge.model_key, tokens, tokens)
    read, cached = max(reads, 0), min(max(reads + charge.usage.cache_write_tokens, 0), length)
    return Share(
        kind, name, charge.model_key, tokens, read * tokens // length, (cached - read) * tokens // length
    )


def priced(shares: Sequence[Share], charges: Sequence[Charge], pricer: Pricer, time: float) -> list[Share]:
    """Adds each charge's output. The parts never come to more than the charges."""
    models = {charge.model_key: charge for charge in charges}
    if len(models) < len(charges):
        # Where a model has charges with and without a cost, its shares follow those with one.
        for charge in sorted(by_model(charges), key=lambda each: each.cost is not None):
            models[charge.model_key] = charge
    result: list[Share] = []
    for key, charge in models.items():
        own = [share for share in shares if share.model == key and share.kind is not _OUTPUT]
        if charge.usage.output_tokens:
            own.append(Share(_OUTPUT, "", key, charge.usage.output_tokens))
        result += _of_charge(own, charge, pricer, time) if own else ()
    return result


def _of_charge(shares: list[Share], charge: Charge, pricer: Pricer, time: float) -> list[Share]:
    usage, cost = charge.usage, charge.cost
    if not cost:
        return [replace(share, cost=cost) for share in shares]
    rates = pricer.rates(charge, time)
    if rates is None or rates.output is None or (whole := rates.weigh(usage, charge.extras.units)) <= 0:
        rates = _USUAL_RATES
        whole = rates.weigh(usage) or 1
    write = rates.cache_write
    if usage.cache_write_tokens:
        dearer = (rates.cache_write_1h - write) * usage.cache_write_1h_tokens
        dearer += rates.weigh(Usage(), tuple(unit for unit in charge.extras.units if "write" in unit[0]))
        write += dearer // usage.cache_write_tokens
    weights, told, plain, cached = [], 0, rates.input, rates.cache_read
    for share in shares:
        kind, tokens, read, written = share.kind, share.tokens, share.read, share.written
        weight = (tokens - read - written) * plain + read * cached + written * write
        if kind is _OUTPUT:
            made = charge.extras.units and tuple(
                unit for unit in charge.extras.units if unit[0].startswith("output")
            )
            weight = rates.weigh(Usage(output_tokens=tokens, reasoning_tokens=usage.reasoning_tokens), made)
        elif kind is _LOSS:
            weight = max(weight - tokens * cached, 0)
        if kind in BILL_KINDS:
            told += weight
        weights.append(weight)
    whole = max(whole, told)
    result = []
    for share, weight in zip(shares, weights, strict=True):
        own = (
            _added_by_model(share.name, charge, pricer, time)
            if share.kind is _MODEL
            else cost * weight // whole
        )
        result.append(
            Share(share.kind, share.name, share.model, share.tokens, share.read, share.written, own)
        )
    return result


def _added_by_model(earlier: str, charge: Charge, pricer: Pricer, time: float) -> int:
    provider, _, model = earlier.partition(":")
    before = pricer.charge(replace(charge.used, provider=provider, model=model), time).cost
    return 0 if before is None else max((charge.cost or 0) - before, 0)
