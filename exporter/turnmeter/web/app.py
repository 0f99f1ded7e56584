"""Puts the routes together."""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from turnmeter.errors import UserError
from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.ledger.servers import all_servers
from turnmeter.model.wording import printable
from turnmeter.sources.kinds import SOURCES
from turnmeter.sources.otlp import route as otlp
from turnmeter.telemetry.snapshot import CONTENT_TYPE, scrape
from turnmeter.views.models import Problem
from turnmeter.web import access, allowance, api
from turnmeter.web.access import Guard, is_page
from turnmeter.web.lookups import Context, Ctx
from turnmeter.web.pages import alerts, sessions, spend, tools
from turnmeter.web.rendering import StripPrefix, first_segment, page

log = logging.getLogger(__name__)
_HEADINGS = {404: "Not found", 422: "Something in this address is not right", 503: "Try again in a moment"}
_probes = APIRouter()
_PAGES = [each.router for each in (spend, alerts, sessions, tools, access)]
_FAILURES = {
    401: "The token is missing or wrong",
    403: "The route is closed until `api_token` is set",
    422: "The request makes no sense",
    503: "The ledger cannot be used just now",
}


def _answer(request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    if otlp.is_export(request):
        return otlp.refuse(request, status, otlp.WRONG_PATH if status in (404, 405) else detail, headers)
    if not is_page(request):
        return JSONResponse({"detail": detail}, status, headers)
    heading = _HEADINGS.get(status, "That did not work")
    response = page(request.app.state.context, "error.html", status, heading=heading, detail=detail)
    response.headers.update(headers or {})
    return response


def _describe(problem: Mapping[str, Any]) -> str:
    field = "body" if problem["type"] == "json_invalid" else ".".join(map(str, problem["loc"][1:])) or "body"
    return f"{field}: {problem['msg'].removeprefix('Value error, ')}".encode(errors="replace").decode()


def explain_failures(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        detail = "There is nothing at this address." if error.detail == "Not Found" else error.detail
        return _answer(request, error.status_code, detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer would quote the input, which may hold a secret."""
        return _answer(request, 422, "; ".join(map(_describe, error.errors()[:5])))

    @app.exception_handler(UserError)
    async def mistaken(request: Request, error: UserError) -> Response:
        return _answer(request, 422, printable(str(error)))

    @app.exception_handler(LedgerUnavailable)
    async def unavailable(request: Request, error: LedgerUnavailable) -> Response:
        log.warning("%s", error)  # It names the database, and some routes are open to anyone.
        detail = "The ledger cannot be used just now. Turnmeter's log says why."
        return _answer(request, 503, detail, {"Retry-After": "5"})


class Status(BaseModel):
    status: Literal["ok"]


@_probes.get("/healthz")
async def healthz() -> Status:
    """The process is alive."""
    # Being async, this answers even while every worker thread waits for the ledger.
    return Status(status="ok")


@_probes.get("/readyz", responses={503: {"model": Problem}})
def readyz(context: Ctx) -> Status:
    """The ledger can be read, and checks do not keep failing. A server that is down does not change this."""
    with context.ledger.read() as tx:
        all_servers(tx)
    if problem := context.problem():
        raise HTTPException(503, problem)
    return Status(status="ok")


@_probes.get(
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


def _api_routes(of_sources: Iterable[APIRouter]) -> APIRouter:
    router = APIRouter(
        # This only puts the scheme in the OpenAPI document. Guard does the checking.
        dependencies=[Depends(HTTPBearer(scheme_name="api_token", auto_error=False))],
        responses={status: {"model": Problem, "description": text} for status, text in _FAILURES.items()},
    )
    for routes in (api, allowance):
        router.include_router(routes.router, prefix="/api/v1")
    for own in of_sources:
        router.include_router(own)
    return router


def _first_segments(*routers: APIRouter) -> set[str]:
    return {
        first_segment(route.path) for router in routers for route in router.routes if isinstance(route, Route)
    }


def _head_as_get(app: ASGIApp) -> ASGIApp:
    """Uptime checks ask with HEAD, which FastAPI refuses. The server leaves out the body."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        await app(dict(scope, method="GET") if scope.get("method") == "HEAD" else scope, receive, send)

    return answer


def create_app(context: Context) -> FastAPI:
    app = FastAPI(
        title="Turnmeter",
        version="1",
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # Both viewers load scripts from other hosts.
        redoc_url=None,
        redirect_slashes=False,  # The redirect would lose the prefix.
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = context
    app.state.scrape = None  # The latest rendering of /metrics, which may still be under way.
    of_sources = [routes for source in SOURCES if (routes := source.routes(context.store))]
    # What a path begins with says whether it is for programs, and whether it is a route at all.
    app.state.for_programs = {"api"} | _first_segments(_probes, *of_sources)
    segments = {"static"} | app.state.for_programs | _first_segments(*_PAGES) - {""}
    for router in (_probes, _api_routes(of_sources), *_PAGES):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    explain_failures(app)
    app.add_middleware(_head_as_get)
    app.add_middleware(Guard, context)
    app.add_middleware(StripPrefix, context.settings, segments)
    return app
