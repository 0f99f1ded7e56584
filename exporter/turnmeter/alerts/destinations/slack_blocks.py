"""A message as Slack's Block Kit: the worst few notices and a count of the rest."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from turnmeter.alerts.destinations.base import WORST_FEW, Message, Notice
from turnmeter.alerts.destinations.text import clip

# Slack allows 3,000 characters a section, and has refused messages of about 13,000 in all.
# These add up to less for the worst notice in full and the others in brief.
_TITLE, _LINES, _SENTENCE, _BRIEF, _LINK = 400, 800, 600, 400, 500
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


def _in_full(notice: Notice) -> dict[str, Any]:
    share = max(_LINES // max(len(notice.lines), 1), 100)
    return _section(
        f"{_icon(notice)} *{_headline(notice)}*",
        *(escape(line, share) for line in notice.lines[: _LINES // 100]),
        _sentence("Likely cause", notice.cause, _SENTENCE),
        _sentence("Fix", notice.fix, _SENTENCE),
        _link(notice),
    )


def _in_brief(notice: Notice, worst: Notice) -> dict[str, Any]:
    return _section(
        f"{_icon(notice)} {_headline(notice)}",
        _sentence("Likely cause", notice.cause if notice.cause != worst.cause else None, _BRIEF),
        _sentence("Fix", notice.fix if notice.fix != worst.fix else None, _BRIEF),
        _link(notice),
    )


def _count(rest: Sequence[Notice]) -> str:
    states: Counter[str] = Counter(notice.state for notice in rest)
    words = {"firing": "firing", "resolved": "resolved", "fired_and_resolved": "fired and now resolved"}
    return "And " + ", ".join(f"{states[s]:,} more {word}" for s, word in words.items() if states[s]) + "."


def render(message: Message) -> dict[str, Any]:
    """The part of the payload that a webhook and the API have in common."""
    worst, *others = message.notices
    rule = escape(message.rule, 200)
    blocks = [_in_full(worst), *(_in_brief(notice, worst) for notice in others[: WORST_FEW - 1])]
    if rest := message.notices[WORST_FEW:]:
        blocks.append(_section(_count(rest)))
    footer = f"Turnmeter rule `{rule}`" + (f" · {len(message.notices):,} alerts" if others else "")
    blocks.append({"type": "context", "elements": [_mrkdwn(footer)]})
    return {
        "text": f"[{rule}] {_headline(worst)}" + (f" (and {len(others):,} more)" if others else ""),
        "blocks": blocks,
        "parse": "none",
        "unfurl_links": False,
        "unfurl_media": False,
    }
