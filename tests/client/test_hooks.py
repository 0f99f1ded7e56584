"""Every way into the SDKs is metered once, and the application notices nothing."""

import asyncio
import contextvars
import gc

import anthropic
import httpx
import httpx2
import openai
import pydantic
import pytest

from tests.support.loops import LOOPS, ChatLoop, MessagesLoop, ResponsesLoop
from tests.support.models import CUT, HANG, MODEL, OUTPUT_TOKENS
from tests.support.ports import reserved_port
from tests.support.receivers import Answer, Receiver
from turnmeter.client import Meter, exchanges, session

HELLO = {"model": MODEL, "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 9}
ASK = {"model": MODEL, "input": "Hello"}


class Nothing(pydantic.BaseModel):
    pass


def output_tokens(record):
    return record["usage"].get("output_tokens") or record["usage"]["completion_tokens"]


def drain(manager, how="__iter__"):
    with manager as reply:
        return list(getattr(reply, how)())


OPENAI_WAYS = {
    "parse": lambda c: c.chat.completions.parse(**HELLO, response_format=Nothing),
    "responses parse": lambda c: c.responses.parse(**ASK, text_format=Nothing),
    "responses stream": lambda c: list(c.responses.create(**ASK, stream=True)),
    "raw": lambda c: c.chat.completions.with_raw_response.create(**HELLO).parse(),
    "streaming response": lambda c: drain(c.with_streaming_response.responses.create(**ASK), "iter_lines"),
    "beta": lambda c: c.beta.responses.create(**ASK),
    "with_options": lambda c: c.with_options(timeout=99).chat.completions.create(**HELLO),
    "copy": lambda c: c.copy().copy().responses.create(**ASK),
}
ANTHROPIC_WAYS = {
    "parse": lambda c: c.messages.parse(**HELLO, output_format=Nothing),
    "stream": lambda c: list(c.messages.create(**HELLO, stream=True)),
    "raw": lambda c: c.messages.with_raw_response.create(**HELLO).parse(),
    "streaming response": lambda c: drain(c.messages.with_streaming_response.create(**HELLO), "iter_bytes"),
    "beta": lambda c: c.beta.messages.create(**HELLO),
    "beta stream": lambda c: drain(c.beta.messages.stream(**HELLO)),
    "with_options": lambda c: c.with_options(timeout=99).messages.create(**HELLO),
}


@pytest.mark.parametrize(
    ("loop", "way"),
    [pytest.param(ChatLoop, way, id=f"openai {name}") for name, way in OPENAI_WAYS.items()]
    + [pytest.param(MessagesLoop, way, id=f"anthropic {name}") for name, way in ANTHROPIC_WAYS.items()],
)
def test_each_way_is_metered_once(model, meter, sent, loop, way):
    way(meter.attach(loop.client(model.url)))
    (record,) = sent()
    assert (output_tokens(record), record["model"]) == (OUTPUT_TOKENS, MODEL)
    assert record["provider"] == ("openai" if loop is ChatLoop else "anthropic")
    assert record["prompt"]["request_bytes"] == len(model.requests[0][1])
    assert not (record["lower_bound"] or record["failed"])


@pytest.mark.parametrize("loop", LOOPS)
def test_the_provider_gets_the_same_request(model, meter, loop):
    loop().run(loop.client(model.url), 1, stream=True)
    loop().run(meter.attach(loop.client(model.url)), 1, stream=True)
    assert model.requests[0] == model.requests[1]


def test_the_application_gets_the_same_reply(model, meter):
    reply = meter.attach(ChatLoop.client(model.url)).chat.completions.with_raw_response.create(**HELLO)
    assert reply.parse() == ChatLoop.client(model.url).chat.completions.create(**HELLO).model_copy(
        update={"usage": reply.parse().usage}
    )
    assert reply.elapsed.total_seconds() > 0


def test_what_is_free_is_left_alone_and_embeddings_are_not(model, meter, sent):
    meter.attach(MessagesLoop.client(model.url)).messages.count_tokens(model=MODEL, messages=[])
    client = meter.attach(ChatLoop.client(model.url), provider="acme")
    client.responses.input_tokens.count(**ASK)
    client.post("/threads/t/messages", cast_to=object, body={})
    client.embeddings.create(**ASK)
    (record,) = sent()
    assert (record["provider"], record["usage"]["prompt_tokens"], record.get("prompt")) == ("acme", 1, None)


def test_a_cloud_that_has_the_model_in_its_url(model, meter, sent):
    client = anthropic.AnthropicVertex(region="r", project_id="p", access_token="t", base_url=model.url)
    drain(meter.attach(client).messages.stream(**HELLO | {"model": "claude@2026"}))
    (record,) = sent()
    assert (record["model"], output_tokens(record)) == ("claude@2026", OUTPUT_TOKENS)


def test_attaching_again_counts_once(model, meter, sent, sink):
    client = ChatLoop.client(model.url)
    with Meter(sink.url) as other:
        other.attach(client)
        meter.attach(client, agent="first")
        meter.attach(client.copy(), agent="last")
        client.chat.completions.create(**HELLO)
    assert [record["agent"] for record in sent()] == ["last"]


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_the_application_s_own_hooks_and_trace_go_on(model, meter, sent, library):
    seen = []
    hooks = {
        "request": [lambda request: request.extensions.update(trace=lambda event, _: seen.append(event))],
        "response": [lambda response: seen.append(response.read())],
    }
    model.compress = True
    client = meter.attach(ChatLoop.client(model.url, http_client=library.Client(event_hooks=hooks)))
    client.chat.completions.create(**HELLO)
    assert "http11.send_request_body.complete" in seen
    assert b"usage" in seen[-1]
    assert list(map(output_tokens, sent())) == [OUTPUT_TOKENS]


def test_a_mock_transport_at_another_provider_s_host(meter, sent):
    body = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4}}
    http = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200, json=body)))
    client = meter.attach(ChatLoop.client("https://api.deepseek.com", http_client=http))
    client.chat.completions.create(**HELLO)
    assert [(record["provider"], record["usage"]) for record in sent()] == [("deepseek", body["usage"])]


