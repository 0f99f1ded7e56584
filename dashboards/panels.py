"""The dashboard's content. Grafana and Datadog both show exactly this."""

from typing import Literal, NamedTuple

from dashboards.queries import Level, Mean, Percentile, Query, Rise, Share
from turnmeter.telemetry import metrics as m

TITLE = "Turnmeter"
DESCRIPTION = "What agents spend, how their turns grow, and which tools are to blame."

# `number` and `ranking` cover the whole time range. `bars` are stacked; `lines` are not.
Form = Literal["number", "ranking", "bars", "lines"]
Unit = Literal["money", "count", "ratio", "seconds", "state"]


class Panel(NamedTuple):
    title: str
    form: Form
    unit: Unit
    width: int  # In twelfths.
    query: Query
    description: str
    red_from: float | None = None


AGENT, TOOL, SERVER, SIGNAL = ("agent",), ("tool",), ("server",), ("signal",)
_LEDGER = "Exact, from the ledger, in Turnmeter's time zone and with history. The time range does not apply."
_PER_SESSION = "Spend over the sessions that began. Choose a time range much longer than a session."


def _cached(by: tuple[str, ...]) -> Share:
    return Share(Rise(m.TOKENS, by, only_kind="cache_read"), Rise(m.TOKENS, by, but_kind="output"))


def _per_session(by: tuple[str, ...]) -> Share:
    return Share(Rise(m.COST, by), Rise(m.SESSIONS, by))


def _findings(kind: str) -> Rise:
    return Rise(m.FINDINGS, TOOL, only_kind=kind)


