"""What the client adds to a request."""

import argparse
import json
import statistics
import time

import httpx2

from tests.support.loops import ChatLoop, report
from tests.support.models import MODEL
from tests.support.push import USAGE
from tests.support.receivers import Answer, Receiver
from turnmeter.client import Meter

MESSAGES = 100


def history():
    """A system message, a question, and 49 calls with results of about 500 tokens."""
    request = ChatLoop().request()
    for number in range((MESSAGES - 2) // 2):
        call = {"id": f"c{number}", "type": "function", "function": {"name": "read_file", "arguments": "{}"}}
        request["messages"].append({"role": "assistant", "tool_calls": [call]})
        request["messages"].append({"role": "tool", "tool_call_id": f"c{number}", "content": report(number)})
    return request


def instant_client():
    """Answers at once and in this process, so that the difference is not lost in the noise of a network."""
    reply = json.dumps({"model": MODEL, "choices": [], "usage": USAGE}).encode()
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, content=iter([reply])))
    return ChatLoop.client("http://127.0.0.1", http_client=httpx2.Client(transport=transport))


def client_overhead(requests):
    request = history()
    waits, work = {False: [], True: []}, {False: [], True: []}
    with Receiver(Answer(body={"rejected": []})) as sink, Meter(sink.url) as meter:
        clients = {False: instant_client(), True: meter.attach(instant_client())}
        for number in range(requests):
            request["messages"][-1]["content"] = report(MESSAGES + number)
            for metered, client in clients.items():
                started, used = time.perf_counter(), time.process_time()
                client.chat.completions.create(**request)
                waits[metered].append(time.perf_counter() - started)
                time.sleep(0.01)  # Stands for the tool's run, during which the background thread works.
                work[metered].append(time.process_time() - used)
        assert meter.flush(60)
        assert sum(len(taken.body.splitlines()) for taken in sink.accepted) == requests
    wait, cpu = (
        (statistics.median(each[True]) - statistics.median(each[False])) * 1000 for each in (waits, work)
    )
    print(
        f"A request of {len(request['messages'])} messages, {len(json.dumps(request)) // 1000} KB (medians)"
    )
    print(f"  added to the call           {wait:8.2f} ms   target: under 2")
    print(f"  processor time, all threads {cpu:8.2f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=300)
    client_overhead(parser.parse_args().requests)
