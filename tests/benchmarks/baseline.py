"""The exporter that the OpenTelemetry and Parlant docs lead one to write. It stores and prices nothing.

It polls once: `python -m tests.benchmarks.baseline PARLANT_URL OTLP_URL`.
"""

import sys
from datetime import datetime

import httpx
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor


def main(parlant_url, otlp_url):
    provider = TracerProvider()
    # The default queue drops about half of a burst like this one, and then there is no last span to time.
    provider.add_span_processor(
        BatchSpanProcessor(OTLPSpanExporter(f"{otlp_url}/v1/traces"), max_queue_size=10**6)
    )
    tracer = provider.get_tracer("baseline")
    with httpx.Client(base_url=parlant_url, timeout=60) as parlant:
        for listed in parlant.get("/sessions").json():
            session = parlant.get(f"/sessions/{listed['id']}").json()
            for trace, record in session["usage"].items():
                time = int(datetime.fromisoformat(record["timestamp_utc"]).timestamp() * 1e9)
                shared = {"gen_ai.conversation.id": session["id"], "parlant.trace_id": trace}
                name = f"invoke_agent {session['agent_id']}"
                with tracer.start_as_current_span(name, attributes=shared, start_time=time):
                    for model, usage in record["requests"].items():
                        attributes = {
                            **shared,
                            "gen_ai.operation.name": "chat",
                            "gen_ai.request.model": model,
                            "gen_ai.usage.input_tokens": usage["input_tokens"],
                            "gen_ai.usage.cache_read.input_tokens": usage["cached_input_tokens"],
                            "gen_ai.usage.output_tokens": usage["output_tokens"],
                        }
                        tracer.start_span(f"chat {model}", attributes=attributes, start_time=time).end()
    provider.force_flush(600_000)
    provider.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
