"""Puts the routes together."""

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import JSONResponse

from turnmeter import __version__
from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.web.access import Guard
from turnmeter.web.context import Context
from turnmeter.web.links import StripPrefix


def create_app(context: Context) -> FastAPI:
    app = FastAPI(
        title="Turnmeter",
        version=__version__,
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # Both viewers load scripts from other hosts.
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.context = context
    api = APIRouter(prefix="/api/v1")
    app.include_router(api)
    app.add_exception_handler(LedgerUnavailable, _unavailable)
    app.add_middleware(Guard, context)
    app.add_middleware(StripPrefix, context.settings)
    return app


def _unavailable(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": "The ledger cannot be used just now."}, 503, {"Retry-After": "5"})
