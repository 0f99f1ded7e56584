"""Turns a template into a page. Everything is escaped, since names come from outside."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit
from zoneinfo import ZoneInfo

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context as Variables
from markupsafe import Markup
from starlette.types import ASGIApp, Receive, Scope, Send

from turnmeter import __version__
from turnmeter.alerts.notices import path_of
from turnmeter.alerts.wording import ending, severity, title
from turnmeter.model.money import money_text
from turnmeter.model.times import ALL_TIME, TimeRange, iso
from turnmeter.model.usage import assumption_text
from turnmeter.model.wording import NOTHING, counted, duration, percent
from turnmeter.settings import Settings
from turnmeter.sources.otlp import route as otlp
from turnmeter.views import models, wording
from turnmeter.views.tools import change_text
from turnmeter.web.lookups import Context
from turnmeter.web.pages.charts import day_label

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def prefix_of(settings: Settings) -> str:
    """Such as `/turnmeter`, or empty."""
    return quote(unquote(urlsplit(settings.public_url or "").path))


def link(settings: Settings, path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
    return prefix_of(settings) + path + (f"?{given}" if given else "")


def _link_to(settings: Settings, folder: str, key: str, server: str, name: str, **query: object) -> str:
    """To a session or a tool. Browsers take `.` and `..` for folders, so those go in the query, as `key`."""
    in_path, in_query = ("", {key: name}) if name in (".", "..") else (quote(name, safe=""), {})
    return link(settings, f"/{folder}/{quote(server, safe='')}/{in_path}", **in_query, **query)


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
            return rest in otlp.PATHS
        return rest == "/" or first_segment(rest) in self._segments

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._prefix and scope["type"] == "http" and self._has_prefix(scope["path"]):
            scope = {**scope, "path": scope["path"].removeprefix(self._prefix) or "/"}
        await self._app(scope, receive, send)


def _prose(sentence: str) -> Markup:
    """Sets the names between backticks as code."""
    parts = enumerate(sentence.split("`"))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in parts
    )


@pass_context
def _moment(variables: Variables, time: float, form: str = "%Y-%m-%d %H:%M:%S") -> Markup:
    text = datetime.fromtimestamp(time, variables["zone"]).strftime(form)
    return Markup('<time datetime="{}">{}</time>').format(iso(time), text)


@pass_context
def _ago(variables: Variables, time: float) -> Markup:
    age = variables["now"] - time
    text = f"{duration(age)} ago" if age >= 1 else "just now"
    return Markup('<time datetime="{0}" title="{0}">{1}</time>').format(iso(time), text)


def as_typed(times: TimeRange, context: Context) -> dict[str, str]:
    zone = context.settings.zone
    return {"since": when_text(times.start, zone), "until": when_text(times.end, zone)}


def when_text(time: float, zone: ZoneInfo) -> str:
    """As `since` and `until` take it. An open end is empty."""
    moment = datetime.fromtimestamp(time, zone) if time not in ALL_TIME else None
    return f"{moment:%Y-%m-%dT%H:%M:%S}".removesuffix("T00:00:00") if moment else ""


def _in_currency(function: Any) -> Any:
    return pass_context(lambda variables, value, *more: function(value, variables["currency"], *more))


_templates = Environment(
    loader=PackageLoader("turnmeter.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "prose": _prose,
    "moment": _moment,
    "ago": _ago,
    "twice": lambda value: (value, value),
    "day": day_label,
    "at": "{:.2f}%".format,
    "number": "{:,}".format,
    "compact": wording.compact,
    "percent": percent,
    "counted": counted,
    "duration": duration,
    "kind": wording.kind_text,
    "kinds": lambda findings: Counter(finding.kind for finding in findings),
    "assumption": assumption_text,
    "severity": severity,
    "headline": _in_currency(title),
    "when": pass_context(lambda variables, time: when_text(time, variables["zone"])),
    "gaps": wording.gaps,
    "replay_cost": models.known_replay_cost,
    "money": _in_currency(money_text),
    "cost": _in_currency(wording.cost_text),
    "cost_parts": _in_currency(wording.cost_parts),
    "spend": _in_currency(wording.row_text),
    "change": _in_currency(change_text),
    "growth": wording.growth_text,
    "budget_mark": wording.budget_mark,
    "budget_span": wording.budget_span,
    "in_unit_of": pass_context(
        lambda variables, amount, budget: wording.budget_text(budget, amount, variables["currency"])
    ),
    "estimate": _in_currency(wording.estimate_text),
}


def page(context: Context, template: str, status: int = 200, **variables: object) -> HTMLResponse:
    settings = context.settings
    html = _templates.get_template(template).render(
        link=partial(link, settings),
        session_link=partial(_link_to, settings, "sessions", "session"),
        tool_link=partial(_link_to, settings, "tools", "name"),
        ending=partial(ending, settings=settings),
        cause_link=lambda alert: prefix_of(settings) + path_of(alert, settings.zone),
        currency=settings.currency,
        zone=settings.zone,
        now=context.clock(),
        version=__version__,
        demo=context.demo,
        guarded=settings.api_token is not None,
        nothing=NOTHING,
        **variables,
    )
    return HTMLResponse(html, status, _HEADERS)
