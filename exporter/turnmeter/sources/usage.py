"""Turns the usage object of one reply into the usage of each attempt that was billed."""

import re
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from turnmeter.errors import BadRecord
from turnmeter.model.turns import Count
from turnmeter.model.usage import (
    MAX_TOKENS,
    NO_EXTRAS,
    Assumption,
    Extras,
    ModelUsage,
    Money,
    Usage,
    is_embedder,
)
from turnmeter.pricing.catalog import catalog_provider
from turnmeter.pricing.rates import MODALITIES, UNITS
from turnmeter.sources import fields

# --- What each field means. A field that is not here makes the cost an estimate
# A path is in snake case. It begins with `in.` or `out.` in place of any of the names that the details of
# input and output go by, and an item of a list is named by its modality or lifetime.

CONTAINERS = {
    spelling: name
    for name, spellings in {
        "in": (
            "prompt_tokens_details prompt_token_details input_tokens_details input_token_details "
            "input_tokens input_tokens_by_modality"
        ),
        "out": (
            "completion_tokens_details output_tokens_details output_token_details output_tokens "
            "candidates_tokens_details response_tokens_details output_tokens_by_modality"
        ),
        "cached": "cache_tokens_details cached_tokens_by_modality",
        "tool_use": "tool_use_prompt_tokens_details tool_use_tokens_by_modality",
        "server": "server_tool_use server_tool_use_details server_side_tool_usage_details",
    }.items()
    for spelling in spellings.split()
}

_SPELLINGS = {
    "input": (
        "prompt_tokens input_tokens prompt_token_count prompt_eval_count total_input_tokens in.total "
        "input input_token_count billed_units.input_tokens"
    ),
    "output": (
        "completion_tokens output_tokens candidates_token_count response_token_count eval_count output "
        "total_output_tokens out.total output_token_count billed_units.output_tokens"
    ),
    "total": "total_tokens total_token_count",
    "requests": "requests successful_requests",
    # A count that is given under two names is one count.
    "read": (
        "in.cached_tokens cached_tokens num_cached_tokens prompt_cache_hit_tokens "
        "cached_content_token_count cached_input_tokens cached_prompt_tokens total_cached_tokens "
        "cache_read_tokens in.cache_read in.cache_read_tokens in.priority_cache_read in.flex_cache_read"
    ),
    "written": (
        "in.cache_write_tokens in.cache_creation_tokens in.cache_creation in.cache_write "
        "in.cache_creation_input_tokens cache_write_tokens cache_creation_tokens"
    ),
    # Anthropic and Bedrock leave these two out of their input.
    "read_apart": "cache_read_input_tokens cache_read_input_token_count cache_read",
    "written_apart": (
        "cache_creation_input_tokens cache_write_input_tokens cache_write_input_token_count cache_write"
    ),
    "written_1h": (
        "cache_creation.ephemeral_1h_input_tokens in.ephemeral_1h_input_tokens cache_details.1h "
        "in.cache_creation_token_details.ephemeral_1h_input_tokens"
    ),
    "written_5m": (
        "cache_creation.ephemeral_5m_input_tokens in.ephemeral_5m_input_tokens cache_details.5m "
        "in.cache_creation_token_details.ephemeral_5m_input_tokens "
        "in.cache_write_tokens_details.ttl_30m_tokens"
    ),
    "reasoning": (
        "out.reasoning_tokens out.thinking_tokens out.reasoning out.priority_reasoning out.flex_reasoning "
        "reasoning_tokens reasoning_output_tokens details.reasoning_tokens details.thoughts_tokens"
    ),
    # Gemini counts these two beside its output and its input.
    "thoughts": "thoughts_token_count total_thought_tokens",
    "tool_input": "tool_use_prompt_token_count total_tool_use_tokens",
    "tool_audio": "tool_use.audio",
    # LangChain shows the service tier by what it calls the plain tokens.
    "priority": "in.priority out.priority",
    "flex": "in.flex out.flex",
    # The rest are `pricing.rates.UNITS`. Here, input includes what was read from the cache.
    **{f"input_{kind}_tokens": f"in.{kind}_tokens in.{kind} input_{kind}_tokens" for kind in MODALITIES},
    **{f"output_{kind}_tokens": f"out.{kind}_tokens out.{kind} output_{kind}_tokens" for kind in MODALITIES},
    **{
        f"cache_{kind}_read_tokens": (
            f"cached.{kind} in.cached_tokens_details.{kind}_tokens cache_{kind}_read_tokens"
        )
        for kind in MODALITIES
    },
    "cache_write_12h_tokens": "in.cache_write_tokens_details.ttl_12h_tokens",
    "output_citation_tokens": "citation_tokens",
    "web_searches": (
        "server.web_search_requests server.web_search_calls in.web_search_requests num_search_queries "
        "details.web_search_requests web_searches"
    ),
    "social_searches": "server.x_search_calls",
    "storage_searches": "server.file_search_requests server.file_search_calls",
    "code_executions": "server.code_execution_requests server.code_interpreter_calls",
    # These repeat other counts, or cost nothing.
    "": (
        "in.text_tokens in.text in.document in.no_cache in.no_cache_tokens out.text_tokens out.text "
        "cached.text cached.document in.cached_tokens_details.text_tokens tool_use.text tool_use.image "
        "tool_use.video tool_use.document prompt_cache_miss_tokens out.accepted_prediction_tokens "
        "out.rejected_prediction_tokens server.web_fetch_requests server.mcp_calls "
        "server.tool_calls_requested server.tool_calls_executed num_server_side_tools_used tool_calls "
        "estimated_cost"
    ),
}
MEANINGS = {path: meaning for meaning, paths in _SPELLINGS.items() for path in paths.split()}

