"""Turnmeter's usage plug-in for Parlant 3.3. It needs only the standard library and Parlant.

Save this file as `turnmeter_plugin.py` where your application can import it, and start that with

    PARLANT_SDK_MODULE=turnmeter_plugin

If that variable already names a module, move the name to PARLANT_CHAINED_MODULES (comma-separated).

Each session's `metadata.usage` then holds running totals by trace id and `provider:model`, and nothing of
what was said. `requests` counts every attempt, `estimated` those whose usage was worked out here because the
provider gave none, and `unmetered` those of which nothing is known. The entry `context` has the sizes of the
turn's variables and retrievers. Where sums cannot tell a request's price, `replies` has its usage object, and
`rest` the totals of the other requests. Work outside any session goes in a session of the plug-in's own.
"""

import ast
import asyncio
import contextlib
import functools
import importlib
import json
import logging
import os
import re
import sys
import time
import traceback
import weakref
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

KNOWN_VERSIONS = ("3.3.",)
TICK_SECONDS = 0.5  # A session is saved at the first tick that finds none of its requests in flight,
PATIENCE_SECONDS = 3.0  # or this long after the oldest unsaved request, or after a failed save.
RECHECK_SECONDS = 30.0  # It is compared with the store once more, this much later, and then forgotten.
SHUTDOWN_SECONDS = 5.0
ESTIMATE_SECONDS = 5.0  # Some tokenizers ask the provider.
OUTSIDE = "outside-sessions"  # The agent id of the plug-in's own sessions. No such agent exists.
OUTSIDE_TURN_SECONDS, OUTSIDE_SESSION_SECONDS = 900, 86400
SMALLEST_CONTEXT = 100  # Tokens. Smaller variables and retrievers' results are not worth their room.

log = logging.getLogger("turnmeter.plugin")

# --- Parlant's hooks


async def configure_container(container: Any) -> Any:
    for hook in _chained("configure_container"):
        container = await hook(container)
    return container


async def initialize_container(container: Any) -> None:
    global _recorder
    for hook in _chained("initialize_container"):
        await hook(container)
    try:
        _recorder = await _install(container)
    except Exception as error:
        log.warning("Turnmeter's plug-in is off, and Parlant runs without it: %s", error)


async def configure_api(app: Any) -> Any:
    for hook in _chained("configure_api"):
        app = await hook(app) or app
    if recorder := _recorder:
        lifespan = app.router.lifespan_context

        # On SIGTERM, Parlant's process ends straight after this hook, with no other clean-up.
        @contextlib.asynccontextmanager
        async def flushing(app: Any) -> AsyncIterator[Any]:
            async with lifespan(app) as state:
                yield state
            await recorder.flush()

        app.router.lifespan_context = flushing
    return app


def _chained(hook: str) -> list[Callable[[Any], Any]]:
    names = os.environ.get("PARLANT_CHAINED_MODULES", "").replace(",", " ").split()
    modules = [importlib.import_module(name) for name in names if name != __name__]
    return [getattr(module, hook) for module in modules if hasattr(module, hook)]


async def _install(container: Any) -> "Recorder":
    from parlant.core.version import VERSION

    if not VERSION.startswith(KNOWN_VERSIONS):
        raise RuntimeError(f"it was made for Parlant 3.3, and this is {VERSION}")

    from parlant.core.background_tasks import BackgroundTaskService
    from parlant.core.common import ItemNotFoundError
    from parlant.core.engines.alpha.hooks import EngineHooks
    from parlant.core.loggers import Logger
    from parlant.core.nlp.embedding import BaseEmbedder
    from parlant.core.nlp.generation import SchematicGenerator, StreamingTextGenerator
    from parlant.core.sessions import SessionStore
    from parlant.core.tracer import Tracer

    recorder = Recorder(container[SessionStore], container[Tracer], ItemNotFoundError)
    await container[BackgroundTaskService].start(recorder.run(), tag="turnmeter-plugin")
    # Classes, not the NLP service: applications also bind generators of their own in the container.
    _wrap_subclasses(SchematicGenerator, "generate", _metered_reply)
    _wrap_subclasses(StreamingTextGenerator, "generate", _metered_stream)
    _wrap_subclasses(BaseEmbedder, "do_embed", _metered_embedding)  # This is behind the embedder's cache.
    for stage in ("preparing", "generating_messages"):  # Variables are known early, and retrievers late.
        _wrap(EngineHooks, f"call_on_{stage}", _measuring_context)
    # Adapters drop the service tier and the usage of embeddings, so those are taken from the SDK.
    if sdk := sys.modules.get("openai"):
        _wrap(sdk.resources.AsyncEmbeddings, "create", _hearing_embeddings)
        _wrap(sdk._base_client.BaseClient, "_process_response_data", _hearing_terms)
    container[Logger].info("Turnmeter's plug-in records usage in each session's metadata")
    return recorder


# --- Metering one request


@dataclass(eq=False)
class Request:
    session: str
    trace: str
    model: str
    usages: list["Used"] = field(default_factory=list)
    terms: dict[str, str] = field(default_factory=dict)  # The service tier and region of its latest reply.
    delegated: bool = False  # A fallback or a wrapper: the generators inside it record for themselves.
    purpose: str = ""  # Requests of one purpose have replies of about one size.
    unanswered: Callable[[], Awaitable[int]] | None = None  # Counts its input, if it is billed without usage.


_recorder: "Recorder | None" = None
_request: ContextVar[Request | None] = ContextVar("turnmeter_request", default=None)
_wrapped: set[tuple[type, str]] = set()
_heard: "weakref.WeakSet[Any]" = weakref.WeakSet()
_REGIONAL_HOST = re.compile(r"([a-z]{2})\.api\.(?:openai\.com|x\.ai|grok\.com)")


def _wrap(owner: Any, name: str, wrap: Callable[[Any], Any]) -> None:
    if name in vars(owner) and (owner, name) not in _wrapped:
        _wrapped.add((owner, name))
        setattr(owner, name, functools.wraps(getattr(owner, name))(wrap(getattr(owner, name))))


def _wrap_subclasses(base: Any, name: str, wrap: Callable[[Any], Any]) -> None:
    for subclass in base.__subclasses__():
        if not subclass.__module__.endswith(".hugging_face"):  # Those run in the process, and cost nothing.
            _wrap(subclass, name, wrap)
        _wrap_subclasses(subclass, name, wrap)


def _metered_reply(generate: Any) -> Any:
    async def metered(generator: Any, *args: Any, **kwargs: Any) -> Any:
        request, outcome = _begin(generator), None
        try:
            with _current(request):
                outcome = await generate(generator, *args, **kwargs)
            return outcome
        except Exception as error:
            outcome = error
            raise
        except asyncio.CancelledError:
            _estimate(request, generator, args[:1] or [kwargs.get("prompt")])
            raise
        finally:
            _end(request, outcome)

    return metered


def _metered_embedding(embed: Any) -> Any:
    async def metered(embedder: Any, texts: list[str], *args: Any, **kwargs: Any) -> Any:
        request = _begin(embedder)
        _estimate(request, embedder, texts)
        try:
            with _current(request):
                return await embed(embedder, texts, *args, **kwargs)
        except Exception:
            if request:
                request.unanswered = None
            raise
        finally:
            _end(request, None)

    return metered


def _hearing_embeddings(create: Any) -> Any:
    async def hearing(*args: Any, **kwargs: Any) -> Any:
        response = await create(*args, **kwargs)
        if request := _request.get():
            with contextlib.suppress(Exception):
                request.usages.append(used(response.usage.model_dump(), request.terms))
        return response

    return hearing


def _hearing_terms(process: Any) -> Any:
    """OpenAI states the service tier beside the usage, in a reply or in each chunk of a stream."""

    def hearing(client: Any, *args: Any, **kwargs: Any) -> Any:
        if request := _request.get():
            with contextlib.suppress(Exception):
                if host := _REGIONAL_HOST.fullmatch(client.base_url.host):
                    request.terms["region"] = host[1]
                if isinstance(tier := kwargs["data"].get("service_tier"), str):
                    request.terms["service_tier"] = tier
        return process(client, *args, **kwargs)

    return hearing


