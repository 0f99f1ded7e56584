"""Every metric, declared once. The scrape, OTLP, the dashboards and the reference all read this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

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


def _declare(
    name: str, kind: MetricKind, unit: str, labels: str, help: str, bounds: tuple[int, ...] = ()
) -> Metric:
    metric = Metric(f"turnmeter.{name}", kind, unit, tuple(labels.split()), help, bounds)
    return METRICS.setdefault(metric.name, metric)


def _billionths(*amounts: float) -> tuple[int, ...]:
    return tuple(round(amount * BILLION) for amount in amounts)


_MODEL = "server agent provider model"

# --- Usage. History is left out of these.

TOKENS = _declare("tokens", "counter", "{token}", f"{_MODEL} kind", "Tokens used. The kinds do not overlap.")
REQUESTS = _declare("requests", "counter", "{request}", _MODEL, "Metered model requests.")
COST = _declare("cost", "counter", MONEY, _MODEL, "Cost of priced usage, tool charges included.")
ESTIMATED_COST = _declare(
    "estimated_cost", "counter", MONEY, _MODEL, "The part of the cost that rests on an assumption."
)
UNPRICED_TOKENS = _declare(
    "unpriced_tokens", "counter", "{token}", _MODEL, "Tokens that had no price, and so are in no cost."
)
TURNS = _declare("turns", "counter", "{turn}", "server agent", "Closed turns, with or without usage.")
SESSIONS = _declare(
    "sessions", "counter", "{session}", "server agent", "Sessions, as their first turn closes."
)
TURN_INPUT_TOKENS = _declare(
    "turn.input_tokens",
    "histogram",
    "{token}",
    "server agent",
    "Input tokens of a metered turn, cache reads and writes included.",
    tuple(500 * 2**power for power in range(13)),
)
TURN_OUTPUT_TOKENS = _declare(
    "turn.output_tokens",
    "histogram",
    "{token}",
    "server agent",
    "Output tokens of a metered turn, reasoning included.",
    tuple(25 * 2**power for power in range(12)),
)
TURN_CACHED_RATIO = _declare(
    "turn.cached_ratio",
    "histogram",
    "1",
    "server agent",
    "Cache reads over input, for each turn that had input.",
    _billionths(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1),
)
TURN_COST = _declare(
    "turn.cost",
    "histogram",
    MONEY,
    "server agent",
    "Cost of a turn in which something was priced.",
    _billionths(0.0001, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 100),
)
FINDINGS = _declare(
    "findings", "counter", "{finding}", "server kind tool", "Findings, by the tool or variable responsible."
)
TOOL_RESULT_TOKENS = _declare(
    "tool.result_tokens",
    "histogram",
    "{token}",
    "server tool lifespan",
    "Size of a tool result, where it is known.",
    (50, 100, 250, 500, 1000, 2000, 4000, 8000, 16_000, 64_000),
)
REPLAYED_TOKENS = _declare(
    "replayed_tokens",
    "counter",
    "{token}",
    "server tool",
    "Input spent on re-reading kept results (estimate).",
)
REPLAY_COST = _declare(
    "replay_cost", "counter", MONEY, "server tool", "Cost of re-reading kept results (estimate)."
)

PART_TOKENS = _declare(
    "part.tokens",
    "counter",
    "{token}",
    "server agent part",
    "Tokens of closed turns, by part of the bill (estimate).",
)
PART_COST = _declare(
    "part.cost",
    "counter",
    MONEY,
    "server agent part",
    "Cost of closed turns, by part of the bill (estimate).",
)
CACHE_LOSS_TOKENS = _declare(
    "cache_loss.tokens",
    "counter",
    "{token}",
    "server agent cause",
    "Input that missed a cache that had been filled.",
)
CACHE_LOSS_COST = _declare(
    "cache_loss.cost", "counter", MONEY, "server agent cause", "What that input cost above cache reads."
)

# --- Spend and alerts. History is included.

SPEND_TODAY = _declare(
    "spend.today", "gauge", MONEY, _MODEL, "Cost since midnight in the configured time zone."
)
SPEND_THIS_MONTH = _declare(
    "spend.this_month", "gauge", MONEY, _MODEL, "Cost since the month began in the configured time zone."
)
BUDGET_USED = _declare(
    "budget.used_ratio", "gauge", "1", "rule", "Spend over limit, for the subject that has used most of it."
)
ALERTS_FIRING = _declare("alerts.firing", "gauge", "{alert}", "rule", "Alerts that are firing.")
DELIVERIES_WAITING = _declare(
    "deliveries.waiting", "gauge", "{delivery}", "destination", "Deliveries that wait for a destination."
)
DELIVERIES_AGE = _declare(
    "deliveries.age", "gauge", "s", "destination", "How long the oldest delivery has waited; 0 if none waits."
)
DELIVERIES_REFUSED = _declare(
    "deliveries.refused", "counter", "{delivery}", "destination", "Deliveries that were refused for good."
)
DELIVERIES_EXPIRED = _declare(
    "deliveries.expired", "counter", "{delivery}", "destination", "Deliveries that grew too old to send."
)

# --- Turnmeter's own health.

BUILD_INFO = _declare("build_info", "gauge", "", "version currency", "Always 1.")
RELOAD_FAILING = _declare(
    "reload.failing", "gauge", "", "", "1 if the configuration was changed and could not be reloaded."
)
SERVER_UP = _declare("server.up", "gauge", "", "server", "1 if the latest poll worked and is recent.")
SERVER_LAST_POLL = _declare(
    "server.last_poll_timestamp", "gauge", "s", "server", "When a poll last worked. Absent until one has."
)
SERVER_LAST_POLL_AGE = _declare(
    "server.last_poll_age", "gauge", "s", "server", "How long ago a poll last worked."
)
SERVER_FIRST_SEEN = _declare(
    "server.first_seen_timestamp", "gauge", "s", "server", "When the server's counters began at zero."
)
SERVER_READING_HISTORY = _declare(
    "server.reading_history", "gauge", "", "server", "1 while the first read is under way."
)
LOG_STREAM_CONNECTED = _declare(
    "log_stream.connected", "gauge", "", "server", "1 if every log stream of the server is connected."
)
LOG_STREAM_DISCONNECTED = _declare(
    "log_stream.disconnected", "counter", "s", "server", "Time in which log frames may have been missed."
)
SKIPPED_RECORDS = _declare(
    "skipped_records", "counter", "{record}", "server", "Records that made no sense and were skipped."
)
REFUSAL_REASONS = {
    400: "unreadable",
    401: "unauthorized",
    403: "unauthorized",
    404: "wrong_path",
    413: "too_large",
    503: "unavailable",
}
REFUSED_EXPORTS = _declare(
    "received.refused",
    "counter",
    "{export}",
    "reason",
    "OTLP exports that Turnmeter refused. Senders retry only `unavailable`.",
)
REFUSED_REQUESTS = _declare(
    "brake.refusals", "counter", "{request}", "rule", "Requests that a `stop` rule refused."
)
UNATTRIBUTED_TOKENS = _declare(
    "unattributed_tokens", "counter", "{token}", "server", "Tokens in log frames of no known session."
)
RECOVERED_TURNS = _declare(
    "recovered_turns",
    "counter",
    "{turn}",
    "server",
    "Turns that the change feed missed and a later look found.",
)
UNMETERED_TURNS = _declare(
    "unmetered_turns", "gauge", "{turn}", "server", "Turns with no usage. Falls if their usage comes late."
)
LOWER_BOUND_TURNS = _declare(
    "lower_bound_turns", "gauge", "{turn}", "server", "Turns that may have used more than is stored."
)
BACKLOG_AGE = _declare(
    "backlog.age", "gauge", "s", "", "How long stored usage has waited to be explained, counted and exported."
)
OUTBOX_SPANS = _declare("outbox.spans", "gauge", "{span}", "", "Spans that wait for the OTLP receiver.")
OUTBOX_AGE = _declare(
    "outbox.age",
    "gauge",
    "s",
    "",
    "How long the oldest span has waited; 0 if none waits, or if export is off.",
)
EXPORTS_FAILING = _declare("exports.failing", "gauge", "", "signal", "1 if the latest OTLP request failed.")
EXPORTS_ACCEPTED = _declare(
    "exports.accepted", "counter", "{item}", "signal", "Spans or data points that the receiver accepted."
)
EXPORTS_REFUSED = _declare(
    "exports.refused",
    "counter",
    "{item}",
    "signal",
    "Spans or data points that the receiver refused for good.",
)
EXPORTS_EXPIRED = _declare(
    "exports.expired", "counter", "{item}", "signal", "Spans or data points that grew too old to send."
)
