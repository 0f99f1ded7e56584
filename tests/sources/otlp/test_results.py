"""The tool to blame, with content and without, and what must not look like a fault."""

import json
from pathlib import Path

import pytest

from tests.support.parlant4.turns import prose
from tests.support.spans import Tracing, chat, messages, run_of, tool
from turnmeter.alerts.checks import Checker

SECRET = "Zebrafish"
TEXT = f"{SECRET} {prose(2997)}"
CALL = {"id": "c", "type": "function", "function": {"name": "search", "arguments": SECRET}}
SHAPES = {
    "conventions": (messages(SECRET, ("search", TEXT)), ()),
    "OpenAI's": (
        {
            "gen_ai.input.messages": json.dumps(
                [
                    {"role": "assistant", "tool_calls": [CALL]},
                    {"role": "tool", "tool_call_id": "c", "content": TEXT},
                ]
            )
        },
        (),
    ),
    "the AI SDK's": (
        {
            "ai.prompt.messages": json.dumps(
                [
                    {
                        "role": "tool",
                        "content": [
                            {
                                "type": "tool-result",
                                "toolName": "search",
                                "output": {"type": "text", "value": TEXT},
                            }
                        ],
                    }
                ]
            )
        },
        (),
    ),
    "OpenInference's": (
        {
            "llm.input_messages.0.message.role": "assistant",
            "llm.input_messages.0.message.tool_calls.0.tool_call.id": "c",
            "llm.input_messages.0.message.tool_calls.0.tool_call.function.name": "search",
            "llm.input_messages.1.message.role": "tool",
            "llm.input_messages.1.message.tool_call_id": "c",
            "llm.input_messages.1.message.content": TEXT,
        },
        (),
    ),
    "events": (
        {},
        [
            (
                "gen_ai.assistant.message",
                {"content": json.dumps([{"toolUse": {"toolUseId": "c", "name": "search"}}])},
            ),
            (
                "gen_ai.tool.message",
                {"content": json.dumps([{"toolResult": {"toolUseId": "c", "content": [{"text": TEXT}]}}])},
            ),
        ],
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_result_is_measured_and_no_content_is_kept(quick, clock, caplog, shape):
    attributes, events = SHAPES[shape]
    quick.send(
        chat(clock() - 2, 4000, more=attributes | {"gen_ai.system_instructions": SECRET}, events=events)
    )
    stored = b"".join(path.read_bytes() for path in Path(quick.ledger.name).parent.iterdir())
    assert b"search" in stored and SECRET.encode() not in stored and SECRET not in caplog.text
    quick.wait()
    assert quick.tools() == {"search": (1, pytest.approx(3000, abs=2))}


def test_a_result_is_new_once_even_if_its_request_is_made_again(quick, clock):
    now, results = clock() - 20, [("search", TEXT), ("time", "noon")]
    quick.send(
        *(
            chat(now + 2 * n, 1000 + 3050 * min(k, 1) + k, more=messages("?", *results[:k]))
            for n, k in enumerate((0, 1, 1, 2))
        ),
        wait=2,
    )
    assert [calls for calls, _ in quick.tools().values()] == [1, 1]


@pytest.mark.parametrize(
    "outline",
    [
        {},
        {"gen_ai.input.messages": '[{"role": "tool", "parts": [{"type": "tool_result", "name": "search"}]}]'},
        {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "__REDACTED__"},
        {"gen_ai.input.messages": messages("?", ("search", TEXT))["gen_ai.input.messages"][:900]},
    ],
)
def test_without_content_the_rise_in_usage_is_the_size_and_the_span_the_name(site, clock, outline):
    now = clock() - 30
    run = run_of(now, now + 20, "support")
    for number, (size, called) in enumerate(
        [(1000, "time"), (1070, "search"), (4120, "time search"), (9190, "")]
    ):
        calls = (tool(now + 2 * number + 1, name, parent=run) for name in called.split())
        site.send(
            chat(
                now + 2 * number,
                size,
                more=outline | {"gen_ai.agent.name": "support", "user.id": "u"},
                parent=run,
            ),
            *calls,
            wait=2,
        )
    assert site.tools() == {
        "search": (2, pytest.approx(5000, rel=0.01)),
        "time": (2, pytest.approx(25, abs=10)),
    }
    blame = site.get("/api/v1/sessions/otlp/s")["blame"]
    assert blame["tool"] == "search" and "lifespan" not in blame["fix"]


RULES = [
    {"name": "growth", "kind": "prompt_growth"},
    {"name": "cold", "kind": "cached_ratio", "below": 0.5},
    {"name": "findings", "kind": "finding"},
]


@pytest.mark.parametrize("has_content", [False, True])
@pytest.mark.parametrize("helper", ["writer", "lead"])
def test_sub_agents_and_parallel_calls_are_no_growth_and_no_cache_break(
    sqlite_ledger, clock, has_content, helper
):
    site = Tracing(sqlite_ledger, clock, rules=RULES)

    def ask(*calls):
        """Each is an agent, its question, its rounds so far, and its tokens."""
        made = [
            chat(
                clock() + n / 100,
                size,
                read=read,
                more={"gen_ai.agent.name": agent, "gen_ai.system_instructions": agent}
                | (messages(question, *[("time", "noon")] * rounds) if has_content else {}),
            )
            for n, (agent, question, rounds, size, read) in enumerate(calls)
        ]
        clock.advance(2)
        site.send(*made, wait=2)
        Checker(sqlite_ledger, site.settings, clock).check()

    for rounds in range(5):
        ask(("lead", "plan", rounds, 30_000 + 60 * rounds, 29_940 + 60 * rounds if rounds else 0))
        if rounds:
            ask(*((helper, f"part {rounds} {size}", 0, size, 0) for size in (2000, 6000, 11_000, 20_000)))
    assert site.get("/api/v1/alerts")["items"] == []
    assert site.get("/api/v1/sessions/otlp/s")["cache_loss"]["tokens"] == 0


def test_a_runaway_and_an_edit_are_still_seen_between_sub_agents(sqlite_ledger, clock):
    site = Tracing(sqlite_ledger, clock, rules=RULES)
    for rounds in range(6):
        more = messages("edited" if rounds == 5 else "plan", *[("search", TEXT)] * rounds) | {
            "gen_ai.agent.name": "lead"
        }
        read = 0 if rounds in (0, 5) else 2000 + 3060 * (rounds - 1)
        site.send(
            chat(clock() - 4, 2000 + 3060 * rounds, read=read, more=more), chat(clock() - 2, 300), wait=6
        )
        Checker(sqlite_ledger, site.settings, clock).check()
    assert "growth" in {alert["rule"] for alert in site.get("/api/v1/alerts")["items"]}
    assert list(site.get("/api/v1/sessions/otlp/s")["cache_loss"]["causes"]) == ["message"]
