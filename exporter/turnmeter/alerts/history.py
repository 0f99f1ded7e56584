"""The part of the evidence that is simply looked up, by the live check and by `rules test` alike."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager

from turnmeter.clock import MINUTE
from turnmeter.ledger import findings, servers, sessions
from turnmeter.ledger.database import Transaction
from turnmeter.model.findings import LocatedFinding
from turnmeter.model.sources import SourceProfile
from turnmeter.model.times import TimeRange

_MOST_SESSIONS = 2000
_MANY_SESSIONS = 200  # So many hardly change in a minute, and are worth remembering for that long.

Remembered = dict[tuple[str, TimeRange], tuple[float, dict[int, int]]]


class History:
    now: float

    def __init__(
        self, read: Callable[[], AbstractContextManager[Transaction]], remembered: Remembered
    ) -> None:
        self._read, self._remembered = read, remembered
        self._profiles: dict[str, SourceProfile] = {}
        self._read_at: dict[str, tuple[TimeRange, float]] = {}

    def session_costs(self, agent_id: str, times: TimeRange) -> dict[int, int]:
        for key in [key for key, (then, _) in self._remembered.items() if not 0 <= self.now - then < MINUTE]:
            del self._remembered[key]
        _, costs = self._remembered.get((agent_id, times), (None, {}))
        if len(costs) < _MANY_SESSIONS and self._read_at.get(agent_id) != (times, self.now):
            # A replay must not see what came later.
            until_now = TimeRange(times.start, min(times.end, math.nextafter(self.now, math.inf)))
            with self._read() as tx:
                costs = sessions.costs_of_agent(tx, agent_id, until_now, _MOST_SESSIONS)
            self._remembered[agent_id, times] = self.now, costs
            self._read_at[agent_id] = times, self.now
        return costs

    def finding_costs(self, located: LocatedFinding) -> int:
        with self._read() as tx:
            return findings.hourly_costs(tx, [located])[located.alike, located.time]

    def profile(self, server: str) -> SourceProfile:
        if server not in self._profiles:
            with self._read() as tx:
                self._profiles = {name: row.profile for name, row in servers.all_servers(tx).items()}
        return self._profiles[server]
