"""What is still to be booked when a source gives a running total, or sends a record again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from turnmeter.model.turns import Receipt
from turnmeter.model.usage import Charge, Origin, Reading, Usage, total_of


def _parts(usage: Usage) -> list[int]:
    """Counts that do not overlap, so that each can be compared alone."""
    return [
        usage.requests,
        usage.uncached_input_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens - usage.cache_write_1h_tokens,
        usage.cache_write_1h_tokens,
        usage.output_tokens,
    ]


def beyond_booked(readings: Sequence[Reading], booked: Sequence[Charge]) -> list[tuple[Reading, Usage]]:
    """Each reading with the part of its usage that is new.

    Nothing is taken back. What was booked beyond the readings (log frames may have named the model
    differently, or not at all) is set against the rest, so that no token counts twice.
    """
    had: dict[tuple[str, str], Usage] = {}
    for charge in booked:
        key = charge.provider, charge.model
        had[key] = had.get(key, Usage()).plus(charge.usage)
    whole = total_of(Usage, (reading.usage for reading in readings))
    before = total_of(Usage, had.values())
    room = [max(new - old, 0) for new, old in zip(_parts(whole), _parts(before), strict=True)]
    input_room = max(whole.input_tokens - before.input_tokens, 0)
    fresh = []
    for reading in readings:
        old = had.get((reading.provider, reading.model), Usage())
        rises = [max(now - then, 0) for now, then in zip(_parts(reading.usage), _parts(old), strict=True)]
        for index, rise in enumerate(rises):
            is_input = 1 <= index <= 4  # Tokens booked as uncached may be called cached now.
            rises[index] = min(rise, room[index], input_room if is_input else rise)
            room[index] -= rises[index]
            input_room -= rises[index] if is_input else 0
        requests, uncached, read, short, long, output = rises
        reasoning = min(max(reading.usage.reasoning_tokens - old.reasoning_tokens, 0), output)
        usage = Usage(
            requests=requests,
            input_tokens=uncached + read + short + long,
            cache_read_tokens=read,
            cache_write_tokens=short + long,
            cache_write_1h_tokens=long,
            output_tokens=output,
            reasoning_tokens=reasoning,
        )
        fresh.append((reading, usage))
    return fresh


class Repeat(NamedTuple):
    """A record that has come again."""

    receipt: Receipt
    # If it corrects the first: each reading, with the place of the charge that it replaces, if any.
    corrections: Sequence[tuple[int | None, Reading]] = ()


def compare(readings: Sequence[Reading], booked: Sequence[Charge], *, may_be_earlier: bool) -> Repeat:
    """Counts only rise in the course of a stream, so the larger record stands, whichever comes first.

    Usually only the output rises. A record with less input is another request, unless it `may_be_earlier`.
    """
    new, old = _counts(readings), _counts(booked)
    if new <= old and not (new == old and _says_more(readings, booked)):
        same_input = all(new[key] == count for key, count in old.items() if key[2] == "input_tokens")
        return Repeat(Receipt.DUPLICATE if same_input or may_be_earlier or not readings else Receipt.CONFLICT)
    free = dict(enumerate(booked))
    corrections: list[tuple[int | None, Reading]] = []
    for reading in readings:
        place = next((n for n, charge in free.items() if _model(charge) == _model(reading)), None)
        if place is not None:
            earlier = free.pop(place)
            extras = reading.extras._replace(region=reading.extras.region or earlier.extras.region)
            reading = reading._replace(
                service_tier=reading.service_tier or earlier.service_tier, extras=extras
            )
        corrections.append((place, reading))
    return Repeat(Receipt.BOOKED, corrections) if new >= old and not free else Repeat(Receipt.CONFLICT)


def _model(item: Reading | Charge) -> tuple[str, str]:
    return item.provider, item.model


def _counts(items: Iterable[Reading | Charge]) -> Counter[tuple[str, str, str]]:
    counts: Counter[tuple[str, str, str]] = Counter()
    for item in items:
        for name, count in (*item.usage._asdict().items(), *item.extras.units):
            counts[*_model(item), name] += count
    return counts


def _says_more(readings: Sequence[Reading], booked: Sequence[Charge]) -> bool:
    """The last chunk of a stream may add only the cost or the service tier."""
    if len(readings) != len(booked):
        return False
    return any(
        (reading.reported is not None and charge.origin is not Origin.REPORTED)
        or (reading.service_tier and not charge.service_tier)
        or (reading.extras.region and not charge.extras.region)
        for reading, charge in zip(readings[:1], booked, strict=False)
    )


def rise(old: Charge, new: Charge) -> Charge:
    """What a correction adds to the counters, which never fall."""
    ((_, usage),) = beyond_booked([new.reading], [old])
    return new._replace(usage=usage, cost=None if new.cost is None else max(new.cost - (old.cost or 0), 0))
