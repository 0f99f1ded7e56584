"""Drives the alerts through time: a real ledger, a fake clock, and a Slack and a webhook on loopback.

Every step starts the service anew, so whatever a test shows also holds across a restart.
"""

import asyncio
import contextlib
from functools import partial

from tests.support import facts
from tests.support.facts import Keeper, profile_of
from tests.support.receivers import Receiver
from turnmeter.alerts.delivery import Alerting
from turnmeter.ledger import alerts, servers
from turnmeter.views.digest import write_digest


def full_text(payload):
    """All that a Slack message shows."""
    parts = (block.get("text") or block["elements"][0] for block in payload["blocks"])
    return "\n".join(part["text"] for part in parts)


class Timeline:
    """Each step returns the Slack messages that it caused."""

    def __init__(self, ledger, clock, slack, hook):
        self.ledger, self.clock, self.slack, self.hook = ledger, clock, slack, hook
        self._read = self._hook_read = 0
        self.configure()

    def configure(self, *rules, grouping=("0s", "0s"), hook=False, **settings):
        wait, interval = grouping
        slack = {"webhook_url": self.slack.url, "group_wait": wait, "group_interval": interval}
        destinations = [{"name": "ops", "type": "slack", **slack}]
        if hook:
            destinations.append({"name": "hook", "type": "webhook", "url": self.hook.url})
        self.settings = facts.settings(**{"rules": rules, "destinations": destinations, **settings})
        self.keeper = Keeper(self.ledger, self.settings, self.clock)

    def book(self, session, *readings, ago=0, server="main", turn=None, **more):
        """One turn, without a check."""
        made = facts.turn(self.clock() - ago, *readings, **(turn or {}))
        self.keeper.book(server, [facts.session(session, made, **more)])

    def turn(self, session, *readings, **more):
        self.book(session, *readings, **more)
        return self.run()

    def spend(self, session, cost, **more):
        return self.turn(session, facts.reading(cost=cost), **more)

    def wait(self, seconds):
        """Time passes while the service is stopped, and then it starts."""
        self.clock.advance(seconds)
        return self.run()

    def run(self, seconds=0, every=10, each=None):
        """Starts the service and lets it run. `each` is called before every check."""
        asyncio.run(self._run(seconds, every, each))
        new, self._read = self.slack.accepted[self._read :], len(self.slack.accepted)
        return [full_text(request.json) for request in new]

    async def _run(self, seconds, every, each):
        alerting = Alerting(self.ledger, self.settings, self.clock, partial(write_digest, self.settings))
        try:
            for tick in range(round(seconds / every) + 1):
                self.clock.advance(every if tick else 0)
                if each:
                    each()
                for job in alerting.jobs():
                    await job.run()
        finally:
            await alerting.aclose()

    def events(self):
        """The state of each request that the webhook has accepted since the last call."""
        new, self._hook_read = self.hook.accepted[self._hook_read :], len(self.hook.accepted)
        return [request.json["data"]["state"] for request in new]

    def poll(self, name="main", problem=None, **columns):
        """What a server's worker writes after a poll."""
        with self.ledger.write("test") as tx:
            servers.register(tx, name, profile_of(name), self.clock())
            worked = {} if problem else {"last_poll": self.clock()}
            servers.set_status(tx, name, problem=problem, **worked, **columns)

    def listed(self, **filters):
        with self.ledger.read() as tx:
            return alerts.list_alerts(tx, limit=10_000, **filters)

    def states(self, **filters):
        """Oldest first."""
        found = (listed.alert for listed in self.listed(**filters))
        return [alert.state for alert in sorted(found, key=lambda alert: (alert.fired_at, alert.live))]

    def deliveries(self, destination="ops"):
        statuses = (status for listed in reversed(self.listed()) for status in listed.deliveries)
        return [each["state"] for each in statuses if each["destination"] == destination]

    def gauges(self):
        with self.ledger.read() as tx:
            return alerts.alert_gauges(tx)


@contextlib.contextmanager
def timeline(ledger, clock):
    with Receiver() as slack, Receiver() as hook:
        yield Timeline(ledger, clock, slack, hook)


def says(messages, *phrases):
    """Asserts that there is exactly one message, and that it holds every phrase."""
    assert len(messages) == 1, messages
    for phrase in phrases:
        assert phrase in messages[0], messages[0]
