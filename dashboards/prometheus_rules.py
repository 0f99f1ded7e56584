"""The alarms as Prometheus rules."""

from typing import Any

from dashboards.alarms import ALARMS, Alarm
from dashboards.promql import INSTALLATION, Window, promql, with_ledger
from dashboards.queries import Level


def rules() -> dict[str, Any]:
    return {"groups": [{"name": "turnmeter", "rules": [_rule(alarm) for alarm in ALARMS]}]}


def _rule(alarm: Alarm) -> dict[str, Any]:
    labels = {label: f"{{{{ $labels.{label} }}}}" for label in alarm.query.by}
    return {
        "alert": alarm.name,
        "expr": _condition(alarm),
        **({"for": f"{alarm.minutes}m"} if isinstance(alarm.query, Level) else {}),
        "labels": {"severity": alarm.severity},
        "annotations": {"summary": alarm.summary.format(**labels), "description": alarm.fix},
    }


def _condition(alarm: Alarm) -> str:
    if alarm.comparison == "absent":  # One installation that was seen today, or else all of them.
        name, each = alarm.query.metric.prometheus_name, f"max by ({', '.join(INSTALLATION)})"
        seen = with_ledger(f"max_over_time({name}[1d])")
        return f"({each} ({seen}) unless {each} ({with_ledger(name)}))\nor on () absent({name})"
    window = Window(f"{alarm.minutes}m", str(60 * alarm.minutes))
    return f"{promql(alarm.query, window, variables=False)} {alarm.comparison} {alarm.threshold}"
