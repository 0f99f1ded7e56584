"""Seeded sessions with a known cause, or none, billed request by request by a model of a provider.

The provider counts tokens up to 12% differently from Turnmeter, wraps each message and result, caches
prefixes in blocks of 128 for five minutes, and now and then misses its cache for no reason.
"""

import random
from collections import Counter
from dataclasses import dataclass

from tests.support.turns import Watched, dropped, kept, prompt_of
from turnmeter.model.turns import ToolResult
from turnmeter.model.usage import ModelUsage, Usage

ENGINES = ("parlant3", "parlant4", "loop")
INNOCENT = ("long_chat", "pasted_text", "more_requests", "model_switch", "compaction", "idle", "not_kept")
GUILTY = ("one_report", "every_turn", "larger_but_late", "larger_but_not_kept", "larger_but_compacted")
CULPRIT = "local:culprit"


@dataclass(frozen=True)
class Entry:
    id: int
    tokens: int  # As the provider counts them.
    tool: str = ""
    measured: int = 0  # As Turnmeter does.


class Conversation:
    def __init__(self, rng, engine):
        self.rng, self.engine = rng, engine
        self.watched = Watched("push" if engine == "loop" else "main")
        self.skew = rng.uniform(0.88, 1.12)
        self.base = rng.randint(1200, 9000)
        self.model = "large"
        self.history = []
        self.cache = {}
        self.replayed = Counter()  # The truth.

    def entry(self, tokens, tool=""):
        billed = round(tokens * self.skew) + self.rng.randint(5, 30)
        return Entry(self.rng.getrandbits(48), billed, tool, tokens)

    def turn(self, calls=(), said=None, busy=False, idle=False, compacted=False, cancelled=False):
        if idle:
            self.cache.clear()
        question, answer = self.entry(said or self.rng.randint(5, 120)), self.entry(self.rng.randint(20, 300))
        old = [*self.history, question]
        results = [self.entry(call.tokens, call.tool) for call in calls]
        usages = {}
        requests = self.requests(bool(calls), busy)
        for shape, model, size, sees_results in requests[:1] if cancelled else requests:
            usage = self.bill(shape, model, size, old + results * sees_results)
            usages[model] = usages.get(model, Usage()).plus(usage)
            for entry in self.history:
                self.replayed[entry.tool] += entry.tokens
        self.watched.turn(
            *(ModelUsage("acme", model, usage) for model, usage in usages.items()),
            ModelUsage("acme", "text-embedding", Usage(2, 400)),
            calls=calls,
            gap=self.rng.randint(400, 4000) if idle else self.rng.randint(3, 120),
            message_tokens=0 if self.engine == "loop" else question.measured + answer.measured,
            prompt=self.prompt(old + results) if self.engine == "loop" else None,
            compacted=compacted and self.engine != "loop",
            lower_bound=cancelled and self.engine != "loop",
        )
        self.history = [*old, *(e for e, call in zip(results, calls, strict=True) if call.kept), answer]
        if compacted:
            self.history = [self.entry(self.rng.randint(200, 600))]

    def requests(self, has_calls, busy):
        """Each is its shape, model, size without the history, and whether it sees this turn's results."""
        model, base = self.model, self.base
        if self.engine == "loop":
            return [("reply", model, base, True)]
        if self.engine == "parlant4":
            steps = [("reply", model, base, True)] * (has_calls + busy * self.rng.randint(2, 5))
            return [("reply", model, base, False), *steps]
        return [
            *[("match", model, base, False)] * (self.rng.randint(4, 7) + busy * 10),
            *[("preamble", model, base // 3, False)] * self.rng.randint(0, 1),
            *[("tools", "small", base * 2 // 3, False)] * has_calls,
            ("reply", "small", base, True),
            *[("analysis", model, base * 8 // 5, True)] * (self.rng.random() < 0.7),
        ]

    def bill(self, shape, model, size, entries):
        cached = 0
        if (earlier := self.cache.get((shape, model))) is not None:
            cached = size
            for before, now in zip(earlier, entries, strict=False):
                if before != now:
                    break
                cached += now.tokens
        self.cache[shape, model] = entries
        if cached < 1024 or (self.engine == "parlant3" and self.rng.random() < 0.03):
            cached = 0
        return Usage(1, size + sum(e.tokens for e in entries), cached // 128 * 128, output_tokens=60)

    def prompt(self, entries):
        results = tuple(ToolResult(e.tool, e.measured, at) for at, e in enumerate(entries) if e.tool)
        return prompt_of(
            system="system", tools="tools", messages=[str(e.id) for e in entries], results=results
        )


def innocent_session(seed):
    rng = random.Random(f"innocent {seed}")
    chat = Conversation(rng, ENGINES[seed % len(ENGINES)])
    kind = INNOCENT[seed % len(INNOCENT)]
    length = rng.randint(40, 80) if kind == "long_chat" else rng.randint(8, 25)
    event = rng.randint(3, length - 3)
    for number in range(length):
        calls = _small_calls(rng)
        if kind == "not_kept" and chat.engine != "loop" and rng.random() < 0.4:
            calls.append(dropped("local:search", rng.randint(1500, 4000)))
        if kind == "model_switch" and number == event:
            chat.model, chat.base = "small", chat.base * 2
        chat.turn(
            calls,
            said=rng.randint(1000, 5000) if kind == "pasted_text" and rng.random() < 0.3 else None,
            busy=kind == "more_requests" and number >= event,
            idle=kind == "idle" and rng.random() < 0.3,
            compacted=kind == "compaction" and number == event,
            cancelled=rng.random() < 0.03,
        )
    return chat


def guilty_session(seed):
    rng = random.Random(f"guilty {seed}")
    chat = Conversation(rng, ENGINES[seed % len(ENGINES)])
    kind = GUILTY[seed % len(GUILTY)]
    length, size = rng.randint(12, 25), rng.randint(1500, 4000)
    event = rng.randint(3 if kind == "larger_but_compacted" else 0, 5)
    for number in range(length):
        calls = _small_calls(rng)
        if kind == "every_turn":
            calls.append(kept(CULPRIT, rng.randint(300, 900)))
        elif number == event:
            calls.append(kept(CULPRIT, size))
        if (kind, number) in {("larger_but_late", length - 2), ("larger_but_compacted", 0)}:
            calls.append(kept("local:decoy", size * 3 // 2))
        if kind == "larger_but_not_kept" and chat.engine != "loop" and rng.random() < 0.4:
            calls.append(dropped("local:decoy", size * 3 // 2))
        chat.turn(
            calls,
            busy=rng.random() < 0.1,
            idle=rng.random() < 0.05,
            compacted=kind == "larger_but_compacted" and number == 1,
            cancelled=rng.random() < 0.03,
        )
    return chat


def _small_calls(rng):
    return [kept(f"local:lookup_{rng.randint(1, 3)}", rng.randint(10, 80))] if rng.random() < 0.3 else []


def score(sessions):
    """Figures over `sessions` guilty and as many innocent sessions."""
    ranked_first = named = 0
    errors = []
    for chat in map(guilty_session, range(sessions)):
        results = chat.watched.state.kept_results
        ranked_first += (
            max(results, key=lambda tool: (results[tool].cost or 0, results[tool].replayed_tokens)) == CULPRIT
        )
        named += any(finding.tool == CULPRIT for finding in chat.watched.findings("replay_growth"))
        replayed = results[CULPRIT].replayed_tokens
        errors.append(abs(replayed / chat.replayed[CULPRIT] - 1))
    accused = sum(bool(innocent_session(seed).watched.findings()) for seed in range(sessions))
    errors.sort()
    return {
        "ranked_first": ranked_first,
        "named": named,
        "accused": accused,
        "median_error": errors[len(errors) // 2],
        "worst_error": errors[-1],
    }
