"""Slack, through an incoming webhook or a bot token."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal, Self
from urllib.parse import quote

from pydantic import SecretStr, model_validator

from turnmeter.alerts.destinations import base
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import BaseUrl, Delay, Secret, SecretUrl
from turnmeter.errors import Rejected, TryLater
from turnmeter.model.times import MINUTE, Clock
from turnmeter.model.wording import named
from turnmeter.outbound import retry_after

# Slack allows 3,000 characters a section, and has refused messages of about 13,000 in all.
# These add up to less for the worst notice in full and the others in brief.
_TITLE, _LINES, _SENTENCE, _BRIEF, _LISTED, _LINK = 400, 800, 600, 300, 140, 500
_MOST_LISTED = 7
_ICONS = {"info": ":information_source:", "warning": ":warning:", "critical": ":rotating_light:"}
_ENDED = {"firing": "", "resolved": "Resolved: ", "fired_and_resolved": "Fired, and now resolved: "}
_CUT_ENTITY = re.compile(r"&[a-z]{0,3}(?=…$)")
# Any other error passes, or ends when someone mends the token or the channel.
_OF_THE_MESSAGE = ("invalid_blocks", "invalid_blocks_format", "invalid_attachments", "invalid_arguments",
                   "msg_too_long", "msg_blocks_too_long", "too_many_attachments", "no_text")  # fmt: skip
_NO_THREAD = ("thread_not_found", "cannot_reply_to_message", "restricted_action_thread_locked",
              "restricted_action_non_threadable_channel")  # fmt: skip


def escape(text: str, longest: int) -> str:
    """Text that Slack cannot take for a mention or a link. Cut after escaping, never inside an entity."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    cut = _CUT_ENTITY.sub("", base.clip(escaped, longest))
    return cut + "`" * (cut.count("`") % 2)  # An open code span would swallow what follows.


def _mrkdwn(text: str) -> dict[str, Any]:
    return {"type": "mrkdwn", "text": text, "verbatim": True}  # Otherwise a bare @here is a mention.


def _section(*lines: str) -> dict[str, Any]:
    return {"type": "section", "text": _mrkdwn("\n".join(filter(None, lines)))}


def _headline(notice: base.Notice) -> str:
    return _ENDED[notice.state] + escape(notice.title, _TITLE)


def _icon(notice: base.Notice) -> str:
    return _ICONS[notice.severity] if notice.state == "firing" else ":white_check_mark:"


def _link(notice: base.Notice) -> str:
    url = quote(notice.link or "", safe="%/:?#=&@+,;[]", errors="replace").replace("&", "&amp;")
    label = "Open the session" if notice.session else "Open Turnmeter"
    return f"<{url}|{label}>" if 0 < len(url) <= _LINK else ""


def _sentence(label: str, text: str | None, longest: int) -> str:
    return f"*{label}:* {escape(text, longest)}" if text else ""


def _advice(notice: base.Notice, longest: int) -> tuple[str, str]:
    return _sentence("Likely cause", notice.cause, longest), _sentence("Fix", notice.fix, longest)


