"""The addresses of pages, under the path that `public_url` gives them."""

from collections.abc import Collection
from urllib.parse import quote, unquote, urlencode, urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send

from turnmeter.settings import Settings


def prefix_of(settings: Settings) -> str:
    """Such as `/turnmeter`, or empty."""
    return quote(unquote(urlsplit(settings.public_url or "").path))


def link(settings: Settings, path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
    return prefix_of(settings) + path + (f"?{given}" if given else "")


def session_link(settings: Settings, server: str, session: str, **query: object) -> str:
    folder = f"/sessions/{quote(server, safe='')}/"
    if session in (".", ".."):  # Browsers take these for folders, however they are encoded.
        return link(settings, folder, session=session, **query)
    return link(settings, folder + quote(session, safe=""), **query)


def tool_link(settings: Settings, server: str, tool: str) -> str:
    folder = f"/tools/{quote(server, safe='')}/"
    return (
        link(settings, folder, name=tool)
        if tool in (".", "..")
        else link(settings, folder + quote(tool, safe=""))
    )


def first_segment(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]


class StripPrefix:
    """Serves each route with and without the prefix, since some proxies strip it and some do not."""

    def __init__(self, app: ASGIApp, settings: Settings, segments: Collection[str]) -> None:
        """`segments` is what the routes begin with."""
        self._app, self._prefix, self._segments = app, unquote(prefix_of(settings)), segments

    def _has_prefix(self, path: str) -> bool:
        """A prefix such as `/api` or `/metrics` must not swallow the route of that name."""
        if path == self._prefix:
            return first_segment(path) not in self._segments
        rest = path.removeprefix(self._prefix)
        if rest == path or not rest.startswith("/"):
            return False
        if self._prefix == "/api" and first_segment(rest) == "v1":  # The API and OTLP both have a `v1`.
            return rest == "/v1/traces"
        return rest == "/" or first_segment(rest) in self._segments

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._prefix and scope["type"] == "http" and self._has_prefix(scope["path"]):
            scope = {**scope, "path": scope["path"].removeprefix(self._prefix) or "/"}
        await self._app(scope, receive, send)