@pytest.mark.parametrize("loop", LOOPS)
def test_errors_that_the_sdk_retries_are_not_billed(model, meter, sent, loop):
    model.faults += [429, 500]
    loop().run(meter.attach(loop.client(model.url)), 1)
    assert (len(model.requests), len(sent())) == (3, 1)


def test_a_cut_reply_and_its_retry_are_two_requests_with_one_tool_result(model, meter, sent):
    client, loop = meter.attach(ChatLoop.client(model.url)), ChatLoop()
    loop.run(client, 1)
    model.faults.append(CUT)
    loop.run(client, 1)
    _, cut, retry = sent()
    assert (cut["usage"], cut["failed"], cut["model"], len(cut["tool_results"])) == (None, True, MODEL, 1)
    assert (output_tokens(retry), retry["tool_results"]) == (OUTPUT_TOKENS, [])


@pytest.mark.parametrize("compress", [False, True])
async def test_a_cut_stream_keeps_its_first_count(model, meter, sent, compress):
    model.compress = compress
    model.faults.append(CUT)
    async with meter.attach(MessagesLoop.client(model.url, sync=False)) as client:
        with pytest.raises((httpx2.RemoteProtocolError, anthropic.APIConnectionError)):
            await MessagesLoop().arun(client, 1, stream=True)
    (record,) = sent()
    assert (record["lower_bound"], record["failed"]) == (True, True)
    assert record["usage"]["cache_creation_input_tokens"] == model.bill["cache_write_tokens"]


def test_a_timeout_is_unmetered_and_a_refused_connection_is_nothing(model, meter, sent):
    model.faults.append(HANG)
    with pytest.raises(openai.APITimeoutError):
        client = meter.attach(
            ChatLoop.client(model.url, max_retries=0, timeout=httpx2.Timeout(30, read=0.05))
        )
        client.chat.completions.create(**HELLO)
    with pytest.raises(openai.APIConnectionError):
        client.with_options(base_url=f"http://127.0.0.1:{reserved_port()}").chat.completions.create(**HELLO)
    assert [(record["usage"], record["failed"]) for record in sent()] == [(None, True)]


async def test_a_cancelled_request_is_unmetered(model, meter, sent):
    model.faults.append(HANG)
    async with meter.attach(ChatLoop.client(model.url, sync=False)) as client:
        task = asyncio.create_task(client.chat.completions.create(**HELLO))
        while not model.requests:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    assert [record["usage"] for record in sent()] == [None]


