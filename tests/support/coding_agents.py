"""The real coding agents, set up as docs/coding-agents.md says, and a scripted provider with their bill.

The provider has each agent read a small file, a large one and the small one again, and then answers.
"""

import json
import os
import re
import shutil
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.programs import ROOT, tool

AGENTS = ("claude-code", "codex", "gemini-cli")
PROMPT = "Read the notes about the marmalade."
FILES = ("notes.txt", "large.txt", "notes.txt")
LARGE = "".join(f"Jar {number} of the marmalade is sealed.\n" for number in range(600))


def _events(*events):
    return "".join(f"event: {each.get('type', 'message')}\ndata: {json.dumps(each)}\n\n" for each in events)


def _anthropic(number, file, sent, read, output):
    block = {"type": "tool_use", "id": f"toolu_{number}", "name": "Read", "input": {}}
    delta = {"type": "input_json_delta", "partial_json": json.dumps({"file_path": file})}
    if not file:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    written = sent - read - 3
    usage = {"input_tokens": 3, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    message = {"id": f"msg_{number}", "role": "assistant", "model": "claude-sonnet-4-6", "content": []}
    return _events(
        {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if file else "end_turn"},
            "usage": {"output_tokens": output},
        },
        {"type": "message_stop"},
    )


def _openai(number, file, sent, read, output):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if file:
        arguments = json.dumps({"cmd": f"cat {file}"})
        item = {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": "exec_command",
            "arguments": arguments,
        }
    usage = {
        "input_tokens": sent,
        "input_tokens_details": {"cached_tokens": read},
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": 64},
        "total_tokens": sent + output,
    }
    return _events(
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    )


def _gemini(number, file, sent, read, output):
    part = {"functionCall": {"name": "read_file", "args": {"file_path": file}}} if file else {"text": "Done."}
    usage = {
        "promptTokenCount": sent,
        "cachedContentTokenCount": read,
        "candidatesTokenCount": output - 64,
        "thoughtsTokenCount": 64,
        "totalTokenCount": sent + output,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    reply = {"responseId": f"gem_{number}", "candidates": [candidate], "usageMetadata": usage}
    return f"data: {json.dumps(reply)}\n\n"


class _Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        body, stub = self.rfile.read(int(self.headers["Content-Length"])), self.server
        writers = {"/v1/messages": _anthropic, "/v1/responses": _openai, ":streamGenerateContent": _gemini}
        write = next(
            (write for path, write in writers.items() if self.path.split("?")[0].endswith(path)), None
        )
        if write is None:
            self.send_error(404)
            return
        number, sent, read = stub.bill["requests"], len(body) // 4, stub.cached
        output, stub.cached = 100 + 20 * number, sent - 3
        stub.bill.update(requests=1, input_tokens=sent, cache_read_tokens=read, output_tokens=output)
        stub.bill.update(cache_write_tokens=sent - read - 3 if write is _anthropic else 0)
        file = str(stub.folder / stub.files[number]) if number < len(stub.files) else None
        stub.before_reply()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("request-id", f"req_{number:024}")
        self.end_headers()
        self.wfile.write(write(number, file, sent, read, output).encode())

    def log_message(self, *_):
        pass


@contextmanager
def provider(folder, files=FILES, before_reply=lambda: None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Provider) as stub:
        stub.folder, stub.files, stub.before_reply = folder, files, before_reply
        stub.bill, stub.cached, stub.url = Counter(), 0, f"http://127.0.0.1:{stub.server_port}"
        threading.Thread(target=stub.serve_forever, daemon=True).start()
        try:
            yield stub
        finally:
            stub.shutdown()


def documented(file, url, token):
    """The blocks of the page that follow a mention of that file."""
    page = (ROOT / "docs/coding-agents.md").read_text()
    blocks = re.findall(rf"`~/{re.escape(file)}`(?:(?!```).)*```\w+\n(.*?)```", page, re.DOTALL)
    return [
        each.replace("https://turnmeter.example.com", url).replace("INGEST_TOKEN", token) for each in blocks
    ]


def run_agent(agent, folder, stub, url, token, *, blocks=1, env=None, change=lambda text: text):
    """With dummy keys, an empty home and no variable of ours. `blocks` is how many of the page's to use."""
    home, programs = folder / "home", tool("agents/node_modules/.bin")
    for name, text in (("notes.txt", "Marmalade needs oranges.\n"), ("large.txt", LARGE)):
        (folder / name).write_text(text)

    def write(file, more):
        (home / file).parent.mkdir(parents=True, exist_ok=True)
        texts = list(map(change, documented(file, url, token)[:blocks]))
        if isinstance(more, dict):
            texts = [
                json.dumps(
                    {key: value for own in (*map(json.loads, texts), more) for key, value in own.items()}
                )
            ]
        (home / file).write_text("\n".join([more, *texts] if isinstance(more, str) else texts))

    if agent == "claude-code":
        write(".claude/settings.json", {})
        command = ["claude", "-p", PROMPT, "--model", "claude-sonnet-4-6", "--allowedTools", "Read"]
        own = {"ANTHROPIC_BASE_URL": stub.url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    elif agent == "codex":
        stubbed = f'{{name = "stub", base_url = "{stub.url}/v1", env_key = "OPENAI_API_KEY"}}'
        write(
            ".codex/config.toml",
            f'model_provider = "stub"\nmodel_providers.stub = {stubbed}\nanalytics.enabled = false',
        )
        command, own = (
            [
                "codex",
                "exec",
                "-m",
                "gpt-5.5",
                "--skip-git-repo-check",
                "-s",
                "danger-full-access",
                "--dangerously-bypass-hook-trust",
                PROMPT,
            ],
            {},
        )
    else:
        offline = {
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        write(".gemini/settings.json", offline)
        command = ["gemini", "-m", "gemini-2.5-pro", "--skip-trust", "-p", PROMPT]
        own = {"GOOGLE_GEMINI_BASE_URL": stub.url}
    keys = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), "dummy")
    path = os.pathsep.join([str(programs), str(Path(shutil.which("node")).parent), os.defpath])
    return subprocess.run(
        command,
        cwd=folder,
        env={"HOME": str(home), "PATH": path, "OTEL_RESOURCE_ATTRIBUTES": "enduser.id=dev-1"}
        | keys
        | own
        | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