def _estimate(request: Request | None, generator: Any, prompts: Sequence[Any]) -> None:
    """Has these counted by the model's own tokenizer, should the provider give no usage."""

    async def count() -> int:
        texts = (prompt if isinstance(prompt, str) else prompt.build() for prompt in prompts)
        return sum([await generator.tokenizer.estimate_token_count(text) for text in texts])

    if request:
        request.unanswered = count


def _metered_stream(generate: Any) -> Any:
    from parlant.core.nlp.generation import StreamingTextGenerationResult

    async def chunks(generator: Any, result: Any, prompt: Any) -> AsyncIterator[Any]:
        request, stream = _begin(generator), aiter(result.stream)
        try:
            while True:
                # A context variable held across `yield` would leak into the reader's own work.
                with _current(request):
                    chunk = await anext(stream, StopAsyncIteration)
                if chunk is StopAsyncIteration:
                    return
                yield chunk
        except (asyncio.CancelledError, GeneratorExit):
            _estimate(request, generator, [prompt])
            raise
        finally:
            _end(request, result)

    def metered(generator: Any, *args: Any, **kwargs: Any) -> Any:
        result, prompt = generate(generator, *args, **kwargs), args[0] if args else kwargs.get("prompt")
        return StreamingTextGenerationResult(chunks(generator, result, prompt), lambda: result.info)

    return metered


@contextlib.contextmanager
def _current(request: Request | None) -> Iterator[None]:
    token = _request.set(request)
    try:
        yield
    finally:
        _request.reset(token)


def _begin(generator: Any) -> Request | None:
    if outer := _request.get():
        outer.delegated = True
    with contextlib.suppress(Exception):
        logger = generator.logger
        if logger not in _heard:
            _heard.add(logger)
            logger.append(Listener())
    with contextlib.suppress(Exception):
        purpose = getattr(getattr(generator, "schema", None), "__name__", "")
        return _recorder.begin(model_key(generator), purpose) if _recorder else None
    return None


def _end(request: Request | None, outcome: Any) -> None:
    if request and _recorder:
        with contextlib.suppress(Exception):
            if not request.usages:
                usage = _rejected(outcome) if isinstance(outcome, Exception) else _result(outcome)
                request.usages.append(used(usage, request.terms))
        _recorder.end(request)


def model_key(generator: Any) -> str:
    modules = {kind.__module__ for kind in type(generator).__mro__}
    for provider in ("cerebras", "fireworks", "together"):  # Their ids have no prefix.
        if f"parlant.adapters.nlp.{provider}_service" in modules:
            return f"{provider}:{generator.id}"
    provider, slash, model = str(generator.id).partition("/")
    return f"{provider.lower().removesuffix('-streaming')}:{model}" if slash else provider


# --- Measuring what a turn carries beside its history

# A tokenizer would have to be fetched or asked. Its pieces are about these.
_PIECE = re.compile(r" ?[A-Za-z]{1,8}|[0-9]{1,3}| ?[^\sA-Za-z0-9]{1,3}|\s+")


def _measuring_context(call_hooks: Any) -> Any:
    async def measuring(hooks: Any, context: Any) -> Any:
        # Retrievers give their results in these hooks, as tool events that are neither stored nor logged.
        earlier = len(context.state.tool_events)
        outcome = await call_hooks(hooks, context)
        with contextlib.suppress(Exception):
            calls = (
                call for event in context.state.tool_events[earlier:] for call in event.data["tool_calls"]
            )
            sizes = {
                "variables": _sizes(
                    (each.name, value.data) for each, value in context.state.context_variables
                ),
                "retrievers": _sizes((call["tool_id"], call["result"]["data"]) for call in calls),
            }
            if _recorder and any(sizes.values()):
                _recorder.note_context(sizes)
        return outcome

    return measuring


def _sizes(named: Iterable[tuple[str, Any]]) -> dict[str, int]:
    sizes = {name: _PIECE.subn("", json.dumps(data))[1] for name, data in named}
    return {name: tokens for name, tokens in sizes.items() if tokens >= SMALLEST_CONTEXT}


# --- Reading usage

Tally = Counter[str]  # Token counts, with `reported_cost` in billionths of a dollar.