# Beside any of these, a cache count under Anthropic's name is a gateway's copy, and is inside the input.
CACHE_INSIDE = ("prompt_tokens", "cached_tokens", "in")
# Cohere's `tokens` has what it does not bill, and Pydantic AI's `details` repeats the provider's own counts.
IGNORED_GROUPS = ("tokens.", "details.", "cost_details.", "pydantic_ai_gateway.", "api_version.")
TIMINGS = ("_time", "_duration", "_ms", "_per_second", "_per_sec")
# These are no counts. Each is read on its own, but for the list that repeats the OpenAI Agents SDK's totals.
NOT_COUNTS = frozenset(
    {"iterations", "raw", "cost", "cost_details", "total_cost", "cost_usd", "total_cost_usd"}
    | {"cost_in_usd_ticks", "cost_in_nano_usd", "request_usage_entries"}
)


# --- Reading

MAX_ITEMS = 100
_DEEPEST = 4
_DIGITS = re.compile("[0-9]{1,20}")
_CAPITAL = re.compile("(?<=[a-z0-9])(?=[A-Z])")
_FIELD_NAME = re.compile(r"[\w.\[\]-]{1,96}", re.ASCII)
_ITEM_COUNTS = ("token_count", "tokens", "input_tokens")
_FRACTIONS = {"cost_in_usd_ticks": 10, "cost_in_nano_usd": 9}  # xAI's units, by their decimal places.
_DOLLARS = ("total_cost", "total_cost_usd", "cost_usd")
_TOTALS = ("total_cost", "total", "amount", "usd")  # Within an object of costs, such as Perplexity's.
_MOST_UNKNOWN = 5
_UNITS = frozenset(UNITS)
_NO_COUNTS = dict.fromkeys(MEANINGS.values(), 0)
_NO_TIER = ("unspecified", "service_tier_unspecified", "traffic_type_unspecified")
_TIER_FIELDS = ("speed", "service_tier", "traffic_type")
_COUNTED_TIERS = ("priority", "flex")
_NO_REGION = ("global", "not_available")
_ANSWERS = ("message", "fallback_message")
_HELPERS = ("compaction", "advisor_message")


@lru_cache(maxsize=512)
def snake_case(key: str) -> str:
    return _CAPITAL.sub("_", key).lower()


