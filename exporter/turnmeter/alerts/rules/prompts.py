"""The rules about a session's prompts: their growth, their size and their use of the cache."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from statistics import median_low
from typing import Literal

from turnmeter.alerts.figures import amount, of_main_thread, since_restart, who
from turnmeter.alerts.rules.base import MARGIN, AlertDetails, Evidence, MessageContext, Override, Rule, Turns
from turnmeter.config.values import Amount, Count, Ratio
from turnmeter.model.alerts import BREACH, Alert, Lifecycle, Subject, Verdict
from turnmeter.model.money import BILLION, to_billionths
from turnmeter.model.turns import TurnStats
from turnmeter.model.wording import counted, named

_HORIZON = 100  # Turns.


class _OverTurns(Rule):
    turns: Turns = 3

    @property
    def turns_needed(self) -> int:
        return 3 * self.turns + 5  # This leaves room for turns that do not count.


class PromptGrowthRule(_OverTurns):
    kind: Literal["prompt_growth"] = "prompt_growth"
    tokens_per_turn: Count = 1000
    sustained: bool = False  # It goes by the median step and not the mean, and fires once in a session.
    min_cost: Amount = Decimal(0)  # That the next turns would cost, if the growth went on.
    overrides: tuple[Override[Count], ...] = ()

    def limit_for(self, subject: Subject) -> int:
        return self.setting_for(subject, self.tokens_per_turn)

    def may_fire(self, subject: Subject, turns: Sequence[TurnStats]) -> bool:
        """At least half of the steps must reach the limit, whichever turns count."""
        return sum([step for step in _steps(turns) if step > 0]) * 2 >= self.limit_for(subject) * self.turns

    def judge(self, subjects: Mapping[Subject, float], evidence: Evidence) -> Iterator[Verdict]:
        for subject, recent in evidence.recent_turns(subjects).items():
            turns = of_main_thread(recent)
            run, restarted = since_restart(_of_main_model(turns) if self.sustained else turns)
            if len(run) <= self.turns and not restarted:
                continue
            verdict, limit = self.verdict(subject, "tokens", 0, subjects[subject]), self.limit_for(subject)
            verdict.lifecycle, verdict.clear = Lifecycle(cumulative=self.sustained), True
            if len(run) > self.turns:
                steps = _steps(run[-1 - self.turns :])
                first, last = run[-1 - self.turns].prompt_tokens or 0, run[-1].prompt_tokens or 0
                verdict.value = median_low(steps) if self.sustained else (last - first) // self.turns
                if verdict.value >= limit and self._is_costly(run[-self.turns :], verdict.value):
                    verdict.level = BREACH
                verdict.clear = verdict.value < limit * (MARGIN / 2 if self.sustained else MARGIN)
                if not verdict.clear:
                    verdict.detail = {
                        "first": first,
                        "last": last,
                        "turns": self.turns,
                        "model": run[-1].main_model,
                        "jump": 0 if self.sustained else _single_jump(steps),
                    }
            yield verdict

    def _is_costly(self, run: Sequence[TurnStats], step: int) -> bool:
        """At the lowest price that a token has lately had. Growth without a price could cost anything."""
        prices = [turn.cost / turn.input_tokens for turn in run if turn.cost]
        requests = run[-1].input_tokens / (run[-1].prompt_tokens or 1)
        tokens = _HORIZON * (run[-1].input_tokens + requests * step * _HORIZON / 2)
        return not prices or min(prices) * tokens >= to_billionths(self.min_cost)

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        if jump := alert.detail.get("jump"):
            return f"{who(alert.subject)} had its prompt jump once, by {amount(alert.unit, jump, currency)}"
        growth = amount(alert.unit, alert.worst, currency)
        return f"{who(alert.subject)} had its prompt grow by {growth} a turn; the limit is {alert.limit:,}"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        detail = alert.detail
        span = f"from {detail['first']:,} to {detail['last']:,} tokens in {counted(detail['turns'], 'turn')}"
        details = AlertDetails(
            lines=[f"Each request to {named(detail['model'])} went {span}."],
            cause="No tool result that Turnmeter could measure accounts for the growth.",
            fix="Look for long messages or a growing variable, and compact the history sooner.",
        )
        return context.session_details(alert, details, kinds=["tool"])

    @classmethod
    def cleared(cls, alert: Alert, currency: str) -> str:
        if alert.value <= 0:
            return "The growth has stopped."
        growth = amount(alert.unit, alert.value, currency)
        return f"The prompt now grows by {growth} a turn, below the limit of {alert.limit:,}."


def _of_main_model(turns: Sequence[TurnStats]) -> Sequence[TurnStats]:
    """A request to another model now and then, such as for a title, must not hide a runaway."""
    if len({turn.main_model for turn in turns}) < 2:
        return turns
    latest = (turn for turn in turns[-3:] if turn.counts)
    largest = max(latest, key=lambda turn: turn.input_tokens, default=None)
    return [turn for turn in turns if turn.compacted or not largest or turn.main_model == largest.main_model]


def _steps(run: Sequence[TurnStats]) -> list[int]:
    return [(later.prompt_tokens or 0) - (earlier.prompt_tokens or 0) for earlier, later in pairwise(run)]


def _single_jump(steps: Sequence[int]) -> int:
    """The one step that makes up nearly all of a rise over several turns, or else 0."""
    return max(steps) if len(steps) > 1 and max(steps) * 5 >= sum(steps) * 4 else 0


class PromptSizeRule(Rule):
    kind: Literal["prompt_size"] = "prompt_size"
    limit: Count
    overrides: tuple[Override[Count], ...] = ()

    def limit_for(self, subject: Subject) -> int:
        return self.setting_for(subject, self.limit)

    def judge(self, subjects: Mapping[Subject, float], evidence: Evidence) -> Iterator[Verdict]:
        for subject, turns in evidence.recent_turns(subjects).items():
            limit = self.limit_for(subject)
            # A turn that was cut short can show that the prompt is large, but not that it is small.
            if telling := [turn for turn in turns if turn.counts or (turn.prompt_tokens or 0) >= limit]:
                size = telling[-1].prompt_tokens or 0
                verdict = self.verdict(subject, "tokens", size, subjects[subject])
                verdict.level = BREACH if size >= limit else None
                verdict.clear = size < limit * MARGIN
                verdict.detail = {"model": telling[-1].main_model}
                yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        size = amount(alert.unit, alert.worst, currency)
        return f"{who(alert.subject)} sent a prompt of {size}; the limit is {alert.limit:,}"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        details = AlertDetails(
            lines=[f"That is the mean of one turn's requests to {named(alert.detail['model'])}."],
            cause="No tool result stands out, so the history or the instructions are long.",
            fix="Compact or summarise the history, or start a new session.",
        )
        return context.session_details(alert, details, kinds=["tool", "context", "instructions"])


class CachedRatioRule(_OverTurns):
    kind: Literal["cached_ratio"] = "cached_ratio"
    below: Ratio
    overrides: tuple[Override[Ratio], ...] = ()

    def limit_for(self, subject: Subject) -> int:
        return round(self.setting_for(subject, self.below) * BILLION)

    def judge(self, subjects: Mapping[Subject, float], evidence: Evidence) -> Iterator[Verdict]:
        for subject, turns in evidence.recent_turns(subjects).items():
            run = [turn for turn in of_main_thread(turns) if turn.counts][-self.turns :]
            limit = self.limit_for(subject)
            if len(run) < self.turns:
                continue
            reads = sum(turn.cache_read_tokens for turn in run)
            value = reads * BILLION // sum(turn.input_tokens for turn in run)
            verdict = self.verdict(subject, "ratio", value, subjects[subject])
            # Every turn must be cold, since a session's first always is and would drag a mean down.
            if all(turn.cache_read_tokens * BILLION < limit * turn.input_tokens for turn in run):
                verdict.level = BREACH
            # The margin is on the uncached share.
            verdict.clear = BILLION - value <= (BILLION - limit) * MARGIN
            verdict.detail = {"turns": self.turns, "model": run[-1].main_model}
            yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        worst, least = (amount(alert.unit, value, currency) for value in (alert.worst, alert.limit or 0))
        return f"{who(alert.subject)} read {worst} of its input from the cache, below {least}"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        turns, model = counted(alert.detail["turns"], "turn"), named(alert.detail["model"])
        details = AlertDetails(
            lines=[f"That is over {turns} in a row with {model}."],
            cause="Something early in the prompt changes between requests, or the model does not cache it.",
            fix="Keep the instructions and the tool list fixed, and put changing values last.",
        )
        # Only a break in the cache can be the cause, however much else has cost.
        return context.session_details(alert, details, kinds=["cache"])

    @classmethod
    def badness(cls, alert: Alert) -> tuple[float, ...]:
        return (-alert.worst / (alert.limit or 1),)
