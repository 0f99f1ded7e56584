"""What a request gets when it fails: one sentence, as JSON or as a page."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from turnmeter.errors import UserError
from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.model.wording import printable
from turnmeter.sources.otlp.exports import PROTOBUF
from turnmeter.web.access import is_page
from turnmeter.web.rendering import page

log = logging.getLogger(__name__)

_STRAY_EXPORT = (
    "Spans were sent to a path other than /v1/traces. In the sender, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT "
    "must end in /v1/traces, and OTEL_EXPORTER_OTLP_ENDPOINT must not."
)
_HEADINGS = {404: "Not found", 422: "Something in this address is not right", 503: "Try again in a moment"}


def _answer(request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    if not is_page(request):
        return JSONResponse({"detail": detail}, status, headers)
    heading = _HEADINGS.get(status, "That did not work")
    response = page(request.app.state.context, "error.html", status, heading=heading, detail=detail)
    response.headers.update(headers or {})
    return response


def _describe(problem: Mapping[str, Any]) -> str:
    field = "body" if problem["type"] == "json_invalid" else ".".join(map(str, problem["loc"][1:])) or "body"
    return f"{field}: {problem['msg'].removeprefix('Value error, ')}".encode(errors="replace").decode()


def _is_stray_export(request: Request) -> bool:
    """Whether spans were sent to the wrong path. Exporters often say nothing of a refusal."""
    path, media_type = request.scope["path"].rstrip("/"), request.headers.get("content-type", "")
    if request.method != "POST" or path.endswith(("/v1/metrics", "/v1/logs")):
        return False
    return path.endswith("/v1/traces") or media_type.startswith(PROTOBUF)


def explain_failures(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        if error.status_code in (404, 405) and _is_stray_export(request):
            log.warning("%s", _STRAY_EXPORT)
            return JSONResponse({"detail": _STRAY_EXPORT}, error.status_code, error.headers)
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
