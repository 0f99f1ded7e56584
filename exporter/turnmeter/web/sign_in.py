"""Trades the API token for a cookie that lets a browser read, and use the pages' forms."""

import secrets
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from turnmeter.ledger import properties
from turnmeter.settings import Settings
from turnmeter.web.access import COOKIE, COOKIE_LIFE, is_token, make_cookie, sign_in_of
from turnmeter.web.context import Ctx
from turnmeter.web.lookups import Form
from turnmeter.web.rendering import link, page

router = APIRouter(include_in_schema=False)

Wanted = Annotated[str, Query(alias="next")]


def _onward(settings: Settings, wanted: str) -> RedirectResponse:
    """Only to a page of ours: browsers read `//host` and `/\\host` as other sites."""
    ours = (
        wanted.startswith(("/sessions", "/tools", "/spend", "/budgets", "/alerts", "/?"))
        and wanted.isprintable()
    )
    climbs = any(part.lower().replace("%2e", ".") == ".." for part in wanted.replace("\\", "/").split("/"))
    return RedirectResponse(link(settings, wanted if ours and not climbs else "/"), 303)


@router.get("/sign-in")
def ask(context: Ctx, wanted: Wanted = "/") -> Response:
    if context.settings.api_token is None:
        return _onward(context.settings, wanted)
    return page(context, "sign_in.html", refused=False)


@router.post("/sign-in")
def sign_in(request: Request, context: Ctx, form: Form, wanted: Wanted = "/") -> Response:
    settings, offered = context.settings, form.get("token", "")
    if not is_token(settings, offered):
        return page(context, "sign_in.html", 403, refused=True)
    response, public = _onward(settings, wanted), urlsplit(settings.public_url or "")
    # Behind a proxy the request itself is plain HTTP. Through a port forward, so is the browser's.
    origin = request.headers.get("origin", f"{public.scheme}:")
    response.set_cookie(
        COOKIE,
        make_cookie(offered, f"{int(context.clock()) + COOKIE_LIFE}.{secrets.randbits(64)}"),
        max_age=COOKIE_LIFE,
        path=link(settings, "/"),
        secure=origin.startswith("https:") or request.url.scheme == "https",
        httponly=True,
        samesite="lax",  # Strict would ask for the token at every link from an alert.
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request, context: Ctx) -> Response:
    if ended := sign_in_of(request, context):
        with context.ledger.write("sign-out") as tx:
            properties.sign_out(tx, ended, context.clock())
    response = RedirectResponse(link(context.settings, "/sign-in"), 303)
    response.delete_cookie(COOKIE, path=link(context.settings, "/"), httponly=True)
    return response
