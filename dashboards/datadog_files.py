"""The panels and alarms as a Datadog dashboard and monitors. Counters must arrive as counts."""

from typing import Any

from dashboards.alarms import Alarm
from dashboards.panels import DESCRIPTION, SECTIONS, TITLE, Panel
from dashboards.queries import VARIABLES, Level, Mean, Percentile, Rise, Selection, Share

_COLUMNS = 12
_PRIORITIES = {"critical": 2, "warning": 3, "info": 5}
_UNITS = {"ratio": "percent", "seconds": "second"}


def _query(query: Selection, *, variables: bool = True) -> str:
    tags = [f"${name}" for name in query.variables if variables]
    tags += [f"{sign}kind:{kind}" for sign, kind in (("", query.only_kind), ("!", query.but_kind)) if kind]
    series = f"{query.metric.name}{{{','.join(tags) or '*'}}}"
    series += f" by {{{','.join(query.by)}}}" if query.by else ""
    if isinstance(query, Level):
        # When the export moves to a replica on another host, the old host's series must not be added in.
        return f"sum:{series}.fill(null)" if query.sums else f"max:{series}"
    if isinstance(query, Percentile):
        return f"p{query.percent}:{series}"
    return f"avg:{series}" if isinstance(query, Mean) else f"sum:{series}.as_count()"


def datadog_dashboard(currency: str) -> dict[str, Any]:
    return {
        "title": TITLE,
        "description": DESCRIPTION,
        "layout_type": "ordered",
        "reflow_type": "fixed",
        "template_variables": [{"name": name, "prefix": name, "defaults": ["*"]} for name in VARIABLES],
        "widgets": _groups(currency),
    }


def _groups(currency: str) -> list[dict[str, Any]]:
    groups, top = [], 0
    for title, panels in SECTIONS.items():
        widgets, x, y = [], 0, 0
        for panel in panels:
            height = 2 if panel.form == "number" else 3
            layout = {"x": x, "y": y, "width": panel.width, "height": height}
            widgets.append({"definition": _widget(panel, currency), "layout": layout})
            x = (x + panel.width) % _COLUMNS
            y += 0 if x else height
        group = {"type": "group", "title": title, "layout_type": "ordered", "widgets": widgets}
        groups.append({"definition": group, "layout": {"x": 0, "y": top, "width": _COLUMNS, "height": y + 1}})
        top += y + 1
    return groups


def _widget(panel: Panel, currency: str) -> dict[str, Any]:
    query, over_time = panel.query, panel.form in ("bars", "lines")
    parts = {"a": query.part, "b": query.whole} if isinstance(query, Share) else {"a": query}
    expression = " / ".join(parts) + (" * 100" if panel.unit == "ratio" else "")
    if isinstance(query, Rise) and panel.form == "number":  # A counter that stands still is not sent.
        expression = f"default_zero({expression})"
    formula: dict[str, Any] = {"formula": expression}
    if panel.unit in _UNITS or (panel.unit, currency) == ("money", "USD"):
        unit = {"type": "canonical_unit", "unit_name": _UNITS.get(panel.unit, "dollar")}
        formula["number_format"] = {"unit": unit}
    elif panel.unit == "money":
        formula["number_format"] = {"unit": {"type": "custom_unit_label", "label": currency}}
    queries = [
        {"name": name, "data_source": "metrics", "query": _query(part)} for name, part in parts.items()
    ]
    request: dict[str, Any] = {"formulas": [formula], "queries": queries}
    if over_time:
        kind = "timeseries"
        request |= {
            "response_format": "timeseries",
            "display_type": "bars" if panel.form == "bars" else "line",
        }
    else:
        kind = "toplist" if query.by else "query_value"
        request |= _scalar(panel, queries)
    return {"type": kind, "title": panel.title, "description": panel.description, "requests": [request]}


def _scalar(panel: Panel, queries: list[dict[str, str]]) -> dict[str, Any]:
    aggregator = (
        "last" if isinstance(panel.query, Level) else "avg" if isinstance(panel.query, Mean) else "sum"
    )
    request: dict[str, Any] = {
        "response_format": "scalar",
        "queries": [query | {"aggregator": aggregator} for query in queries],
    }
    if panel.query.by:
        request["sort"] = {"count": 10, "order_by": [{"type": "formula", "index": 0, "order": "desc"}]}
    if panel.unit == "state":
        request["conditional_formats"] = [{"comparator": "<", "value": 1, "palette": "white_on_red"}]
    elif panel.red_from:
        value = panel.red_from * (100 if panel.unit == "ratio" else 1)
        request["conditional_formats"] = [{"comparator": ">=", "value": value, "palette": "white_on_red"}]
    return request


def datadog_monitor(alarm: Alarm) -> dict[str, Any]:
    absent = alarm.comparison == "absent"
    comparison = "<" if absent else alarm.comparison
    # A level must be past its threshold for the whole window.
    across = ("max" if comparison == "<" else "min") if isinstance(alarm.query, Level) else "sum"
    series = _query(alarm.query, variables=False)
    summary = alarm.summary.format(**{label: f"{{{{{label}.name}}}}" for label in alarm.query.by})
    return {
        "name": f"{alarm.name}: {summary}",
        "type": "query alert",
        "query": f"{across}(last_{alarm.minutes}m):{series} {comparison} {alarm.threshold}",
        "message": f"{{{{^is_recovery}}}}{summary} {alarm.fix}{{{{/is_recovery}}}}",
        "tags": ["service:turnmeter"],
        "priority": _PRIORITIES[alarm.severity],
        "options": {
            "thresholds": {"critical": alarm.threshold},
            "require_full_window": False,
            "on_missing_data": "show_and_notify_no_data" if absent else "default",
        },
    }
