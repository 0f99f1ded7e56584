"""The web application on a ledger of the test's own, in process or on a loopback port."""

import contextlib
import threading

import uvicorn
from fastapi.testclient import TestClient

from tests.support import facts
from tests.support.facts import Keeper, profile_of
from tests.support.programs import eventually, program
from turnmeter.config.values import Address
from turnmeter.ledger import servers
from turnmeter.service.listening import open_socket
from turnmeter.web.app import create_app
from turnmeter.web.lookups import Context


class Site:
    def __init__(self, ledger, clock, demo=False, **settings):
        self.ledger, self.clock, self.settings = ledger, clock, facts.settings(**settings)
        self.keeper = Keeper(ledger, self.settings, clock)
        self.app = create_app(Context(ledger, self.settings, clock, self.keeper, demo))
        self.client = TestClient(self.app, base_url="http://localhost:9464", follow_redirects=False)

    def book(self, *sessions, server="main"):
        self.keeper.book(server, sessions)

    def set_status(self, name="main", **columns):
        with self.ledger.write("test") as tx:
            servers.register(tx, name, profile_of(name), self.clock())
            servers.set_status(tx, name, **columns)

    def get(self, path, **query):
        response = self.client.get(path, params=query or None)
        assert response.status_code == 200, response.text
        return response.json() if path.startswith("/api/") else response.text


def runaway(id, end, tool="local:fetch_report", turns=10, model="acme:large", **more):
    """Turns a minute apart. The third keeps 3,400 tokens, which four requests a turn then read again."""
    made = []
    for number in range(1, turns + 1):
        time = end - 60 * (turns - number)
        prompt = 2000 + 50 * number + (3400 if number > 3 else 0)
        reading = facts.reading(4 * prompt, 200, cached=4000, requests=4, model=model)
        kept = (facts.result(tool, 3400, time),) if number == 3 else ()
        made.append(facts.turn(time, reading, tool_events=kept, message_tokens=50))
    return facts.session(id, *made, **more)


@contextlib.contextmanager
def serving(app):
    """Yields the address."""
    with open_socket(Address("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started, every=0.01)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=quiet)
        try:
            yield browser
        finally:
            browser.close()
