"""A ledger with a Store and an Exporter, set up from `OTEL_*` variables as the service would be."""

from tests.support import facts
from tests.support.facts import Keeper, profile_of
from turnmeter.ledger import exports, servers
from turnmeter.ledger.database import server_scope
from turnmeter.ledger.exports import export_health
from turnmeter.telemetry.exporter import Exporter
from turnmeter.telemetry.snapshot import scrape


class Rig:
    """The server `main` is first seen now, so an earlier turn is history."""

    def __init__(self, ledger, clock, monkeypatch):
        self.ledger, self.clock, self._monkeypatch = ledger, clock, monkeypatch
        self.settings = facts.settings()
        self._exporters = []
        with ledger.write(server_scope("main")) as tx:
            servers.register(tx, "main", profile_of("main"), clock())

    def start(self, endpoint=None, **variables):
        """Like a start of the service, with nothing in memory. A keyword follows `OTEL_EXPORTER_OTLP_`."""
        for name, value in {**({"ENDPOINT": endpoint} if endpoint else {}), **variables}.items():
            self._monkeypatch.setenv(
                name if name.startswith("OTEL_") else f"OTEL_EXPORTER_OTLP_{name}", str(value)
            )
        self.exporter = Exporter(self.ledger, self.settings, self.clock)
        self._exporters.append(self.exporter)
        return self.exporter

    def book(self, *turns, session="s1", server="main", **more):
        store = Keeper(self.ledger, self.settings, self.clock)
        return store.book(server, [facts.session(session, *turns, **more)])

    def spend(self, input=1000, output=0, *, turns=1, **more):
        """Books turns that end now."""
        return self.book(
            *(facts.turn(self.clock(), facts.reading(input, output, **more)) for _ in range(turns))
        )

    async def export(self, signal, after=0):
        self.clock.advance(after)
        (job,) = [job for job in self.exporter.jobs() if job.name == f"export:{signal}"]
        await job.run()

    def scrape(self):
        return scrape(self.ledger, self.settings, self.clock()).decode()

    def health(self, signal):
        with self.ledger.read() as tx:
            return {health.signal: health for health in export_health(tx)}[signal]

    @property
    def waiting(self):
        with self.ledger.read() as tx:
            return exports.backlog(tx)[0]

    async def aclose(self):
        self.clock.advance(10**6)  # So that nothing is flushed to a receiver that has gone.
        for exporter in self._exporters:
            await exporter.aclose()
