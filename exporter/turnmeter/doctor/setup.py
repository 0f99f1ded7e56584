"""Checks that need neither a server nor a ledger."""

from pathlib import Path

from turnmeter.jobs import CheckResult
from turnmeter.settings import Settings, misspelt_variables
from turnmeter.sources.kinds import SOURCES


def check_settings(settings: Settings, path: Path | None) -> list[CheckResult]:
    origin = f"{path} is valid." if path else "No file is named (--config), so defaults and variables apply."
    results = [
        CheckResult("ok", f"{origin} Rules: {', '.join(rule.name for rule in settings.rules) or 'none'}.")
    ]
    for name, meant in misspelt_variables().items():
        results.append(CheckResult("warning", f"The variable {name} is not read.", f"Rename it to {meant}."))
    if not settings.servers:
        text = "No Parlant is configured, so only spans and pushed usage are counted."
        results.append(CheckResult("warning", text, "If you run one, add --parlant-url URL or `servers`."))
    servers = {name for source in SOURCES for name in source.servers(settings)}
    for rule in settings.rules:
        for name in sorted({*rule.match.server} - servers):
            text = f"The rule {rule.name} matches the server {name}, which is not configured."
            results.append(CheckResult("warning", text, f"Choose from: {', '.join(sorted(servers))}."))
    if not any(rule.measure for rule in settings.rules):
        fix = "Add a `spend` rule, unless `turnmeter serve` is given --session-budget."
        results.append(CheckResult("warning", "No rule sets a budget.", fix))
    if settings.api_token is None and not settings.listen.is_loopback:
        text = f"On {settings.listen} only health and /metrics are served: no pages, API, spans or pushes."
        results.append(CheckResult("warning", text, "Set TURNMETER_API_TOKEN."))
    return results
