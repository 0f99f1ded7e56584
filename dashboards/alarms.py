"""What becomes a Prometheus rule and a Datadog monitor.

Budgets are decided by Turnmeter's own rules, which know the session and the tool. These watch Turnmeter
itself, and serve teams that route everything through their back end.
"""

from typing import Literal, NamedTuple

from dashboards.queries import Level, Rise, Selection
from turnmeter.telemetry import metrics as m


class Alarm(NamedTuple):
    name: str
    severity: Literal["critical", "warning", "info"]
    query: Selection
    comparison: Literal["<", ">", ">=", "absent"]
    threshold: int
    minutes: int  # How long a level must hold, or the window of a rise.
    summary: str  # May name a label of the query in braces.
    fix: str


_DOCTOR = "Run `turnmeter doctor`."

# fmt: off
ALARMS = (
    Alarm("TurnmeterDown", "critical", Level(m.BUILD_INFO), "absent", 1, 5,
          "Turnmeter sends no metrics, so no budget may be checked.",
          "It is down, or its ledger is. See its log and `/readyz`."),
    Alarm("TurnmeterServerDown", "warning", Level(m.SERVER_UP, ("server",)), "<", 1, 5,
          "Turnmeter cannot read the server {server}.", _DOCTOR),
    Alarm("TurnmeterLogStreamDown", "warning", Level(m.LOG_STREAM_CONNECTED, ("server",)), "<", 1, 5,
          "Turnmeter is missing the log frames of {server}.",
          "Check that `/logs` accepts its key and that any proxy passes WebSockets."),
    Alarm("TurnmeterRecordsSkipped", "warning", Rise(m.SKIPPED_RECORDS, ("server",)), ">", 0, 15,
          "Turnmeter skipped records of {server}, so its totals may be too low.", _DOCTOR),
    Alarm("TurnmeterUsageUnpriced", "warning", Rise(m.UNPRICED_TOKENS, ("server", "model")), ">", 0, 60,
          "The model {model} has no price, so budgets miss its cost.", "Add it to `prices`."),
    Alarm("TurnmeterSpansStuck", "warning", Level(m.OUTBOX_AGE), ">", 900, 5,
          "Spans have waited for the OTLP receiver for over 15 minutes.",
          f"They expire at 18 hours. {_DOCTOR}"),
    Alarm("TurnmeterExportsRefused", "warning", Rise(m.EXPORTS_REFUSED, ("signal",)), ">", 0, 15,
          "The OTLP receiver is refusing {signal}.", _DOCTOR),
    Alarm("TurnmeterDeliveriesStuck", "critical", Level(m.DELIVERIES_AGE, ("destination",)), ">", 600, 5,
          "Alerts have waited for {destination} for over 10 minutes.", _DOCTOR),
    Alarm("TurnmeterDeliveriesRefused", "critical", Rise(m.DELIVERIES_REFUSED, ("destination",)), ">", 0, 15,
          "The destination {destination} is refusing alerts.", "Run `turnmeter doctor --send-test`."),
    Alarm("TurnmeterBudgetReached", "warning", Level(m.BUDGET_USED, ("rule",)), ">=", 1, 1,
          "The budget {rule} is used up.", "Turnmeter's overview page says by whom."),
    Alarm("TurnmeterPayloadCapHit", "warning", Rise(m.FINDINGS, ("server", "tool"), only_kind="payload_cap"),
          ">", 0, 15, "A result of {tool} was over the payload cap, and the call failed.",
          "Return a reference in place of the data."),
    Alarm("TurnmeterResultOversized", "info",
          Rise(m.FINDINGS, ("server", "tool"), only_kind="oversized_result"), ">", 0, 60,
          "{tool} returned an oversized result.", "Return fewer fields, or use the `response` lifespan."),
)
# fmt: on