# The counts that a sum keeps all the meaning of, and the words that change no price.
_PLAIN_COUNTS = re.compile(
    r"(prompt|completion|input|output|total|cached|reasoning|thinking|text|\w+_prediction|prompt_cache_\w+)_tokens"
    r"|(cache_read|cache_creation|ephemeral_5m|ephemeral_1h)_input_tokens"
    r"|((prompt|candidates|thoughts|cached_content|total)_)?token_count|\w+_(time|duration)"
)
_PLAIN_GROUPS = re.compile(
    r"|usage|cache_creation|(prompt|completion|input|output|candidates)_tokens_details"
)
_WORDS = (
    "service_tier",
    "traffic_type",
    "speed",
    "inference_geo",
    "modality",
    "ttl",
    "type",
    "model",
    "currency",
)
_PLAIN_WORDS = ("", "default", "standard", "auto", "on_demand", "global", "not_available", "text")


class Used(NamedTuple):
    """One request."""

    counts: Tally
    reply: Mapping[str, Any] | None = None  # Its usage object and terms, unless `counts` tell its price.


class Listener:
    """A logger that hears the provider's own usage, with the counts that adapters drop from their results."""

    def trace(self, message: str) -> None:
        if request := _request.get():
            with contextlib.suppress(Exception):
                if message.startswith(('{\n  "', 'Usage: {\n  "')):
                    request.usages.append(used(json.loads(message.removeprefix("Usage: ")), request.terms))
                elif message.startswith(("Emcie usage data:\n", "Emcie streaming usage data:\n")):
                    data = ast.literal_eval(message.partition("\n")[2])
                    cost = data.get("cost") if isinstance(data.get("cost"), dict) else data
                    request.usages.append(Used(tally(data.get("usage", data), cost.get("total_cost"))))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: contextlib.nullcontext()  # Other levels, and `scope`.


def _result(result: Any) -> dict[str, Any]:
    usage = result.info.usage
    cached = (usage.extra or {}).get("cached_input_tokens")
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "cached_tokens": cached,
    }