def _in_full(notices: Sequence[base.Notice]) -> list[dict[str, Any]]:
    """One alert, or several about one session. The first speaks for all."""
    lead = notices[0]
    share = max(_LINES // max(len(lead.lines), 1), 100)
    lines = (escape(line, share) for line in lead.lines[: _LINES // 100])
    top = (f"{_icon(lead)} *{_title_of(notices)}*", *_advice(lead, _SENTENCE), *lines)
    if len(notices) == 1:
        return [_section(*top, _link(lead))]
    return [_section(*top), _section(*_listed(notices), _link(lead))]


def _in_brief(notices: Sequence[base.Notice]) -> dict[str, Any]:
    lead = notices[0]
    return _section(f"{_icon(lead)} {_title_of(notices)}", *_advice(lead, _BRIEF), _link(lead))


def _listed(notices: Sequence[base.Notice]) -> Iterator[str]:
    for notice in notices[:_MOST_LISTED]:
        title = escape(notice.title.removeprefix(f"{_session(notice)} "), _LISTED)
        yield f"• `{escape(notice.rule, 70)}`: {_ENDED[notice.state]}{title}"
    if rest := notices[_MOST_LISTED:]:
        yield f"And {len(rest):,} more."


def _session(notice: base.Notice) -> str:
    return f"Session {named(notice.session or '')} of agent {named(notice.agent or '')}"


def _title_of(notices: Sequence[base.Notice]) -> str:
    lead = notices[0]
    if len(notices) == 1:
        return _headline(lead)
    return escape(f"{_session(lead)} has cost {lead.session_cost} and raised {len(notices):,} alerts", _TITLE)


def _by_session(notices: Sequence[base.Notice]) -> list[list[base.Notice]]:
    groups: list[list[base.Notice]] = []
    for notice in notices:
        lead = groups[-1][0] if groups else None
        if lead and lead.session_cost and (lead.server, lead.session) == (notice.server, notice.session):
            groups[-1].append(notice)
        else:
            groups.append([notice])
    return groups


def _count(rest: Sequence[base.Notice]) -> str:
    states: Counter[str] = Counter(notice.state for notice in rest)
    words = {"firing": "firing", "resolved": "resolved", "fired_and_resolved": "fired and now resolved"}
    return "And " + ", ".join(f"{states[s]:,} more {word}" for s, word in words.items() if states[s]) + "."


def _alerts(message: base.Message) -> tuple[str, list[dict[str, Any]]]:
    worst, *others = groups = _by_session(message.notices)
    blocks = [*_in_full(worst), *map(_in_brief, groups[1 : base.WORST_FEW])]
    if rest := [notice for group in groups[base.WORST_FEW :] for notice in group]:
        blocks.append(_section(_count(rest)))
    rules = list(dict.fromkeys(notice.rule for notice in message.notices))
    footer = f"Turnmeter {'rules' if rules[1:] else 'rule'} {escape(', '.join(map(named, rules)), 400)}"
    footer += f" · {len(message.notices):,} alerts" if message.notices[1:] else ""
    blocks.append({"type": "context", "elements": [_mrkdwn(footer)]})
    more = f" (and {len(others):,} more)" if others else ""
    return f"[{escape(message.rule, 200)}] {_title_of(worst)}{more}", blocks


def _digest(notice: base.Notice) -> tuple[str, list[dict[str, Any]]]:
    title = escape(notice.title, _TITLE)
    lines = (f":bar_chart: *{title}*", *(escape(line, _LINES) for line in notice.lines[:14]))
    footer = " · ".join(filter(None, (f"Turnmeter digest `{escape(notice.rule, 200)}`", _link(notice))))
    return title, [*map(_section, lines), {"type": "context", "elements": [_mrkdwn(footer)]}]


def render(message: base.Message) -> dict[str, Any]:
    """The part of the payload that a webhook and the API have in common."""
    text, blocks = _digest(message.notices[0]) if message.notices[0].kind == base.DIGEST else _alerts(message)
    return {"text": text, "blocks": blocks, "parse": "none", "unfurl_links": False, "unfurl_media": False}


class _NoThread(Rejected):
    """The message that began the thread takes no replies."""


class SlackDestination(base.HttpDestination):
    type: Literal["slack"]
    group_wait: Delay = 2
    group_interval: Delay = MINUTE
    webhook_url: SecretUrl | None = None
    token: Secret | None = None
    channel: base.ShortText | None = None
    api_url: BaseUrl = "https://slack.com/api"

    takes_digests: ClassVar[bool] = True

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.webhook_url is None) == (self.token is None):
            raise ValueError("needs either `webhook_url`, or `token` and `channel`")
        if self.token and not self.channel:
            raise ValueError('`token` needs `channel`, an id or a name in quotes: "#alerts"')
        if self.webhook_url and self.channel:
            raise ValueError("a webhook's channel is set in Slack: leave out `channel`, or use `token`")
        return self

    @property
    def summary_traits(self) -> base.Traits:
        return SlackWebhook.traits if self.webhook_url else SlackBot.traits

    def open(self, settings: CoreSettings, clock: Clock) -> base.Sender:
        return SlackWebhook(self, self.webhook_url, clock) if self.webhook_url else SlackBot(self, clock)


class SlackWebhook(base.HttpSender):
    traits = base.Traits(summarises=True)
    advice = "Check `webhook_url` against Incoming Webhooks in your Slack app, and that its channel exists."

    def __init__(self, config: SlackDestination, url: SecretStr, clock: Clock) -> None:
        super().__init__(config, clock)
        self._url = url

    async def send(self, message: base.Message) -> base.ExternalRefs:
        await self._request(self._url.get_secret_value(), base.encode(render(message)))
        return {}


class SlackBot(base.HttpSender):
    """News of an alert goes into the thread of the message that first told of it, or of its session."""

    traits = base.Traits(summarises=True, has_threads=True)
    advice = (
        "Check that `token` is a bot token with the chat:write scope, and invite the bot to `channel`. "
        "A token for a whole organisation needs the channel's id, and not its name."
    )

    def __init__(self, config: SlackDestination, clock: Clock) -> None:
        token = config.token.get_secret_value() if config.token else ""
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json; charset=utf-8"}
        super().__init__(config, clock, headers)
        self._config = config
        # A thread is no use once `channel` changes.
        self._channel = base.fingerprint(config.channel or "")[:8]

    async def send(self, message: base.Message) -> base.ExternalRefs:
        payload = {"channel": self._config.channel, **render(message)}
        threads = {self._thread(notice) for notice in message.notices}
        if len(threads) == 1 and (thread := threads.pop()):
            # A limit that is now passed must not hide in the thread of its early warning.
            loud = any(notice.state != "resolved" and notice.escalates for notice in message.notices)
            try:
                await self._call("chat.postMessage", payload | {"thread_ts": thread, "reply_broadcast": loud})
                return {}
            except _NoThread:
                pass
        posted = (await self._call("chat.postMessage", payload)).get("ts")
        if not isinstance(posted, str):
            return {}
        return {notice.key: f"{self._channel} {posted[:32]}" for notice in message.notices}

    def _thread(self, notice: base.Notice) -> str | None:
        channel, _, thread = (notice.external_ref or "").partition(" ")
        return thread if channel == self._channel else None

    async def _check(self) -> str:
        await self._call("auth.test", {})
        return "Slack accepts the token; --send-test tries the channel too"

    async def _call(self, method: str, payload: dict[str, Any]) -> dict[str, Any]:
        reply = await self._request(f"{self._config.api_url}/{method}", base.encode(payload))
        try:
            answer = json.loads(reply.content)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict) or "ok" not in answer:
            raise TryLater("its answer is not that of Slack's API")
        if answer["ok"] is True:
            return answer
        code = base.error_code(answer.get("error"))
        reason = f"Slack answered {code or 'with an error'}"
        if code in (*_OF_THE_MESSAGE, *_NO_THREAD):
            raise _NoThread(reason) if code in _NO_THREAD else Rejected(reason)
        raise TryLater(reason, retry_after(reply, self._clock()))
