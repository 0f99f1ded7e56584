"""Queries as PromQL.

Every replica shows the same ledger, so a query first takes the `max` across replicas and only then sums.

Counters come from the ledger and never reset, so a rise is a plain difference. `increase()` would
extrapolate, and would miss the first value of a series: a tool's first payload-cap failure, for one.
"""

from typing import NamedTuple

from dashboards.queries import Level, Mean, Percentile, Query, Selection, Share
from turnmeter.telemetry.metrics import SERVER_FIRST_SEEN

INSTALLATION = ("job", "namespace", "ledger")  # Replicas share these, and separate ledgers differ in one.
_RESTART = "15m"  # A gap in the samples of up to this long loses nothing.


class Window(NamedTuple):
    duration: str
    seconds: str


RANGE = Window("$__range", "$__range_s")
INTERVAL = Window("$__interval", "$__interval_ms / 1000")


def promql(query: Query, window: Window, *, variables: bool = True) -> str:
    """Without `variables`, for a rule, the result keeps the labels of the installation."""
    if isinstance(query, Share):
        return f"{promql(query.part, window)}\n/\n({promql(query.whole, window)} > 0)"
    by = query.by if variables else (*INSTALLATION, *query.by)

    def rise(suffix: str, *more: str) -> str:
        return _over("sum", (*by, *more), _rise(query, _selector(query, suffix, variables), more, window))

    if isinstance(query, Level):
        series = with_ledger(_selector(query, "", variables))
        return (
            _over("sum", by, _over("max", _identity(query), series))
            if query.sums
            else _over("max", by, series)
        )
    if isinstance(query, Mean):
        return f"{rise('_sum')}\n/\n({rise('_count')} > 0)"
    if isinstance(query, Percentile):
        return f"histogram_quantile({query.percent / 100}, {rise('_bucket', 'le')})"
    return rise("")


def with_ledger(expression: str) -> str:
    """Over OTLP, `instance` is the ledger's own UUID. In a scrape it is an address, which gives no label."""
    return f'label_replace({expression}, "ledger", "$1", "instance", "([0-9a-f-]{{36}})")'


def _over(operator: str, labels: tuple[str, ...], expression: str) -> str:
    return f"{operator} by ({', '.join(labels)}) ({expression})" if labels else f"{operator}({expression})"


def _identity(query: Selection) -> tuple[str, ...]:
    return *INSTALLATION, *query.metric.labels


def _selector(query: Selection, suffix: str, variables: bool) -> str:
    matchers = [f'{name}=~"${name}"' for name in query.variables if variables]
    matchers += [
        f'kind{sign}"{kind}"' for sign, kind in (("=", query.only_kind), ("!=", query.but_kind)) if kind
    ]
    return query.metric.prometheus_name + suffix + (f"{{{', '.join(matchers)}}}" if matchers else "")


def _rise(query: Selection, series: str, more: tuple[str, ...], window: Window) -> str:
    """The latest value, less the value before the window.

    A series with no earlier value began at zero if Prometheus was watching then, or if its server is newer
    than the window. Otherwise it may be old, and only what it gained since its first sample counts.
    """
    labels, span = (*_identity(query), *more), window.duration
    latest = _over("max", labels, with_ledger(f"max_over_time({series}[{span}])"))
    starts = [_over("max", labels, with_ledger(f"max_over_time({series}[{_RESTART}] offset {span})"))]
    if "server" in labels:
        born = SERVER_FIRST_SEEN.prometheus_name
        known = f"max_over_time({born}[{_RESTART}] offset {span}) or {born} > time() - {window.seconds}"
        starts.append(f"0 * {latest}\n      and on ({', '.join(INSTALLATION)}, server) {with_ledger(known)}")
    starts.append(_over("min", labels, with_ledger(f"min_over_time({series}[{span}])")))
    start = "\n    or ".join(starts)
    return f"clamp_min(\n  {latest}\n  - (\n    {start}\n  ),\n0)"  # It falls if a backup is restored.