# fmt: off
SECTIONS: dict[str, list[Panel]] = {
    "Spend and budgets": [
        Panel("Spend today", "number", "money", 3, Level(m.SPEND_TODAY), _LEDGER),
        Panel("Spend this month", "number", "money", 3, Level(m.SPEND_THIS_MONTH), _LEDGER),
        Panel("Unpriced tokens", "number", "count", 3, Rise(m.UNPRICED_TOKENS),
              "Above zero, spend is too low: add the model to `prices`.", red_from=1),
        Panel("Firing alerts", "number", "count", 3, Level(m.ALERTS_FIRING),
              "Alerts of Turnmeter's own rules. Its overview page lists them.", red_from=1),
        Panel("Spend by agent", "bars", "money", 6, Rise(m.COST, AGENT),
              "Cost stored in each bar's time, tool charges included."),
        Panel("Spend by model", "bars", "money", 6, Rise(m.COST, ("model",)),
              "Cost stored in each bar's time. A tool charge shows under its category."),
        Panel("Budget used", "ranking", "ratio", 4, Level(m.BUDGET_USED, ("rule",)),
              "For each spend rule, the subject that has used most of its limit.", red_from=1),
        Panel("This month by agent", "ranking", "money", 4, Level(m.SPEND_THIS_MONTH, AGENT), _LEDGER),
        Panel("Mean cost of a turn", "lines", "money", 4, Mean(m.TURN_COST, AGENT),
              "Turns with no usage or no price stay out of the mean."),
    ],
    "Where the money goes": [
        Panel("Sessions", "number", "count", 3, Rise(m.SESSIONS), "Sessions that began in the time range."),
        Panel("Cost of a session", "number", "money", 3, _per_session(()), _PER_SESSION),
        Panel("Cache loss", "number", "money", 3, Rise(m.CACHE_LOSS_COST),
              "What cache misses cost above cache reads. It is a part of spend."),
        Panel("Estimated spend", "number", "money", 3, Rise(m.ESTIMATED_COST),
              "The part of spend that rests on an assumption. `turnmeter doctor` names each."),
        Panel("Spend by part of the bill", "bars", "money", 6, Rise(m.PART_COST, ("part",)),
              "The parts do not overlap, so a bar's height is the cost of the turns that closed."),
        Panel("Cache loss by cause", "bars", "money", 6, Rise(m.CACHE_LOSS_COST, ("cause",)),
              "An edit, a change of tools or model, a pause longer than the cache lives, or unknown."),
        Panel("Cost of a session by agent", "ranking", "money", 6, _per_session(AGENT), _PER_SESSION),
        Panel("Estimated spend by model", "ranking", "money", 6, Rise(m.ESTIMATED_COST, ("model",)),
              "Often a service tier or a region that has no price. Add it to `prices`."),
    ],
    "Tokens and cache": [
        Panel("Turns", "number", "count", 3, Rise(m.TURNS), "Closed turns, with or without usage."),
        Panel("Input tokens", "number", "count", 3, Rise(m.TOKENS, but_kind="output"),
              "Cache reads and cache writes included."),
        Panel("Output tokens", "number", "count", 3, Rise(m.TOKENS, only_kind="output"),
              "Reasoning included."),
        Panel("Cached ratio", "number", "ratio", 3, _cached(()), "Cache reads over input."),
        Panel("Input tokens per turn, mean", "lines", "count", 4, Mean(m.TURN_INPUT_TOKENS, AGENT),
              "A steady climb suggests a tool result that is kept and re-read: see the tools below."),
        Panel("Input tokens per turn, 95th percentile", "lines", "count", 4,
              Percentile(m.TURN_INPUT_TOKENS, AGENT), "The heaviest turns. Approximate, from buckets."),
        Panel("Output tokens per turn, mean", "lines", "count", 4, Mean(m.TURN_OUTPUT_TOKENS, AGENT),
              "Reasoning included."),
        Panel("Tokens by kind", "bars", "count", 4, Rise(m.TOKENS, ("kind",)),
              "The kinds do not overlap, so a bar's height is the total."),
        Panel("Cached ratio by model", "lines", "ratio", 4, _cached(("model",)),
              "Cache reads over input. A fall means that something changed the start of the prompt."),
        Panel("Cached ratio of a turn, median", "lines", "ratio", 4,
              Percentile(m.TURN_CACHED_RATIO, AGENT, percent=50),
              "Each turn counts alike, however large. Approximate, from buckets."),
    ],
    "Tools": [
        Panel("Replay cost by tool", "ranking", "money", 4, Rise(m.REPLAY_COST, TOOL),
              "What later requests paid to re-read the tool's kept results. An estimate. "
              "Return fewer fields, or use the `response` lifespan."),
        Panel("Oversized results", "ranking", "count", 4, _findings("oversized_result"),
              "Results over the size threshold for their lifespan.", red_from=1),
        Panel("Payload-cap failures", "ranking", "count", 4, _findings("payload_cap"),
              "Calls that failed because the result was over the cap, metadata included.", red_from=1),
        Panel("Replayed tokens", "bars", "count", 4, Rise(m.REPLAYED_TOKENS, TOOL),
              "Input that was spent on re-reading each tool's kept results. An estimate."),
        Panel("Tokens in a result, mean", "ranking", "count", 4, Mean(m.TOOL_RESULT_TOKENS, TOOL),
              "Of the results whose size is known, whatever their lifespan."),
        Panel("Findings by kind", "bars", "count", 4, Rise(m.FINDINGS, ("kind",)),
              "Everything that Turnmeter observed or diagnosed."),
    ],
    "Turnmeter's health": [
        Panel("Server polls", "number", "state", 3, Level(m.SERVER_UP, SERVER),
              "Up if the latest poll worked and is recent. Usage that a server keeps is read later."),
        Panel("Log streams", "number", "state", 3, Level(m.LOG_STREAM_CONNECTED, SERVER),
              "While a stream is down its warnings are missed, and on stock Parlant 3 its usage too."),
        Panel("Unmetered turns", "number", "count", 3, Level(m.UNMETERED_TURNS),
              "Turns in the ledger that have no usage. Their cost is unknown, not zero."),
        Panel("Lower-bound turns", "number", "count", 3, Level(m.LOWER_BOUND_TURNS),
              "Turns in the ledger that may have used more than is stored, such as cancelled ones."),
        Panel("Time since the last good poll", "lines", "seconds", 4, Level(m.SERVER_LAST_POLL_AGE, SERVER),
              "Normally about `poll_interval`."),
        Panel("Time without the log stream", "bars", "seconds", 4, Rise(m.LOG_STREAM_DISCONNECTED, SERVER),
              "Time in which log frames may have been missed."),
        Panel("Skipped records", "bars", "count", 4, Rise(m.SKIPPED_RECORDS, SERVER),
              "Records and log frames that made no sense, or did not fit in the queue."),
        Panel("Backlog", "lines", "seconds", 4, Level(m.BACKLOG_AGE),
              "How long stored usage has waited to be explained. Beyond a minute, senders get a 503."),
        Panel("Incoming exports refused", "bars", "count", 4, Rise(m.REFUSED_EXPORTS, ("reason",)),
              "OTLP exports that Turnmeter refused. Senders drop them, unless the reason is `unavailable`."),
        Panel("Requests stopped", "bars", "count", 4, Rise(m.REFUSED_REQUESTS, ("rule",)),
              "Requests that a rule with `stop: true` refused."),
        Panel("Spans waiting", "lines", "count", 3, Level(m.OUTBOX_SPANS),
              "Spans wait in the ledger until the OTLP receiver accepts them."),
        Panel("Longest wait of a span", "lines", "seconds", 3, Level(m.OUTBOX_AGE),
              "A span expires 18 hours after it ended."),
        Panel("Outgoing exports refused", "bars", "count", 3, Rise(m.EXPORTS_REFUSED, SIGNAL),
              "Spans and data points that the receiver refused for good."),
        Panel("Deliveries waiting", "lines", "count", 3, Level(m.DELIVERIES_WAITING, ("destination",)),
              "Alert messages that a destination has not accepted yet."),
    ],
}
# fmt: on
