"""The routes for Kubernetes and Prometheus."""

import asyncio
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from turnmeter.ledger.servers import all_servers
from turnmeter.telemetry.scrape import CONTENT_TYPE, scrape
from turnmeter.views.models import Problem
from turnmeter.web.context import Ctx

router = APIRouter()


class Status(BaseModel):
    status: Literal["ok"]


@router.get("/healthz")
async def healthz() -> Status:
    """The process is alive."""
    # Being async, this answers even while every worker thread waits for the ledger.
    return Status(status="ok")


@router.get("/readyz", responses={503: {"model": Problem}})
def readyz(context: Ctx) -> Status:
    """The ledger can be read, and checks do not keep failing. A server that is down does not change this."""
    with context.ledger.read() as tx:
        all_servers(tx)
    if problem := context.problem():
        raise HTTPException(503, problem)
    return Status(status="ok")


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}, 503: {"model": Problem}},
)
async def metrics(request: Request, context: Ctx) -> Response:
    """Prometheus text, from the ledger's stored totals."""
    # Scrapes that arrive together share one rendering, so several scrapers cost no more than one.
    state = request.app.state
    if state.scrape is None or state.scrape.done():
        rendering = run_in_threadpool(scrape, context.ledger, context.settings, context.clock())
        state.scrape = asyncio.create_task(rendering)
    return Response(await asyncio.shield(state.scrape), media_type=CONTENT_TYPE)
