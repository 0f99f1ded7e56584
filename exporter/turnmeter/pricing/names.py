"""What providers and their models are called, here and in the catalog."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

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


class Provider(NamedTuple):
    catalog: str  # The id in genai-prices.
    conventional: str  # The value of `gen_ai.provider.name`.
    spellings: str  # Others, as Parlant's adapters, LiteLLM and the client write them.


# A provider that is not listed has the same name everywhere. Where several rows share a catalog id, the
# first one says what that id is called on spans.
PROVIDERS = (
    Provider(
        "aws",
        "aws.bedrock",
        "bedrock bedrock-converse bedrock-mantle amazon-bedrock amazon anthropic-bedrock bedrock-anthropic",
    ),
    Provider("azure", "azure.ai.openai", "azure-openai azure-ai az-ai-openai"),
    Provider("azure", "azure.ai.inference", "az-ai-inference foundry"),
    Provider("fireworks", "fireworks", "fireworks-ai"),
    Provider("google", "gcp.gen_ai", "google-genai google-gla google-generative-ai googleai"),
    Provider("google", "gcp.gemini", "gemini"),
    Provider(
        "google", "gcp.vertex_ai", "vertex vertex-ai vertexai google-vertex vertex-ai-beta anthropic-vertex"
    ),
    Provider("google", "gcp.vertex_ai", "google-cloud vertex-anthropic vertex-ai-gemini"),
    Provider("litellm", "litellm", "litellm-proxy"),
    Provider("litellm", "gateway", "vercel"),  # Its models are named as LiteLLM names them.
    Provider("mistral", "mistral_ai", "mistralai"),
    Provider("moonshotai", "moonshot_ai", "moonshot kimi"),
    Provider("openai", "openai", "open-ai"),
    Provider("together", "together", "together-ai togetherai"),
    Provider("voyageai", "voyageai", "voyage"),
    Provider("x-ai", "x_ai", "xai"),
    Provider("zai", "zai", "z-ai"),
    Provider("zhipuai", "zhipuai", "zhipu glm"),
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
