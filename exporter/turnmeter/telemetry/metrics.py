"""Every metric, declared once. The scrape, OTLP, the dashboards and the reference all read this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, get_args

from turnmeter.model.money import BILLION

MONEY = "{currency}"  # Stands for the ledger's currency, as in `{USD}`.
OTHER = "other"
TOKEN_KINDS = ("uncached_input", "cache_read", "cache_write", "output")

MetricKind = Literal["counter", "gauge", "histogram"]


@dataclass(frozen=True, slots=True, eq=False)
class Metric:
    name: str  # As OTLP spells it.
    kind: MetricKind
    unit: str
    labels: tuple[str, ...]
    help: str
    bounds: tuple[int, ...] = ()  # In stored units. Buckets are stored by position: never change these.

    @property
    def scale(self) -> int:
        """Stored units in one `unit`. Sums stay whole numbers, so that they never drift."""
        return BILLION if self.unit == MONEY or (self.unit == "1" and self.kind == "histogram") else 1

    def unit_in(self, currency: str) -> str:
        return f"{{{currency}}}" if self.unit == MONEY else self.unit

    @property
    def prometheus_name(self) -> str:
        """What Prometheus makes of the OTLP name too, so one dashboard serves a scrape and a push."""
        unit = "_seconds" if self.unit == "s" else ""
        return self.name.replace(".", "_") + unit + ("_total" if self.kind == "counter" else "")


class Point(NamedTuple):
    """The value of one series."""

    metric: Metric
    labels: tuple[str, ...]
    slots: Sequence[float]  # In stored units: the value, or a histogram's sum and then each bucket's count.
    start: float | None = None  # When it began to count, if the ledger knows.
    time: float = 0  # When it was read. Only OTLP states that.


def by_metric(points: Iterable[Point]) -> dict[Metric, list[Point]]:
    grouped: dict[Metric, list[Point]] = {}
    for point in points:
        grouped.setdefault(point.metric, []).append(point)
    return grouped


METRICS: dict[str, Metric] = {}


class _By:
    """Declares metrics that have these labels."""

    def __init__(self, labels: str) -> None:
        self._labels = tuple(labels.split())
        self.counter, self.gauge, self.histogram = (partial(self._add, kind) for kind in get_args(MetricKind))

    def _add(self, kind: MetricKind, name: str, unit: str, help: str, bounds: tuple[int, ...] = ()) -> Metric:
        metric = Metric(f"turnmeter.{name}", kind, unit, self._labels, help, bounds)
        return METRICS.setdefault(metric.name, metric)


def _billionths(*amounts: float) -> tuple[int, ...]:
    return tuple(round(amount * BILLION) for amount in amounts)


_whole, _rule, _destination, _signal = _By(""), _By("rule"), _By("destination"), _By("signal")
_server, _agent, _tool = _By("server"), _By("server agent"), _By("server tool")
_model, _part, _cause = (_By(f"server agent {more}") for more in ("provider model", "part", "cause"))

# --- Usage. History is left out of these.

TOKENS = _By("server agent provider model kind").counter(
    "tokens", "{token}", "Tokens used. The kinds do not overlap."
)
REQUESTS = _model.counter("requests", "{request}", "Metered model requests.")
COST = _model.counter("cost", MONEY, "Cost of priced usage, tool charges included.")
ESTIMATED_COST = _model.counter("estimated_cost", MONEY, "The part of the cost that rests on an assumption.")
UNPRICED_TOKENS = _model.counter(
    "unpriced_tokens", "{token}", "Tokens that had no price, and so are in no cost."
)
TURNS = _agent.counter("turns", "{turn}", "Closed turns, with or without usage.")
SESSIONS = _agent.counter("sessions", "{session}", "Sessions, as their first turn closes.")
TURN_INPUT_TOKENS = _agent.histogram(
    "turn.input_tokens",
    "{token}",
    "Input tokens of a metered turn, cache reads and writes included.",
    tuple(500 * 2**power for power in range(13)),
)
TURN_OUTPUT_TOKENS = _agent.histogram(
    "turn.output_tokens",
    "{token}",
    "Output tokens of a metered turn, reasoning included.",
    tuple(25 * 2**power for power in range(12)),
)
TURN_CACHED_RATIO = _agent.histogram(
    "turn.cached_ratio",
    "1",
    "Cache reads over input, for each turn that had input.",
    _billionths(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1),
)
TURN_COST = _agent.histogram(
    "turn.cost",
    MONEY,
    "Cost of a turn in which something was priced.",
    _billionths(0.0001, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 100),
)
FINDINGS = _By("server kind tool").counter(
    "findings", "{finding}", "Findings, by the tool or variable responsible."
)
TOOL_RESULT_TOKENS = _By("server tool lifespan").histogram(
    "tool.result_tokens",
    "{token}",
    "Size of a tool result, where it is known.",
    (50, 100, 250, 500, 1000, 2000, 4000, 8000, 16_000, 64_000),
)
REPLAYED_TOKENS = _tool.counter(
    "replayed_tokens", "{token}", "Input spent on re-reading kept results (estimate)."
)
REPLAY_COST = _tool.counter("replay_cost", MONEY, "Cost of re-reading kept results (estimate).")

PART_TOKENS = _part.counter(
    "part.tokens", "{token}", "Tokens of closed turns, by part of the bill (estimate)."
)
PART_COST = _part.counter("part.cost", MONEY, "Cost of closed turns, by part of the bill (estimate).")
CACHE_LOSS_TOKENS = _cause.counter(
    "cache_loss.tokens", "{token}", "Input that missed a cache that had been filled."
)
CACHE_LOSS_COST = _cause.counter("cache_loss.cost", MONEY, "What that input cost above cache reads.")

# --- Spend and alerts. History is included.

SPEND_TODAY = _model.gauge("spend.today", MONEY, "Cost since midnight in the configured time zone.")
SPEND_THIS_MONTH = _model.gauge(
    "spend.this_month", MONEY, "Cost since the month began in the configured time zone."
)
BUDGET_USED = _rule.gauge(
    "budget.used_ratio", "1", "Spend over limit, for the subject that has used most of it."
)
ALERTS_FIRING = _rule.gauge("alerts.firing", "{alert}", "Alerts that are firing.")
DELIVERIES_WAITING = _destination.gauge(
    "deliveries.waiting", "{delivery}", "Deliveries that wait for a destination."
)
DELIVERIES_AGE = _destination.gauge(
    "deliveries.age", "s", "How long the oldest delivery has waited; 0 if none waits."
)
DELIVERIES_REFUSED = _destination.counter(
    "deliveries.refused", "{delivery}", "Deliveries that were refused for good."
)
DELIVERIES_EXPIRED = _destination.counter(
    "deliveries.expired", "{delivery}", "Deliveries that grew too old to send."
)

# --- Turnmeter's own health.

BUILD_INFO = _By("version currency").gauge("build_info", "", "Always 1.")
RELOAD_FAILING = _whole.gauge(
    "reload.failing", "", "1 if the configuration was changed and could not be reloaded."
)
SERVER_UP = _server.gauge("server.up", "", "1 if the latest poll worked and is recent.")
SERVER_LAST_POLL = _server.gauge(
    "server.last_poll_timestamp", "s", "When a poll last worked. Absent until one has."
)
SERVER_LAST_POLL_AGE = _server.gauge("server.last_poll_age", "s", "How long ago a poll last worked.")
SERVER_FIRST_SEEN = _server.gauge(
    "server.first_seen_timestamp", "s", "When the server's counters began at zero."
)
SERVER_READING_HISTORY = _server.gauge("server.reading_history", "", "1 while the first read is under way.")
LOG_STREAM_CONNECTED = _server.gauge(
    "log_stream.connected", "", "1 if every log stream of the server is connected."
)
LOG_STREAM_DISCONNECTED = _server.counter(
    "log_stream.disconnected", "s", "Time in which log frames may have been missed."
)
SKIPPED_RECORDS = _server.counter(
    "skipped_records", "{record}", "Records that made no sense and were skipped."
)
REFUSAL_REASONS = {
    400: "unreadable",
    401: "unauthorized",
    403: "unauthorized",
    404: "wrong_path",
    413: "too_large",
    503: "unavailable",
}
REFUSED_EXPORTS = _By("reason").counter(
    "received.refused", "{export}", "OTLP exports that Turnmeter refused. Senders retry only `unavailable`."
)
REFUSED_REQUESTS = _rule.counter("brake.refusals", "{request}", "Requests that a `stop` rule refused.")
UNATTRIBUTED_TOKENS = _server.counter(
    "unattributed_tokens", "{token}", "Tokens in log frames of no known session."
)
RECOVERED_TURNS = _server.counter(
    "recovered_turns", "{turn}", "Turns that the change feed missed and a later look found."
)
UNMETERED_TURNS = _server.gauge(
    "unmetered_turns", "{turn}", "Turns with no usage. Falls if their usage comes late."
)
LOWER_BOUND_TURNS = _server.gauge(
    "lower_bound_turns", "{turn}", "Turns that may have used more than is stored."
)
BACKLOG_AGE = _whole.gauge(
    "backlog.age", "s", "How long stored usage has waited to be explained, counted and exported."
)
OUTBOX_SPANS = _whole.gauge("outbox.spans", "{span}", "Spans that wait for the OTLP receiver.")
OUTBOX_AGE = _whole.gauge(
    "outbox.age", "s", "How long the oldest span has waited; 0 if none waits, or if export is off."
)
EXPORTS_FAILING = _signal.gauge("exports.failing", "", "1 if the latest OTLP request failed.")
EXPORTS_ACCEPTED = _signal.counter(
    "exports.accepted", "{item}", "Spans or data points that the receiver accepted."
)
EXPORTS_REFUSED = _signal.counter(
    "exports.refused", "{item}", "Spans or data points that the receiver refused for good."
)
EXPORTS_EXPIRED = _signal.counter(
    "exports.expired", "{item}", "Spans or data points that grew too old to send."
)
