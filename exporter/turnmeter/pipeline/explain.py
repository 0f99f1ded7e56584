"""Reads a session, or any other slice of spend, for `diagnosis.causes` to explain."""

from collections.abc import Mapping
from functools import cache, partial

from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.causes import STANDS_OUT, Slice, Spent, causes_of
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.diagnosis.state import ModelUse
from turnmeter.ledger import rollups, servers, sessions, slices
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.spend import spend_by
from turnmeter.model.times import DAY, TimeRange
from turnmeter.model.turns import BILL_KINDS, Blame
from turnmeter.model.usage import Spend, is_embedder, model_key, total_of
from turnmeter.pipeline.derive import state_at

_EXAMPLES = 5


class Explainer:
    def __init__(self, tx: Transaction, settings: CoreSettings, analyst: Analyst | None = None) -> None:
        self._tx, self._settings, self._analyst = tx, settings, analyst or Analyst(settings)
        self.servers, self._days = servers.all_servers(tx), rollups.calendar(tx)
        self.most_expensive = cache(partial(slices.most_expensive_sessions, tx, limit=_EXAMPLES))

    def session(self, row: sessions.SessionRow) -> Slice:
        server, agent = row.session.server, row.session.owner.agent_key
        profile = self.servers[server].profile.of_agent(agent)
        state = state_at(self._tx, row, profile, self._analyst)
        start, _ = self._month_before(row.first_time or 0)
        times = TimeRange(start, self._days.day_of(row.last_time or 0).end)
        usual = self._by_model(slices.Selection(times).narrowed({"server": server, "agent": agent}))
        usual |= {key: usual[key].minus(use.spend) for key, use in state.models.items() if key in usual}
        return Slice.of_session(state, row.totals, server, profile)._replace(usual=_of_chats(usual))

    def session_causes(self, row: sessions.SessionRow, least: float = STANDS_OUT) -> list[Blame]:
        return causes_of(self.session(row), self._settings, least)

    def range(self, chosen: slices.Selection, name: str) -> Slice:
        spent, start = self._by_model(chosen), chosen.times.start
        return Slice(
            name=name,
            totals=total_of(Spend, spent.values()),
            spent=[
                Spent(part, server, self.servers[server].profile.of_agent(agent))
                for server, agent, part in slices.parts_within(self._tx, chosen)
            ],
            models={key: ModelUse(spend) for key, spend in _of_chats(spent).items()},
            usual=_of_chats(self._by_model(chosen._replace(times=self._month_before(start)))),
        )

    def causes(self, whole: Slice, chosen: slices.Selection | None = None) -> list[Blame] | None:
        """None if most of it is still to be derived, or was thinned before an upgrade.

        With what was `chosen`, each leads to the turn where it is largest in the most expensive sessions.
        """
        explained = sum(each.part.tokens for each in whole.spent if each.part.kind in BILL_KINDS)
        if explained * 4 < whole.totals.tokens:
            return None
        found = causes_of(whole, self._settings)
        examples = self.most_expensive(chosen) if chosen and found else {}
        largest = [0] * len(found)
        for row in sessions.with_pks(self._tx, examples).values():
            own = {(c.kind, c.title, c.server): c for c in self.session_causes(row, least=0.01) if c.turn}
            for at, each in enumerate(found):
                example = own.get((each.kind, each.title, each.server))
                if example and (size := example.cost or example.tokens) > largest[at]:
                    found[at], largest[at] = each._replace(turn=example.turn, session=row.session), size
        return found

    def _month_before(self, time: float) -> TimeRange:
        return TimeRange(min(self._days.day_of(time - 30 * DAY).start, time), time)

    def _by_model(self, chosen: slices.Selection) -> dict[str, Spend]:
        sums = spend_by(self._tx, ("provider", "model"), chosen.times, chosen.match)
        return {model_key(*key): spend for key, spend in sums.items() if chosen.has_model(model_key(*key))}


def _of_chats(spent: Mapping[str, Spend]) -> dict[str, Spend]:
    return {key: each for key, each in spent.items() if each.input_tokens > 0 and not is_embedder(key)}
