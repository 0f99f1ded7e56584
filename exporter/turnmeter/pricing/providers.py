"""The one table of provider names: how sources spell them, and what the catalog and spans call them."""

import re
from typing import NamedTuple


class Provider(NamedTuple):
    catalog: str  # The id in genai-prices.
    conventional: str  # The value of `gen_ai.provider.name`.
    spellings: str  # Others, as Parlant's adapters, LiteLLM and the client write them.


# A provider that is not listed has the same name everywhere. Where several rows share a catalog id, the
# first one says what that id is called on spans.
PROVIDERS = (
    Provider("aws", "aws.bedrock", "bedrock bedrock-converse amazon-bedrock amazon anthropic-bedrock"),
    Provider("azure", "azure.ai.openai", "azure-openai azure-ai"),
    Provider("azure", "azure.ai.inference", ""),
    Provider("fireworks", "fireworks", "fireworks-ai"),
    Provider("google", "gcp.gen_ai", "google-genai google-gla google-generative-ai"),
    Provider("google", "gcp.gemini", "gemini"),
    Provider(
        "google", "gcp.vertex_ai", "vertex vertex-ai vertexai google-vertex vertex-ai-beta anthropic-vertex"
    ),
    Provider("litellm", "litellm", "litellm-proxy"),
    Provider("mistral", "mistral_ai", "mistralai"),
    Provider("moonshotai", "moonshot_ai", "moonshot kimi"),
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


def catalog_provider(name: str) -> str:
    provider = _BY_SPELLING.get(_plain(name))
    return provider.catalog if provider else name.removesuffix("-streaming")


def conventional_name(name: str) -> str:
    provider = _BY_SPELLING.get(_plain(name))
    return provider.conventional if provider else name
