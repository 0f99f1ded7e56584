"""A message as Slack's Block Kit: the worst few notices and a count of the rest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from turnmeter.alerts.destinations.base import DIGEST, WORST_FEW, Message, Notice
from turnmeter.alerts.destinations.text import clip
from turnmeter.model.wording import named

# Slack allows 3,000 characters a section, and has refused messages of about 13,000 in all.
# These add up to less for the worst notice in full and the others in brief.
_TITLE, _LINES, _SENTENCE, _BRIEF, _LISTED, _LINK = 400, 800, 600, 300, 140, 500
_MOST_LISTED = 7
_ICONS = {"info": ":information_source:", "warning": ":warning:", "critical": ":rotating_light:"}
_ENDED = {"firing": "", "resolved": "Resolved: ", "fired_and_resolved": "Fired, and now resolved: "}
_CUT_ENTITY = re.compile(r"&[a-z]{0,3}(?=…$)")


def escape(text: str, longest: int) -> str:
    """Text that Slack cannot take for a mention or a link. Cut after escaping, never inside an entity."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    cut = _CUT_ENTITY.sub("", clip(escaped, longest))
    return cut + "`" * (cut.count("`") % 2)  # An open code span would swallow what follows.


def _mrkdwn(text: str) -> dict[str, Any]:
    return {"type": "mrkdwn", "text": text, "verbatim": True}  # Otherwise a bare @here is a mention.


def _section(*lines: str) -> dict[str, Any]:
    return {"type": "section", "text": _mrkdwn("\n".join(filter(None, lines)))}


def _headline(notice: Notice) -> str:
    return _ENDED[notice.state] + escape(notice.title, _TITLE)


def _icon(notice: Notice) -> str:
    return _ICONS[notice.severity] if notice.state == "firing" else ":white_check_mark:"


def _link(notice: Notice) -> str:
    url = quote(notice.link or "", safe="%/:?#=&@+,;[]", errors="replace").replace("&", "&amp;")
    label = "Open the session" if notice.session else "Open Turnmeter"
    return f"<{url}|{label}>" if 0 < len(url) <= _LINK else ""


def _sentence(label: str, text: str | None, longest: int) -> str:
    return f"*{label}:* {escape(text, longest)}" if text else ""


def _advice(notice: Notice, longest: int) -> tuple[str, str]:
    return _sentence("Likely cause", notice.cause, longest), _sentence("Fix", notice.fix, longest)


def _in_full(notices: Sequence[Notice]) -> list[dict[str, Any]]:
    """One alert, or several about one session. The first speaks for all."""
    lead = notices[0]
    share = max(_LINES // max(len(lead.lines), 1), 100)
    lines = (escape(line, share) for line in lead.lines[: _LINES // 100])
    top = (f"{_icon(lead)} *{_title_of(notices)}*", *_advice(lead, _SENTENCE), *lines)
    if len(notices) == 1:
        return [_section(*top, _link(lead))]
    return [_section(*top), _section(*_listed(notices), _link(lead))]


def _in_brief(notices: Sequence[Notice]) -> dict[str, Any]:
    lead = notices[0]
    return _section(f"{_icon(lead)} {_title_of(notices)}", *_advice(lead, _BRIEF), _link(lead))


def _listed(notices: Sequence[Notice]) -> Iterator[str]:
    for notice in notices[:_MOST_LISTED]:
        title = escape(notice.title.removeprefix(f"{_session(notice)} "), _LISTED)
        yield f"• `{escape(notice.rule, 70)}`: {_ENDED[notice.state]}{title}"
    if rest := notices[_MOST_LISTED:]:
        yield f"And {len(rest):,} more."


def _session(notice: Notice) -> str:
    return f"Session {named(notice.session or '')} of agent {named(notice.agent or '')}"


def _title_of(notices: Sequence[Notice]) -> str:
    lead = notices[0]
    if len(notices) == 1:
        return _headline(lead)
    return escape(f"{_session(lead)} has cost {lead.session_cost} and raised {len(notices):,} alerts", _TITLE)


def _by_session(notices: Sequence[Notice]) -> list[list[Notice]]:
    groups: list[list[Notice]] = []
    for notice in notices:
        lead = groups[-1][0] if groups else None
        if lead and lead.session_cost and (lead.server, lead.session) == (notice.server, notice.session):
            groups[-1].append(notice)
        else:
            groups.append([notice])
    return groups


def _count(rest: Sequence[Notice]) -> str:
    states: Counter[str] = Counter(notice.state for notice in rest)
    words = {"firing": "firing", "resolved": "resolved", "fired_and_resolved": "fired and now resolved"}
    return "And " + ", ".join(f"{states[s]:,} more {word}" for s, word in words.items() if states[s]) + "."


def _alerts(message: Message) -> tuple[str, list[dict[str, Any]]]:
    worst, *others = groups = _by_session(message.notices)
    blocks = [*_in_full(worst), *map(_in_brief, groups[1:WORST_FEW])]
    if rest := [notice for group in groups[WORST_FEW:] for notice in group]:
        blocks.append(_section(_count(rest)))
    rules = list(dict.fromkeys(notice.rule for notice in message.notices))
    footer = f"Turnmeter {'rules' if rules[1:] else 'rule'} {escape(', '.join(map(named, rules)), 400)}"
    footer += f" · {len(message.notices):,} alerts" if message.notices[1:] else ""
    blocks.append({"type": "context", "elements": [_mrkdwn(footer)]})
    more = f" (and {len(others):,} more)" if others else ""
    return f"[{escape(message.rule, 200)}] {_title_of(worst)}{more}", blocks


def _digest(notice: Notice) -> tuple[str, list[dict[str, Any]]]:
    title = escape(notice.title, _TITLE)
    blocks = [
        _section(f":bar_chart: *{title}*"),
        *(_section(escape(line, _LINES)) for line in notice.lines[:14]),
    ]
    footer = " · ".join(filter(None, (f"Turnmeter digest `{escape(notice.rule, 200)}`", _link(notice))))
    return title, [*blocks, {"type": "context", "elements": [_mrkdwn(footer)]}]


def render(message: Message) -> dict[str, Any]:
    """The part of the payload that a webhook and the API have in common."""
    text, blocks = _digest(message.notices[0]) if message.notices[0].kind == DIGEST else _alerts(message)
    return {"text": text, "blocks": blocks, "parse": "none", "unfurl_links": False, "unfurl_media": False}
