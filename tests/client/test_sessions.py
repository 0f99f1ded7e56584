"""Whose request it is, wherever `session` is written."""

import asyncio
import contextlib
import functools
import inspect

import openai
import pytest

from turnmeter.client import session


@pytest.fixture
def ask(meter, model):
    client = meter.attach(openai.OpenAI(base_url=model.url, api_key="k"))
    return lambda: client.responses.create(model="m", input="Hello")


@pytest.fixture
def owners(sent):
    """The customer of each request in order, with `-` for none."""
    return lambda: "".join(record["customer"] or "-" for record in sent())


def of(customer):
    return session(f"of-{customer}", customer=customer)


async def test_a_decorator_covers_every_kind_of_function_and_keeps_its_kind(ask, owners):
    async def coroutine():
        await asyncio.sleep(0)
        return ask()

    def generator():
        ask()
        return (yield)

    async def async_generator():
        try:
            yield ask()
        except KeyError:
            yield await asyncio.to_thread(ask)

    assert inspect.iscoroutinefunction(of("a")(coroutine))
    assert inspect.isgeneratorfunction(of("a")(generator))
    assert inspect.isasyncgenfunction(of("a")(async_generator))
    of("a")(ask)()
    await of("b")(coroutine)()
    await of("c")(functools.partial(coroutine))()
    await of("d")(lambda: coroutine())()
    next(steps := of("e")(generator)())
    ask()
    with pytest.raises(StopIteration, match="result"):
        steps.send("result")
    await anext(steps := of("f")(async_generator)())
    await asyncio.to_thread(ask)
    await steps.athrow(KeyError())
    await steps.aclose()
    assert owners() == "abcde-f-f"


def test_generators_that_take_turns(ask, owners):
    def conversation(customer):
        with of(customer):
            for _ in range(4):
                yield ask()

    for _ in zip(conversation("a"), conversation("b"), strict=True):
        ask()
    ask()
    assert owners() == "ab-" * 4 + "-"


@pytest.mark.parametrize("request_in", ["place", "a task", "a thread"])
async def test_async_generators_that_take_turns(ask, owners, request_in):
    async def request():
        return await asyncio.to_thread(ask) if request_in == "a thread" else ask()

    async def conversation(customer):
        with of(customer):
            while True:
                yield await (asyncio.create_task(request()) if request_in == "a task" else request())

    first, second = conversation("a"), conversation("b")
    for _ in range(3):
        await anext(first), await anext(second), ask()
    await first.aclose(), await asyncio.ensure_future(second.aclose())
    await request()
    assert owners() == "ab-" * 3 + "-"


async def test_a_generator_that_is_resumed_in_one_thread_after_another(ask, owners):
    def conversation():
        with of("a"):
            yield ask()
            yield ask()

    steps = conversation()
    await asyncio.to_thread(next, steps), await asyncio.to_thread(next, steps)
    assert owners() == "aa"


def test_the_innermost_block_wins(ask, owners):
    @contextlib.contextmanager
    def tenant(customer):
        with of(customer):
            yield

    def conversation():
        with tenant("a"):
            yield ask()
            yield of("c")(ask)(), ask()

    next(steps := conversation())
    with contextlib.ExitStack() as stack:
        stack.enter_context(tenant("b"))
        ask(), next(steps), ask()
    ask()
    assert owners() == "abcab-"


async def test_a_task_keeps_its_session_after_the_block_has_ended(ask, owners):
    with of("a"):
        task = asyncio.create_task(asyncio.to_thread(ask))
    await task
    assert owners() == "a"
