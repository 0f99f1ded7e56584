"""A scripted model endpoint that speaks OpenAI's and Ollama's APIs and keeps its own bill.

A customer message carries its script: `#t7 @fetch_report !reject`. The number ties each request to a
turn without the help of Parlant's trace ids. `@name` has the agent call that tool. `!reject` makes the
turn's first draft fail validation, and `!stall` holds its requests, already billed, until `release()`.
"""

import json
import os
import re
import threading
import time
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import tiktoken

from tests.support.programs import tool

OLLAMA_MODEL = "qwen3:8b"
ANSWER = "Here is what I found, and I hope that it helps you today."
CACHE_BLOCK, CACHE_MINIMUM = 128, 1024

_SCRIPT = re.compile(r"#t(\d+)((?: [@!]\w+)*)")
_CHECK = re.compile(r'"guideline_id": "?(\w+)"?,\s+(?:"condition": "([^"]*)")?')


def reply(prompt, script):
    """Requests do not name their schema, so it is told from the prompt's last section."""
    form = prompt.rpartition("OUTPUT FORMAT")[2]
    checks = _CHECK.findall(form)
    if '"needs_rewrite"' in form:
        return {"actions": []}
    if '"step_action_completed"' in form:
        return {"step_action": "a", "step_action_completed": "c", "children_conditions": []}
    if '"is_tool_running_only"' in form:
        return {"action": "a", "rationale": "r", "is_tool_running_only": False}
    if '"journey_continues"' in form:
        reasons = dict.fromkeys(("current_step_completed_rationale", "next_step_rationale"), "r")
        return {
            "journey_continues": True,
            "current_step_completed": False,
            "applied_condition_id": "0",
            **reasons,
        }
    if '"requires_backtracking"' in form:
        return {"requires_backtracking": False}
    if '"is_continuous"' in form:
        return {"rationale": "r", "is_continuous": False}
    if '"is_customer_dependent"' in form:
        return {"action": "a", "is_customer_dependent": False}
    if '"is_agent_intention"' in form:
        return {"condition": "c", "is_agent_intention": False}
    if '"guideline_applied"' in form:
        return {
            "checks": [{"guideline_id": id, "action": "a", "guideline_applied": False} for id, _ in checks]
        }
    if '"applies"' in form:
        wanted = [f"<{word[1:]}>" for word in script if word.startswith("@")]
        return {
            "checks": [
                {
                    "guideline_id": id,
                    "condition": "c",
                    "rationale": "r",
                    "applies": any(w in text for w in wanted),
                }
                for id, text in checks
            ]
        }
    if '"response_body"' in form:
        return {"last_message_of_user": "m", "guidelines": [], "response_body": ANSWER}
    if '"should_run"' in form:
        calls = [] if "ALREADY STAGED CALLS" in prompt else [{"args": {"account": "4111-1111-planted"}}]
        return {"should_run": bool(calls), "calls": calls}
    return {"preamble": "One moment."}


class Model:
    def __init__(self, latency=0.0):
        os.environ["TIKTOKEN_CACHE_DIR"] = str(tool("tiktoken"))  # Or tiktoken would try to download it.
        self.latency = latency
        self.stalled = threading.Event()
        self._released = threading.Event()
        self._encoding = tiktoken.get_encoding("o200k_base")
        self._bills = defaultdict(lambda: defaultdict(Counter))
        self._cache, self._rejected, self._lock = set(), set(), threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._released.set()
        self._server.shutdown()
        self._server.server_close()

    def bill(self, turn):
        """`{model: {requests, input_tokens, cache_read_tokens, output_tokens}}` for one turn's number."""
        with self._lock:
            return {model: dict(counts) for model, counts in self._bills[turn].items()}

    def whole_bill(self):
        """The same for everything, with start-up work and embeddings."""
        models = defaultdict(Counter)
        with self._lock:
            for bill in self._bills.values():
                for model, counts in bill.items():
                    models[model].update(counts)
        return models

    def embed(self, model, texts):
        """Bills one request, which belongs to no turn's bill, and returns its tokens."""
        tokens = sum(len(self._encoding.encode_ordinary(text)) for text in texts)
        with self._lock:
            self._bills[None][model].update(requests=1, input_tokens=tokens)
        return tokens

    def release(self):
        released, self._released = self._released, threading.Event()
        self.stalled.clear()
        released.set()

    def complete(self, model, prompt, *, stream=False, caching=True):
        """Bills one request, and returns its text and usage."""
        turn, script = max(((int(n), words.split()) for n, words in _SCRIPT.findall(prompt)), default=(0, []))
        answer, tokens = reply(prompt, script), self._encoding.encode_ordinary(prompt)
        with self._lock:
            if "!reject" in script and "response_body" in answer and turn not in self._rejected:
                self._rejected.add(turn)
                answer = {"guidelines": "not a list"}
            text = ANSWER if stream else json.dumps(answer)
            usage = {
                "requests": 1,
                "input_tokens": len(tokens),
                "cache_read_tokens": self._cached(model, tokens) if caching else 0,
                "output_tokens": len(self._encoding.encode_ordinary(text)),
            }
            self._bills[turn][model].update(usage)
        if "!stall" in script and "preamble" not in answer:
            released = self._released
            self.stalled.set()
            released.wait(120)
        time.sleep(self.latency)
        return text, usage

    def _cached(self, model, tokens):
        """The longest prefix seen before, in whole blocks."""
        prefix, known = hash(model), 0
        for end in range(CACHE_BLOCK, len(tokens) + 1, CACHE_BLOCK):
            prefix = hash((prefix, *tokens[end - CACHE_BLOCK : end]))
            known = end if prefix in self._cache else known
            self._cache.add(prefix)
        return known if known >= CACHE_MINIMUM else 0


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        """A cancelled turn hangs up on its requests."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send({"models": [{"model": OLLAMA_MODEL}, {"model": "nomic-embed-text"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/chat/completions":
            self._chat(body)
        elif self.path == "/v1/embeddings":
            tokens = self.server.model.embed(body["model"], body["input"])
            vectors = [{"index": n, "embedding": [0.01] * 3072} for n in range(len(body["input"]))]
            self._send({"data": vectors, "usage": {"prompt_tokens": tokens, "total_tokens": tokens}})
        elif self.path == "/api/generate":
            text, usage = self.server.model.complete(body["model"], body["prompt"], caching=False)
            counts = {"prompt_eval_count": usage["input_tokens"], "eval_count": usage["output_tokens"]}
            self._send({"model": body["model"], "response": text, "done": True, **counts})
        elif self.path == "/api/embed":
            self._send({"embeddings": [[0.01] * 768 for _ in body["input"]]})
        else:
            self.send_error(404)

    def _chat(self, body):
        stream = bool(body.get("stream"))
        text, counts = self.server.model.complete(
            body["model"], body["messages"][0]["content"], stream=stream
        )
        usage = {
            "prompt_tokens": counts["input_tokens"],
            "completion_tokens": counts["output_tokens"],
            "total_tokens": counts["input_tokens"] + counts["output_tokens"],
            "prompt_tokens_details": {"cached_tokens": counts["cache_read_tokens"]},
        }
        if not stream:
            self._send({"choices": [{"index": 0, "message": {"content": text}}], "usage": usage})
            return
        chunks = [{"choices": [{"index": 0, "delta": {"content": word + " "}}]} for word in text.split()]
        lines = [*map(json.dumps, chunks), json.dumps({"choices": [], "usage": usage}), "[DONE]"]
        self._send("".join(f"data: {line}\n\n" for line in lines), "text/event-stream")

    def _send(self, content, kind="application/json"):
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass
