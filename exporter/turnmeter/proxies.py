"""Which proxy a request goes through, by the usual variables.

These are shared with other programs, so one that Turnmeter cannot use is a warning and never an error.
httpx's own reading of them fails on SOCKS and on IPv6 ranges, and takes no range as an exception.
"""

import ipaddress
import logging
import ssl
from contextlib import suppress
from urllib.request import getproxies_environment

import httpx

log = logging.getLogger(__name__)


class ProxyRouter(httpx.AsyncBaseTransport):
    def __init__(self, tls: ssl.SSLContext) -> None:
        variables = getproxies_environment()
        self._exceptions = variables.get("no", "").lower().replace(",", " ").split()
        self._direct = httpx.AsyncHTTPTransport(verify=tls)
        self._proxies = {}
        for scheme in ("http", "https"):
            name = scheme if scheme in variables else "all"
            if name in variables and (proxy := _proxy(name, variables[name])):
                self._proxies[scheme] = httpx.AsyncHTTPTransport(verify=tls, proxy=proxy)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        is_exception = any(_covers(entry, url) for entry in self._exceptions)
        transport = self._direct if is_exception else self._proxies.get(url.scheme, self._direct)
        return await transport.handle_async_request(request)

    async def aclose(self) -> None:
        for transport in (self._direct, *self._proxies.values()):
            await transport.aclose()


def _proxy(name: str, value: str) -> httpx.Proxy | None:
    with suppress(ValueError, httpx.InvalidURL):
        url = httpx.URL(value.strip() if "://" in value else f"http://{value.strip()}")
        if url.scheme in ("http", "https") and url.host:
            return httpx.Proxy(url)
    log.warning("%s_PROXY is not an HTTP proxy, so it is ignored and requests go directly.", name.upper())
    return None


def _covers(entry: str, url: httpx.URL) -> bool:
    """An entry of NO_PROXY is `*`, a range, an address or a domain. The last two may have a port."""
    with suppress(ValueError):
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(entry, strict=False)
    try:
        wanted = httpx.URL(f"all://{entry.rpartition('://')[2].lstrip('*.') or 'any'}")
    except httpx.InvalidURL:
        return False
    port = url.port or (443 if url.scheme == "https" else 80)
    return entry == "*" or (f".{url.host}".endswith(f".{wanted.host}") and wanted.port in (None, port))
