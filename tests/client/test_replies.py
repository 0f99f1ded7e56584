import base64
import json
import random

import pytest

from turnmeter.client.exchanges import Endpoint, Exchange, endpoint_of, read_reply
from turnmeter.client.prompts import Api
from turnmeter.client.sessions import Session

SSE = "text/event-stream"
USAGE = {"prompt_tokens": 9, "completion_tokens": 2}
START = {"type": "message_start", "message": {"model": "m", "usage": {"input_tokens": 9, "output_tokens": 1}}}
TEXT = {"type": "content_block_delta", "delta": {"text": 'It said "usage": {"output_tokens": 99}'}}


def delta(output):
    return {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": output}}


def stream(*events, end="\n"):
    return "".join(f": ping{end}data: {json.dumps(event)}{end}{end}" for event in events).encode()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_anthropic_s_counts_replace_each_other(end):
    reply = read_reply(stream(START, delta(5), delta(8), TEXT, end=end), SSE)
    assert (reply.model, reply.usage, reply.partial) == ("m", {"input_tokens": 9, "output_tokens": 8}, False)


@pytest.mark.parametrize(
    "last", [{"usage": USAGE}, {"choices": [{"usage": USAGE}]}, {"x_groq": {"usage": USAGE}, "usage": None}]
)
def test_where_chat_streams_put_their_usage(last):
    assert read_reply(stream({"usage": {"prompt_tokens": 9}}, last, {"usage": {}}), SSE).usage == USAGE


def test_bedrock_s_frames():
    frames = (base64.b64encode(json.dumps(event).encode()) for event in (START, TEXT, delta(8)))
    body = b"".join(b'\0\0\1\x0b:event-type\7chunk{"bytes":"%s","p":"abc"}\xff\n' % frame for frame in frames)
    assert read_reply(body, "application/vnd.amazon.eventstream").usage["output_tokens"] == 8
    assert endpoint_of("/model/us.claude:0/invoke-with-response-stream")[:2] == (Api.MESSAGES, "us.claude:0")


def test_a_long_stream_is_not_kept():
    exchange = Exchange(Session("s"), "p", Endpoint(Api.MESSAGES, None), b"", content_type=SSE)
    body = stream(START) + stream(TEXT, delta(5)) * 20_000 + stream(delta(8)) + stream(TEXT) * 5000
    for at in range(0, len(body), 997):
        exchange.feed(body[at : at + 997])
        assert len(exchange.reply) < 300_000
    assert read_reply(exchange.decoded_reply(), SSE).usage == {"input_tokens": 9, "output_tokens": 8}


def test_a_stream_cut_anywhere_is_never_taken_for_whole():
    body = stream(START, TEXT, delta(1234))
    for end in range(len(body.rstrip())):
        reply = read_reply(body[:end], SSE)
        assert reply.usage is None or reply.partial


def test_damaged_streams_raise_nothing():
    chance, whole, found = random.Random(3), stream(START, {"choices": [{"usage": USAGE}]}, delta(8)), 0
    for _ in range(2000):
        body, at = bytearray(whole), chance.randrange(len(whole))
        body[at : at + chance.randrange(20)] = bytes(chance.choices(b'\n"{}[]:,1\xff', k=chance.randrange(3)))
        found += read_reply(bytes(body), SSE).usage is not None
    assert found > 1000
