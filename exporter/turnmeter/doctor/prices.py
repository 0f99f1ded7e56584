"""Finds what has no price or only an estimate, and writes the YAML that would give a model a price."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

import yaml

from turnmeter.errors import UserError
from turnmeter.jobs import CheckResult, ok, problem, warning
from turnmeter.ledger.charges import Estimate, ModelUse
from turnmeter.model.money import money_text
from turnmeter.model.usage import (
    TOOL_PROVIDER,
    UNKNOWN,
    Assumption,
    ModelUsage,
    Usage,
    assumption_text,
    is_embedder,
)
from turnmeter.model.wording import counted, printable
from turnmeter.pricing import catalog
from turnmeter.pricing.catalog import DOWNLOAD
from turnmeter.pricing.pricer import Pricer
from turnmeter.settings import Settings
from turnmeter.sources.parlant.turns import split_model

PLACEHOLDER = "FILL_IN"  # No number, so the configuration is refused until it is replaced. Zero means free.
_MOST_LISTED = 50
_FRESH_FOR = timedelta(days=60)
_THEN_REPRICE = "under `prices`, then run `turnmeter reprice` (docs/pricing.md)."
_ESTIMATE_FIXES: dict[str, str] = {
    Assumption.FIELD: "If the provider bills it, push the cost in `usage.cost`, or upgrade Turnmeter.",
    Assumption.CACHE: (
        "Ask for usage on streams (`include_usage`), "
        "or use an instrumentation that reports the cache (docs/frameworks.md)."
    ),
    Assumption.CACHE_WRITE: "Instrument the provider's SDK as well, which adds it (docs/frameworks.md).",
    Assumption.DROPPED: "Set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000 for the agent, or switch content off.",
    Assumption.TIER: f"Give the model `service_tiers` {_THEN_REPRICE}",
    Assumption.REGION: f"Give the model `regions` {_THEN_REPRICE}",
    Assumption.UNIT: f"Give the model that rate or fee {_THEN_REPRICE}",
    Assumption.RELEASE: f"Use a newer catalog, or add the model {_THEN_REPRICE}",
    Assumption.SELLER: f"Add the model {_THEN_REPRICE}",
}


def check_prices(
    settings: Settings, sampled: list[ModelUse], stored: list[ModelUse], now: float
) -> tuple[list[CheckResult], str]:
    """`sampled` is what the servers showed just now, and `stored` what the ledger holds without a cost."""
    pricer = Pricer(settings)
    defaults = [
        ModelUse(ModelUsage(*split_model(server.default_model), Usage(1, 1, output_tokens=1)), now)
        for server in settings.servers
        if server.default_model
    ]
    uses = [use for use in (*stored, *sampled, *defaults) if use.used.usage.tokens]
    lacking = [use for use in uses if pricer.charge(*use).cost is None]
    unpriced = _by_key(pricer, lacking)
    priced = _by_key(pricer, uses).keys() - unpriced.keys()
    results = [ok(f"Priced: {_names(sorted(priced))}.")] if priced else []
    if waiting := _by_key(pricer, stored).keys() - unpriced.keys():
        text = f"The ledger has charges of {_names(sorted(waiting))} from before there was a price."
        results.append(warning(text, "The service fills them in once it has loaded this configuration."))
    if unnamed := sum(use.used.usage.tokens for use in lacking if not _can_be_priced(use.used)):
        text = f"{counted(unnamed, 'token')} cannot be priced, since the source named no model."
        fix = f"If they are all of one model, give its rates in `prices` under the name `{UNKNOWN}`."
        on_parlant = " For Parlant's new turns, set `default_model` or, on 3.3, install the plug-in."
        results.append(warning(text, fix + on_parlant * bool(settings.servers)))
    if unpriced:
        text = f"No price for {_names(list(unpriced))}. Costs and money budgets leave out such usage."
        results.append(problem(text, " ".join(_fixes(settings))))
    nothing = ok("Neither the ledger nor a recent usage record names a model without a price.")
    return results or [nothing], _as_yaml(unpriced, heading=not settings.prices) if unpriced else ""


def check_catalog(settings: Settings, now: float) -> CheckResult:
    try:
        listed = catalog.open_catalog(settings.price_catalog)
    except UserError as error:
        return problem(str(error))
    text = f"List prices are from {listed.name}, dated {listed.date or 'unknown'}."
    if listed.date is None or (age := datetime.fromtimestamp(now, UTC).date() - listed.date) <= _FRESH_FOR:
        return ok(text)
    fix = f"Upgrade genai-prices, or save {DOWNLOAD} and set `price_catalog` to the file."
    return warning(f"{text} That is {age.days:,} days ago, and prices may have changed.", fix)


def check_estimates(estimates: list[Estimate], currency: str) -> Iterator[CheckResult]:
    """One line for each assumption, the most expensive first."""
    costs: Counter[str] = Counter()
    models: defaultdict[str, set[str]] = defaultdict(set)
    for estimate in estimates:
        for code in estimate.assumptions:
            costs[code] += estimate.cost
            models[code].add(estimate.model)
    for code, cost in costs.most_common(_MOST_LISTED):
        spent = f"{money_text(cost, currency)} of the last 30 days ({_names(sorted(models[code]))})"
        fix = _ESTIMATE_FIXES.get(code.partition(":")[0], "")
        yield warning(f"{spent} is an estimate: {printable(assumption_text(code))}.", fix)


def _can_be_priced(used: ModelUsage) -> bool:
    return used.model != UNKNOWN and used.provider != TOOL_PROVIDER


def _by_key(pricer: Pricer, uses: Iterable[ModelUse]) -> dict[str, Usage]:
    """By the key that `prices` would need, the most used first."""
    sums: dict[str, Usage] = {}
    for used, _ in uses:
        if _can_be_priced(used):
            key = next(pricer.setting_keys(used.provider, used.model))
            sums[key] = sums.get(key, Usage()).plus(used.usage)
    return dict(sorted(sums.items(), key=lambda item: (-item[1].tokens, item[0])))


def _names(keys: list[str]) -> str:
    # A line break in a name must not start a line of the checkup.
    shown = ", ".join(key if key.isprintable() else json.dumps(key) for key in keys[:_MOST_LISTED])
    return f"{shown} and {len(keys) - _MOST_LISTED:,} more" if len(keys) > _MOST_LISTED else shown


def _fixes(settings: Settings) -> Iterator[str]:
    again = "under `prices`, in place of any entry of the same name,"
    place = again if settings.prices else "to the configuration,"
    yield f"Add the lines below {place} and replace each {PLACEHOLDER}"
    yield f"with {settings.currency} per million tokens (0 if it is free)."
    if catalog.CURRENCY not in (settings.currency, *settings.exchange_rates):
        yield f"Or give `exchange_rates` a rate for {catalog.CURRENCY}, which brings in the list prices."
    else:
        yield "For a proxy that charges a known provider's prices, use `providers` instead (docs/pricing.md)."


def _as_yaml(unpriced: dict[str, Usage], *, heading: bool) -> str:
    lines = ["prices:"] if heading else []
    for key, usage in list(unpriced.items())[:_MOST_LISTED]:
        wanted = {
            "input": True,
            "cache_read": usage.cache_read_tokens,
            "cache_write": usage.cache_write_tokens,
            "cache_write_1h": usage.cache_write_1h_tokens,
            "output": usage.output_tokens or not is_embedder(key),
        }
        rates = ", ".join(f"{name}: {PLACEHOLDER}" for name, used in wanted.items() if used)
        name = yaml.safe_dump(key, default_style='"', width=10**6).strip()
        # YAML allows a key of over 1,024 characters only in its long form.
        lines += [f"  {name}: {{{rates}}}"] if len(name) < 1000 else [f"  ? {name}", f"  : {{{rates}}}"]
    return "\n".join(lines)
