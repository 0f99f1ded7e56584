"""Checks that need neither a server nor a ledger."""

from pathlib import Path

from turnmeter.config.load import misspelt_variables
from turnmeter.config.rules import SpendRule
from turnmeter.config.settings import Settings
from turnmeter.errors import UserError
from turnmeter.jobs import Probe
from turnmeter.model.turns import PUSH_SERVER
from turnmeter.sources.encoding import fetch_encoding
from turnmeter.sources.tokenizer import ENCODING, encoding_is_cached, encoding_path


def check_settings(settings: Settings, path: Path | None) -> list[Probe]:
    origin = f"{path} is valid." if path else "No file is named (--config), so defaults and variables apply."
    probes = [Probe("ok", f"{origin} Rules: {', '.join(rule.name for rule in settings.rules) or 'none'}.")]
    for name, meant in misspelt_variables().items():
        probes.append(Probe("warning", f"The variable {name} is not read.", f"Rename it to {meant}."))
    if not settings.servers:
        text = "No Parlant is configured, so only pushed usage is counted."
        probes.append(Probe("warning", text, "If you run one, add --parlant-url URL or `servers`."))
    servers = {PUSH_SERVER, *(server.name for server in settings.servers)}
    for rule in settings.rules:
        for name in sorted({*rule.match.server} - servers):
            text = f"The rule {rule.name} matches the server {name}, which is not configured."
            probes.append(Probe("warning", text, f"Choose from: {', '.join(sorted(servers))}."))
    if not any(isinstance(rule, SpendRule) for rule in settings.rules):
        fix = "Add a `spend` rule, unless `turnmeter serve` is given --session-budget."
        probes.append(Probe("warning", "No rule sets a budget.", fix))
    if settings.api_token is None and not settings.listen.is_loopback:
        text = f"On {settings.listen} only health and /metrics are served: no pages, API or pushed usage."
        probes.append(Probe("warning", text, "Set TURNMETER_API_TOKEN."))
    return probes


def check_tokenizer(fetch_from: str | None) -> Probe:
    if fetch_from is not None:
        try:
            fetch_encoding(fetch_from)
        except UserError as error:
            return Probe("problem", str(error), "--encoding-url URL fetches it from a mirror.")
    if encoding_is_cached():
        return Probe("ok", f"Tool results are sized with tiktoken's {ENCODING}, from {encoding_path()}.")
    return Probe(
        "warning",
        "Tool results are sized by an estimate. Billed tokens and their cost are not affected.",
        "Run `turnmeter doctor --fetch-encoding` (3.6 MB), then restart the service.",
    )
