"""Feeds turns to the analysis with no ledger. The state goes through JSON between turns, as it does there."""

from tests.support.facts import profile_of
from turnmeter.diagnosis.analyst import Analyst
from turnmeter.diagnosis.state import SessionState
from turnmeter.model.sessions import Session, Owner
from turnmeter.model.shares import replays_in
from turnmeter.model.tools import ToolCall
from turnmeter.model.turns import TurnChange
from turnmeter.model.usage import Reading, Totals, Usage
from turnmeter.settings import Settings

START = 1_796_119_200  # 2026-12-01T10:00:00Z
PRICES = {
    "acme:large": {"input": 2, "cache_read": 0.2, "cache_write": 2.5, "cache_write_1h": 4, "output": 10},
    "acme:small": {"input": 0.5, "cache_read": 0.05, "output": 2},
    "acme:text-embedding": {"input": 0.1},
}


def reading(prompt, requests=1, cached=0, model="large", written=0, output=0, reported=None):
    """Figures are per request."""
    usage = Usage(*(n * requests for n in (1, prompt, cached, written, 0, output)))
    return Reading("acme", model, usage, reported)


def kept(tool, tokens):
    return ToolCall(tool, 0, tokens=tokens, kept=True)


def dropped(tool, tokens):
    return ToolCall(tool, 0, tokens=tokens)


class Watched:
    """One session under analysis."""

    def __init__(self, server="main", **settings):
        self.settings = Settings.model_validate({"prices": PRICES} | settings)
        self.analyst = Analyst(self.settings)
        self.pricer, self.profile = self.analyst.pricer, profile_of(server)
        self.session = Session(server, "s", Owner("support", "support"))
        self.stored = None
        self.time = START
        self.changes = []
        self.totals = Totals()

    @property
    def state(self):
        return SessionState.load(self.stored)

    def findings(self, kind=None):
        return [f for change in self.changes for f in change.findings if kind in (None, f.kind)]

    def turn(self, *readings, calls=(), gap=20, number=None, late=0, lower_bound=False, **fields):
        self.time += gap
        charges = [self.pricer.charge(one, self.time) for one in readings]
        totals = Totals(
            turns=int(not late),
            requests=sum(charge.usage.requests for charge in charges),
            output_tokens=sum(charge.usage.output_tokens for charge in charges),
            input_tokens=sum(charge.usage.input_tokens for charge in charges),
            cost=sum(charge.cost or 0 for charge in charges),
            lower_bound_turns=int(lower_bound),
        )
        self.totals = self.totals.plus(totals)
        number = number or self.totals.turns
        change = TurnChange(
            session=self.session,
            id=f"t{number}",
            number=number,
            start=self.time,
            end=self.time,
            totals=totals,
            **fields,
        )
        change.closing, change.late, change.charges, change.calls = not late, late, charges, list(calls)
        state = self.state
        state.turn_is_request = self.profile.turn_is_request
        change.shares, change.findings = self.analyst.observe(state, change)
        change.replays = replays_in(change.shares)
        self.stored = state.dump()
        self.changes.append(change)
        return change
