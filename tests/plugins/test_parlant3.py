"""The plug-in's own logic, without Parlant. tests/real_parlant/ runs it inside the real one."""

import ast
import asyncio
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx2
import openai
import pytest

from turnmeter.plugins import parlant3


class Store:
    def __init__(self):
        self.metadata = {"session": {}}
        self.writes = 0
        self.error = None  # Raised after the write, as when the acknowledgement is lost.

    async def read_session(self, session):
        return SimpleNamespace(metadata=self.metadata[session])

    async def create_session(self, customer_id, agent_id, title, mode):
        self.metadata[made := f"made-{len(self.metadata)}"] = {}
        return SimpleNamespace(id=made)

    async def set_metadata(self, session, key, value):
        self.metadata[session] = {**self.metadata[session], key: value}
        self.writes += 1
        if self.error:
            raise self.error


class Generator:
    id = "acme/large"

    @parlant3._metered_reply
    async def generate(self, outcome=1000):
        if isinstance(outcome, Exception):
            raise outcome
        if isinstance(outcome, asyncio.Event):
            await outcome.wait()
        if isinstance(outcome, str):
            parlant3.Listener().trace(outcome)
        usage = SimpleNamespace(input_tokens=outcome, output_tokens=outcome and 50, extra=None)
        return SimpleNamespace(info=SimpleNamespace(usage=usage))


def entry(metered, unmetered=0, **more):
    tokens = {"input_tokens": 1000 * metered, "cached_input_tokens": 0, "output_tokens": 50 * metered}
    return {"acme:large": {**tokens, "requests": metered + unmetered, "unmetered": unmetered, **more}}


@pytest.fixture
def pod(monkeypatch, clock):
    store, attributes = Store(), {"session_id": "session"}
    tracer = SimpleNamespace(trace_id="turn", get_attribute=attributes.get)
    recorder = parlant3.Recorder(store, tracer, KeyError)
    monkeypatch.setattr(parlant3, "_recorder", recorder)
    monkeypatch.setattr(parlant3, "time", SimpleNamespace(monotonic=clock, time=clock))

    async def tick(seconds=parlant3.TICK_SECONDS):
        clock.advance(seconds)
        await recorder._save_due(clock())
        return store.metadata.get("session", {}).get("usage")

    return SimpleNamespace(store=store, attributes=attributes, recorder=recorder, tick=tick)


async def in_flight():
    task = asyncio.create_task(Generator().generate(asyncio.Event()))
    await asyncio.sleep(0)
    return task


async def test_a_burst_of_requests_is_one_write_and_other_metadata_stays(pod):
    pod.store.metadata["session"] = {"plan": "gold"}
    for _ in range(8):
        await Generator().generate()
    assert pod.store.writes == 0
    await pod.tick()
    await pod.tick(parlant3.RECHECK_SECONDS)
    assert pod.store.metadata["session"] == {"plan": "gold", "usage": {"turn": entry(8)}}
    assert pod.store.writes == 1
    assert not pod.recorder._sessions


async def test_a_slow_request_delays_the_save_only_so_long_and_is_unmetered_if_it_cannot_be_estimated(pod):
    slow = await in_flight()
    await Generator().generate()
    assert await pod.tick() is None
    assert await pod.tick(parlant3.PATIENCE_SECONDS) == {"turn": entry(1)}
    slow.cancel()
    await asyncio.wait([slow])
    assert slow.cancelled()
    await asyncio.gather(*pod.recorder._estimating)
    assert await pod.tick() == {"turn": entry(1, unmetered=1)}


async def test_failures_and_replies_without_usage_are_unmetered_and_pass_through(pod):
    with pytest.raises(TimeoutError):
        await Generator().generate(TimeoutError())
    for tokens in (0, None, -5, object()):
        assert (await Generator().generate(tokens)).info.usage.input_tokens is tokens
    assert await pod.tick() == {"turn": entry(0, unmetered=5)}


async def test_a_fault_in_the_plugin_does_not_reach_the_turn(pod):
    pod.recorder._tracer = None
    assert (await Generator().generate()).info.usage.input_tokens == 1000


async def test_work_outside_a_session_is_saved_in_one_of_the_plugin_s_own(pod, clock):
    pod.attributes.clear()
    turns = []
    for pause in (10, 1000, 86_400, 1):
        turns.append(f"outside-{clock():.0f}")
        await Generator().generate()
        await pod.tick(pause)
    assert pod.store.metadata == {
        "session": {},
        "made-1": {"usage": {turns[0]: entry(2), turns[2]: entry(1)}},
        "made-2": {"usage": {turns[3]: entry(1)}},
    }


async def test_a_cancelled_request_is_estimated_from_its_prompt_and_the_last_reply(pod):
    async def count(text):
        return len(text)

    generator, prompt = Generator(), asyncio.Event()
    generator.tokenizer, prompt.build = SimpleNamespace(estimate_token_count=count), lambda: "x" * 1000
    await generator.generate()
    slow = asyncio.create_task(generator.generate(prompt))
    await asyncio.sleep(0)
    slow.cancel()
    await asyncio.wait([slow])
    await asyncio.gather(*pod.recorder._estimating)
    assert await pod.tick() == {"turn": entry(2, estimated=1)}


