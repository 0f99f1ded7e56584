"""Tool loops over the real SDKs, written as their users write them, with the usual faults to choose from."""

import json
import random

import anthropic
import openai

from tests.support.models import MODEL

SYSTEM = "You are a careful engineer. Read before you write, and say what you changed. " * 100
TOOLS = ("read_file", "run_tests", "search")
SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
MARKER = {"cache_control": {"type": "ephemeral"}}

WELL_ORDERED, TIMESTAMP, REORDERED = "well ordered", "timestamp", "tools reordered"
TRIMMED, TRIMMED_RARELY = "trimmed every round", "trimmed every tenth round"


def report(number, rows=20):
    """A tool's result: about 25 tokens a row."""
    chance = random.Random(number)
    return json.dumps(
        [{"line": row, "author": "build", "size": chance.randrange(10**6), "ok": True} for row in range(rows)]
    )


class Loop:
    """Each round is `request()`, a call to `method(client)`, then `take(reply)`."""

    def __init__(self, habit=WELL_ORDERED, result=report):
        self.habit, self.result = habit, result
        self.messages = [{"role": "user", "content": "Fix the failing test."}]
        self.round = 0
        self._results = []  # Each is the object that holds one, and its key.

    def request(self):
        self.round += 1
        if self.habit == TRIMMED or (self.habit == TRIMMED_RARELY and self.round % 10 == 0):
            for holder, key in self._results[:-3]:
                holder[key] = "[trimmed]"
        system = SYSTEM + (f"It is 10:00:{self.round:02}." if self.habit == TIMESTAMP else "")
        tools = list(TOOLS)
        if self.habit == REORDERED:  # As if from a set, and never in an order that is still cached.
            tools += [f"spare_{n}" for n in range(40)]
            tools = tools[self.round :] + tools[: self.round]
        return {"model": MODEL, **self._request(system, tools)}

    def run(self, client, rounds, *, stream=False):
        for _ in range(rounds):
            if stream:
                with self.method(client).stream(**self.request(), **self.STREAM_OPTIONS) as events:
                    self.take(getattr(events, self.FINAL)())
            else:
                self.take(self.method(client).create(**self.request()))

    async def arun(self, client, rounds, *, stream=False):
        for _ in range(rounds):
            if stream:
                async with self.method(client).stream(**self.request(), **self.STREAM_OPTIONS) as events:
                    self.take(await getattr(events, self.FINAL)())
            else:
                self.take(await self.method(client).create(**self.request()))

    def _answer(self, holder, key):
        holder[key] = self.result(self.round)
        self._results.append((holder, key))
        return holder


class OpenAILoop(Loop):
    @staticmethod
    def client(url, *, sync=True, **options):
        return (openai.OpenAI if sync else openai.AsyncOpenAI)(base_url=f"{url}/v1", api_key="k", **options)


class ChatLoop(OpenAILoop):
    FINAL, STREAM_OPTIONS = "get_final_completion", {"stream_options": {"include_usage": True}}

    @staticmethod
    def method(client):
        return client.chat.completions

    def _request(self, system, tools):
        functions = [{"name": name, "parameters": SCHEMA, "strict": True} for name in tools]
        return {
            "messages": [{"role": "system", "content": system}, *self.messages],
            "tools": [{"type": "function", "function": function} for function in functions],
        }

    def take(self, reply):
        (call,) = reply.choices[0].message.tool_calls
        function = {"name": call.function.name, "arguments": call.function.arguments}
        calls = [{"id": call.id, "type": "function", "function": function}]
        self.messages.append({"role": "assistant", "tool_calls": calls})
        self.messages.append(self._answer({"role": "tool", "tool_call_id": call.id}, "content"))


class ResponsesLoop(OpenAILoop):
    FINAL, STREAM_OPTIONS = "get_final_response", {}

    @staticmethod
    def method(client):
        return client.responses

    def _request(self, system, tools):
        tools = [{"type": "function", "name": name, "parameters": SCHEMA, "strict": True} for name in tools]
        return {"instructions": system, "input": self.messages, "tools": tools}

    def take(self, reply):
        (call,) = reply.output
        self.messages.append(call.model_dump(include={"type", "call_id", "name", "arguments"}))
        self.messages.append(
            self._answer({"type": "function_call_output", "call_id": call.call_id}, "output")
        )


class MessagesLoop(Loop):
    FINAL, STREAM_OPTIONS = "get_final_message", {}

    @staticmethod
    def client(url, *, sync=True, **options):
        return (anthropic.Anthropic if sync else anthropic.AsyncAnthropic)(
            base_url=url, api_key="k", **options
        )

    @staticmethod
    def method(client):
        return client.messages

    def _request(self, system, tools):
        *earlier, last = self.messages
        content = last["content"]
        block = {"type": "text", "text": content} if isinstance(content, str) else content[0]
        return {
            "max_tokens": 100,
            "system": [{"type": "text", "text": system} | MARKER],
            "tools": [{"name": name, "input_schema": SCHEMA} for name in tools],
            "messages": [*earlier, last | {"content": [block | MARKER]}],
        }

    def take(self, reply):
        (call,) = reply.content
        use = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}
        result = self._answer({"type": "tool_result", "tool_use_id": call.id}, "content")
        self.messages += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]


LOOPS = (ChatLoop, ResponsesLoop, MessagesLoop)
