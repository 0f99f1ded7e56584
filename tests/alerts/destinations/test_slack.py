import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from slack_sdk.models.blocks import Block

from tests.support.notices import message, notice
from tests.support.receivers import slack_api
from turnmeter.alerts.destinations.slack import escape, render
from turnmeter.errors import Rejected, TryLater

AWKWARD = ["<!channel>", "@here", "&", "&amp;", "<", ">", "`", "*", "|", "\n", "\0", "\ud800", "😀", "\u202e"]
names = st.builds(
    lambda parts, times: "".join(parts) * times,
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=5), max_size=6),
    st.sampled_from([1, 1, 40, 3001]),
)
notices = st.builds(
    notice,
    names,
    rule=names,
    title=names,
    lines=st.lists(names, max_size=12).map(tuple),
    cause=st.none() | names,
    fix=st.none() | names,
    state=st.sampled_from(["firing", "resolved", "fired_and_resolved"]),
)


def texts(payload):
    return [(block.get("text") or block["elements"][0])["text"] for block in payload["blocks"]]


@given(st.lists(notices, min_size=1, max_size=7))
def test_any_names_make_valid_blocks_that_mention_nobody(group):
    payload = render(message(*group))
    for block in payload["blocks"]:
        assert Block.parse(block).to_dict() == block
    assert sum(map(len, texts(payload))) < 12_000
    for text in (payload["text"], *texts(payload)):
        plain = re.sub(r"<https://turnmeter\.example\.com/[^<>|\s]*\|Open [\w ]+>", "", text)
        assert not re.search(r"[<>\0\ud800\u202e]|&(?!amp;|lt;|gt;)", plain)


@pytest.mark.parametrize("of_one_session", [1, 20])
def test_the_longest_possible_message_fits(of_one_session):
    def longest(letter):
        text = letter * 5000
        link = "https://turnmeter.example.com/" + "x" * 470
        return notice(letter, rule=text, title=text, lines=(text,) * 20, cause=text, fix=text, link=link,
                      state="fired_and_resolved", session_cost="$1")  # fmt: skip

    lengths = list(map(len, texts(render(message(*map(longest, sorted("abcdefg" * of_one_session)))))))
    assert max(lengths) <= 3000
    assert sum(lengths) < 12_000


def test_a_mention_in_a_name_is_escaped_in_the_fallback_too():
    payload = render(message(title="Agent `<!channel> A&B` spent $9"))
    assert payload["text"] == "[session-cap] Agent `&lt;!channel&gt; A&amp;B` spent $9"
    assert "`&lt;!channel&gt; A&amp;B`" in texts(payload)[0]
    assert payload["blocks"][0]["text"]["verbatim"] is True


@pytest.mark.parametrize("longest", range(8, 13))
def test_a_cut_leaves_no_half_entity(longest):
    assert escape("&" * 3001, longest) == "&amp;…"


def test_one_alert_says_what_why_and_where():
    assert texts(render(message())) == [
        ":rotating_light: *Session `s1` spent $2.10 of $2.00*\n"
        "*Likely cause:* `local:fetch_report` keeps 3,400 tokens in the history.\n"
        "*Fix:* Give its result the `response` lifespan.\n"
        "Agent `support` on server `main`.\n"
        "<https://turnmeter.example.com/sessions/main/s1|Open the session>",
        "Turnmeter rule `session-cap`",
    ]


def test_a_crowd_is_the_worst_few_and_a_count():
    crowd = [notice(f"s{n}", state="firing" if n < 498 else "resolved") for n in range(500)]
    payload = render(message(*crowd))
    body = "\n".join(texts(payload))
    assert re.findall(r"Session `(\w+)`", body) == ["s0", "s1", "s2", "s3", "s4"]
    assert "And 493 more firing, 2 more resolved." in body
    assert body.count("fetch_report") == 5
    assert payload["text"].endswith("(and 499 more)")


def test_a_short_alert_is_told_as_both():
    assert "Fired, and now resolved: Session" in render(message(state="fired_and_resolved"))["text"]


async def test_the_webhook_posts_the_blocks_and_names_slacks_refusal(sender, receiver):
    slack = sender(type="slack", webhook_url=f"{receiver.url}/services/T/B/x")
    assert await slack.send(message()) == {}
    assert (receiver.requests[0].path, receiver.requests[0].json) == ("/services/T/B/x", render(message()))
    receiver.answer(410, "channel_is_archived")
    with pytest.raises(TryLater, match="410 channel_is_archived"):
        await slack.send(message())
    receiver.answer(200, "<html>Sign in</html>")
    with pytest.raises(TryLater, match="web page"):
        await slack.send(message())


@pytest.fixture
def bot(sender, receiver):
    receiver.default = slack_api()
    return lambda channel="#ops": sender(type="slack", token="xoxb-1", channel=channel, api_url=receiver.url)


async def test_follow_ups_go_to_the_alerts_thread(bot, receiver):
    external_ref = (await bot().send(message(severity="warning")))[notice().key]
    assert await bot().send(message(external_ref=external_ref)) == {}
    await bot().send(message(external_ref=external_ref, state="resolved"))

    first, breach, end = (request.json for request in receiver.requests)
    assert receiver.requests[0].path == "/chat.postMessage"
    assert receiver.requests[0].headers["Authorization"] == "Bearer xoxb-1"
    assert first["channel"] == "#ops" and "thread_ts" not in first
    assert (breach["thread_ts"], breach["reply_broadcast"]) == ("1796119200.000001", True)
    assert (end["thread_ts"], end["reply_broadcast"]) == ("1796119200.000001", False)


async def test_no_thread_for_new_company_or_another_channel(bot, receiver):
    external_ref = (await bot().send(message()))[notice().key]
    assert len(await bot().send(message(notice(external_ref=external_ref), notice("s2")))) == 2
    await bot("#other").send(message(external_ref=external_ref))
    assert ["thread_ts" in request.json for request in receiver.requests] == [False] * 3


async def test_a_thread_that_is_gone_does_not_lose_the_news(bot, receiver):
    external_ref = (await bot().send(message()))[notice().key]
    receiver.answer(body={"ok": False, "error": "thread_not_found"})
    assert (await bot().send(message(external_ref=external_ref)))[notice().key].endswith(".000002")
    assert "thread_ts" not in receiver.requests[-1].json


@pytest.mark.parametrize(
    ("body", "verdict", "reason"),
    [
        ({"ok": False, "error": "not_in_channel"}, TryLater, "not_in_channel"),
        ({"ok": False, "error": "invalid_auth"}, TryLater, "invalid_auth"),
        ({"ok": False, "error": "invalid_blocks"}, Rejected, "invalid_blocks"),
        ({"ok": False, "error": "bad token xoxb-1"}, TryLater, "answered with an error$"),
        ({"ok": False, "error": "ratelimited"}, TryLater, "ratelimited"),
        ("Sign in", TryLater, "not that of Slack"),
        (json.dumps([1]), TryLater, "not that of Slack"),
    ],
)
async def test_status_200_is_not_yet_success(bot, receiver, body, verdict, reason):
    receiver.answer(body=body)
    with pytest.raises(verdict, match=reason):
        await bot().send(message())
