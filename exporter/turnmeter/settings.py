"""The whole configuration. Flags override `TURNMETER_*` variables, which override the file."""

import difflib
import os
from pathlib import Path
from typing import Any, get_origin

from pydantic import ValidationError

from turnmeter.alerts.destinations.parlant import ParlantDestination
from turnmeter.alerts.settings import DEFAULT_RULES, AlertSettings
from turnmeter.config.files import describe_problems, fill_in, parse, read_file, variable
from turnmeter.config.values import Section
from turnmeter.errors import UserError

SESSION_BUDGET_RULE = "session-budget"
_PREFIX = "TURNMETER_"


class Settings(AlertSettings):
    """Each package takes the part that it needs: `CoreSettings`, or `AlertSettings` on top of that."""


_STRUCTURED = {
    key
    for key, field in Settings.model_fields.items()
    if get_origin(field.annotation) in (tuple, dict) or isinstance(field.default, Section)
}


def config_path(flag: Path | None) -> Path | None:
    named = os.environ.get(f"{_PREFIX}CONFIG")
    return flag or (Path(named) if named else None)


def load_settings(
    path: Path | None = None,
    *,
    parlant_url: str | None = None,
    session_budget: str | None = None,
    stop: bool = False,
    listen: str | None = None,
    database: str | None = None,
    otlp_grpc: str | None = None,
) -> Settings:
    path = config_path(path)
    given = fill_in(_without_empty(read_file(path))) if path else {}
    origins: dict[str, str] = {}
    _apply_variables(given, origins)
    for key, value in {"listen": listen, "database": database}.items():
        if value is not None:
            given[key], origins[key] = value, f"--{key}"
    if otlp_grpc is not None and isinstance(otlp := given.setdefault("otlp", {}), dict):
        otlp["grpc_listen"], origins["otlp.grpc_listen"] = otlp_grpc, "--otlp-grpc"
    if parlant_url is not None:
        _set_server(given, origins, parlant_url)
    if session_budget is not None:
        _add_budget(given, origins, session_budget, stop=stop)
    elif stop:
        raise UserError("--stop needs --session-budget. In a file, add `stop: true` to a `spend` rule.")
    server = _only_server(given)
    if server is not None and "api_key" not in server and (api_key := variable("PARLANT_ADMIN_API_KEY")):
        server["api_key"], origins["servers[0].api_key"] = api_key, "PARLANT_ADMIN_API_KEY"
    if "destinations" not in given and (webhook := variable("SLACK_WEBHOOK_URL")):
        given["destinations"] = [{"name": "slack", "type": "slack", "webhook_url": webhook}]
        origins["destinations[0].webhook_url"] = "SLACK_WEBHOOK_URL"
    return _with_parlant_stop(validate(given, origins, path))


def validate(given: dict[str, Any], origins: dict[str, str], path: Path | None = None) -> Settings:
    """`origins` names the flag or variable behind each field that did not come from the file at `path`."""
    currency = str(given.get("currency", "USD")).strip().upper()
    try:
        return Settings.model_validate(given, context={"currency": currency})
    except ValidationError as error:
        lines = describe_problems(Settings, error, given, origins)
    except OSError as error:
        lines = [f"ca_file: cannot be read: {error.strerror}"]
    heading = f"The configuration in {path} is not valid:" if path else "The configuration is not valid:"
    raise UserError("\n  ".join([heading, *lines]))


def _with_parlant_stop(settings: Settings) -> Settings:
    """Parlant asks for no allowance, so its sessions are stopped by a switch to manual mode."""
    is_wanted = settings.servers and any(rule.stops and rule.per_session for rule in settings.rules)
    if not is_wanted or any(each.stops_sessions for each in settings.destinations):
        return settings
    manual = ParlantDestination(name="parlant-stop", type="parlant", action="manual")
    return settings.model_copy(update={"destinations": (*settings.destinations, manual)})


def misspelt_variables() -> dict[str, str]:
    """Each with what was probably meant. They cannot be refused: Kubernetes adds its own with our prefix."""
    known = [name.upper() + end for name in Settings.model_fields for end in ("", "_FILE")] + ["CONFIG"]
    found = {}
    for name in sorted(os.environ):
        setting = name[len(_PREFIX) :].partition("__")[0]
        if name.upper().startswith(_PREFIX) and "_PORT" not in name and "_SERVICE_" not in name:
            close = difflib.get_close_matches(setting.upper(), known, 1, 0.8)
            if close and not (name.startswith(_PREFIX) and setting == close[0]):
                found[name] = _PREFIX + close[0]
    return found


def _without_empty(document: dict[str, Any]) -> dict[str, Any]:
    """A section whose lines are all commented out is as if absent. A blank token must not open the API."""
    return {
        key: "" if value is None else value
        for key, value in document.items()
        if value is not None or key not in Settings.model_fields or key == "api_token"
    }


def _apply_variables(given: dict[str, Any], origins: dict[str, str]) -> None:
    """`TURNMETER_THRESHOLDS` replaces a setting, and `TURNMETER_THRESHOLDS__RESULT_TOKENS` one key."""
    for key in Settings.model_fields:
        name = _PREFIX + key.upper()
        if (text := variable(name)) is not None:
            given[key], origins[key] = parse(text, name) if key in _STRUCTURED else text, name
        for longer, text in os.environ.items():
            if text and longer.startswith(f"{name}__"):
                if not isinstance(Settings.model_fields[key].default, Section):
                    raise UserError(f"{longer}: `{key}` can only be set as a whole, with {name}.")
                inner = longer.removeprefix(f"{name}__").lower()
                if isinstance(group := given.setdefault(key, {}), dict):
                    group[inner], origins[f"{key}.{inner}"] = text, longer


def _only_server(given: dict[str, Any]) -> dict[str, Any] | None:
    match given.get("servers"):
        case [dict() as server]:
            return server
    return None


def _set_server(given: dict[str, Any], origins: dict[str, str], url: str) -> None:
    """The flag names the only server. It keeps the other settings of a file's single server."""
    server = _only_server(given)
    if server is None and given.get("servers"):
        raise UserError(
            "--parlant-url cannot be combined with several `servers`. Leave out one or the other."
        )
    given["servers"], origins["servers[0].url"] = [{**(server or {}), "url": url}], "--parlant-url"


def _add_budget(given: dict[str, Any], origins: dict[str, str], limit: str, *, stop: bool) -> None:
    if limit[:1] in ("", "."):  # What a shell leaves of $2 and of $2.50.
        raise UserError("--session-budget: write it like 2.50. A shell swallows `$2` unless it is in '...'.")
    rules = given.get("rules", list(DEFAULT_RULES))
    if isinstance(rules, list):
        budget = {"name": SESSION_BUDGET_RULE, "kind": "spend", "per": "session"}
        given["rules"] = [*rules, {**budget, "limit": limit, "stop": stop}]
        origins[f"rules[{len(rules)}].limit"] = origins[f"rules[{len(rules)}]"] = "--session-budget"
