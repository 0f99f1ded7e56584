"""Reads a month's costs and usage from a provider's admin API. It gives all of them or none."""

import asyncio
import json
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import httpx

from turnmeter import outbound
from turnmeter.billing.lines import NUMBERS, Row
from turnmeter.config.files import variable
from turnmeter.config.values import BaseUrl, Secret, parse_flag
from turnmeter.errors import Rejected, UserError
from turnmeter.model.times import MINUTE, TimeRange

_ATTEMPTS = 5


async def fetch(provider: str, month: TimeRange, *, by_owner: bool) -> list[list[Row]]:
    """Reports are grouped by their owners and not filtered by them, so that a misspelt one is noticed."""
    key_name, url_name = f"{provider.upper()}_ADMIN_KEY", f"{provider.upper()}_BASE_URL"
    if not (given := variable(key_name)):
        raise UserError(f"Set {key_name} to an admin key, or give the console's CSV with --file.")
    key, query = parse_flag(key_name, given, Secret).get_secret_value(), dict[str, Any]()
    if provider == "openai":
        url, headers = "https://api.openai.com/v1", {"authorization": f"Bearer {key}"}
        first, last = map(int, month)
        query |= {"start_time": first, "end_time": last, "bucket_width": "1d", "limit": 31}
        routes = {"organization/costs": ["line_item"], "organization/usage/completions": ["model", "batch"]}
        owners = ["project_id", "api_key_id"]
    else:
        url, beta = "https://api.anthropic.com", "analytics-usage-cost-2026-08-24"
        headers = {"x-api-key": key, "anthropic-version": "2023-06-01", "anthropic-beta": beta}
        start, end = (f"{datetime.fromtimestamp(edge, UTC):%Y-%m-%dT%H:%M:%SZ}" for edge in month)
        query |= {"starting_at": start, "ending_at": end, "time_bucket_width": "1d", "limit": 1000}
        routes = {
            "v1/organizations/analytics/cost": ["model", "service_tier", "cost_type", "token_type"],
            "v1/organizations/analytics/usage": ["model", "service_tier"],
        }
        owners = ["workspace_id", "api_key_id"]
    url, reports = parse_flag(url_name, variable(url_name) or url, BaseUrl), []
    async with outbound.http_client(headers, outbound.tls_context(None, ""), timeout=None) as client:
        for route, groups in routes.items():
            asked = httpx.URL(f"{url}/{route}", params=query | {"group_by[]": groups + owners * by_owner})
            try:
                reports.append(await _report(client, asked, key_name, key))
            except Rejected as error:
                raise UserError(f"Cannot read {url}/{route}: {error}. Nothing was compared.") from None
    return reports


async def _report(client: httpx.AsyncClient, url: httpx.URL, key_name: str, key: str) -> list[Row]:
    rows, asked = list[Row](), set()
    while url not in asked:
        asked.add(url)
        content = await _get(client, url, key_name, key)
        try:
            page = json.loads(content, parse_float=Decimal)
            rows += (row for item in page["data"] for row in _rows_of(item))
            if not page["has_more"]:
                return rows
            url = url.copy_set_param("page", page["next_page"])
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            raise Rejected("its reply is not a page of that report") from None
    raise Rejected("its pages go round in a circle")


async def _get(client: httpx.AsyncClient, url: httpx.URL, key_name: str, key: str) -> bytes:
    wait = 0.0
    for attempt in range(1, _ATTEMPTS + 1):
        await asyncio.sleep(min(wait, 2 * MINUTE))
        wait = outbound.backoff(attempt, first=0.5)
        try:
            reply = await outbound.request(client, str(url), None, seconds=MINUTE, max_bytes=2**26)
        except (httpx.HTTPError, TimeoutError) as error:
            problem = outbound.describe(error)
            continue
        if reply.status == 200:
            return reply.content
        if reply.status in (401, 403):
            raise Rejected(f"it refused {key_name} with {reply.status}. That must be an admin key")
        problem = f"it answered {reply.status} {outbound.quoted(outbound.reason_in(reply), [key])}".strip()
        if reply.status < 500 and reply.status not in (408, 429):
            break
        wait = wait if (asked := outbound.retry_after(reply, time.time())) is None else asked
    raise Rejected(problem)


def _rows_of(item: Mapping[str, Any]) -> Iterator[Row]:
    """OpenAI's item is a day with its results. Anthropic's is one result, in two parts."""
    if "group" in item:
        start = datetime.fromisoformat(item["starting_at"])
        results = [item["group"] | (item.get("cost") or item["usage"])]
    else:
        start, results = datetime.fromtimestamp(item["start_time"], UTC), item["results"]
    return ({"day": start.astimezone(UTC).date(), **dict(_flat(result))} for result in results)


def _flat(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Decimal | str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{name}_")
        elif value not in (None, ""):
            yield prefix + name, Decimal(value) if prefix + name in NUMBERS else str(value)