def _rejected(error: Exception) -> Any:
    """A reply that fails validation is billed, but only the adapter's own frame still holds its usage."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_name == "_do_generate" and "response" in frame.f_locals:
            response = frame.f_locals["response"].model_dump()
            return response.get("usage") or response.get("usage_metadata") or response
    raise LookupError("no reply")


def used(usage: Mapping[str, Any], terms: Mapping[str, str]) -> Used:
    """Turnmeter reads whatever is out of the ordinary, so that this file need not know every provider."""
    counts, reply = tally(usage), {"usage": _without_text(_in_snake_case(usage)), **terms}
    total = reply["usage"].get("total_tokens") or reply["usage"].get("total_token_count")
    summed = sum(counts[key] for key in ("input_tokens", "output_tokens", *_EXTRAS[1:]))
    adds_up = total in (None, summed) and counts["cached_input_tokens"] <= counts["input_tokens"]
    is_plain = adds_up and not counts["reported_requests"] and _is_plain("", reply)
    return Used(counts, None if is_plain else reply)


def _without_text(value: Any) -> Any:
    """Leaves numbers, flags and the few words that bear on a price."""
    if isinstance(value, list):
        return [_without_text(item) for item in value if isinstance(item, Mapping)]
    if not isinstance(value, Mapping):
        return getattr(value, "value", value)  # SDKs give some words as enumerations.
    return {
        key: _without_text(item)
        for key, item in value.items()
        if isinstance(item, int | float | list | Mapping) or (isinstance(item, str) and key in _WORDS)
    }


def _is_plain(key: str, value: Any) -> bool:
    if isinstance(value, Mapping):
        return bool(_PLAIN_GROUPS.fullmatch(key)) and all(_is_plain(*item) for item in value.items())
    if isinstance(value, list):
        return all(_is_plain(key, item) for item in value)
    if isinstance(value, str):
        return value.lower() in _PLAIN_WORDS
    return not value or _PLAIN_COUNTS.fullmatch(key) is not None


def tally(usage: Mapping[str, Any], dollars: Any = None) -> Tally:
    """A provider's usage object in Parlant's terms: input has the cache reads but not the cache writes."""
    usage = _in_snake_case(usage)
    counts = _tokens(usage)
    for step in usage.get("iterations", ()):  # Anthropic bills these beside the counts at the top.
        if step.get("type") in ("compaction", "advisor_message"):
            counts.update(_tokens(step))
    if (dollars := _stated_cost(usage) if dollars is None else dollars) is not None:
        counts.update(
            reported_requests=counts["requests"], reported_cost=round(Decimal(str(dollars)).scaleb(9))
        )
    # Adapters answer with zeros when the provider gave no usage.
    if min(counts.values()) < 0 or not any(counts[key] for key in (*_COUNTS[:3], *_EXTRAS)):
        raise ValueError("no usage")
    return counts


def _in_snake_case(value: Any) -> Any:
    """Also leaves out each null, which means the same as an absent key."""
    if not isinstance(value, Mapping):
        return list(map(_in_snake_case, value)) if isinstance(value, list) else value
    present = ((key, item) for key, item in value.items() if item is not None)
    return {re.sub("(?=[A-Z])", "_", key).lower(): _in_snake_case(item) for key, item in present}


def _tokens(usage: Mapping[str, Any]) -> Tally:
    def count(*paths: str) -> int:
        """Gateways repeat one count under several names, so this is the largest and never their sum."""
        found = []
        for path in paths:
            *parts, key = path.split(".")
            holder = functools.reduce(lambda inner, part: inner.get(part, {}), parts, usage)
            found += [int(holder[key])] if key in holder else []
        return max(found, default=0)

    side = "prompt" if "prompt_tokens" in usage else "input"
    details = f"{side}_tokens_details"
    read = count(
        f"{details}.cached_tokens",
        "prompt_cache_hit_tokens",
        "cached_tokens",
        "cache_read_input_tokens",
        "cached_content_token_count",
    )
    written_1h = count(
        "cache_creation.ephemeral_1h_input_tokens",
        f"{details}.cache_creation_token_details.ephemeral_1h_input_tokens",
    ) or sum(part["input_tokens"] for part in usage.get("cache_details", ()) if part.get("ttl") == "1h")
    written = count(
        f"{details}.cache_write_tokens",
        f"{details}.cache_creation_tokens",
        "cache_creation_input_tokens",
        "cache_write_input_tokens",
    ) or written_1h + count("cache_creation.ephemeral_5m_input_tokens")
    sent = count(f"{side}_tokens", "prompt_token_count", "prompt_eval_count")
    # Anthropic and Bedrock leave the cache out of their input, and the others include it.
    cache_apart = (
        side == "input" and "input_tokens" in usage and not usage.keys() & {details, "cached_tokens"}
    )
    output = count(
        "completion_tokens", "output_tokens", "candidates_token_count", "response_token_count", "eval_count"
    )
    reasoning = count(
        "completion_tokens_details.reasoning_tokens",
        "output_tokens_details.reasoning_tokens",
        "output_tokens_details.thinking_tokens",
        "thoughts_token_count",
    )
    beside_output = reasoning > output or count("total_tokens") == sent + output + reasoning
    if "thoughts_token_count" in usage or (beside_output and not cache_apart):
        output += reasoning
    return Counter(
        requests=1,
        input_tokens=(sent + read if cache_apart else sent - written) + count("tool_use_prompt_token_count"),
        cached_input_tokens=read,
        output_tokens=output,
        reasoning_tokens=reasoning,
        cache_write_5m_input_tokens=written - written_1h,
        cache_write_1h_input_tokens=written_1h,
    )


def _stated_cost(usage: Mapping[str, Any]) -> Decimal | None:
    """OpenRouter's figure. With the customer's own key it is only a fee, and the provider's bill is added."""
    if isinstance(usage.get("cost", {}), Mapping):
        return None
    cost, upstream = Decimal(str(usage["cost"])), usage.get("cost_details", {}).get("upstream_inference_cost")
    if not usage.get("is_byok", upstream is not None and Decimal(str(upstream)) > cost):
        return cost
    return None if upstream is None else cost + Decimal(str(upstream))


# --- Saving

_COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens", "requests", "unmetered")
_EXTRAS = ("reasoning_tokens", "cache_write_5m_input_tokens", "cache_write_1h_input_tokens")


