"""What a booking owes to metrics and traces. It is worked out first, and stored in the booking's write."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans

from turnmeter.clock import HOUR
from turnmeter.config.settings import CoreSettings
from turnmeter.ledger import series, span_outbox
from turnmeter.ledger.changes import Changes
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.series import SeriesKey
from turnmeter.ledger.span_outbox import Bundle
from turnmeter.ledger.sql import chunks
from turnmeter.telemetry.spans import add_turn
from turnmeter.telemetry.tally import LabelCap, tally

MAX_SPAN_AGE = 18 * HOUR  # Datadog refuses older ones.
_TURNS_PER_BUNDLE = 100


class Exports(NamedTuple):
    server: str
    time: float
    amounts: dict[SeriesKey, dict[int, int]]  # Their labels are not capped yet.
    bundles: list[dict[str, Any]]


class Recorder:
    """Keeps nothing in memory, so neither a rollback nor another replica can put it wrong."""

    def __init__(self, settings: CoreSettings, *, spans: bool) -> None:
        self._settings, self._spans = settings, spans

    def prepare(self, changes: Changes) -> Exports:
        strays = [booked.finding for booked in changes.findings if booked.session is None]
        amounts = tally(changes.server, changes.turns, strays) if changes.turns or strays else {}
        # A back end that has the framework's own spans would count the usage twice.
        wanted = self._spans and (self._settings.otlp.export_spans or not changes.profile.is_traced)
        bundles = [bundle.packed() for bundle in self._bundles(changes)] if wanted else []
        return Exports(server=changes.server, time=changes.time, amounts=amounts, bundles=bundles)

    def store(self, tx: Transaction, exports: Exports) -> None:
        """Call it in the server's scope, which is what lets only one writer admit label values."""
        if exports.amounts:
            cap = LabelCap(series.admitted_labels(tx, exports.server), self._settings.label_limit)
            series.add_to_series(tx, cap.apply(exports.amounts), exports.time)
            series.admit_labels(tx, exports.server, cap.new)
        span_outbox.enqueue(tx, exports.bundles)

    def _bundles(self, changes: Changes) -> Iterator[Bundle]:
        # A live turn is queued however old it is, so that it is counted when it expires.
        owed = [
            turn
            for turn in changes.turns
            if (turn.closing or turn.late) and not (turn.history and turn.end < changes.time - MAX_SPAN_AGE)
        ]
        currency = self._settings.currency
        for turns in chunks(sorted(owed, key=attrgetter("end")), _TURNS_PER_BUNDLE):
            scope = ScopeSpans()
            for turn in turns:
                add_turn(scope, turn, changes.profile, currency)
            if spans := scope.spans:
                ends = [turns[0].end, turns[-1].end, *(call.time for turn in turns for call in turn.calls)]
                yield Bundle(
                    queued=changes.time,
                    oldest=min(ends),
                    newest=max(ends),
                    spans=len(spans),
                    payload=scope.SerializeToString(),
                )
