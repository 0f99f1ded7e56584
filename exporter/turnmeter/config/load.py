"""Puts the settings together: flags override `TURNMETER_*` variables, which override the file."""

import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

from turnmeter.config.files import read_file, variable
from turnmeter.config.problems import describe_problems
from turnmeter.config.rules import DEFAULT_RULES
from turnmeter.config.settings import Settings
from turnmeter.errors import UserError

SESSION_BUDGET_RULE = "session-budget"
_PREFIX = "TURNMETER_"


class _Variables(BaseSettings, Settings):
    """Tells pydantic-settings which variables to look for."""


def load_settings(
    path: Path | None = None,
    *,
    parlant_url: str | None = None,
    session_budget: str | None = None,
    listen: str | None = None,
    database: str | None = None,
) -> Settings:
    if path is None and (named := os.environ.get(f"{_PREFIX}CONFIG")):
        path = Path(named)
    given = {key: value for key, value in (read_file(path) if path else {}).items() if _is_set(key, value)}
    origins: dict[str, str] = {}
    for key, value in _environment().items():
        nested = isinstance(value, dict) and isinstance(given.get(key), dict)
        given[key] = given[key] | value if nested else value
        origins[key] = _PREFIX + key.upper()
    for key, value in {"listen": listen, "database": database}.items():
        if value is not None:
            given[key], origins[key] = value, f"--{key}"
    if parlant_url is not None:
        _set_server(given, origins, parlant_url)
    if session_budget is not None:
        _add_budget(given, origins, session_budget)
    if "destinations" not in given and (webhook := variable("SLACK_WEBHOOK_URL")):
        given["destinations"] = [{"name": "slack", "type": "slack", "webhook_url": webhook}]
        origins["destinations[0].webhook_url"] = "SLACK_WEBHOOK_URL"
    return validate(given, origins, path)


def validate(given: dict[str, Any], origins: dict[str, str], path: Path | None = None) -> Settings:
    """`origins` names the flag or variable behind each field that did not come from the file at `path`."""
    try:
        return Settings.model_validate(given, context={"currency": str(given.get("currency", "USD")).upper()})
    except ValidationError as error:
        lines = describe_problems(error, given, origins)
        heading = f"The configuration in {path} is not valid:" if path else "The configuration is not valid:"
        raise UserError("\n  ".join([heading, *lines])) from None


def _is_set(key: str, value: object) -> bool:
    """A section with nothing under it, such as one whose lines are all commented out, is as if absent."""
    return value is not None or key not in Settings.model_fields or key == "api_token"


def _environment() -> dict[str, Any]:
    source = EnvSettingsSource(
        _Variables, env_prefix=_PREFIX, env_nested_delimiter="__", env_ignore_empty=True
    )
    for key in ("listen", "api_token", "database"):  # Plain text, which may also come from a file.
        source.env_vars = {
            name: value for name, value in source.env_vars.items() if name != _PREFIX.lower() + key
        }
    try:
        found = source()
    except SettingsError as error:
        name = _PREFIX + str(error).split('"')[1].upper()
        raise UserError(f"{name} must hold JSON, since this setting is a list or a group.") from None
    plain = {key: variable(_PREFIX + key.upper()) for key in ("listen", "api_token", "database")}
    return found | {key: value for key, value in plain.items() if value is not None}


def _set_server(given: dict[str, Any], origins: dict[str, str], url: str) -> None:
    """The flag names the only server. It keeps the other settings of a file's single server."""
    servers = given.get("servers")
    single = isinstance(servers, list) and len(servers) == 1 and isinstance(servers[0], dict)
    if servers and not single:
        raise UserError(
            "--parlant-url cannot be combined with several `servers`. Leave out one or the other."
        )
    server = {**(servers[0] if servers else {}), "url": url}
    if "api_key" not in server and (key := variable("PARLANT_ADMIN_API_KEY")):
        server["api_key"], origins["servers[0].api_key"] = key, "PARLANT_ADMIN_API_KEY"
    given["servers"], origins["servers[0].url"] = [server], "--parlant-url"


def _add_budget(given: dict[str, Any], origins: dict[str, str], limit: str) -> None:
    rules = given.get("rules", list(DEFAULT_RULES))
    if isinstance(rules, list):
        budget = {"name": SESSION_BUDGET_RULE, "kind": "spend", "per": "session", "limit": limit}
        given["rules"] = [*rules, budget]
        origins[f"rules[{len(rules)}].limit"] = origins[f"rules[{len(rules)}]"] = "--session-budget"
