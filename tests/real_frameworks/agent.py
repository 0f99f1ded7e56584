"""A runaway agent on a real framework, set up as docs/frameworks.md says.

It runs in an environment of its own.
Usage: agent.py FRAMEWORK MODEL_URL on|off, where the last says whether content is sent.
"""

import asyncio
import contextlib
import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

MODEL, SESSION, REQUESTS = "scripted-1", "conv-1", 5
INSTRUCTIONS, QUESTION = "You are a support agent.", "What is the refund policy for a Zebrafish?"


def search_docs() -> str:
    """Searches the manual."""
    return "the box was sent to the hub on day one " * 300


async def pydantic_ai(url, content):
    from pydantic_ai import Agent, InstrumentationSettings, UsageLimitExceeded, UsageLimits
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    Agent.instrument_all(InstrumentationSettings(include_content=content))
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=url, api_key="none"))
    agent = Agent(model, name="support", instructions=INSTRUCTIONS, tools=[search_docs])
    with contextlib.suppress(UsageLimitExceeded):
        await agent.run(QUESTION, conversation_id=SESSION, usage_limits=UsageLimits(request_limit=REQUESTS))


def _openinference(content):
    from openinference.instrumentation import TraceConfig

    return {"config": TraceConfig(hide_inputs=not content, hide_outputs=not content)}


async def agents_sdk(url, content):
    from agents import Agent, MaxTurnsExceeded, OpenAIResponsesModel, Runner, function_tool
    from openai import AsyncOpenAI
    from openinference.instrumentation import using_attributes
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    OpenAIAgentsInstrumentor().instrument(**_openinference(content))  # It replaces the SDK's own exporter.
    model = OpenAIResponsesModel(MODEL, AsyncOpenAI(base_url=url, api_key="none"))
    agent = Agent(name="support", instructions=INSTRUCTIONS, model=model, tools=[function_tool(search_docs)])
    with using_attributes(session_id=SESSION), contextlib.suppress(MaxTurnsExceeded):
        await Runner.run(agent, QUESTION, max_turns=REQUESTS)


async def langgraph(url, content):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from langgraph.errors import GraphRecursionError
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument(**_openinference(content))
    model = ChatOpenAI(model=MODEL, base_url=url, api_key="none", stream_usage=True)
    agent = create_agent(model, [search_docs], system_prompt=INSTRUCTIONS, name="support")
    config = {"configurable": {"thread_id": SESSION}, "recursion_limit": 2 * REQUESTS}
    with contextlib.suppress(GraphRecursionError):
        await agent.ainvoke({"messages": [("user", QUESTION)]}, config)


if __name__ == "__main__":
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=200))
    trace.set_tracer_provider(provider)
    framework = {each.__name__: each for each in (pydantic_ai, agents_sdk, langgraph)}[sys.argv[1]]
    asyncio.run(framework(sys.argv[2], sys.argv[3] == "on"))
    provider.shutdown()
