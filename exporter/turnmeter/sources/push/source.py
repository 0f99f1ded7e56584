"""Pushed usage as a source."""

from dataclasses import replace
from typing import TYPE_CHECKING

from turnmeter.config.settings import CoreSettings
from turnmeter.ledger.servers import ServerRow
from turnmeter.sources.base import ServerStatus, Source, SourceContext
from turnmeter.sources.push.intake import PUSH, Intake
from turnmeter.sources.push.records import USAGE_SOURCE

if TYPE_CHECKING:
    from fastapi import APIRouter


class PushSource(Source):
    profile = PUSH
    usage_source = USAGE_SOURCE

    def routes(self, context: SourceContext) -> "APIRouter":
        from turnmeter.sources.push.route import usage_router  # Only the service needs to load FastAPI.

        return usage_router(Intake(context.store))

    def status(self, row: ServerRow, settings: CoreSettings, now: float) -> ServerStatus:
        return replace(
            super().status(row, settings, now), title="Tool loops", misses=("Requests that are not pushed.",)
        )
