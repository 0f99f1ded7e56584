"""Works out one request's tokens from its counts. The shape decides the meaning, whoever is named.

`input_tokens` includes the cache in OpenAI's Responses API and leaves it out in Anthropic's.
"""

from turnmeter.errors import BadRecord
from turnmeter.model.assumptions import Assumption
from turnmeter.model.usage import MAX_TOKENS, NO_EXTRAS, Extras, Usage, is_embedder
from turnmeter.pricing.providers import catalog_provider
from turnmeter.pricing.units import MODALITIES, UNITS
from turnmeter.sources.usage.counts import Counts
from turnmeter.sources.usage.vocabulary import CACHE_INSIDE

_MOST_UNKNOWN = 5


def read_tokens(counts: Counts, provider: str, model: str) -> tuple[Usage, Extras]:
    of, assumptions = counts.of, [Assumption.FIELD.about(name) for name in counts.unknown[:_MOST_UNKNOWN]]
    if "input" not in of:
        if not ("total" in of and (is_embedder(model) or "rerank" in model)):
            raise BadRecord(
                f"{counts.path} has no prompt_tokens, input_tokens, inputTokens or promptTokenCount"
            )
        of["input"] = of["total"]
    sent, read = of["input"] + of["tool_input"], max(of["read"], of["read_apart"])
    long_lived = of["written_1h"] + of["cache_write_12h_tokens"]
    written = max(of["written"], of["written_apart"]) or long_lived + of["written_5m"]
    if "billed_units" in counts.paths:  # Cohere's cache also holds a preamble that it does not bill.
        read = min(read, sent)
    elif _is_cache_apart(counts, sent, read + written, provider):
        sent += read + written
        if "cached_input_tokens" in counts.paths:  # Version 5 of the AI SDK drops the cache writes.
            assumptions.append(Assumption.USAGE)
    elif max(read, written) > sent:
        raise BadRecord(f"{counts.path} has more cached tokens than input tokens")
    elif read + written > sent:  # OpenRouter counts Gemini's new cache both as written and as read.
        written = sent - read
        assumptions.append(Assumption.USAGE)
    if long_lived > written:
        raise BadRecord(f"{counts.path} has more long-lived cache writes than cache writes")
    output, reasoning = of["output"] + of["thoughts"], max(of["reasoning"], of["thoughts"])
    # Some servers count thinking beside the output, which shows in the total or in its size.
    if (rest := of["total"] - sent - output) > 0 and not is_embedder(model):
        output, reasoning = output + rest, max(reasoning, rest)
    elif reasoning > output or "citation_tokens" in counts.paths:  # Perplexity leaves it out of both.
        output += reasoning
    usage = Usage(
        requests=of["requests"] or 1,
        input_tokens=sent,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=of["written_1h"],
        output_tokens=output,
        reasoning_tokens=min(reasoning, output),
    )
    if max(usage) > MAX_TOKENS:
        raise BadRecord(f"{counts.path} adds up to more than {MAX_TOKENS:,} tokens")
    if not (assumptions or of["tool_audio"] or any(of[name] for name in of.keys() & UNITS.keys())):
        return usage, NO_EXTRAS
    units, unsure = _units(counts, usage)
    assumptions += [Assumption.USAGE] if unsure else []
    return usage, Extras(units=units, assumptions=tuple(dict.fromkeys(map(str, assumptions))))


def _is_cache_apart(counts: Counts, sent: int, cached: int, provider: str) -> bool:
    of, is_claude = counts.of, catalog_provider(provider) in ("anthropic", "aws")
    if "cached_input_tokens" in counts.paths and "in" not in counts.paths:
        return is_claude or cached > sent  # The AI SDK passed each provider's own input on.
    if not cached:
        return False
    if of["total"] == sent + cached + of["output"] and cached not in (of["reasoning"], of["thoughts"]):
        return True
    if of["read"] or of["written"] or not counts.paths.isdisjoint(CACHE_INSIDE):
        return False
    # A framework may put any provider's counts under Bedrock's names. Its total then gives that away.
    return is_claude or not provider or cached > sent or of["total"] != sent + of["output"]


def _units(counts: Counts, usage: Usage) -> tuple[tuple[tuple[str, int], ...], bool]:
    """Also says whether it had to guess how much of the audio came from the cache."""
    of = counts.of
    units = {name: of[name] for name in UNITS}
    units["input_audio_tokens"] += of["tool_audio"]
    fresh, read, output = (
        usage.input_tokens - usage.cache_read_tokens,
        usage.cache_read_tokens,
        usage.output_tokens,
    )
    told = not counts.paths.isdisjoint(("cached", "in.cached_tokens_details", "cache_audio_read_tokens"))
    unsure = bool(read and units["input_audio_tokens"] and not told)
    for kind in MODALITIES:
        sent, cached, made = f"input_{kind}_tokens", f"cache_{kind}_read_tokens", f"output_{kind}_tokens"
        units[cached] = min(max(units[cached], units[sent] - fresh), read)
        units[sent] = min(max(units[sent] - units[cached], 0), fresh)
        units[made] = min(units[made], output)
        fresh, read, output = fresh - units[sent], read - units[cached], output - units[made]
    return tuple(sorted((name, number) for name, number in units.items() if number)), unsure
