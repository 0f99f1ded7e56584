"""A made-up month, as the ledger saw it and as each provider bills it, through its API and in its console."""

import csv
import io
import json
import random
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from tests.support.receivers import Answer

KEY = "sk-admin-0123456789SECRET"
NOVEMBER = datetime(2026, 11, 1, tzinfo=UTC)
KINDS = ("input", "read", "write", "output")
RATES = {
    "openai": {"gpt-4.1": ("2", "0.5", "2.5", "8"), "o3": ("10", "2.5", "12.5", "40")},
    "anthropic": {
        "claude-haiku-4-5": ("1", "0.1", "1.25", "5"),
        "claude-opus-4-1": ("15", "1.5", "18.75", "75"),
    },
}
PRICES = {
    f"{provider}:{model}": dict(zip(("input", "cache_read", "cache_write", "output"), rates, strict=True))
    for provider, models in RATES.items()
    for model, rates in models.items()
}
SHOWN = {"claude-haiku-4-5": "Claude Haiku 4.5", "claude-opus-4-1": "Claude Opus 4.1"}
TYPES = {
    "openai": ("input", "input_cached", "input_cache_write_30m", "output"),
    "anthropic": (
        "uncached_input_tokens",
        "cache_read_input_tokens",
        "cache_creation.ephemeral_5m_input_tokens",
        "output_tokens",
    ),
}


class Request(NamedTuple):
    time: datetime
    model: str
    tokens: tuple
    seen: bool = True
    batch: bool = False
    key: str = "key_agents"