def count(value: object, field: str) -> int:
    """Also from digits in quotes, as protobuf's JSON and data warehouses write 64-bit numbers."""
    return fields.count(int(value) if type(value) is str and _DIGITS.fullmatch(value) else value, field)


class Fields:
    """An object with keys in a REST API's spelling or an SDK's. Null is the same as absent."""

    def __init__(self, value: object, path: str) -> None:
        self.path = path
        self.given = {
            snake_case(key[:64]): (key, item)
            for key, item in fields.mapping(value, path).items()
            if item is not None
        }

    def __contains__(self, key: str) -> bool:
        return key in self.given

    def get(self, key: str) -> Any:
        return self.given.get(key, (key, None))[1]

    def field(self, key: str) -> tuple[Any, str]:
        """A value, and its path as the sender spelled it."""
        spelled, value = self.given.get(key, (key, None))
        return value, f"{self.path}.{spelled}"

    def word(self, key: str) -> str:
        value = self.get(key)
        return fields.name(*self.field(key)).strip().lower() if isinstance(value, str) and value else ""

    def part(self, key: str) -> "Fields":
        return Fields(*self.field(key))

    def parts(self, key: str) -> list["Fields"]:
        if key not in self.given:
            return []
        items, path = self.field(key)
        if not isinstance(items, list) or len(items) > MAX_ITEMS:
            raise BadRecord(f"{path} must be a list of at most {MAX_ITEMS} objects")
        return [Fields(item, f"{path}[{n}]") for n, item in enumerate(items)]


class Counts:
    def __init__(self, usage: Fields) -> None:
        self.path = usage.path
        self.of = _NO_COUNTS.copy()
        self.stated: set[str] = set()  # The meanings that it has a count for, even if that is zero.
        self.paths: set[str] = set()  # Of every count that is understood, and of every group.
        self.unknown: list[str] = []  # The fields that hold another number than zero, as they were spelled.
        self.add(usage)

    def add(self, group: Fields, prefix: str = "") -> None:
        for key, (spelled, value) in group.given.items():
            path = prefix + key
            if path in NOT_COUNTS:
                continue
            is_group = isinstance(value, (dict, list))
            is_count = path in MEANINGS and not (is_group and key in CONTAINERS)
            if not is_count and (is_group or (not prefix and key in CONTAINERS)):
                self._add_group(group, key, path if prefix else CONTAINERS.get(key, key))
            else:
                self._take(path, value, f"{group.path}.{spelled}")

    def _add_group(self, parent: Fields, key: str, name: str) -> None:
        value, spelled = parent.field(key)
        self.paths.add(name)
        if name.count(".") >= _DEEPEST:
            self._doubt(name, spelled)
        elif not isinstance(value, list):
            self.add(parent.part(key), f"{name}.")
        elif name in CONTAINERS.values() or name == "cache_details":
            sums: Counter[str] = Counter()
            for item in parent.parts(key):
                kind = item.word("modality") or item.word("ttl") or "text"
                sums[kind] += max(count(*item.field(each)) for each in _ITEM_COUNTS)
            for kind, tokens in sums.items():
                self._take(f"{name}.{kind}", tokens, f"{spelled}.{kind}")
        else:
            for item in value[:MAX_ITEMS]:
                if isinstance(item, dict):
                    self.add(Fields(item, f"{spelled}[]"), f"{name}[].")
                else:
                    self._take(f"{name}[]", item, spelled)

    def _take(self, path: str, value: object, spelled: str) -> None:
        if meaning := MEANINGS.get(path):
            self.of[meaning] = max(self.of[meaning], count(value, spelled))
            self.paths.add(path)
            self.stated.add(meaning)
        elif meaning is None and _is_positive(value):
            self._doubt(path, spelled)

    def _doubt(self, path: str, spelled: str) -> None:
        if not (path.startswith(IGNORED_GROUPS) or path.endswith(TIMINGS)):
            # A key that is no plain name could be anything, so it is not kept.
            self.unknown.append(spelled if _FIELD_NAME.fullmatch(spelled) else "usage")


