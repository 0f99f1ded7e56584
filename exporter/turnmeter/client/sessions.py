"""Names the session that the application's requests belong to.

A context variable carries a block into the tasks that it starts. A generator has no context of its own, so
its blocks would stay in force for whoever called it. Those blocks are therefore tied to its frame as well.
"""

import asyncio
import dis
import functools
import inspect
import os
import sys
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterable
from contextvars import ContextVar
from traceback import walk_stack
from types import AsyncGeneratorType, CoroutineType, FrameType, GeneratorType
from typing import Any, NamedTuple, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class Session(NamedTuple):
    id: str
    agent: str | None = None
    customer: str | None = None
    labels: tuple[str, ...] | None = None
    release: str | None = None


_blocks: "ContextVar[tuple[_Block, ...]]" = ContextVar("turnmeter_session", default=())
_generators: "dict[_Block, FrameType]" = {}  # Each open block that a generator holds, the oldest first.
_ENTERING = ("__enter__", "__aenter__", "enter_context", "enter_async_context")
_RUN = os.urandom(4).hex()


def current_session() -> Session:
    """Outside any block, each process is one session."""
    block = _current_block()
    return block.session if block else Session(f"run-{_RUN}-{os.getpid()}")


class _Block:
    def __init__(self, session: Session) -> None:
        self.session, self.is_abandoned = session, False

    def __enter__(self) -> None:
        self.task, outer = _task(), _current_block()
        self.within: tuple[_Block, ...] = (*outer.within, outer) if outer else ()
        # A context manager, even one that is written as a generator, opens the block for its own caller.
        owner = next(
            frame
            for frame, _ in walk_stack(sys._getframe(1))
            if not (_is_entering(frame) or (_is_generator(frame) and _is_entering(frame.f_back)))
        )
        if _is_generator(owner):
            _generators[self] = owner
        _blocks.set((*(block for block in _blocks.get() if not block.is_abandoned), self))

    def __exit__(self, *_: object) -> None:
        _generators.pop(self, None)
        self.is_abandoned = self not in _blocks.get() or self.task is not _task()
        _blocks.set(tuple(block for block in _blocks.get() if block is not self))

    def __call__(self, function: Function) -> Function:
        """The wrapper is of the same kind as the function, since frameworks look at that."""

        def plain(*arguments: Any, **options: Any) -> Any:
            with _Block(self.session):
                result = function(*arguments, **options)
            kind = _KINDS.get(type(result))  # Another decorator may have hidden the function's kind.
            return kind[1](self.session, lambda: result)() if kind else result

        for is_kind, wrap in _KINDS.values():
            if is_kind(function):
                return cast(Function, functools.wraps(function)(wrap(self.session, function)))
        return cast(Function, functools.wraps(function)(plain))


def session(
    id: object,
    *,
    agent: str | None = None,
    customer: object = None,
    labels: Iterable[str] | None = None,
    release: object = None,
) -> _Block:
    """Bills the requests of a `with` block or a decorated function, and of its tasks, to the session `id`."""
    labels = [labels] if isinstance(labels, str) else labels
    named = Session(
        id=str(id),
        agent=agent,
        customer=None if customer is None else str(customer),
        labels=None if labels is None else tuple(map(str, labels)),
        release=None if release is None else str(release),
    )
    return _Block(named)


def _current_block() -> _Block | None:
    blocks = [block for block in _blocks.get() if not block.is_abandoned]
    if not (held := _generators.copy()):
        return blocks[-1] if blocks else None
    # In the task that opened it, a generator's block counts only while the generator is on the stack.
    blocks = [block for block in blocks if block not in held or block.task is not _task()]
    # A task may have inherited the blocks of several generators. It works for the one that is waiting.
    if waiting := [block for block in blocks if block in held and _is_awaiting(held[block])]:
        blocks = [block for block in blocks if block not in held or block in waiting]
    by_frame = {frame: block for block, frame in held.items()}
    running = next((by_frame[frame] for frame, _ in walk_stack(sys._getframe()) if frame in by_frame), None)
    return blocks[-1] if blocks and running in (None, *blocks[-1].within) else running


def _task() -> object:
    try:
        return asyncio.current_task()
    except RuntimeError:
        return threading.current_thread()


def _is_entering(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_code.co_name in _ENTERING


def _is_generator(frame: FrameType) -> bool:
    return bool(frame.f_code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR))


def _is_awaiting(frame: FrameType) -> bool:
    """Whether it stands at an `await`, and not at a `yield`. A thread may ask before it is suspended."""
    passed = [step.opname for step in dis.get_instructions(frame.f_code) if step.offset <= frame.f_lasti]
    return "SEND" in passed[-3:]


def _awaited(session: Session, function: Callable[..., Any]) -> Callable[..., Any]:
    async def run(*arguments: Any, **options: Any) -> Any:
        with _Block(session):
            return await function(*arguments, **options)

    return run


def _steps(session: Session, function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any, **options: Any) -> Generator[Any, Any, Any]:
        with _Block(session):
            return (yield from function(*arguments, **options))

    return run


def _async_steps(session: Session, function: Callable[..., Any]) -> Callable[..., Any]:
    async def run(*arguments: Any, **options: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*arguments, **options)
        step = generator.asend(None)
        while True:
            try:
                with _Block(session):
                    item = await step
            except StopAsyncIteration:
                return
            try:
                step = generator.asend((yield item))
            except BaseException as error:
                step = generator.athrow(error)

    return run


_KINDS: dict[type, tuple[Callable[[Any], bool], Callable[..., Any]]] = {
    CoroutineType: (inspect.iscoroutinefunction, _awaited),
    GeneratorType: (inspect.isgeneratorfunction, _steps),
    AsyncGeneratorType: (inspect.isasyncgenfunction, _async_steps),
}
