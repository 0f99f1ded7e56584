"""Plays turns in the simulation: their events, log frames, model requests and usage records."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from tests.support.parlant4.simulation import Json, Session, Simulation, stamp
from turnmeter.model.money import to_billionths

PAYLOAD_CAP_KB = 16
# The application's own price table, per million tokens: input, cache read, cache write, output.
PRICES = {
    "anthropic:claude-sonnet-4-5": ("3", "0.3", "3.75", "15"),
    "openai:gpt-4.1": ("2", "0.5", "0", "8"),
    "openai:gpt-4.1-mini": ("0.4", "0.1", "0", "1.6"),
}
_WORDS = "the box was sent to the hub on day one and is due by the end of May at its new site".split()  # noqa: SIM905


def prose(tokens: int) -> str:
    """Text of that many tokens, as each of these words is one."""
    return " ".join((_WORDS * (tokens // len(_WORDS) + 1))[:tokens])


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    tokens: int = 60
    lifespan: Literal["session", "response", "auto"] = "auto"
    fault: Literal["error", "timeout"] | None = None
    charge: str | None = None  # What the tool declares that it cost, in USD.


class Turn:
    """Each step is a method, so that a test can stop between any two."""

    def __init__(
        self, simulation: Simulation, session: Session, private: str = "", follows: "Turn | None" = None
    ) -> None:
        """A background tool, and the reply to its result, each run as a Turn that `follows` the first."""
        self.trace = simulation.new_trace()
        self._first_trace = follows.trace if follows else self.trace
        self._simulation, self._session = simulation, session
        self._private = private  # Goes wherever customer content does.
        self._requests: dict[str, Counter[str]] = defaultdict(Counter)
        self._tool_charges: dict[str, Decimal] = defaultdict(Decimal)
        self._passing = 0  # Tokens of results that last for this response only.

    def begin(self, message_tokens: int = 30) -> "Turn":
        self._message("customer", message_tokens)
        self._simulation.log("INFO", self.trace, f"Turn started on session {self._session.id}")
        self.status("acknowledged")
        if self._session.agent.helper_model:
            self.request(self._session.agent.helper_model, 40)
        return self

    def request(self, model: str, output: int) -> "Turn":
        session, used = self._session, self._requests[model]
        prompt = session.agent.instructions + session.history + self._passing
        cached = min(session.cached.get(model, 0), prompt - self._passing)
        # Anthropic's writes are outside its input; OpenAI caches without a charge for writing.
        written = prompt - self._passing - cached if model.startswith("anthropic:") else 0
        session.cached[model] = prompt - self._passing
        used.update(requests=1, input=prompt - written, cached=cached, written=written, output=output)
        self._simulation.log("TRACE", self.trace, f"Prompt:\n{self._private}")
        return self

    def call(self, tool: Tool) -> "Turn":
        return self.request(self._session.agent.model, 45).run(tool)

    def run(self, tool: Tool) -> "Turn":
        """The tool alone, without the request that asks for it."""
        tool_id, data = f"local:{tool.name}", {"text": prose(tool.tokens), "about": self._private}
        where = f"Tool error (tool='{tool.name}'): url='http://127.0.0.1:8818', arguments='{self._arguments}'"
        if tool.fault == "timeout":
            self._simulation.log("ERROR", self.trace, f"Tool call timed out after 180.0s ({tool_id})")
            self._fail(
                tool_id, "tool_timeout", "Tool call timed out", "Tool call timed out after 180.0 seconds"
            )
        elif tool.fault or len(json.dumps(data)) > PAYLOAD_CAP_KB * 1024:
            kind = "tool_error" if tool.fault else "payload_cap"
            reason = f"error: {self._private}" if tool.fault else f"Response exceeds {PAYLOAD_CAP_KB}KB limit"
            self._simulation.log("ERROR", self.trace, f"Tool call failed ({tool_id}): {where}, {reason}")
            self._fail(tool_id, kind, "Tool call error", f"{where}, {reason}")
        else:
            self._succeed(tool_id, tool, data)
        return self

    def load_variable(self, name: str, tokens: int) -> "Turn":
        self._passing += tokens
        text = f"Tool-enabled context variable '{name}' produced {tokens} tokens for key '{self._private}'."
        self._warn("oversized_variable", f"{text} Consider compacting it.")
        return self

    def reply(self, tokens: int = 80) -> "Turn":
        self.request(self._session.agent.model, tokens)
        self.status("typing")
        self._message("ai_agent", tokens)
        return self.status("ready", stage="completed")

    def cancel(self) -> "Turn":
        return self.status("cancelled").status("ready", stage="completed")

    def compact(self, summary_tokens: int = 400) -> "Turn":
        session = self._session
        self.request(session.agent.model, summary_tokens)
        summary = {"message": prose(summary_tokens)}
        self._emit("message", "system", summary, source="compacter")
        session.history = summary_tokens
        session.cached = dict.fromkeys(session.cached, session.agent.instructions)
        return self

    def status(self, status: str, **data: object) -> "Turn":
        self._emit("status", "ai_agent", {"status": status, "data": data})
        return self

    def save(self) -> "Turn":
        """Parlant does this some time after `ready`, and announces it nowhere."""
        simulation, requests = self._simulation, {}
        for model, used in self._requests.items():
            requests[model] = {
                "request_count": used["requests"],
                "input_tokens": used["input"],
                "cached_input_tokens": used["cached"],
                "output_tokens": used["output"],
                "extra": {"cache_write_5m_input_tokens": used["written"]} if used["written"] else {},
            }
            simulation.bill.update(
                requests=used["requests"],
                input_tokens=used["input"] + used["written"],
                cache_read_tokens=used["cached"],
                cache_write_tokens=used["written"],
                output_tokens=used["output"],
            )
        simulation.bill["turns"] += self.trace == self._first_trace
        time = stamp(simulation.touch(self._session, stored=True))
        self._session.usage[self.trace] = {
            "timestamp_utc": time,
            "requests": requests,
            "costs": self._costs(),
        }
        return self

    def _costs(self) -> Json | None:
        if not self._requests.keys() <= PRICES.keys():
            return None
        per_model = {}
        for model, used in self._requests.items():
            counts = used["input"] - used["cached"], used["cached"], used["written"], used["output"]
            amounts = (count * Decimal(price) for count, price in zip(counts, PRICES[model], strict=True))
            per_model[model] = sum(amounts, Decimal(0)) / 10**6
        total = sum([*per_model.values(), *self._tool_charges.values()], Decimal(0))
        self._simulation.bill["cost"] += to_billionths(total)
        costs: Json = {"currency": "USD", "total": f"{total:f}"}
        for key, parts in (("per_model", per_model), ("per_tool", self._tool_charges)):
            costs |= {key: {name: f"{amount:f}" for name, amount in parts.items()}} if parts else {}
        return costs

    @property
    def _arguments(self) -> Json:
        return {"query": self._private}

    def _emit(self, kind: str, sender: str, data: Json, **private: str) -> None:
        private["turn_trace_id"] = self._first_trace
        self._simulation.emit(self._session, self.trace, kind, sender, data, __parlant__=private)

    def _message(self, source: str, tokens: int) -> None:
        self._session.history += tokens
        data = {"message": f"{prose(tokens)} {self._private}".rstrip()}
        self._emit("message", source, data)

    def _warn(self, kind: str, text: str) -> None:
        self._simulation.findings[kind] += 1
        self._simulation.log("WARNING", self.trace, text)

    def _store(self, tool_id: str, result: Json) -> None:
        call = {"tool_id": tool_id, "arguments": self._arguments, "result": result}
        self._emit("tool", "system", {"tool_calls": [call]})

    def _fail(self, tool_id: str, kind: str, data: str, details: str) -> None:
        self._simulation.findings[kind] += 1
        self._store(
            tool_id, {"data": data, "metadata": {"__parlant__": {"error_details": details}}, "control": {}}
        )

    def _succeed(self, tool_id: str, tool: Tool, data: Json) -> None:
        lifespan, tokens = tool.lifespan, tool.tokens
        result = {
            "data": data,
            "metadata": {},
            "control": {} if lifespan == "auto" else {"lifespan": lifespan},
            "costs": {tool.name: tool.charge} if tool.charge else {},
        }
        self._simulation.log(
            "DEBUG", self.trace, f"Tool {tool_id} completed with result {json.dumps(result, indent=2)}"
        )
        if tokens > (1000 if lifespan == "session" else 2000):
            text = f"Tool {tool_id} returned a {lifespan}-lifespan result with {tokens} tokens."
            self._warn("oversized_result", f"{text} Consider compacting it.")
        if lifespan == "auto" and tokens > 1000:
            text = f"Tool result for {tool.name} exceeds 1,000 tokens; defaulting to response lifespan."
            self._warn("demoted_result", text)
            lifespan = "response"
        if lifespan == "response":
            self._passing += tokens
        else:
            self._session.history += tokens
            self._store(tool_id, result)
        if tool.charge:
            self._tool_charges[tool.name] += Decimal(tool.charge)


def play(simulation: Simulation, session: Session, *tools: Tool, private: str = "") -> Turn:
    """A whole ordinary turn."""
    turn = Turn(simulation, session, private).begin(simulation.random.randint(15, 45))
    for tool in tools:
        turn.call(tool)
    return turn.reply(simulation.random.randint(50, 120)).save()


def warm_up(simulation: Simulation, session: Session) -> Turn:
    """The request that fills the prompt cache when a session is created. It has a record and no events."""
    return Turn(simulation, session).request(session.agent.model, 1).save()