@pytest.mark.parametrize("loop", LOOPS)
def test_a_stream_that_is_dropped_unread(model, meter, sent, loop):
    client = meter.attach(loop.client(model.url))
    loop.method(client).create(**loop().request(), stream=True)
    gc.collect()
    assert [record["usage"] for record in sent()] == [None]


def test_a_stream_belongs_to_the_session_that_began_it(model, meter, sent):
    client, messages = meter.attach(MessagesLoop.client(model.url)), list(HELLO["messages"])
    with session("outer"):
        with session("inner"):
            events = client.messages.create(**HELLO | {"messages": messages}, stream=True)
        messages.clear()
        list(events)
        client.messages.create(**HELLO)
    client.messages.create(**HELLO)
    inner, outer, unnamed = sent()
    assert (inner["session"], outer["session"], unnamed["session"][:4]) == ("inner", "outer", "run-")
    assert inner["prompt"]["message_count"] == 1


def test_a_session_in_a_generator_may_end_in_another_context():
    def chunks():
        with session("a"):
            yield "first"
        yield "last"

    reply = chunks()
    assert [contextvars.Context().run(next, reply) for _ in range(2)] == ["first", "last"]


async def test_tasks_keep_their_own_sessions(model, meter, sent):
    async def run(name, rounds):
        with session(name):
            await ResponsesLoop().arun(client, rounds, stream=True)

    async with meter.attach(ResponsesLoop.client(model.url, sync=False)) as client:
        await asyncio.gather(run("a", 2), run("b", 3))
    assert sorted(record["session"] for record in sent()) == list("aabbb")


def test_history_that_the_provider_keeps(model, meter, sent):
    client = meter.attach(ResponsesLoop.client(model.url))
    first = client.responses.create(**ResponsesLoop().request())
    result = {"type": "function_call_output", "call_id": first.output[0].call_id, "output": "Two words"}
    client.responses.create(model=MODEL, previous_response_id=first.id, input=[result])
    record = sent()[1]
    assert record["tool_results"] == [{"tool": "read_file", "tokens": 2}]
    assert record["prompt"].keys() == {"request_bytes", "system", "tools"}


@pytest.mark.parametrize("loop", LOOPS)
def test_content_stays_in_the_process(model, meter, sent, sink, loop, caplog):
    caplog.set_level("DEBUG", "turnmeter")
    run = loop(result=lambda _: "card hush-4111")
    run.messages[0]["content"] = "hush-4111"
    run.run(meter.attach(loop.client(model.url)), 3)
    assert len(sent()) == 3
    assert not any(b"hush" in request.body or b"engineer" in request.body for request in sink.requests)
    assert "hush" not in caplog.text


def test_a_fault_of_ours_never_reaches_the_application(model, meter, sent, monkeypatch):
    monkeypatch.setattr(exchanges.Exchange, "feed", lambda *_: 1 / 0)
    assert meter.attach(ChatLoop.client(model.url)).chat.completions.create(**HELLO).usage
    assert [record["usage"] for record in sent()] == [None]


def test_only_a_client_can_be_attached(meter):
    with pytest.raises(TypeError, match=r"like OpenAI\(\) or Anthropic\(\), not module"):
        meter.attach(openai)


@pytest.mark.parametrize(
    ("path", "usage", "records", "warning"),
    [
        (
            "/decisions",
            {"input_tokens": 9, "output_tokens": 2},
            [{"input_tokens": 9, "output_tokens": 2}],
            "",
        ),
        (
            "/audio/transcriptions",
            {"type": "duration", "seconds": 4},
            [None],
            "/audio/transcriptions has usage",
        ),
        ("/responses/resp_67cc/cancel", {"input_tokens": 9}, [], "/responses/{id}/cancel has usage"),
        ("/files", None, [], ""),
    ],
)
def test_usage_from_an_unknown_route_is_metered_or_reported(
    meter, sent, caplog, path, usage, records, warning
):
    with Receiver(
        Answer(body={"id": "x", "usage": usage}, headers={"Content-Type": "application/json"})
    ) as api:
        client = meter.attach(openai.OpenAI(base_url=f"{api.url}/v1", api_key="none"))
        client.post(path, body={"model": "gpt-5.5", "input": "private"}, cast_to=object)
    assert [(record["model"], record["usage"]) for record in sent()] == [
        ("gpt-5.5", each) for each in records
    ]
    assert warning in caplog.text
    assert bool(caplog.text) == bool(warning)