async def test_shutdown_saves_everything_and_counts_what_is_in_flight_once(pod):
    slow = await in_flight()
    await Generator().generate()
    await pod.recorder.flush()
    assert pod.store.metadata["session"]["usage"] == {"turn": entry(1, unmetered=1)}
    slow.cancel()
    await asyncio.wait([slow])
    assert await pod.tick() == {"turn": entry(1, unmetered=1)}


async def test_a_failed_save_is_repeated_without_counting_twice(pod, caplog):
    pod.store.error = ConnectionError("mongodb://user:password@db")
    await Generator().generate()
    await pod.tick()
    await Generator().generate()
    await pod.tick(parlant3.PATIENCE_SECONDS)
    pod.store.error = None
    await Generator().generate()
    assert await pod.tick(parlant3.PATIENCE_SECONDS) == {"turn": entry(3)}
    assert caplog.messages == ["Turnmeter's plug-in could not save usage (ConnectionError), and keeps trying"]


async def test_another_pods_turn_is_kept_and_a_save_that_it_wrote_over_is_mended(pod):
    await Generator().generate()
    await pod.tick()
    pod.store.metadata["session"] = {"usage": {"theirs": entry(2)}}
    assert await pod.tick(parlant3.RECHECK_SECONDS) == {"theirs": entry(2), "turn": entry(1)}


async def test_a_request_after_the_session_was_forgotten_adds_to_its_turn(pod):
    await Generator().generate()
    await pod.tick()
    await pod.tick(parlant3.RECHECK_SECONDS)
    await Generator().generate()
    assert await pod.tick() == {"turn": entry(2)}


@pytest.mark.parametrize("theirs", ["heavy", {"minutes": 3}, {"may": {"calls": {"count": 1}}}, None])
async def test_the_applications_own_usage_key_is_left_alone(pod, caplog, theirs):
    pod.store.metadata["session"] = {"usage": theirs}
    await Generator().generate()
    await pod.tick()
    await pod.tick(parlant3.RECHECK_SECONDS)
    assert pod.store.writes == 0
    assert len(caplog.messages) == 1


async def test_a_deleted_session_is_forgotten(pod):
    await Generator().generate()
    pod.store.metadata.clear()
    await pod.tick()
    assert not pod.recorder._sessions


async def test_a_reported_cost_is_saved_only_while_it_covers_every_metered_request(pod):
    frame = "Emcie usage data:\n{'input_tokens': 1000, 'output_tokens': 50, 'total_cost': %s}"
    await Generator().generate(frame % 0.1)
    await Generator().generate(frame % 0.7)
    assert await pod.tick() == {"turn": entry(2, extra={"reported_cost": "0.800000000"})}
    await Generator().generate()
    assert await pod.tick() == {"turn": entry(3)}


@pytest.mark.parametrize(
    ("module", "identifier", "key"),
    [
        ("parlant.adapters.nlp.together_service", "meta-llama/Llama-3.3", "together:meta-llama/Llama-3.3"),
        ("parlant.adapters.nlp.litellm_service", "litellm/openai/gpt-4o", "litellm:openai/gpt-4o"),
        ("application", "our-model", "our-model"),
    ],
)
def test_model_keys(module, identifier, key):
    assert parlant3.model_key(type("Generator", (), {"__module__": module, "id": identifier})()) == key


async def test_on_an_unknown_parlant_it_steps_aside_with_one_line_and_chained_modules_still_run(
    monkeypatch, caplog
):
    calls = []

    async def hook(argument):
        calls.append(argument)
        return f"their {argument}"

    hooks = dict.fromkeys(["configure_container", "initialize_container", "configure_api"], hook)
    monkeypatch.setitem(sys.modules, "theirs", SimpleNamespace(**hooks))
    monkeypatch.setitem(sys.modules, "hookless", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "parlant.core.version", SimpleNamespace(VERSION="4.0.0"))
    monkeypatch.setenv("PARLANT_CHAINED_MODULES", f"hookless, theirs,{parlant3.__name__}")

    assert await parlant3.configure_container("container") == "their container"
    await parlant3.initialize_container("started")
    assert await parlant3.configure_api("app") == "their app"
    assert calls == ["container", "started", "app"]
    (line,) = caplog.messages
    assert "plug-in is off" in line and "4.0.0" in line


def test_it_needs_only_the_standard_library_and_parlant():
    nodes = list(ast.walk(ast.parse(Path(parlant3.__file__).read_text())))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {name.partition(".")[0] for name in names} - sys.stdlib_module_names == {"parlant"}


def test_the_tier_and_region_are_heard_from_the_real_sdk(monkeypatch):
    base = openai._base_client.BaseClient
    monkeypatch.setattr(base, "_process_response_data", parlant3._hearing_terms(base._process_response_data))
    chunk = b'data: {"choices": [], "service_tier": "flex"}\n\ndata: [DONE]\n\n'
    http = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200, content=chunk)))
    client = openai.OpenAI(api_key="k", base_url="https://eu.api.openai.com/v1", http_client=http)
    with parlant3._current(request := parlant3.Request("session", "trace", "model")):
        list(client.chat.completions.create(model="m", messages=[], stream=True))
    assert request.terms == {"region": "eu", "service_tier": "flex"}