class Month:
    """It has a discount, a batch job on the agents' key, cut streams, another key, and a fee."""

    def __init__(self, provider, discount="0.12", days=(1, 2, 3, 14, 15, 30)):
        rng, self.provider, self.kept = random.Random(provider), provider, 1 - Decimal(discount)
        small, _ = models = list(RATES[provider])

        def tokens():
            return tuple(rng.randrange(top // 10, top) for top in (400_000, 900_000, 90_000, 40_000))

        moments = [NOVEMBER + timedelta(days=day - 1, hours=hour) for day in days for hour in (0, 11, 23.99)]
        self.requests = [Request(moment, model, tokens()) for moment in moments for model in models]
        self.requests += [Request(NOVEMBER + timedelta(hours=hours), small, tokens()) for hours in (-1, 721)]
        self.requests += [
            Request(NOVEMBER + timedelta(days=2), models[1], tokens(), seen=False) for _ in "ab"
        ]
        job = NOVEMBER + timedelta(days=13, hours=3)
        self.requests.append(Request(job, small, (30_000_000, 0, 0, 2_000_000), seen=False, batch=True))
        self.other = Request(job, small, (5_000_000, 0, 0, 0), seen=False, key="key_other")
        self.fee = Decimal("7.5")

    def cost(self, request, kind=None):
        amounts = zip(KINDS, request.tokens, RATES[self.provider][request.model], strict=True)
        listed = sum(count * Decimal(rate) for own, count, rate in amounts if kind in (None, own)) / 10**6
        return listed * self.kept / (2 if request.batch else 1)

    def truth(self):
        """Of the agents' key."""
        own = [each for each in self.requests if each.time.month == 11]
        seen, unseen = (sum(self.cost(each) for each in own if each.seen is flag) for flag in (True, False))
        return {
            "billed": seen + unseen + self.fee,
            "metered": seen / self.kept,
            "unseen_cost": unseen,
            "price_difference": seen - seen / self.kept + self.fee,
        }

    def records(self):
        """A cut stream is reported without its usage, and a batch job not at all."""
        for number, request in enumerate(each for each in self.requests if not each.batch):
            plain, read, written, output = request.tokens
            usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
            yield {
                "id": f"{self.provider}-{number}",
                "session": f"s{number % 5}",
                "provider": self.provider,
                "model": request.model,
                "time": request.time.isoformat(),
                "usage": usage | {"input_tokens": plain, "output_tokens": output} if request.seen else None,
            }

    def sums(self, by_key=True):
        """Tokens and cost by kind, for each day, model, tier and key."""
        sums = defaultdict(Counter)
        for each in [*self.requests, self.other]:
            day = each.time.replace(hour=0, minute=0, second=0, microsecond=0)
            own = sums[day, each.model, each.batch, each.key if by_key else None]
            for kind, count in zip(KINDS, each.tokens, strict=True):
                own.update({kind: count, f"{kind} cost": self.cost(each, kind)})
        return sorted(sums.items(), key=str)

    # --- The rows of each report, each with its day

    def openai_costs(self, by_key=True):
        for (day, model, batch, key), own in self.sums(by_key):
            for kind, name in zip(KINDS, TYPES["openai"], strict=True):
                yield (
                    day,
                    {
                        "object": "organization.costs.result",
                        "amount": {"value": float(own[f"{kind} cost"]), "currency": "usd"},
                        "line_item": f"{'batch | ' * batch}{model}-2025-04-14, {name}",
                        "model": f"{model}-2025-04-14",
                        "token_type": name,
                        "quantity": own[kind] / 1000,
                        "quantity_unit": "1000_tokens",
                        "api_key_id": key,
                    },
                )
        fee = {"amount": {"value": float(self.fee), "currency": "usd"}, "line_item": "web search tool calls"}
        yield (
            NOVEMBER,
            {"object": "organization.costs.result", **fee, "api_key_id": "key_agents" if by_key else None},
        )

    def openai_usage(self, by_key=True):
        for (day, model, batch, key), own in self.sums(by_key):
            yield (
                day,
                {
                    "object": "organization.usage.completions.result",
                    "model": f"{model}-2025-04-14",
                    "batch": batch,
                    "api_key_id": key,
                    "num_model_requests": 1,
                    "input_tokens": own["input"] + own["read"] + own["write"],
                    "input_cached_tokens": own["read"],
                    "input_cache_write_tokens": own["write"],
                    "input_uncached_tokens": own["input"],
                    "output_tokens": own["output"],
                },
            )

    def anthropic_costs(self, by_key=True):
        def cost(dollars):
            return {
                "amount": str(dollars * 100),
                "list_amount": str(dollars * 100 / self.kept),
                "currency": "USD",
            }

        for (day, model, batch, key), own in self.sums(by_key):
            group = {
                "model": f"{model}-20251001",
                "service_tier": "batch" if batch else "standard",
                "api_key_id": key,
            }
            for kind, name in zip(KINDS, TYPES["anthropic"], strict=True):
                yield (
                    day,
                    {
                        "group": group | {"cost_type": "tokens", "token_type": name},
                        "cost": cost(own[f"{kind} cost"]),
                    },
                )
        group = {"cost_type": "web_search", "api_key_id": "key_agents" if by_key else None}
        yield NOVEMBER, {"group": group, "cost": cost(self.fee)}

    def anthropic_usage(self, by_key=True):
        for (day, model, batch, key), own in self.sums(by_key):
            yield (
                day,
                {
                    "group": {
                        "model": f"{model}-20251001",
                        "service_tier": "batch" if batch else "standard",
                        "api_key_id": key,
                    },
                    "usage": {
                        "uncached_input_tokens": own["input"],
                        "cache_read_input_tokens": own["read"],
                        "cache_creation": {
                            "ephemeral_5m_input_tokens": own["write"],
                            "ephemeral_1h_input_tokens": 0,
                        },
                        "output_tokens": own["output"],
                        "requests": 1,
                        "server_tool_use": {"web_search_requests": 0},
                    },
                },
            )

    # --- The admin API, for a `Receiver`. It gives small pages, whatever the limit

    def answer(self, request):
        address = urlsplit(request.path)
        query = parse_qs(address.query)
        if KEY not in (
            request.headers["x-api-key"],
            (request.headers["authorization"] or "").removeprefix("Bearer "),
        ):
            return Answer(401, {"error": {"message": "Incorrect API key provided"}})
        report = {
            "/v1/organization/costs": self.openai_costs,
            "/v1/organization/usage/completions": self.openai_usage,
            "/v1/organizations/analytics/cost": self.anthropic_costs,
            "/v1/organizations/analytics/usage": self.anthropic_usage,
        }[address.path]
        rows = list(report("api_key_id" in query["group_by[]"]))
        if self.provider == "openai":
            starts = range(int(query["start_time"][0]), int(query["end_time"][0]), 86400)
            items = [
                {"object": "bucket", "start_time": start, "end_time": start + 86400}
                | {"results": [row for day, row in rows if day.timestamp() == start]}
                for start in starts
            ]
        elif "analytics-usage-cost-2026-08-24" not in (request.headers["anthropic-beta"] or ""):
            return Answer(404, {"error": {"message": "Not found"}})
        else:
            start, end = (datetime.fromisoformat(query[name][0]) for name in ("starting_at", "ending_at"))
            items = [
                {"starting_at": day.isoformat(), "ending_at": (day + timedelta(days=1)).isoformat(), **row}
                for day, row in rows
                if start <= day < end
            ]
        first = int(query.get("page", ["0"])[0])
        more = first + 11 < len(items)
        page = {"object": "page", "data": items[first : first + 11], "has_more": more}
        body = json.dumps(page | {"next_page": str(first + 11) if more else None})
        return Answer(200, body, {"Content-Type": "application/json"})

    # --- The console's files

    def cost_rows(self):
        if self.provider == "openai":
            for day, row in self.openai_costs():
                yield {
                    "start_time": int(day.timestamp()),
                    "start_time_iso": f"{day:%Y-%m-%dT%H:%M:%S}",
                    "amount_value": Decimal(str(row["amount"]["value"])) or "0E-6176",
                    "amount_currency": "usd",
                    **{
                        name: row.get(name)
                        for name in ("quantity", "quantity_unit", "line_item", "api_key_id")
                    },
                }
            yield {
                "start_time": int(NOVEMBER.timestamp()) + 20 * 86400,
                "start_time_iso": "2026-11-21T00:00:00",
            }
            return
        kinds = ("input_no_cache", "input_cache_read", "input_cache_write_5m", "output")
        for day, row in self.anthropic_costs():
            group = row["group"]
            yield {
                "usage_date_utc": f"{day:%Y-%m-%d}",
                "model": SHOWN.get(group.get("model", "")[:-9], "--"),
                "usage_type": "batch" if group.get("service_tier") == "batch" else "message",
                "token_type": dict(zip(TYPES["anthropic"], kinds, strict=True)).get(
                    group.get("token_type"), "--"
                ),
                "cost_usd": Decimal(row["cost"]["amount"]) / 100,
                "cost_type": group["cost_type"],
                "api_key": group["api_key_id"],
            }

    def usage_rows(self):
        for (day, model, batch, key), own in self.sums():
            names = (
                "input_tokens_no_cache",
                "input_tokens_cache_read",
                "input_tokens_cache_write_5m",
                "output_tokens",
            )
            yield {
                "usage_date_utc": f"{day:%Y-%m-%d}",
                "model_version": f"{model}-20251001",
                "api_key": key,
                "usage_type": "batch" if batch else "message",
                **{f"usage_{name}": own[kind] for name, kind in zip(names, KINDS, strict=True)},
            }


def as_csv(rows, **dialect):
    rows, text = list(rows), io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
