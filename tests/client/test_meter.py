"""Delivery: outages, bounds, forks and the end of the process."""

import subprocess
import sys

import pytest

from tests.support.loops import ChatLoop
from tests.support.programs import ROOT, eventually
from tests.support.push import app_for, totals
from tests.support.receivers import DROP, HANG, Answer
from tests.support.web import serving
from turnmeter.client import Meter, pipeline, session
from turnmeter.client.exchanges import Exchange
from turnmeter.client.pipeline import Address
from turnmeter.client.sessions import Session


@pytest.fixture
def work(model):
    return lambda meter, rounds: ChatLoop().run(meter.attach(ChatLoop.client(model.url)), rounds)


def python(code, *arguments, flags=()):
    command = [sys.executable, *flags, "-c", code, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result


def test_it_needs_only_the_standard_library():
    code = "import sys; sys.path.append(sys.argv[1]); from turnmeter.client import Meter; Meter().close()"
    code += "; print(*(name for name in sys.modules if name.startswith('turnmeter.')))"
    loaded = python(code, ROOT / "exporter", flags=["-I", "-S"]).stdout.split()
    assert {name.split(".")[1] for name in loaded} == {"client"}


def test_an_outage_loses_nothing(work, meter, sink, sent, caplog):
    sink.stop()
    work(meter, 3)
    assert not meter.flush(60)
    assert not meter.flush(60)
    sink.start()
    assert (len(sent()), meter.dropped) == (3, 0)
    assert caplog.text.count("not taking usage (Connection refused)") == 1


@pytest.mark.parametrize("fault", [DROP, Answer(503), Answer(429), Answer(302), Answer(200, "<html>")])
def test_a_record_is_sent_again_with_its_id(work, meter, sink, monkeypatch, fault):
    monkeypatch.setattr(pipeline, "FIRST_PAUSE", 0.01)
    faults, usual = [fault], sink.default
    sink.default = lambda request: faults.pop() if request.body and faults else usual
    work(meter, 1)

    def posts():
        return [each for each in sink.requests if each.body]

    first, second = eventually(lambda: posts()[1:] and posts()[:2], every=0.01)
    assert (first.path, first.body) == (second.path, second.body)


def test_a_silent_service_holds_nothing_up_and_the_queue_is_bounded(work, sink, caplog):
    sink.default = HANG
    with Meter(sink.url, queue_size=3, exit_timeout=0.05) as meter:
        work(meter, 1)
        eventually(lambda: sink.requests, every=0.01)
        work(meter, 7)
        assert meter.dropped == 5
    assert caplog.text.count("is full") == 1
    assert "did not get the usage of 8 request(s)" in caplog.text


@pytest.mark.parametrize("limit", ["MAX_RECORD_BYTES", "BATCH_BYTES"])
def test_short_of_room_the_prompt_goes_before_the_usage(work, meter, sink, sent, monkeypatch, limit):
    monkeypatch.setattr(pipeline, limit, {"MAX_RECORD_BYTES": 12_000, "BATCH_BYTES": 1000}[limit])
    sink.stop()
    work(meter, 14)
    assert not meter.flush(60)
    sink.start()
    records = sent()
    assert [record["usage"] is None for record in records] == [False] * 14
    assert records[0]["prompt"] and records[-1]["prompt"] is None


def test_batches_shrink_to_what_a_proxy_allows(work, meter, sink, sent):
    taken, sink.default = sink.default, Answer(503)
    work(meter, 7)
    sink.default = lambda request: Answer(413) if request.body.count(b"\n") > 1 else taken
    eventually(meter.flush)
    assert len({record["id"] for record in sent()}) == 7


def test_a_backlog_of_content_is_let_go(monkeypatch):
    monkeypatch.setattr(pipeline, "MAX_EXCHANGE_BYTES", 1000)
    stalled = pipeline.Pipeline(None, b"key", queue_size=100, is_safe=bool)
    exchanges = [Exchange(Session("s"), "p", None, b"x" * 300, reply=bytearray(100)) for _ in range(9)]
    for exchange in exchanges:
        stalled.begin(exchange)
        stalled.finish(exchange)
    assert [len(exchange.request) for exchange in exchanges[:3]] == [300, 300, 0]
    assert (stalled.pending, stalled.dropped) == (5, 4)


def test_the_token_and_a_rejection(work, sqlite_ledger, monkeypatch, caplog):
    with serving(app_for(sqlite_ledger, api_token="a-long-enough-token")) as url:
        with Meter(url, token="wrong-token") as meter:
            work(meter, 1)
        assert "HTTP 401: pass its `ingest_token` or `api_token`" in caplog.text
        monkeypatch.setenv("TURNMETER_API_TOKEN", "a-long-enough-token\n")
        with Meter(url, exit_timeout=60) as meter:
            work(meter, 1)
            with session("x" * 300):
                work(meter, 1)
    assert (totals(sqlite_ledger).turns, meter.dropped) == (1, 1)
    assert "session is longer than 256" in caplog.text
    assert "-token" not in caplog.text


def test_a_closed_meter_lets_the_client_work(work, meter, sink):
    meter.close()
    work(meter, 1)
    assert meter.flush() and not sink.requests


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("localhost:9464", (False, "localhost", 9464, "/api/v1/")),
        (" HTTPS://example.com/meter/ ", (True, "example.com", 443, "/meter/api/v1/")),
        ("http://[::1]/api/v1/usage", (False, "::1", 80, "/api/v1/")),
    ],
)
def test_urls_as_people_type_them(url, address):
    assert Address.parse(url) == address


@pytest.mark.parametrize("url", ["", "ftp://example.com", "http://me:secret@example.com"])
def test_a_url_that_cannot_work_is_refused_at_once(url):
    with pytest.raises(ValueError, match=r"^Write Turnmeter's URL like \S+$"):
        Meter(url)


FORKS = """
import multiprocessing, os, sys, openai
from turnmeter.client import Meter, session

meter = Meter(sys.argv[1], exit_timeout=60)

def ask(name, **options):
    client = meter.attach(openai.OpenAI(base_url=sys.argv[2], api_key="k"))
    with session(name):
        return client.responses.create(model="m", input="Hello", **options)

ask("before")
left_open = ask("left open", stream=True)
if os.fork() == 0:
    ask("child")
    sys.exit()
os.wait()
worker = multiprocessing.get_context("fork").Process(target=ask, args=["worker"])
worker.start()
worker.join()
ask("after")
"""


def test_every_process_sends_its_own_records_before_it_ends(model, sink):
    result = python(FORKS, sink.url, model.url, flags=["-W", "ignore::DeprecationWarning"])
    assert result.stderr == ""
    sessions = sorted(record["session"] for record in sink.records)
    assert sessions == ["after", "before", "child", "left open", "worker"]
