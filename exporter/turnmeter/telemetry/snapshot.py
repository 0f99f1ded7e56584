"""Every series as it stands in the ledger. A scrape and an OTLP export show the same snapshot."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from types import SimpleNamespace

from prometheus_client import Metric as Family
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from turnmeter import __version__
from turnmeter.config.settings import CoreSettings, Server
from turnmeter.ledger import exports, properties, sessions
from turnmeter.ledger.alerts import alert_gauges
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.exports import SPANS_WANTED, ExportHealth, admitted_labels, all_series, export_health
from turnmeter.ledger.servers import ServerRow, all_servers
from turnmeter.ledger.spend import agent_names, spend_by
from turnmeter.model.money import BILLION, decimal_text
from turnmeter.model.times import Period, period_of
from turnmeter.telemetry import metrics as m
from turnmeter.telemetry.metrics import METRICS, Metric, Point, by_metric
from turnmeter.telemetry.otlp.environment import SIGNALS
from turnmeter.telemetry.tally import LabelCap

_SPEND_GAUGES: dict[Period, Metric] = {"day": m.SPEND_TODAY, "month": m.SPEND_THIS_MONTH}
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def snapshot(tx: Transaction, settings: CoreSettings, now: float) -> list[Point]:
    totals, servers = list(_totals(tx)), all_servers(tx)
    return [
        *totals,
        *_spend(tx, settings, now, [point.labels for point in totals if point.metric is m.COST]),
        *_alerts(tx, now),
        *(point for row in servers.values() for point in _server_totals(row)),
        *(point for server in settings.servers for point in _health(server, servers.get(server.name), now)),
        *_exports(tx, now),
        _point(
            m.BACKLOG_AGE, max((_age(each.since, now) for each in sessions.changed(tx, limit=1)), default=0)
        ),
        _point(m.RELOAD_FAILING, bool(properties.get(tx, properties.RELOAD_PROBLEM))),
        _point(m.BUILD_INFO, 1, __version__, settings.currency),
    ]


def _point(metric: Metric, value: float, *labels: str, since: float | None = None) -> Point:
    return Point(metric, labels, (int(value) if isinstance(value, bool) else value,), since)


def _age(since: float | None, now: float) -> float:
    return 0 if since is None else round(max(now - since, 0), 3)


def _totals(tx: Transaction) -> Iterator[Point]:
    for (name, labels), series in all_series(tx).items():
        metric = METRICS[name]
        width = len(metric.bounds) + 2 if metric.bounds else 1
        yield Point(metric, labels, [series.slots.get(slot, 0) for slot in range(width)], series.since)


def _spend(
    tx: Transaction, settings: CoreSettings, now: float, known: list[tuple[str, ...]]
) -> Iterator[Point]:
    caps: dict[str, LabelCap] = {}
    for period, metric in _SPEND_GAUGES.items():
        costs = Counter(dict.fromkeys(known, 0))
        times = period_of(period, now, settings.zone)
        spent = spend_by(tx, ("server", "agent_id", "provider", "model"), times)
        names = agent_names(tx, {agent_id for _, agent_id, _, _ in spent})
        for (server, agent_id, *model), spend in spent.items():
            values = names.get((server, agent_id), agent_id), *model
            if server not in caps:
                caps[server] = LabelCap(admitted_labels(tx, server), limit=0)
            if spend.priced_charges:
                costs[server, *map(caps[server], metric.labels[1:], values)] += spend.cost
        yield from (_point(metric, cost, *labels) for labels, cost in costs.items())


def _alerts(tx: Transaction, now: float) -> Iterator[Point]:
    gauges = alert_gauges(tx)
    yield from (_point(m.BUDGET_USED, ratio, rule) for rule, ratio in gauges.budget_use.items())
    yield from (_point(m.ALERTS_FIRING, count, rule) for rule, count in gauges.firing.items())
    if not gauges.destinations:  # So that a panel reads zero, and not like Turnmeter being down.
        yield _point(m.DELIVERIES_WAITING, 0, "")
    for name, destination in gauges.destinations.items():
        yield _point(m.DELIVERIES_WAITING, destination.waiting, name)
        yield _point(m.DELIVERIES_AGE, _age(destination.oldest, now), name)
        yield _point(m.DELIVERIES_REFUSED, destination.refused, name)
        yield _point(m.DELIVERIES_EXPIRED, destination.expired, name)


def _server_totals(row: ServerRow) -> Iterator[Point]:
    yield _point(m.SERVER_FIRST_SEEN, row.first_seen, row.name)
    yield _point(m.SKIPPED_RECORDS, row.skipped_records, row.name, since=row.first_seen)
    yield _point(m.UNATTRIBUTED_TOKENS, row.unattributed_tokens, row.name, since=row.first_seen)
    yield _point(m.RECOVERED_TURNS, row.recovered_turns, row.name, since=row.first_seen)
    yield _point(m.UNMETERED_TURNS, row.totals.unmetered_turns, row.name)
    yield _point(m.LOWER_BOUND_TURNS, row.totals.lower_bound_turns, row.name)


def _health(server: Server, row: ServerRow | None, now: float) -> Iterator[Point]:
    """Only of servers that are configured: one that was removed is not down."""
    if row is None:
        yield _point(m.SERVER_UP, 0, server.name)
        return
    recent = row.last_poll is not None and now - row.last_poll < server.silent_after
    yield _point(m.SERVER_UP, recent and row.problem is None, server.name)
    yield _point(m.SERVER_READING_HISTORY, row.reading_history, server.name)
    if row.last_poll is not None:
        yield _point(m.SERVER_LAST_POLL, row.last_poll, server.name)
        yield _point(m.SERVER_LAST_POLL_AGE, _age(row.last_poll, now), server.name)
    if server.logs:
        yield _point(m.LOG_STREAM_CONNECTED, row.logs_connected(now), server.name)
        yield _point(
            m.LOG_STREAM_DISCONNECTED, row.log_disconnected_seconds, server.name, since=row.first_seen
        )


def _exports(tx: Transaction, now: float) -> Iterator[Point]:
    spans, since = exports.backlog(tx)
    yield _point(m.OUTBOX_SPANS, spans)
    yield _point(m.OUTBOX_AGE, 0 if properties.get(tx, SPANS_WANTED) == "no" else _age(since, now))
    known = {health.signal: health for health in export_health(tx)}
    for signal in SIGNALS:
        health = known.get(signal, ExportHealth(signal))
        yield _point(m.EXPORTS_FAILING, health.failing_since is not None, signal)
        yield _point(m.EXPORTS_ACCEPTED, health.accepted, signal)
        yield _point(m.EXPORTS_REFUSED, health.refused, signal)
        yield _point(m.EXPORTS_EXPIRED, health.expired, signal)


def scrape(ledger: Ledger, settings: CoreSettings, now: float) -> bytes:
    """Blocks. It raises LedgerUnavailable rather than show zeros."""
    with ledger.read() as tx:
        points = by_metric(snapshot(tx, settings, now))
    return generate_latest(SimpleNamespace(collect=lambda: map(_family, points, points.values())))


def _family(metric: Metric, points: Iterable[Point]) -> Family:
    if metric.kind != "histogram":
        kind = CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily
        numbers = kind(metric.prometheus_name, metric.help, labels=metric.labels)
        for point in points:
            numbers.add_metric(point.labels, point.slots[0] / metric.scale)
        return numbers
    histograms = HistogramMetricFamily(metric.prometheus_name, metric.help, labels=metric.labels)
    # Queries match `le` as text, so its spelling must never change.
    bounds = [*(decimal_text(bound * BILLION // metric.scale) for bound in metric.bounds), "+Inf"]
    for point in points:
        total, *counts = point.slots
        buckets = list(zip(bounds, accumulate(counts), strict=True))
        histograms.add_metric(point.labels, buckets, total / metric.scale)
    return histograms
