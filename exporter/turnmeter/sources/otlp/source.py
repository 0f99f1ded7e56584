"""Received spans as a source."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from turnmeter.config.settings import CoreSettings
from turnmeter.jobs import Job
from turnmeter.ledger.servers import ServerRow
from turnmeter.sources.base import ServerStatus, Source, SourceContext
from turnmeter.sources.otlp.requests import USAGE_SOURCE
from turnmeter.sources.otlp.waiting import OTLP, Booker, Receiver

if TYPE_CHECKING:
    from fastapi import APIRouter


class OtlpSource(Source):
    profile = OTLP
    usage_source = USAGE_SOURCE

    def servers(self, settings: CoreSettings) -> Sequence[str]:
        return ()  # Its name depends on the ledger.

    def jobs(self, context: SourceContext) -> Sequence[Job]:
        return Booker(context).jobs()

    def routes(self, context: SourceContext) -> "APIRouter":
        from turnmeter.sources.otlp.route import traces_router  # Only the service needs to load FastAPI.

        return traces_router(Receiver(context))

    def status(self, row: ServerRow, settings: CoreSettings, now: float) -> ServerStatus:
        return replace(
            super().status(row, settings, now),
            title="OpenTelemetry spans",
            misses=("Spans that are sampled out, and cancelled streams for which a framework sends none.",),
            fix_for_unmetered=(
                "Cancelled requests have none. For long conversations set "
                "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000, "
                "and for streams set `stream_usage=True` or `include_usage=True` (docs/frameworks.md)."
            ),
            fix_for_skipped="The sender is told why, in the reply's `partial_success`.",
        )
