"""Who may use which route. Everything is closed unless it is named here, and is refused before it is read."""

import hashlib
import hmac
import ipaddress
import secrets
from typing import Annotated
from urllib.parse import quote, urlsplit

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from turnmeter.config.values import Address
from turnmeter.ledger import properties
from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.model.times import DAY
from turnmeter.settings import Settings
from turnmeter.sources.otlp import route as otlp
from turnmeter.web.lookups import Context, Ctx, Form
from turnmeter.web.rendering import first_segment, link, page

COOKIE = "turnmeter_sign_in"
COOKIE_LIFE = 7 * DAY
_READS = ("GET", "HEAD")
_SIGN_IN_PATHS = ("/sign-in", "/sign-out", "/static/style.css", "/static/icon.svg")
_FOR_SENDERS = (*otlp.PATHS, "/api/v1/usage", "/api/v1/allowance")
_NEEDS_TOKEN = "Send Turnmeter's `api_token` in the header `Authorization: Bearer <token>`."
_SENDER_NEEDS_TOKEN = _NEEDS_TOKEN.replace("`api_token`", "`ingest_token` or `api_token`")


def _same(one: str, other: str) -> bool:
    """Takes the same time whatever the texts share, and whatever their lengths."""
    return hmac.compare_digest(*(hashlib.sha256(text.encode()).digest() for text in (one, other)))


def is_token(settings: Settings, offered: str) -> bool:
    return settings.api_token is not None and _same(settings.api_token.get_secret_value(), offered.strip())


def _bears(authorization: str, token: SecretStr | None) -> bool:
    scheme, _, offered = authorization.partition(" ")
    is_bearer = scheme.lower() == "bearer"
    return token is not None and is_bearer and _same(token.get_secret_value(), offered.strip())


def admit_sender(settings: Settings, address: Address, authorization: str) -> None:
    """For gRPC, which no web page can speak."""
    if settings.api_token is None and not address.is_loopback:
        raise HTTPException(403, "gRPC listens beyond loopback with no `api_token`. Set TURNMETER_API_TOKEN.")
    tokens = settings.api_token, settings.ingest_token
    if settings.api_token and not any(_bears(authorization, each) for each in tokens):
        raise HTTPException(401, _SENDER_NEEDS_TOKEN)


def _refuse(request: Request, status: int, detail: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    if otlp.is_export(request):
        return otlp.refuse(request, status, detail, headers)
    return JSONResponse({"detail": detail}, status, headers)


def make_cookie(token: str, sign_in: str) -> str:
    """Proof of a sign-in, which is its expiry and a random number. It is good on every replica."""
    return f"{sign_in}.{hmac.new(token.encode(), f'sign-in:{sign_in}'.encode(), 'sha256').hexdigest()}"


def sign_in_of(request: Request, context: Context) -> str | None:
    """The sign-in that the request's cookie proves, unless it has expired."""
    cookie, token = request.cookies.get(COOKIE, ""), context.settings.api_token
    sign_in = cookie.rpartition(".")[0]
    is_ours = token and _same(cookie, make_cookie(token.get_secret_value(), sign_in))
    return sign_in if is_ours and float(sign_in) > context.clock() else None


async def _is_signed_in(request: Request, context: Context) -> bool:
    sign_in = sign_in_of(request, context)
    return sign_in is not None and sign_in not in await context.ledger.read_in_thread(properties.signed_out)


def _is_own_host(settings: Settings, header: str) -> bool:
    """False for a name that a stranger's DNS could point at this machine."""
    try:
        host = urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return False
    try:
        ipaddress.ip_address(host)
    except ValueError:
        local = "." not in host or host.endswith((".localhost", ".internal"))
        return local or host == urlsplit(settings.public_url or "").hostname
    return True


def _is_own_form(request: Request, settings: Settings) -> bool:
    """Whether a browser sent this from one of our pages. Another site's page cannot forge either header."""
    if not is_page(request):
        return False
    if site := request.headers.get("sec-fetch-site"):  # Browsers send it only to HTTPS and to loopback.
        return site == "same-origin"
    host = request.headers.get("origin", "").partition("://")[2]
    return bool(host) and host in (request.headers.get("host"), urlsplit(settings.public_url or "").netloc)


def _refusal_without_token(request: Request, settings: Settings) -> str | None:
    if not settings.listen.is_loopback:
        return (
            "Turnmeter listens beyond loopback with no `api_token`, so it serves only /healthz, /readyz "
            "and /metrics. Set TURNMETER_API_TOKEN to use the API and the pages."
        )
    if not _is_own_host(settings, request.headers.get("host", "")):
        return "Turnmeter does not know this host name. Set `public_url` to this address, or set `api_token`."
    if request.method not in _READS and "origin" in request.headers and not _is_own_form(request, settings):
        return "With no `api_token`, a web page may not write to Turnmeter. Send this from a program."
    return None


async def _refusal(request: Request, context: Context) -> Response | None:
    settings, path = context.settings, request.scope["path"]
    is_guarded = settings.protect_metrics and settings.api_token
    if path in ("/healthz", "/readyz") or (path == "/metrics" and not is_guarded):
        return None
    if settings.api_token is None:
        reason = _refusal_without_token(request, settings)
        return _refuse(request, 403, reason) if reason else None
    authorization = request.headers.get("authorization", "")
    if path in _SIGN_IN_PATHS or _bears(authorization, settings.api_token):
        return None
    if _bears(authorization, settings.ingest_token):
        if path in _FOR_SENDERS:
            return None
        wrong = otlp.WRONG_PATH if otlp.is_export(request) else "The `ingest_token` may only send usage."
        return _refuse(request, 403, wrong)
    if request.method in _READS or _is_own_form(request, settings):
        if await _is_signed_in(request, context):
            return None
        if is_page(request):
            query = request.scope["query_string"].decode("latin-1")
            here = "/".join(quote(part, safe="") for part in path.split("/", 3))
            wanted = here + (f"?{query}" if query else "")
            return RedirectResponse(link(settings, "/sign-in", next=wanted if wanted != "/" else None), 303)
    return _refuse(request, 401, _SENDER_NEEDS_TOKEN if path in _FOR_SENDERS else _NEEDS_TOKEN)


def is_page(request: Request) -> bool:
    return first_segment(request.scope["path"]) not in request.app.state.for_programs


class Guard:
    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app, self._context = app, context

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            refusal = await _refusal(Request(scope), self._context) if scope["type"] == "http" else None
        except LedgerUnavailable as error:  # Only the ledger knows who has signed out.
            refusal = await scope["app"].exception_handlers[LedgerUnavailable](Request(scope), error)
        await (refusal or self._app)(scope, receive, send)


# --- Trading the API token for a cookie that lets a browser read, and use the pages' forms

router = APIRouter(include_in_schema=False)

Wanted = Annotated[str, Query(alias="next")]


def _onward(settings: Settings, wanted: str) -> RedirectResponse:
    """Only to a page of ours: browsers read `//host` and `/\\host` as other sites."""
    pages = ("/sessions", "/tools", "/spend", "/budgets", "/alerts", "/?")
    ours = wanted.startswith(pages) and wanted.isprintable()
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
