"""Finds a model's list prices in the data of genai-prices."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from turnmeter.errors import UserError
from turnmeter.model.usage import Assumption
from turnmeter.pricing.rates import PriceList

# --- What providers and their models are called, here and in the catalog

_DATE = r"[-@]20\d\d-?(?:0[1-9]|1[0-2])-?[0-3]\d"
# What marks a release of a model, as against another model: a date, `-latest`, Google's `-001` and
# `@default`, Bedrock's `-v1:0`, and the owner and job of an OpenAI fine-tune.
_RELEASE = re.compile(rf"(.+?)(?:{_DATE}|[-@]latest|@default|[-@]00\d|-v\d:\d|-v\d(?={_DATE}$){_DATE})")
_FINE_TUNE = re.compile(r"(ft:[^:]+):.*")
# The catalog's own rule must accept the whole name as well, so these looser marks are safe there.
_LISTED_RELEASE = re.compile(r"(.+?)(?:-preview|-\d\d-(?:20)?\d\d|-\d{4}|(?<=\d)-v1|:\d)")
_HEAD = re.compile(r".*?/|[a-z-]+\.(?=[a-z])")
_VERTEX_PATH = re.compile(r"(?:^|(?<=/))(?:projects/[^/]+/locations/([^/]+)/)?(?:publishers/[^/]+/)?models/")
_BEDROCK_ARN = re.compile(r"arn:aws[\w-]*:bedrock:[^/]*:(?:inference-profile|foundation-model)/")


class Spelling(NamedTuple):
    catalog: str  # The id in genai-prices.
    conventional: str  # The value of `gen_ai.provider.name`.
    spellings: str  # Others, as Parlant's adapters, LiteLLM and the client write them.


# A provider that is not listed has the same name everywhere. Where several rows share a catalog id, the
# first one says what that id is called on spans.
PROVIDERS = (
    Spelling(
        "aws",
        "aws.bedrock",
        "bedrock bedrock-converse bedrock-mantle amazon-bedrock amazon anthropic-bedrock bedrock-anthropic",
    ),
    Spelling("azure", "azure.ai.openai", "azure-openai azure-ai az-ai-openai"),
    Spelling("azure", "azure.ai.inference", "az-ai-inference foundry"),
    Spelling("fireworks", "fireworks", "fireworks-ai"),
    Spelling("google", "gcp.gen_ai", "google-genai google-gla google-generative-ai googleai"),
    Spelling("google", "gcp.gemini", "gemini"),
    Spelling(
        "google", "gcp.vertex_ai", "vertex vertex-ai vertexai google-vertex vertex-ai-beta anthropic-vertex"
    ),
    Spelling("google", "gcp.vertex_ai", "google-cloud vertex-anthropic vertex-ai-gemini"),
    Spelling("litellm", "litellm", "litellm-proxy"),
    Spelling("litellm", "gateway", "vercel"),  # Its models are named as LiteLLM names them.
    Spelling("mistral", "mistral_ai", "mistralai"),
    Spelling("moonshotai", "moonshot_ai", "moonshot kimi"),
    Spelling("openai", "openai", "open-ai"),
    Spelling("together", "together", "together-ai togetherai"),
    Spelling("voyageai", "voyageai", "voyage"),
    Spelling("x-ai", "x_ai", "xai"),
    Spelling("zai", "zai", "z-ai"),
    Spelling("zhipuai", "zhipuai", "zhipu glm"),
)


def _plain(name: str) -> str:
    return re.sub(r"[_. ]", "-", name).removesuffix("-streaming")


_BY_SPELLING = {
    _plain(spelling): provider
    for provider in reversed(PROVIDERS)
    for spelling in (provider.catalog, provider.conventional, *provider.spellings.split())
}


@lru_cache(maxsize=1024)
def catalog_provider(name: str) -> str:
    provider = _BY_SPELLING.get(_plain(name))
    return provider.catalog if provider else name.removesuffix("-streaming")


def conventional_name(name: str) -> str:
    provider = _BY_SPELLING.get(_plain(name))
    return provider.conventional if provider else name


class CloudName(NamedTuple):
    provider: str
    model: str
    region: str = ""


def without_resource_path(provider: str, model: str) -> CloudName:
    """A cloud's full name for a model also says who sells it, and perhaps where it ran."""
    if match := _BEDROCK_ARN.search(model):
        return CloudName("aws", model[match.end() :])
    match = _VERTEX_PATH.search(model)
    sellers = map(catalog_provider, (provider, model.partition("/")[0]))
    if match and ("publishers/" in match[0] or "google" in sellers):
        return CloudName("google", model[match.end() :], match[1] or "")
    return CloudName(provider, model)


