"""What is still to be booked when a source gives a turn's running total."""

from collections.abc import Iterable, Sequence

from turnmeter.model.usage import Charge, Reading, Usage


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
    whole = _sum(reading.usage for reading in readings)
    before = _sum(had.values())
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


def _sum(usages: Iterable[Usage]) -> Usage:
    return Usage._make(map(sum, zip(Usage(), *usages, strict=True)))
