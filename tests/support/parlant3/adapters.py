"""Runs Parlant's own adapters under the plug-in, in Parlant's environment, against canned replies.

Each makes two requests of 1,000 input tokens (800 cached, where the API can say so) and 50 output tokens.
The first reply fails validation, unless it is a stream. Prints the saved usage and the frames of each.
"""

import asyncio
import contextlib
import importlib
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import MagicMock

import turnmeter_plugin
from parlant.adapters.db.transient import TransientDocumentDatabase
from parlant.adapters.loggers.websocket import WebSocketLogger
from parlant.core.background_tasks import BackgroundTaskService
from parlant.core.common import DefaultBaseModel
from parlant.core.loggers import CompositeLogger, Logger
from parlant.core.meter import LocalMeter
from parlant.core.nlp.generation import FallbackSchematicGenerator, StreamingTextGenerator
from parlant.core.sessions import SessionDocumentStore, SessionStore
from parlant.core.tracer import LocalTracer, Tracer

CHAT = {
    "prompt_tokens": 1000,
    "completion_tokens": 50,
    "total_tokens": 1050,
    "prompt_tokens_details": {"cached_tokens": 800},
}
TOKENS = {"input_tokens": 1000, "output_tokens": 50}
GEMINI = {
    "promptTokenCount": 1000,
    "cachedContentTokenCount": 800,
    "candidatesTokenCount": 20,
    "thoughtsTokenCount": 30,
}
answers = []


class Answer(DefaultBaseModel):
    value: int


def canned(path, stream):
    """The body that the API at `path` would send."""
    answer = answers.pop(0)
    text = json.dumps(answer)
    if path.endswith("/chat/completions") and stream:
        chunk = {"choices": [{"index": 0, "delta": {"content": text}}], "usage": CHAT}
        return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
    if path.endswith("/chat/completions"):
        return {"choices": [{"index": 0, "message": {"content": text}}], "usage": CHAT}
    if path == "/v1/completions" and stream:
        return f"event: done\ndata: {json.dumps({'usage': TOKENS})}\n\n"
    if path == "/v1/completions":
        return {"completion": text, "usage": TOKENS, "cost": {"total_cost": 0.0007}}
    if path == "/v1/messages":
        usage = {"input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": 50}
        return {"content": [{"type": "text", "text": text}], "usage": usage}
    if path == "/api/generate":
        return {"response": text, "prompt_eval_count": 1000, "eval_count": 50}
    call = {"functionCall": {"name": "log_data", "args": {"log_data": answer}}}
    return {"candidates": [{"content": {"parts": [call]}}], "usageMetadata": GEMINI}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = canned(self.path.partition("?")[0], request.get("stream"))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if isinstance(body, str) else "application/json")
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *args):
        pass


def generators(url, parts):
    def make(adapter, kind, **options):
        kind = getattr(importlib.import_module(f"parlant.adapters.nlp.{adapter}_service"), kind)
        generator = (kind if issubclass(kind, StreamingTextGenerator) else kind[Answer])(**options, **parts)
        if adapter in ("deepseek", "glm", "qwen", "novita", "openrouter"):  # They have no setting for it.
            generator._client.base_url = url
        return generator

    flash, pro = make("gemini", "Gemini_2_5_Flash"), make("gemini", "Gemini_2_5_Pro")
    return {
        "anthropic": make("anthropic", "Claude_Sonnet_4"),
        "azure": make("azure", "GPT_4o"),
        "deepseek": make("deepseek", "DeepSeek_Chat"),
        "emcie": make("emcie", "Jackal", model_role="auto"),
        "emcie stream": make("emcie", "JackalStreaming", model_role="auto"),
        "gemini": FallbackSchematicGenerator[Answer](flash, pro, logger=parts["logger"]),
        "glm": make("glm", "GLM_4_5"),
        "novita": make("novita", "Novita_KimiK2"),
        "novita stream": make("novita", "NovitaStreamingTextGenerator", model_name="zai-org/glm-5"),
        "ollama": make("ollama", "CustomOllamaSchematicGenerator", model_name="qwen3:8b", base_url=url),
        "openrouter": make("openrouter", "OpenRouterGPT4O"),
        "qwen": make("qwen", "Qwen_Plus"),
    }


async def exercise(generator):
    answers[:] = [{"value": "not a number"}, {"value": 1}]
    while answers:
        left = len(answers)
        if isinstance(generator, StreamingTextGenerator):
            async for _ in generator.generate("Hello").stream:
                pass
        else:
            with contextlib.suppress(ValueError):
                await generator.generate("Hello")
        assert len(answers) < left, f"{generator.id} sent no request"


async def main(url):
    tracer = LocalTracer()
    socket = WebSocketLogger(tracer)
    logger = CompositeLogger([socket])
    made = generators(url, {"logger": logger, "tracer": tracer, "meter": LocalMeter(logger)})
    results = {}
    async with SessionDocumentStore(TransientDocumentDatabase()) as store:
        tasks = BackgroundTaskService(logger)
        container = {SessionStore: store, Tracer: tracer, Logger: logger, BackgroundTaskService: tasks}
        await turnmeter_plugin.initialize_container(container)
        for name, generator in made.items():
            session = await store.create_session("guest", "agent")
            socket._message_queue.clear()
            with tracer.span("process", {"session_id": session.id}):
                await asyncio.create_task(exercise(generator))
            await turnmeter_plugin._recorder.flush()
            (usage,) = (await store.read_session(session.id)).metadata["usage"].values()
            results[name] = {"usage": usage, "frames": list(socket._message_queue)}
    print(json.dumps(results))


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
address = f"http://127.0.0.1:{server.server_port}"
for variable in ("ANTHROPIC_BASE_URL", "AZURE_ENDPOINT", "EMCIE_API_URL", "GOOGLE_GEMINI_BASE_URL"):
    os.environ[variable] = address
for vendor in "ANTHROPIC AZURE DEEPSEEK EMCIE GEMINI GLM NOVITA OPENROUTER DASHSCOPE".split():  # noqa: SIM905
    os.environ[f"{vendor}_API_KEY"] = "scripted"
sys.modules["parlant.adapters.nlp.hugging_face"] = MagicMock()  # Local embedders, which need PyTorch.
asyncio.run(main(address))