def _is_positive(value: object) -> bool:
    if isinstance(value, str):
        return bool(_DIGITS.fullmatch(value) and int(value))
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool) and value > 0


def stated_cost(usage: Fields) -> Money | None:
    if usage.given.keys().isdisjoint((*_FRACTIONS, *_DOLLARS, "cost")):
        return None
    for key, places in _FRACTIONS.items():
        if key in usage:
            value, path = usage.field(key)
            if not str(value).isdecimal() or len(str(value)) > places + 6:
                raise BadRecord(f"{path} must be a whole number that is worth less than a million dollars")
            return Money(Decimal(value).scaleb(-places), "USD")
    if isinstance(usage.get("cost"), dict):
        costs = usage.part("cost")
        return _first(costs, _TOTALS, costs.word("currency").upper() or "USD")
    return _credits(usage) if "cost" in usage else _first(usage, _DOLLARS, "USD")


def _first(holder: Fields, keys: tuple[str, ...], currency: str) -> Money | None:
    key = next((key for key in keys if key in holder), None)
    return Money(fields.amount(*holder.field(key), currency), currency) if key else None


def _credits(usage: Fields) -> Money | None:
    """OpenRouter's figure, in credits, which are dollars."""
    cost, details = fields.amount(*usage.field("cost")), usage.part("cost_details")
    known = "upstream_inference_cost" in details
    upstream = fields.amount(*details.field("upstream_inference_cost")) if known else None
    # With the user's own provider key, `cost` is only a fee. Otherwise `upstream` may repeat it.
    own_key = usage.get("is_byok") if "is_byok" in usage else upstream is not None and upstream > cost
    if not own_key:
        return Money(cost, "USD")
    return None if upstream is None else Money(fields.amount(cost + upstream, f"{usage.path}.cost"), "USD")


def read_tokens(counts: Counts, provider: str, model: str) -> tuple[Usage, Extras]:
    """Works out one request's tokens from its counts. The shape decides the meaning, whoever is named.

    `input_tokens` includes the cache in OpenAI's Responses API and leaves it out in Anthropic's.
    """
    of, assumptions = counts.of, [Assumption.FIELD.about(name) for name in counts.unknown[:_MOST_UNKNOWN]]
    if "input" not in counts.stated:
        if not ("total" in counts.stated and (is_embedder(model) or "rerank" in model)):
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
    if not (assumptions or of["tool_audio"] or any(map(of.get, counts.stated & _UNITS))):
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
    fresh = usage.input_tokens - usage.cache_read_tokens
    read = usage.cache_read_tokens
    output = usage.output_tokens
    told = not counts.paths.isdisjoint(("cached", "in.cached_tokens_details", "cache_audio_read_tokens"))
    unsure = bool(read and units["input_audio_tokens"] and not told)
    for kind in MODALITIES:
        sent, cached, made = f"input_{kind}_tokens", f"cache_{kind}_read_tokens", f"output_{kind}_tokens"
        units[cached] = min(max(units[cached], units[sent] - fresh), read)
        units[sent] = min(max(units[sent] - units[cached], 0), fresh)
        units[made] = min(units[made], output)
        fresh, read, output = fresh - units[sent], read - units[cached], output - units[made]
    return tuple(sorted((name, number) for name, number in units.items() if number)), unsure


class Beside(Struct, frozen=True):
    """What is known of a request from outside its usage object. The object's own word wins."""

    request_id: str = ""
    service_tier: str = ""
    region: str = ""
    server_tool_use: object = None  # Counts of searches and the like, as Anthropic writes them.


_NOTHING = Beside()


def read_usage(value: object, provider: str, model: str, beside: Beside = _NOTHING) -> tuple[ModelUsage, ...]:
    """The first usage is of the attempt that answered."""
    if not (beside.region or beside.server_tool_use) and (usual := _usual_chat(value)):
        tier = beside.service_tier.strip().lower()
        return (ModelUsage(provider, model, usual, service_tier=tier, request_id=beside.request_id),)
    usage = Fields(value, "usage")
    if isinstance(usage.get("raw"), dict):  # The AI SDK keeps the provider's own object, which says more.
        with suppress(BadRecord):
            return _usages(usage.part("raw"), provider, model, beside)
    return _usages(usage, provider, model, beside)


