"""Stores what a booking owes to metrics and traces, in the booking's own transaction."""

from collections.abc import Iterator
from operator import attrgetter

from turnmeter.clock import HOUR
from turnmeter.config.settings import Settings
from turnmeter.ledger import series, span_outbox
from turnmeter.ledger.bulk import chunks
from turnmeter.ledger.database import Transaction
from turnmeter.model.turns import Booking
from turnmeter.telemetry.otlp.environment import is_exported
from turnmeter.telemetry.spans import encode_turn
from turnmeter.telemetry.tally import LabelCap, Tally

MAX_SPAN_AGE = 18 * HOUR  # Datadog refuses older ones.
_TURNS_PER_BUNDLE = 100


class Recorder:
    """Keeps nothing in memory, so neither a rollback nor another replica can put it wrong."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._traced = is_exported("traces")

    def record(self, tx: Transaction, booking: Booking) -> None:
        """Call it in the server's scope, which is what lets only one writer admit label values."""
        if not (booking.turns or booking.stray_findings):
            return
        cap = LabelCap(series.admitted_labels(tx, booking.server), self._settings.label_limit)
        tally = Tally(booking.server, cap)
        for change in booking.turns:
            tally.add_turn(change)
        for finding in booking.stray_findings:
            tally.add_finding(finding, live=True)
        series.add_to_series(tx, tally.finish(), booking.time)
        series.admit_labels(tx, booking.server, cap.new)
        if self._traced:
            span_outbox.enqueue(tx, self._bundles(booking))

    def _bundles(self, booking: Booking) -> Iterator[span_outbox.Bundle]:
        # A live turn is queued however old it is, so that it is counted when it expires.
        owed = [
            change
            for change in booking.turns
            if (change.closing or change.late)
            and not (change.history and change.end < booking.time - MAX_SPAN_AGE)
        ]
        currency = self._settings.currency
        for changes in chunks(sorted(owed, key=attrgetter("end")), _TURNS_PER_BUNDLE):
            if spans := [span for change in changes for span in encode_turn(change, currency)]:
                ends = [changes[0].end, changes[-1].end, *(call.time for c in changes for call in c.calls)]
                yield span_outbox.Bundle(booking.time, min(ends), max(ends), len(spans), b"".join(spans))
