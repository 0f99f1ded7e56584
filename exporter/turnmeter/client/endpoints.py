"""Tells from a URL whether a request is billed, and by whom."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple


class Api(Enum):
    CHAT = auto()
    RESPONSES = auto()
    MESSAGES = auto()
    PLAIN = auto()  # Embeddings and old-style completions, which have no history.
    UNKNOWN = auto()  # It counts only if its reply has usage.


class Endpoint(NamedTuple):
    api: Api
    model: str | None  # Where the cloud's URL has it in place of the body.
    route: str = ""  # Of an unknown API: its path, with `{id}` for each id.

    @property
    def may_repeat(self) -> bool:
        """A request about an existing object may show usage that was billed when that was made."""
        return "{id}" in self.route


_PATHS = (
    (Api.CHAT, re.compile(r"/chat/completions$")),
    (Api.RESPONSES, re.compile(r"/responses$")),
    (Api.MESSAGES, re.compile(r"/v1/messages$")),
    (Api.MESSAGES, re.compile(r"/model/(?P<model>.+)/invoke(-with-response-stream)?$")),
    (Api.MESSAGES, re.compile(r"/models/(?!count-tokens)(?P<model>[^/:]+):(rawP|streamRawP)redict$")),
    (Api.PLAIN, re.compile(r"/(embeddings|completions|responses/compact)$")),
)

_WORD = re.compile(r"([a-z]{1,20}([_-][a-z]{1,20})?|v[0-9][a-z0-9]{0,8})?")
_AZURE_MODEL = re.compile(r"/deployments/[^/]+")

# Who owns each host, by its id in the price catalog.
HOSTS = {
    "amazonaws.com": "aws",
    "api.aws": "aws",
    "anthropic.com": "anthropic",
    "azure.com": "azure",
    "cerebras.ai": "cerebras",
    "deepseek.com": "deepseek",
    "fireworks.ai": "fireworks",
    "googleapis.com": "google",
    "grok.com": "x-ai",
    "groq.com": "groq",
    "mistral.ai": "mistral",
    "moonshot.ai": "moonshotai",
    "moonshot.cn": "moonshotai",
    "openai.com": "openai",
    "openrouter.ai": "openrouter",
    "perplexity.ai": "perplexity",
    "together.ai": "together",
    "together.xyz": "together",
    "x.ai": "x-ai",
}
# Whom a client of each class buys from, whatever host it is pointed at.
CLOUDS = {"Bedrock": "aws", "Vertex": "google", "Azure": "azure", "Foundry": "azure"}
_REGION = re.compile(
    r"^([a-z]{2})\.api\.(?:openai\.com|x\.ai|grok\.com)/|/projects/[^/]+/locations/([a-z0-9-]+)/"
)


def endpoint_of(path: str) -> Endpoint:
    for api, pattern in _PATHS:
        if match := pattern.search(path):
            return Endpoint(api, match.groupdict().get("model"))
    route = "/".join(
        part if _WORD.fullmatch(part) else "{id}" for part in _AZURE_MODEL.sub("", path).split("/")
    )
    return Endpoint(Api.UNKNOWN, None, route)


def usual_provider(client_classes: Iterable[type], sdk: str) -> str:
    names = [kind.__name__ for kind in client_classes if kind.__module__.partition(".")[0] == sdk]
    return next((cloud for word, cloud in CLOUDS.items() if any(word in name for name in names)), sdk)


def provider_of(host: str, usual: str) -> str:
    """The provider that owns `host`, or else the one that the client is made for."""
    if host.startswith("aws-external-anthropic."):  # Anthropic's own service, at its own prices.
        return "anthropic"
    return HOSTS.get(".".join(host.split(".")[-2:]), usual)


def region_of(host: str, path: str) -> str | None:
    match = _REGION.search(host + path)
    return match and (match[1] or match[2])