class _InputDetails(Struct, frozen=True, forbid_unknown_fields=True):
    cached_tokens: Count = 0
    audio_tokens: Literal[0] = 0


class _OutputDetails(Struct, frozen=True, forbid_unknown_fields=True):
    reasoning_tokens: Count = 0
    audio_tokens: Literal[0] = 0
    accepted_prediction_tokens: Count = 0
    rejected_prediction_tokens: Count = 0


class _ChatUsage(Struct, forbid_unknown_fields=True):
    prompt_tokens: Count
    completion_tokens: Count
    total_tokens: Count = 0
    prompt_tokens_details: _InputDetails = _InputDetails()
    completion_tokens_details: _OutputDetails = _OutputDetails()


def _usual_chat(value: object) -> Usage | None:
    """Most usage is plain text through Chat Completions. Reading that directly takes a sixth of the time."""
    try:
        chat = msgspec.convert(value, _ChatUsage)
    except ValueError:
        return None
    usage = Usage(
        requests=1,
        input_tokens=chat.prompt_tokens,
        cache_read_tokens=chat.prompt_tokens_details.cached_tokens,
        output_tokens=chat.completion_tokens,
        reasoning_tokens=chat.completion_tokens_details.reasoning_tokens,
    )
    fits = usage.cache_read_tokens <= usage.input_tokens and usage.reasoning_tokens <= usage.output_tokens
    return usage if fits and chat.total_tokens in (0, usage.tokens) else None


def _usages(usage: Fields, provider: str, model: str, beside: Beside) -> tuple[ModelUsage, ...]:
    counts, cost, steps = Counts(usage), stated_cost(usage), usage.parts("iterations")
    if beside.server_tool_use:
        counts.add(Fields(beside.server_tool_use, "server_tool_use"), "server.")
    tier = _served_tier(usage, counts) or beside.service_tier.strip().lower()
    region = usage.word("inference_geo").replace("not_available", "") or beside.region.strip().lower()

    def usage_of(part: Counts, name: str) -> ModelUsage:
        used, extras = read_tokens(part, provider, name)
        return ModelUsage(
            provider=provider,
            model=name,
            usage=used,
            # A reported cost covers the whole request, so it all goes to the first usage.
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
            others.append(usage_of(Counts(step), model_of(step)))
            assumptions += [] if kind in _HELPERS else [Assumption.FIELD.about("usage.iterations")]
        elif fallback and (model_of(step) != fallback or (kind == "message" and "model" not in step)):
            if (declined := usage_of(Counts(step), model_of(step))).usage.output_tokens:
                others.append(declined)
            else:
                assumptions.append(str(Assumption.DECLINED))
    if cost is None and "cost" in usage:  # It is only a part of the cost, or has no total.
        assumptions.append(str(Assumption.USAGE))
    answer = usage_of(counts, fallback or model)
    if assumptions:
        answer = replace(answer, extras=answer.extras.plus(Extras(assumptions=tuple(assumptions))))
    return answer, *others


def _served_tier(usage: Fields, counts: Counts) -> str:
    if usage.given.keys().isdisjoint(_TIER_FIELDS) and counts.stated.isdisjoint(_COUNTED_TIERS):
        return ""
    if (speed := usage.word("speed")) not in ("", "standard"):
        return speed
    # Vertex writes ON_DEMAND, ON_DEMAND_FLEX and so on.
    stated = (tier_name(*usage.field("service_tier")), usage.word("traffic_type").removeprefix("on_demand_"))
    named = (name for name in _COUNTED_TIERS if name in counts.stated)
    return next((tier for tier in (*stated, *named) if tier and tier not in _NO_TIER), "")


def tier_name(value: object, field: str) -> str:
    """Bedrock wraps it in an object."""
    value = value.get("type") if isinstance(value, dict) else value
    return "" if value in (None, "") else fields.name(value, field).strip().lower()
