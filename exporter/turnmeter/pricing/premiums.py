"""The rules for service tiers and regions that the catalog lacks. All were checked on 2026-12-26."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from turnmeter.pricing.rates import Amounts

ANY = ".+"
_CLAUDE_FROM_4_5 = r"claude-[a-z]+-(4-[5-9]|[5-9]).*"
_ANTHROPIC = "https://platform.claude.com/docs/en/about-claude/pricing"
_OPENAI = "https://developers.openai.com/api/docs/pricing"
_RESIDENCY = "https://developers.openai.com/api/docs/guides/data-residency"
_GEMINI = "https://ai.google.dev/gemini-api/docs/pricing"
_VERTEX = "https://cloud.google.com/vertex-ai/generative-ai/pricing"
_BEDROCK = "https://aws.amazon.com/bedrock/pricing/"
_AZURE = "https://azure.microsoft.com/en-us/pricing/details/azure-openai/"
_XAI = "https://docs.x.ai/developers/pricing"


class Premium(NamedTuple):
    """A factor on the rates of tokens. The first rule that fits applies."""

    seller: str
    applies_to: str  # A pattern for the service tier or the region.
    models: str  # A pattern for the model's id in the catalog.
    factor: str
    source: str
    exact: bool = True  # Otherwise it is the usual factor, and some models differ.
    since: float = 0


SERVICE_TIERS = (
    Premium("anthropic", "batch", ANY, "0.5", _ANTHROPIC),
    Premium("openai", "batch|flex", ANY, "0.5", _OPENAI, exact=False),
    Premium("azure", "batch", ANY, "0.5", _AZURE, exact=False),
    Premium("google", "batch|flex", ANY, "0.5", _GEMINI, exact=False),
    Premium("google", "priority", "gemini.+", "1.8", _GEMINI, exact=False),
    Premium("aws", "batch|flex", ANY, "0.5", _BEDROCK),
    Premium("aws", "priority", ANY, "1.75", _BEDROCK),
    Premium("x-ai", "priority", ANY, "2", _XAI),
)
_JULY_2026 = datetime(2026, 7, 1, tzinfo=UTC).timestamp()
REGIONS = (
    Premium("anthropic", "us", ANY, "1.1", _ANTHROPIC),
    Premium("azure", "us", "claude.+", "1.1", _ANTHROPIC),
    Premium("google", ANY, _CLAUDE_FROM_4_5, "1.1", _ANTHROPIC),
    Premium("google", ANY, r"gemini-[3-9](?!.*preview).*", "1.1", _VERTEX, since=_JULY_2026),
    Premium("google", ANY, ANY, "1", _VERTEX),
    Premium("aws", ANY, ANY, "1", _BEDROCK),  # The inference profile in the model's name sets the price.
    # The premium is for models that were released from 5 March 2026 on.
    Premium("openai", ANY, r"gpt-(5\.[4-9]|[6-9]).*", "1.1", _RESIDENCY),
    Premium("openai", ANY, r"(gpt-[345]|o[134]|text-embedding-3).*", "1", _RESIDENCY),
    Premium("x-ai", "us", ANY, "1.1", _XAI),
)
# Per thousand. The sources are the sellers' pages above.
SELLERS_FEES: dict[str, Amounts] = {
    "x-ai": {"web_searches": Decimal(5), "code_executions": Decimal(5), "storage_searches": Decimal("2.5")},
}


def find_premium(rules: Iterable[Premium], seller: str, name: str, model: str, time: float) -> Premium | None:
    for rule in rules:
        fits = re.fullmatch(rule.applies_to, name) and re.fullmatch(rule.models, model)
        if rule.seller == seller and fits and time >= rule.since:
            return rule
    return None
