"""A gateway that posts a line for each model request."""

from fastapi import APIRouter, Request

from turnmeter.model.sessions import SourceProfile
from turnmeter.pipeline.store import Store
from turnmeter.pipeline.updates import SessionUpdate, TurnUpdate
from turnmeter.sources import fields
from turnmeter.sources.base import Source
from turnmeter.sources.push.entries import RecordText
from turnmeter.sources.push.source import Intake
from turnmeter.sources.uploads import Uploads
from turnmeter.sources.usage import Beside, read_usage


def read_line(text: str, now: float) -> SessionUpdate:
    line = fields.mapping(fields.loads(text, exact=True), "the line")
    call, thread, app, model = (fields.name(line.get(key), key) for key in ("call", "thread", "app", "model"))
    usages = read_usage(line.get("usage"), "", model, Beside(request_id=call))
    return SessionUpdate(thread, turns=(TurnUpdate(call, source="gateway", usages=usages),), agent=app)


class GatewaySource(Source):
    profile = SourceProfile("gateway")

    def routes(self, store: Store) -> APIRouter:
        router, uploads = APIRouter(), Uploads()
        intake = Intake(store, self.profile, read_line)

        def take(body: bytes) -> list[str]:
            lines = body.decode("utf-8-sig", errors="surrogateescape").split("\n")
            entries = (RecordText(n, n + 1, text) for n, text in enumerate(lines) if text.strip())
            results = intake.take(entries)
            return [f"line {each.line}: {each.error}" for result in results for each in result.rejected]

        @router.post("/api/v1/gateway")
        async def receive(request: Request) -> list[str]:
            return await uploads.take(request, take)

        return router
