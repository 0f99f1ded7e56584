"""An ordinary Parlant application. server.py runs it in Parlant's own environment."""

import asyncio
import os
import sys

import parlant.sdk as p
from parlant.core.background_tasks import BackgroundTaskService

SECRET = "4111-1111-planted"


def rows(count):
    return [
        f"Order {1000 + n} left the depot on day {n % 28 + 1} and arrived in good time" for n in range(count)
    ]


@p.tool
async def get_balance(context: p.ToolContext, account: str) -> p.ToolResult:
    return p.ToolResult({"balance": 42, "card": SECRET})


@p.tool
async def fetch_report(context: p.ToolContext, account: str) -> p.ToolResult:
    control = {"lifespan": "response"} if context.customer_id == "fixed" else {}
    return p.ToolResult({"card": SECRET, "rows": rows(188)}, control=control)  # About 3,400 tokens.


@p.tool
async def search_docs(context: p.ToolContext, account: str) -> p.ToolResult:
    return p.ToolResult({"card": SECRET, "rows": rows(188)}, control={"lifespan": "response"})


@p.tool
async def dump_all(context: p.ToolContext, account: str) -> p.ToolResult:
    return p.ToolResult({"card": SECRET, "rows": rows(400)})  # Over 16 KB.


@p.tool
async def charge_card(context: p.ToolContext, account: str) -> p.ToolResult:
    raise RuntimeError(f"the bank declined {SECRET}")


class NoPauses(p.BasicPerceivedPerformancePolicy):
    """Preambles as usual, without the random pauses that imitate a person."""

    async def get_processing_indicator_delay(self, context=None):
        return 0

    get_extended_processing_indicator_delay = get_processing_indicator_delay
    get_follow_up_delay = get_preamble_delay = get_processing_indicator_delay


async def search_handbook(context: p.RetrieverContext) -> p.RetrieverResult:
    return p.RetrieverResult(rows(300) if context.customer.id == "reader" else rows(2))  # About 5,400 tokens.


async def add_shop(server, **common):
    """An agent with what a larger application has: journeys, a glossary, a retriever and variables."""
    shop = await server.create_agent(id="shop", name="Shop", **common)
    await shop.create_term("Depot", "The place from which orders are sent")
    for topic in ("refund", "delivery"):
        journey = await shop.create_journey(topic, f"Handles a {topic}", [f"the customer wants <{topic}>"])
        asked = await journey.initial_state.transition_to(chat_state="Ask for the number of the order")
        await asked.target.transition_to(chat_state=f"Explain the terms of the {topic}")
    await shop.attach_retriever(search_handbook, id="handbook")
    history = await shop.create_variable("order_history")
    await history.set_global_value([SECRET])
    await history.set_value_for_customer(
        await server.create_customer("Regular", id="regular"), [SECRET, *rows(300)]
    )
    await server.create_customer("Reader", id="reader")


async def main(adapter, port, tool_port, store):
    async def add_routes(api):
        # Spending goes on after the `ready` event, and no route of Parlant's says when it has stopped.
        @api.get("/harness/finished/{session}")
        async def finished(session: str):
            tasks = server.container[BackgroundTaskService]._tasks
            if task := tasks.get(f"process-session({session})"):
                await asyncio.wait([task])

    server = p.Server(
        host="127.0.0.1",
        port=int(port),
        tool_service_port=int(tool_port),
        nlp_service=getattr(p.NLPServices, adapter),
        session_store=store,
        configure_api=add_routes,
    )
    async with server:
        common = {"description": "Answers questions", "perceived_performance_policy": NoPauses()}
        support = await server.create_agent(id="support", name="Support", **common)
        for tool in (get_balance, fetch_report, search_docs, dump_all, charge_card):
            name = tool.tool.name
            await support.create_guideline(f"the customer wants <{name}>", f"run {name}", tools=[tool])
        await server.create_customer("Guest", id="fixed")  # For this one, `fetch_report` has been fixed.
        await server.create_agent(id="streamer", name="Streamer", output_mode=p.OutputMode.STREAM, **common)
        if os.getenv("WITH_SHOP"):
            await add_shop(server, **common)


asyncio.run(main(*sys.argv[1:]))
