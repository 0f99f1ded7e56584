"""Feeds turns to the analysis with no ledger. The state goes through JSON between turns, as it does there."""

from types import SimpleNamespace

from tests.support.facts import profile_of
from turnmeter.diagnosis.causes import Slice, causes_of
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.diagnosis.state import SessionState
from turnmeter.ledger.sql import to_json
from turnmeter.model.sessions import Owner
from turnmeter.model.turns import Facts, Prompt, ToolCall, Turn, replays_in
from turnmeter.model.usage import ModelUsage, Totals, Usage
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
    return ModelUsage("acme", model, usage, reported)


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
        self.stored = to_json(SessionState(self.profile.turn_is_request))
        self.time = START
        self.changes = []
        self.totals = Totals()

    @property
    def state(self):
        return SessionState.load(self.stored)

    def causes(self):
        return causes_of(Slice.of_session(self.state, self.totals, "main", self.profile), self.settings)

    def findings(self, kind=None):
        return [f for change in self.changes for f in change.findings if kind in (None, f.kind)]

    def turn(self, *readings, calls=(), gap=20, prompt=None, context=(), findings=(), **fields):
        self.time += gap
        number, facts = len(self.changes) + 1, Facts(tuple(calls), prompt, context, tuple(findings))
        fields = {"warmup": False, "source": "test", "facts": facts} | fields
        turn = Turn(number, f"t{number}", self.time, self.time, self.time, number, number, **fields)
        for one in readings:
            turn.put_charge(self.pricer.charge(one, self.time), Owner("support", "support"))
        turn.add_up(closed=True, unmetered_requests=0)
        self.totals, state = self.totals.plus(turn.totals), self.state
        told = self.analyst.diagnose(state, turn)
        shares, found = told.shares, told.findings
        self.stored = to_json(state)
        found = found[len(self.analyst.check_calls(calls)) + len(findings) :]  # Only those of the whole turn.
        self.changes.append(
            SimpleNamespace(
                number=number,
                totals=turn.totals,
                charges=turn.spent,
                shares=shares,
                replays=replays_in(shares),
                findings=found,
            )
        )
        return self.changes[-1]


def prompt_of(*, system=None, tools=None, messages=(), results=(), **sizes):
    return Prompt.of(system=system, tools=tools, messages=messages, results=results, **sizes)
