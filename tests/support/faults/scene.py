"""Real `turnmeter serve` processes between simulated Parlants, an OTLP receiver, Slack and a webhook."""

import os
import struct
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from decimal import Decimal
from pathlib import Path

import psycopg

from tests.support.backends import OtlpSink
from tests.support.faults.traffic import PRICES, Conversations, Pushes, session_costs
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter
from tests.support.simulated import Simulated
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import _key
from turnmeter.model.times import HOUR

SITE_PATH = os.pathsep.join(filter(None, [str(Path(__file__).with_name("site")), os.getenv("PYTHONPATH")]))
RULE, LIMIT = "session-cap", Decimal("0.05")
_STANDING = ("silent_server", "unpriced_usage", "failing_export", "failing_destination")
_HOLDER = """
    SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE datname = current_database() AND locktype = 'advisory' AND objsubid = 1 AND granted
    AND classid::bigint = %s AND objid::bigint = %s
"""


class Scene:
    """One process on SQLite or, given `postgres`, two replicas. `settings` go into their configuration."""

    def __init__(self, folder, seed=0, *, postgres=None, servers=1, timeout=2, **settings):
        self._timeout = timeout  # Of a message. One that takes longer is sent again.
        self.folder, self.seed, self.postgres, self._settings = folder, seed, postgres, settings
        self.database = postgres.new_database() if postgres else f"sqlite:///{folder}/ledger.db"
        self.parlants = {f"parlant-{n}": Simulated(seed * 100 + n) for n in range(servers)}
        self.otlp, self.slack, self.webhook = OtlpSink(), Receiver(), Receiver()
        self.replicas = []
        self.pushes = Pushes(self.replicas, seed)
        self._skew = folder / "skew"
        self._parts = ExitStack()

    def __enter__(self):
        with ExitStack() as parts:
            for part in (*self.parlants.values(), self.otlp, self.slack, self.webhook):
                parts.enter_context(part)
            # What is stamped before a ledger's first start is history, so no jump may reach that far.
            self._skew.write_bytes(struct.pack("d", -2 * HOUR))
            for number in range(2 if self.postgres else 1):
                self.replicas.append(self._replica(f"replica-{number}").start(wait=False))
                parts.callback(self.replicas[-1].__exit__)
            self.wait_until_serving()
            self.replicas[0].wait_for_logs()
            self.set_clock(0)
            self._parts = parts.pop_all()
        return self

    def __exit__(self, *_):
        self._parts.close()

    def _replica(self, name):
        quick = {"poll_interval": 0.3, "quiet_period": 1}
        to_slack = {"webhook_url": self.slack.url, "group_wait": 0.1, "group_interval": 0.3}
        config = {
            "database": self.database + (f"?application_name={name}" if self.postgres else ""),
            "check_interval": 0.3,
            "servers": [{"name": key, "url": each.url, **quick} for key, each in self.parlants.items()],
            "prices": PRICES,
            "rules": [{"name": RULE, "kind": "spend", "per": "session", "limit": str(LIMIT)}],
            "standing_alerts": dict.fromkeys(_STANDING, False),
            "destinations": [
                {"name": "slack", "type": "slack", "timeout": self._timeout, **to_slack},
                {"name": "webhook", "type": "webhook", "timeout": self._timeout, "url": self.webhook.url},
            ],
        }
        env = {
            "PYTHONPATH": SITE_PATH,
            "SKEW_FILE": str(self._skew),
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.otlp.url,
            "OTEL_EXPORTER_OTLP_TIMEOUT": "2000",
            "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE": "delta",
            "OTEL_BSP_SCHEDULE_DELAY": "250",
            "OTEL_METRIC_EXPORT_INTERVAL": "500",
        }
        return Turnmeter(self.folder / name, config=config | self._settings, env=env)

    def wait_until_serving(self):
        for replica in self.replicas:
            eventually(lambda r=replica: r.process.poll() is not None or r.http.get("/readyz").is_success)
            assert replica.process.poll() is None, replica.log

    def set_clock(self, ahead):
        """Of the Turnmeter processes."""
        with self._skew.open("r+b") as file:
            file.write(struct.pack("d", ahead))

    def holder(self, lease):
        """The replica that holds it, if one does."""
        with (
            closing(Ledger(self.database)) as ledger,
            ledger.read(),
            psycopg.connect(self.database) as connection,
        ):
            names = [name for (name,) in connection.execute(_HOLDER, _key(ledger, lease))]
        return next((replica for replica in self.replicas if replica.folder.name in names), None)

    @property
    def bill(self):
        return sum((parlant.bill for parlant in self.parlants.values()), self.pushes.bill)

    @property
    def findings(self):
        return sum((parlant.findings for parlant in self.parlants.values()), Counter())

    @property
    def over_budget(self):
        """The sessions that are owed an alert."""
        costs = self.pushes.costs, *map(session_costs, self.parlants.values())
        return {session for each in costs for session, cost in each.items() if cost >= LIMIT}

    @contextmanager
    def traffic(self):
        conversations = [Conversations(parlant) for parlant in self.parlants.values()]
        with repeating(*(each.step for each in conversations), self.pushes.step, pause=0.2):
            yield
        for each in conversations:
            each.finish()
        eventually(self.pushes.flush)


@contextmanager
def repeating(*steps, pause):
    """Repeats each step in a thread of its own while the block lasts, and raises what any of them raised."""
    done = threading.Event()

    def repeat(step):
        while not done.wait(pause):
            step()

    with ThreadPoolExecutor(len(steps)) as threads:
        futures = [threads.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            done.set()
        for future in futures:
            future.result()
