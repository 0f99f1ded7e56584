"""Pushed usage as a source."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from turnmeter.booking.bookkeeper import Bookkeeper
from turnmeter.booking.intake import Intake
from turnmeter.config.servers import PUSH_SERVER
from turnmeter.config.settings import CoreSettings
from turnmeter.ledger.servers import ServerRow
from turnmeter.model.sources import Merge, SourceProfile
from turnmeter.sources.base import ServerStatus, Source, SourceContext
from turnmeter.sources.push.records import USAGE_SOURCE, read_record

if TYPE_CHECKING:
    from fastapi import APIRouter

PUSH = SourceProfile(PUSH_SERVER, {USAGE_SOURCE: Merge.UNIQUE})


def push_intake(bookkeeper: Bookkeeper, *, imported: bool = False) -> Intake:
    return Intake(bookkeeper, PUSH_SERVER, PUSH, partial(read_record, imported=imported))


class PushSource(Source):
    profile = PUSH

    def routes(self, context: SourceContext) -> "APIRouter":
        from turnmeter.sources.push.route import usage_router  # Only the service needs to load FastAPI.

        return usage_router(push_intake(context.bookkeeper))

    def status(self, row: ServerRow, settings: CoreSettings, now: float) -> ServerStatus:
        return replace(
            super().status(row, settings, now), title="Tool loops", misses=("Requests that are not pushed.",)
        )
