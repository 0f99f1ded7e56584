"""The routes for Kubernetes and Prometheus."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from turnmeter.ledger.servers import all_servers
from turnmeter.telemetry.scrape import CONTENT_TYPE, scrape
from turnmeter.views.models import Problem
from turnmeter.web.context import Ctx

router = APIRouter()


class Status(BaseModel):
    status: Literal["ok"]


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def healthz() -> Status:
    """The process is alive."""
    # Being async, this answers even while every worker thread waits for the ledger.
    return Status(status="ok")


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", responses={503: {"model": Problem}})
def readyz(context: Ctx) -> Status:
    """The ledger can be read. A server that is down does not change this."""
    with context.ledger.read() as tx:
        all_servers(tx)
    return Status(status="ok")


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}, 503: {"model": Problem}},
)
def metrics(context: Ctx) -> Response:
    """Prometheus text, from the ledger's stored totals."""
    return Response(scrape(context.ledger, context.settings, context.clock()), media_type=CONTENT_TYPE)
