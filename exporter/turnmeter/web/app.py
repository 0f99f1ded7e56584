"""Puts the routes together."""

from collections.abc import Iterable
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from turnmeter.sources.base import SourceContext
from turnmeter.sources.kinds import SOURCES
from turnmeter.views.models import Problem
from turnmeter.web import alert_routes, api, probes, sign_in
from turnmeter.web.access import Guard
from turnmeter.web.context import Context
from turnmeter.web.failures import explain_failures
from turnmeter.web.links import StripPrefix, first_segment
from turnmeter.web.pages import alerts, budgets, overview, sessions, spend, tools

_PAGES = [each.router for each in (overview, spend, budgets, alerts, sessions, tools, sign_in)]
_FAILURES = {
    401: "The token is missing or wrong",
    403: "The route is closed until `api_token` is set",
    422: "The request makes no sense",
    503: "The ledger cannot be used just now",
}


def _api_routes(of_sources: Iterable[APIRouter]) -> APIRouter:
    router = APIRouter(
        # This only puts the scheme in the OpenAPI document. Guard does the checking.
        dependencies=[Depends(HTTPBearer(scheme_name="api_token", auto_error=False))],
        responses={status: {"model": Problem, "description": text} for status, text in _FAILURES.items()},
    )
    for routes in (api, alert_routes):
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
    given = SourceContext(context.settings, context.store)
    of_sources = [routes for source in SOURCES if (routes := source.routes(given))]
    # What a path begins with says whether it is for programs, and whether it is a route at all.
    app.state.for_programs = {"api"} | _first_segments(probes.router, *of_sources)
    segments = {"static"} | app.state.for_programs | _first_segments(*_PAGES) - {""}
    for router in (probes.router, _api_routes(of_sources), *_PAGES):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    explain_failures(app)
    app.add_middleware(_head_as_get)
    app.add_middleware(Guard, context)
    app.add_middleware(StripPrefix, context.settings, segments)
    return app