def releases(model: str) -> Iterator[str]:
    """The name, then the name with one mark of its release taken off after another."""
    yield model
    while match := _FINE_TUNE.fullmatch(model) or _RELEASE.fullmatch(model):
        model = match[1]
        yield model


def listed_forms(model: str) -> Iterator[str]:
    """How the catalog might list the name: also without its path, region or vendor. Longest first."""
    while True:
        form = model
        yield form
        while match := (
            _FINE_TUNE.fullmatch(form) or _RELEASE.fullmatch(form) or _LISTED_RELEASE.fullmatch(form)
        ):
            form = match[1]
            yield form
        if not (head := _HEAD.match(model)):
            return
        model = model[head.end() :]


def setting_keys(providers: list[str], model: str) -> Iterator[str]:
    """The keys under which a setting for this model may stand, the most specific first."""
    while True:
        for name in releases(model):
            yield from (f"{provider}:{name}" for provider in providers if provider)
            yield name
        head, slash, model = model.partition("/")
        if not slash:
            return
        providers = [*providers, head, catalog_provider(head)]


# --- The catalog
# Its own matching accepts `claude-sonnet-4-5-foo` as `claude-sonnet-4-5`. Here a name must also be one that
# the entry spells out, apart from a path and the marks of a release.

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, ModelPrice, Provider

DOWNLOAD = (
    "https://raw.githubusercontent.com/pydantic/genai-prices/refs/heads/main/prices/new_data/v3/data.json"
)
_CHECKED = re.compile(r"(?i)(?:checked|verified|as of)\D{0,90}(20\d\d-\d\d-\d\d)")
CURRENCY = "USD"
ROUTERS = ("", "litellm")  # They bill nothing themselves, so the model's path or maker says who does.
_RESELLERS = ("openrouter", "openai")  # The second, because its client is how most gateways are called.
_OWN_PATHS = ("accounts", "@cf", "models")  # Any other names a host that the catalog lacks, like `ollama/`.
_SOLD_AT_LIST_PRICE = ("openai", "anthropic")  # Clouds charge these makers' own standard prices.
_TIER_KEYS = ("service_tier", "speed", "processing")  # What the catalog's variants call a service tier.


class CatalogData(NamedTuple):
    providers: "list[Provider]"
    name: str
    date: date | None  # The data has no date of its own, so this is the last on which a price was checked.


def bundled() -> CatalogData:
    from genai_prices import __version__
    from genai_prices.data import providers

    return CatalogData(providers, f"genai-prices {__version__}", _last_checked(providers))


