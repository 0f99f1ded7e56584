"""The limits. In the prose, `{{module:NAME unit}}` stands for the value of that constant."""

import re
from pkgutil import resolve_name

from turnmeter.alerts.figures import exact_duration


def _value(match: re.Match[str]) -> str:
    value = resolve_name(f"turnmeter.{match[1]}")
    if match[2] == "bytes":
        return f"{value // 2**20} MiB" if value >= 2**20 else f"{value // 2**10} KiB"
    return exact_duration(value) if match[2] == "seconds" else f"{value:,}"


def page(prose: str) -> str:
    return re.sub(r"\{\{(\S+?)(?: (bytes|seconds))?\}\}", _value, prose)
