"""The hooks of docs/brake.md, in the real frameworks."""

import re
import subprocess

import pytest

from tests.support.models import MODEL, PRICES, ScriptedModel
from tests.support.programs import ROOT, tool
from tests.support.service import Turnmeter

START = """
import sys, time
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from turnmeter.client import Meter

turnmeter, url, name = sys.argv[1:]
meter, provider = Meter(turnmeter), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{turnmeter}/v1/traces")))
trace.set_tracer_provider(provider)

def search() -> str:
    return "word " * 500
"""
RUNS = {
    "pydantic_ai": """
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
Agent.instrument_all()
model = OpenAIChatModel(name, provider=OpenAIProvider(base_url=url, api_key="none"))
Agent(model, tools=[search], capabilities=[brake]).run_sync("Go", conversation_id="s")
""",
    "agents": """
from agents import Agent, OpenAIResponsesModel, Runner, function_tool
from openai import AsyncOpenAI
from openinference.instrumentation import using_attributes
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
OpenAIAgentsInstrumentor().instrument()
model = OpenAIResponsesModel(name, AsyncOpenAI(base_url=url, api_key="none"))
with using_attributes(session_id="s"):
    agent = Agent(name="a", model=model, tools=[function_tool(search)])
    Runner.run_sync(agent, "Go", hooks=Brake("s"), max_turns=40)
""",
}


@pytest.mark.parametrize("framework", RUNS)
def test_the_documented_hook_stops_the_run_at_its_limit(tmp_path, framework):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/brake.md").read_text(), re.DOTALL)
    (hook,) = (each for each in blocks if f"\nfrom {framework}" in each)
    rules = [
        {"name": "cap", "kind": "spend", "per": "session", "unit": "tokens", "limit": 5000, "stop": True}
    ]
    with (
        ScriptedModel() as model,
        Turnmeter(tmp_path, config={"prices": {MODEL: PRICES}, "rules": rules}) as service,
    ):
        command = [
            tool("frameworks/bin/python"),
            "-c",
            START + hook + RUNS[framework],
            service.url,
            f"{model.url}/v1",
            MODEL,
        ]
        done = subprocess.run(
            command, env={"PYTHONPATH": ROOT / "exporter"}, capture_output=True, text=True, timeout=120
        )
    sizes = [use.input + use.output for use in model.uses]
    assert "BudgetExceeded: The budget `cap` is spent" in done.stderr.splitlines()[-1], done.stderr
    assert sum(sizes[:-1]) < 5000 <= sum(sizes)