def _entry(counts: Tally, before: Mapping[str, Any]) -> dict[str, Any]:
    """What `metadata.usage` holds for one model: `counts`, on top of an entry that was saved `before`."""
    entry: dict[str, Any] = {key: counts[key] + before.get(key, 0) for key in _COUNTS}
    if estimated := counts["estimated"] + before.get("estimated", 0):
        entry["estimated"] = estimated
    extra = dict(before.get("extra", {}))
    extra.update({key: counts[key] + extra.get(key, 0) for key in _EXTRAS if counts[key]})
    cost = extra.pop("reported_cost", None if before.get("input_tokens") else "0")
    # A cost that left out some of the requests would pass for the whole.
    if cost is not None and 0 < counts["reported_requests"] == counts["requests"] - counts["unmetered"]:
        extra["reported_cost"] = f"{Decimal(cost) + Decimal(counts['reported_cost']).scaleb(-9):f}"
    return {**entry, "extra": extra} if extra else entry


@dataclass
class ModelUse:
    """One model's requests in one turn."""

    counts: Tally = field(default_factory=Counter)
    rest: Tally = field(default_factory=Counter)  # Of the requests that are not in `replies`.
    replies: list[Mapping[str, Any]] = field(default_factory=list)

    def add(self, request: Used) -> None:
        self.counts.update(request.counts)
        if request.reply:
            self.replies.append(request.reply)
        else:
            self.rest.update(request.counts)

    def entry(self, before: Mapping[str, Any]) -> dict[str, Any]:
        entry = _entry(self.counts, before)
        if replies := [*before.get("replies", ()), *self.replies]:
            entry |= {"replies": replies, "rest": _entry(self.rest, before.get("rest", before))}
        return entry


def _is_ours(usage: Any) -> bool:
    return isinstance(usage, dict) and all(
        isinstance(turn, dict)
        and all(isinstance(entry, dict) and "unmetered" in entry for entry in turn.values())
        for turn in usage.values()
    )


@dataclass
class Unsettled:
    """One session's recent usage. Whole totals are saved, not increments, so a save is safe to repeat."""

    uses: dict[tuple[str, str], ModelUse] = field(default_factory=dict)
    before: dict[tuple[str, str], Mapping[str, Any]] = field(default_factory=dict)
    contexts: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # By trace.
    unsaved: bool = False
    failed: bool = False
    due: float = 0.0