def from_file(path: Path) -> CatalogData:
    from genai_prices.types import Provider

    schema = TypeAdapter(list[Provider], config=ConfigDict(arbitrary_types_allowed=True))
    try:
        document = json.loads(path.read_bytes(), object_hook=_with_prices)
        providers = schema.validate_python(
            document.get("providers") if isinstance(document, dict) else document
        )
        saved = datetime.fromtimestamp(path.stat().st_mtime, UTC).date()
    except OSError as error:
        raise UserError(f"price_catalog: cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'][:5])) or 'providers'}: {first['msg']}"
    except (ValueError, AssertionError, RecursionError, StopIteration):
        problem = "it is not the JSON of a price list"
    else:
        if providers:
            return CatalogData(providers, str(path), _last_checked(providers) or saved)
        problem = "it lists no provider"
    raise UserError(f"price_catalog: cannot use {path} ({problem}). Save it again from {DOWNLOAD}")


def _with_prices(item: dict[str, Any]) -> dict[str, Any]:
    from genai_prices.types import ModelPrice

    item.pop("extractors", None)  # Turnmeter has its own reader of usage.
    if isinstance(item.get("prices"), dict):
        item["prices"] = ModelPrice(**_amounts().validate_python(item["prices"]))
    return item


@cache
def _amounts() -> TypeAdapter[dict[str, Any]]:
    from genai_prices.types import TieredPrices

    return TypeAdapter(dict[str, Annotated[Decimal, Field(ge=0)] | TieredPrices | None])


def _last_checked(providers: "list[Provider]") -> date | None:
    notes = (each.price_comments or "" for provider in providers for each in provider.models)
    for text in sorted((text for note in notes for text in _CHECKED.findall(note)), reverse=True):
        with suppress(ValueError):
            return date.fromisoformat(text)
    return None


class Listing(NamedTuple):
    """One model of one seller."""

    seller: str
    entry: "ModelInfo"
    own: bool  # The entry is the seller's. Otherwise it is the maker's, whose service tiers do not apply.
    assumptions: tuple[str, ...]

    def standard(self, time: float) -> PriceList | None:
        return _price_list(self.entry.get_prices(datetime.fromtimestamp(time, UTC)))

    def of_tier(self, tier: str, time: float, *, or_later: bool = False) -> PriceList | None:
        """With `or_later`, a time before the catalog's first price for the tier gets that price."""
        moment, context = datetime.fromtimestamp(time, UTC), dict.fromkeys(_TIER_KEYS, tier)
        variants = self.entry.price_variants if self.own else None
        limits = [each.constraint for each in variants or () if each.when.items() <= context.items()]
        if any(limit is None or limit.active(moment) for limit in limits):
            return _price_list(self.entry.get_prices(moment, context))
        if or_later and (starts := [day for limit in limits if (day := getattr(limit, "start_date", None))]):
            first = datetime.combine(min(starts), moment.timetz())
            return _price_list(self.entry.get_prices(first, context))
        return None


class Catalog:
    def __init__(self, data: CatalogData) -> None:
        self.name, self.date = data.name, data.date
        self._providers = {provider.id: provider for provider in data.providers}
        self._index = cache(self._by_name)

    def find(self, provider: str, model: str) -> Listing | None:
        """Names are in lower case."""
        for seller, name, resold in self._sellers(catalog_provider(provider), model):
            for release in releases(name):
                if found := self._entry(seller, release):
                    owner, entry = found
                    doubts = {
                        Assumption.SELLER: resold or owner not in (seller, *_SOLD_AT_LIST_PRICE),
                        Assumption.RELEASE: release not in (name, name.removesuffix("@default")),
                    }
                    assumptions = tuple(doubt for doubt, applies in doubts.items() if applies)
                    return Listing(seller, entry, own=owner == seller, assumptions=assumptions)
        return None

    def maker(self, model: str) -> str:
        """The provider whose own model this is, or an empty string."""
        makers = (p.id for p in self._providers.values() if p.model_match and p.model_match.is_match(model))
        return next(makers, "")

    def _sellers(self, provider: str, model: str, resold: bool = False) -> Iterator[tuple[str, str, bool]]:
        if provider in self._providers:
            yield provider, model, resold
        head, slash, rest = model.partition("/")
        upstream = catalog_provider(head) if slash else None
        if upstream in self._providers or (upstream and upstream in ROUTERS):
            if upstream == provider or provider in ROUTERS:
                yield from self._sellers(upstream, rest, resold)
            elif provider in _RESELLERS:
                yield from self._sellers(upstream, rest, resold=True)
        elif provider in ROUTERS and (not slash or head in _OWN_PATHS) and (own := self.maker(model)):
            yield from self._sellers(own, model, resold)

    def _entry(self, seller: str, model: str) -> "tuple[str, ModelInfo] | None":
        for owner in (seller, *(self._providers[seller].fallback_model_providers or ())):
            for form in listed_forms(model):
                for entry in self._index(owner).get(form, ()):
                    if entry.is_match(model):
                        return owner, entry
        return None

    def _by_name(self, provider: str) -> "dict[str, list[ModelInfo]]":
        index = defaultdict(list)
        for entry in self._providers[provider].models if provider in self._providers else ():
            for name in {entry.id, *_spellings(entry.match)}:
                index[name.lower().lstrip("/").rstrip("-@:")].append(entry)
        return dict(index)


def open_catalog(path: Path | None) -> Catalog:
    """A file is read again only when it has changed."""
    return _open(path, path.stat().st_mtime_ns if path and path.exists() else 0)


@lru_cache(maxsize=2)
def _open(path: Path | None, version: int) -> Catalog:
    return Catalog(from_file(path) if path else bundled())


def _spellings(rule: "MatchLogic") -> Iterator[str]:
    for kind, value in vars(rule).items():
        if isinstance(value, list):
            for clause in value:
                yield from _spellings(clause)
        elif kind != "regex":
            yield value


def _price_list(price: "ModelPrice") -> PriceList | None:
    listed = {
        key.removesuffix("_mtok").removesuffix("_kcount"): rate
        for key, rate in vars(price).items()
        if rate is not None and key.endswith(("_mtok", "_kcount"))
    }

    def above(tokens: int) -> dict[str, Decimal]:
        amounts = {}
        for name, rate in listed.items():
            if not isinstance(rate, Decimal):
                rate = [rate.base, *(tier.price for tier in rate.tiers if tier.start <= tokens)][-1]
            amounts[name] = rate
        if "cache_write" in amounts and "input" in amounts:
            # Only OpenAI reports such writes. The catalog gives their price in its notes, but not as data.
            amounts.setdefault("cache_write_12h", 2 * amounts["input"])
        return amounts

    base = above(-1)
    if "input" not in base or not any(base.values()):  # The catalog also writes zero where it has no figure.
        return None
    starts = {tier.start for rate in listed.values() if not isinstance(rate, Decimal) for tier in rate.tiers}
    return PriceList(base, tuple((start, above(start)) for start in sorted(starts)))
