"""Tells from a URL whether a request is billed, and by whom."""

import re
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
    "groq.com": "groq",
    "mistral.ai": "mistral",
    "moonshot.ai": "moonshotai",
    "moonshot.cn": "moonshotai",
    "openai.com": "openai",
    "openrouter.ai": "openrouter",
    "together.xyz": "together",
    "x.ai": "x-ai",
}


def endpoint_of(path: str) -> Endpoint:
    for api, pattern in _PATHS:
        if match := pattern.search(path):
            return Endpoint(api, match.groupdict().get("model"))
    route = "/".join(
        part if _WORD.fullmatch(part) else "{id}" for part in _AZURE_MODEL.sub("", path).split("/")
    )
    return Endpoint(Api.UNKNOWN, None, route)


def provider_of(host: str, sdk: str) -> str:
    """The provider that owns `host`, or else the maker of the SDK."""
    return HOSTS.get(".".join(host.split(".")[-2:]), sdk)