class Recorder:
    """Turns only add to memory. One background task writes to the session store."""

    def __init__(self, store: Any, tracer: Any, not_found: type[Exception]) -> None:
        self._store, self._tracer, self._not_found = store, tracer, not_found
        self._in_flight: set[Request] = set()
        self._sessions: dict[str, Unsettled] = {}
        self._saving = asyncio.Lock()
        self._warned: set[str] = set()
        self._latest: dict[tuple[str, str], Tally] = {}  # By model and purpose.
        self._estimating: set[asyncio.Task[None]] = set()
        self._outside_since = 0
        self._own_sessions: dict[str, str] = {}  # The store's id for each name that `begin` has given.

    def begin(self, model: str, purpose: str = "") -> Request:
        if session := self._tracer.get_attribute("session_id"):
            request = Request(str(session), self._tracer.trace_id, model, purpose=purpose)
        else:  # Such as the evaluation of guidelines at start-up. It has no events, so its id holds its time.
            if not 0 <= (now := int(time.time())) - self._outside_since < OUTSIDE_TURN_SECONDS:
                self._outside_since = now
            own = f"{OUTSIDE} {self._outside_since // OUTSIDE_SESSION_SECONDS}"
            request = Request(own, f"outside-{self._outside_since}", model, purpose=purpose)
        self._in_flight.add(request)
        return request

    def end(self, request: Request) -> None:
        if request.unanswered and not (request.usages or request.delegated):
            task = asyncio.create_task(self._end_with_estimate(request, request.unanswered))
            self._estimating.add(task)
            task.add_done_callback(self._estimating.discard)
            return
        if request.usages:
            self._latest[request.model, request.purpose] = request.usages[-1].counts
        self._add(request)

    async def _end_with_estimate(self, request: Request, count: Callable[[], Awaitable[int]]) -> None:
        """What was cached and what was written are taken to be as in the last such request."""
        with contextlib.suppress(Exception):
            sent = await asyncio.wait_for(count(), ESTIMATE_SECONDS)
            like = self._latest.get((request.model, request.purpose), Counter())
            cached, output = min(like["cached_input_tokens"], sent), like["output_tokens"]
            counts = Counter(input_tokens=sent, cached_input_tokens=cached, output_tokens=output)
            request.usages.append(Used(counts + Counter(requests=1, estimated=1)))
        self._add(request)

    def _add(self, request: Request) -> None:
        if request not in self._in_flight:
            return
        self._in_flight.remove(request)
        if not request.delegated:
            use = self._changed(request.session).uses.setdefault((request.trace, request.model), ModelUse())
            for usage in request.usages or [Used(Counter(requests=1, unmetered=1))]:
                use.add(usage)

    def note_context(self, sizes: Mapping[str, Any]) -> None:
        if session := self._tracer.get_attribute("session_id"):
            self._changed(str(session)).contexts[self._tracer.trace_id] = sizes

    def _changed(self, session_id: str) -> Unsettled:
        session = self._sessions.setdefault(session_id, Unsettled())
        if not session.unsaved:
            session.unsaved, session.due = True, time.monotonic() + PATIENCE_SECONDS
        return session

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(TICK_SECONDS)
                # The local store empties its file before it writes, so a save must never be cut short.
                await asyncio.shield(self._save_due(time.monotonic()))
        finally:
            await self.flush()

    async def flush(self) -> None:
        for request in list(self._in_flight):
            self._add(request)
        saving = asyncio.create_task(self._save_due(None))
        await asyncio.wait([saving], timeout=SHUTDOWN_SECONDS)

    async def _save_due(self, now: float | None) -> None:
        """With no time, saves everything that is unsaved."""
        async with self._saving:
            busy = {request.session for request in self._in_flight}
            for session_id, session in list(self._sessions.items()):
                ready = session.unsaved and (now is None or not (session.failed or session_id in busy))
                if ready or (now is not None and now >= session.due):
                    await self._settle(session_id, session)

    async def _settle(self, session_id: str, session: Unsettled) -> None:
        rechecking, session.unsaved, session.failed = not session.unsaved, False, False
        session.due = time.monotonic() + RECHECK_SECONDS
        try:
            changed = await self._save(session_id, session)
        except self._not_found:
            del self._sessions[session_id]
            self._own_sessions.pop(session_id, None)
        except Exception as error:
            session.unsaved, session.failed, session.due = True, True, time.monotonic() + PATIENCE_SECONDS
            self._warn_once(f"could not save usage ({type(error).__name__}), and keeps trying")
        else:
            if rechecking and not changed and not session.unsaved:
                del self._sessions[session_id]

    async def _save(self, session_id: str, session: Unsettled) -> bool:
        """The store has no atomic update. The recheck mends a save that another pod wrote over."""
        session_id = await self._stored_id(session_id)
        stored = (await self._store.read_session(session_id)).metadata.get("usage", {})
        if not _is_ours(stored):
            self._warn_once("skips sessions whose `metadata.usage` holds something else")
            return False
        usage = {trace: dict(turn) for trace, turn in stored.items()}
        for (trace, model), use in session.uses.items():
            turn = usage.setdefault(trace, {})
            turn[model] = use.entry(session.before.setdefault((trace, model), turn.get(model, {})))
        for trace, sizes in session.contexts.items():  # It has the form of an entry with no usage.
            usage.setdefault(trace, {})["context"] = {**_entry(Counter(), {}), **sizes}
        if usage != stored:
            await self._store.set_metadata(session_id, "usage", usage)
        return bool(usage != stored)

    async def _stored_id(self, session_id: str) -> str:
        if session_id.startswith(OUTSIDE) and session_id not in self._own_sessions:
            made = await self._store.create_session(
                customer_id="guest",
                agent_id=OUTSIDE,
                title="Turnmeter: usage outside sessions",
                mode="manual",
            )
            self._own_sessions[session_id] = made.id
        return self._own_sessions.get(session_id, session_id)

    def _warn_once(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            log.warning("Turnmeter's plug-in %s", problem)
