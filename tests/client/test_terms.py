"""The client passes on what a price depends on beside the usage."""

import anthropic
import httpx2
import openai
import pytest

HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 9}
USAGE = {"input_tokens": 10, "output_tokens": 1}


def answering(**body):
    return httpx2.Client(
        transport=httpx2.MockTransport(lambda _: httpx2.Response(200, json={"usage": USAGE, **body}))
    )


@pytest.mark.parametrize(("served", "booked"), [("default", "default"), (None, "priority")])
def test_the_tier_that_was_served_wins(meter, sent, served, booked):
    client = openai.OpenAI(
        api_key="k", base_url="https://eu.api.openai.com/v1", http_client=answering(service_tier=served)
    )
    meter.attach(client).chat.completions.create(**HELLO, service_tier="priority")
    assert [(each["service_tier"], each["inference_region"]) for each in sent()] == [(booked, "eu")]


def test_searches_are_counted_from_the_output(meter, sent):
    actions = ({"type": "search", "query": "secret"}, {"type": "search"}, {"type": "open_page"})
    output = [{"type": "web_search_call", "action": action} for action in actions] + [
        {"type": "file_search_call"}
    ]
    meter.attach(openai.OpenAI(api_key="k", http_client=answering(output=output))).responses.create(
        model="m", input=""
    )
    assert sent()[0]["server_tool_use"] == {"web_search_requests": 2, "file_search_requests": 1}


def test_a_clouds_client_behind_a_host_of_ones_own_keeps_the_clouds_prices(meter, sent):
    own = "http://127.0.0.1:1"
    vertex = anthropic.AnthropicVertex(
        region="us-east5", project_id="p", access_token="k", base_url=own, http_client=answering()
    )
    meter.attach(vertex).messages.create(**HELLO)
    azure = openai.AzureOpenAI(api_key="k", api_version="1", azure_endpoint=own, http_client=answering())
    meter.attach(azure).chat.completions.create(**HELLO)
    assert [(each["provider"], each["inference_region"]) for each in sent()] == [
        ("google", "us-east5"),
        ("azure", None),
    ]
