"""A budget: a limit on what a subject spends in all, in a calendar period or in a rolling window."""

from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator

from turnmeter.alerts.destinations.base import Severity
from turnmeter.alerts.figures import amount, exact_duration, projected, who
from turnmeter.alerts.rules import base
from turnmeter.config.match import EVERYTHING, Match
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import Amount, Count, LongDuration, Percent, as_list, lower_case, not_empty
from turnmeter.ledger.refusals import Refusals
from turnmeter.model.alerts import BREACH, WATCHED, Alert, Lifecycle, Stamp, State, Subject, Verdict
from turnmeter.model.money import money_text, to_billionths
from turnmeter.model.sessions import Owner, Session
from turnmeter.model.times import DAY, Period, TimeRange
from turnmeter.model.usage import Spend
from turnmeter.model.wording import counted, local_time, named, percent

_LONGEST_WINDOW = 366 * DAY
_count: pydantic.TypeAdapter[int] = pydantic.TypeAdapter(Count)
_BUDGETS = {None: "budget", "day": "daily budget", "week": "weekly budget", "month": "monthly budget"}


class Budget(NamedTuple):
    """One rule's limit for one subject."""

    rule: str
    measure: base.Measure
    subject: Subject
    spend: Spend
    limit: int | None  # None if the subject is exempt.
    forecast: int | None  # What the period will end at.
    period: TimeRange | None
    lower_bound: bool = False

    @property
    def spent(self) -> int:
        return self.spend.amount(self.measure.unit)

    @property
    def used(self) -> float | None:
        return self.spent / self.limit if self.limit else None

    @property
    def is_spent(self) -> bool:
        return self.limit is not None and self.spent >= self.limit

    @property
    def is_at_risk(self) -> bool:
        limit = self.limit
        return limit is not None and (self.spent * 5 >= limit * 4 or (self.forecast or 0) > limit)


class SpendRule(base.Rule):
    kind: Literal["spend"] = "spend"
    per: Annotated[base.Per, BeforeValidator(lower_case)]
    period: Annotated[Period, BeforeValidator(lower_case)] | None = None
    window: LongDuration | None = None
    unit: Annotated[Literal["money", "tokens"], BeforeValidator(lower_case)] = "money"
    limit: Amount
    stop: bool = False  # Whoever asks for an allowance is refused once the limit is reached.
    levels: Annotated[tuple[Percent, ...], BeforeValidator(as_list), AfterValidator(not_empty)] = (
        Decimal(100),
    )
    forecast: bool = False
    overrides: tuple[base.Override[Amount], ...] = ()

    @pydantic.field_validator("overrides", mode="before")
    @classmethod
    def _without_unit(cls, value: Any) -> Any:
        def plain(item: Any) -> Any:
            is_text = isinstance(item, dict) and isinstance(item.get("limit"), str)
            return item | {"limit": item["limit"].lower().removesuffix("tokens")} if is_text else item

        return list(map(plain, value)) if isinstance(value, list) else value

    @pydantic.field_validator("limit", mode="before")
    @classmethod
    def _in_its_unit(cls, value: object, info: pydantic.ValidationInfo) -> object:
        if info.data.get("unit") == "tokens":
            try:
                return _count.validate_python(value)
            except ValueError:
                raise ValueError("must be a number of tokens above 0, like 150000 or 150k") from None
        if "token" in str(value).lower():
            raise ValueError("is money unless the rule has `unit: tokens`")
        return value

    @pydantic.field_validator("limit")
    @classmethod
    def _usable(cls, limit: Decimal) -> Decimal:
        if to_billionths(limit) <= 0:
            raise ValueError("must be above 0")
        return limit

    @pydantic.field_validator("levels")
    @classmethod
    def _ascending(cls, levels: tuple[Decimal, ...], info: pydantic.ValidationInfo) -> tuple[Decimal, ...]:
        """Nothing may be stopped without an alert."""
        return tuple(sorted({*levels, BREACH} if info.data.get("stop") else set(levels)))

    @pydantic.field_validator("window")
    @classmethod
    def _in_range(cls, window: float | None) -> float | None:
        if window is not None and not 10 <= window <= _LONGEST_WINDOW:
            raise ValueError("must be between 10s and 366d")
        return window

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.period and self.window:
            raise ValueError("has both `period` and `window`; keep one")
        if not (self.period or self.window or self.per in ("session", "customer")):
            raise ValueError(f"`per: {self.per}` needs a `period` (day, week or month) or a `window`")
        if self.forecast and not self.period:
            raise ValueError("`forecast` needs a `period` (day, week or month)")
        if self.per not in ("session", "customer") and any(each.match.customer for each in self.overrides):
            raise ValueError(
                f"a limit `per: {self.per}` is shared by customers, so `overrides` cannot name one"
            )
        return self

    # --- Judgement. No float is compared, so reaching a limit is exact.

    @cached_property
    def ceiling(self) -> int:
        """The limit in the ledger's units: billionths or tokens."""
        return self._in_units(self.limit)

    def _in_units(self, limit: Decimal) -> int:
        return max(int(limit), 1) if self.unit == "tokens" else to_billionths(limit)

    @property
    def stops(self) -> bool:
        return self.stop

    @property
    def per_session(self) -> bool:
        return self.per == "session"

    @property
    def measure(self) -> base.Measure:
        match = self.match
        if self.per_session and match is not EVERYTHING:
            # Only the agent chooses among a session's charges. All else chooses the session as a whole.
            match = Match(agent=match.agent) if match.agent else EVERYTHING
        return base.Measure(per=self.per, match=match, period=self.period, window=self.window, unit=self.unit)

    def limit_for(self, subject: Subject) -> int:
        return self._in_units(self.setting_for(subject, self.limit)) if self.overrides else self.ceiling

    @cached_property
    def lowest_limit(self) -> int:
        return self._in_units(min([self.limit, *(each.limit for each in self.overrides if each.limit)]))

    def caps(self, session: Session) -> bool:
        return (
            self.per_session
            and not (self.period or self.window)
            and self.match.covers(session.server, session.owner)
            and not self.exempts(self.stamped(Subject("session"), session))
        )

    def fingerprint(self, timezone: str) -> dict[str, Any]:
        zone = {"timezone": timezone} if self.period else {}
        return super().fingerprint(timezone) | {"limit": self.ceiling} | zone

    def basis(self, timezone: str) -> dict[str, Any]:
        incidental = {"stop", "levels", "forecast", "overrides", *(["match"] if self.per_session else [])}
        return {name: value for name, value in self.fingerprint(timezone).items() if name not in incidental}

    def subjects(self, evidence: base.Evidence) -> dict[Subject, float]:
        if self.per_session:
            return self._sessions(evidence) if self.match.agent else super().subjects(evidence)
        measure, latest = self.measure, {}
        # Customers are without number, so history could raise an alert for thousands of them at once.
        for news in (*(() if self.per == "customer" else evidence.backfill), *evidence.activity):
            for subject in measure.subjects_of(news):
                latest[subject] = news.session._replace(owner=news.owner), news.time
        return {self.stamped(subject, session): time for subject, (session, time) in latest.items()}

    def _sessions(self, evidence: base.Evidence) -> dict[Subject, float]:
        """The active sessions in which the rule's agents have spent, even if another agent has them now."""
        theirs: dict[int, tuple[Subject, float]] = {}
        others: dict[Subject, float] = {}
        for news in evidence.activity:
            server = news.session.server
            owner = news.session.owner._replace(agent=news.owner.agent, agent_id=news.owner.agent_id)
            session = news.session._replace(owner=owner)
            if self.exempts(subject := self.stamped(Subject.of_session(news.session_pk, session), session)):
                continue
            if self.match.covers(server, owner):
                theirs[news.session_pk] = subject, news.time
            elif self.match.covers(server, owner._replace(agent=self.match.agent[0])):
                others[subject._replace(agent=None, agent_id=None)] = news.time
        handed_over = [subject for subject in others if subject.session_pk not in theirs]
        earlier = evidence.spent(base.Measure("session", self.measure.match), handed_over)
        return dict(theirs.values()) | {subject: others[subject] for subject in earlier}

    def budgets(
        self, subjects: Collection[Subject], evidence: base.Evidence, stated: Mapping[str, Any] = {}
    ) -> Iterator[Budget]:
        """Each subject's limit and use, for the alerts, the API, the pages, the metrics and the brake.

        A shared budget has the override of its latest usage, with any fields of an Owner that are `stated`.
        """
        measure, now = self.measure, evidence.now
        spent = evidence.spent(measure, subjects)
        period = measure.times(now, evidence.zone) if self.period else None
        is_open = self._depends_on_spender and len(stated) < len(Owner._fields)
        latest = evidence.latest_stamps(measure, subjects) if is_open else {}
        for subject in subjects:
            spend = spent.get(subject, Spend())
            if subject in latest:
                server, owner = latest[subject]
                subject = subject._replace(stamp=Stamp(server, owner._replace(**stated)))
            yield Budget(
                rule=self.name,
                measure=measure,
                subject=subject,
                spend=spend,
                limit=None if self.exempts(subject) else self.limit_for(subject),
                forecast=period and projected(spend.amount(self.unit), spend.requests, 0, period, now),
                period=period,
                lower_bound=self.unit == "money" and spend.unpriced_tokens > 0,
            )

    @cached_property
    def _depends_on_spender(self) -> bool:
        """Whether the subject's own name is not enough to choose its override."""
        keys = {key for each in self.overrides for key in each.match.model_fields_set}
        return not self.per_session and bool(keys - {self.per})

    def judge(self, subjects: Mapping[Subject, float], evidence: base.Evidence) -> Iterator[Verdict]:
        spent, unit = evidence.spent(self.measure, subjects), self.unit
        # Most sessions are far from every limit and have no alert, so a verdict would change nothing.
        least = int(self.lowest_limit * self.levels[0] / 100) if self.per_session and not self.forecast else 0
        near = {each for each in spent if spent[each].amount(unit) >= least or evidence.may_have_alert(each)}
        # A subject that has not been active may have a window that has emptied, which must clear its alert.
        judged = {subject: seen for subject, seen in subjects.items() if not seen or subject in near}
        for budget, seen in zip(self.budgets(judged, evidence), judged.values(), strict=True):
            yield self._verdict(budget, seen, evidence)

    def _verdict(self, budget: Budget, seen: float, evidence: base.Evidence) -> Verdict:
        subject, spend, period = budget.subject, budget.spend, budget.period
        value, limit = budget.spent, budget.limit or self.ceiling
        unpriced = spend.unpriced_tokens if self.unit == "money" else 0
        pace = None
        if self.forecast and period:
            pace = projected(value, spend.requests, limit, period, evidence.now)
        verdict = self.verdict(subject, self.unit, value, seen)
        verdict.level = next((level for level in reversed(self.levels) if value * 100 >= limit * level), None)
        verdict.forecast = pace is not None and value < limit < pace
        verdict.detail = {
            "unpriced_tokens": unpriced,
            "estimated_cost": spend.estimated_cost if self.unit == "money" else 0,
            "last_level": str(min(BREACH, self.levels[-1])),
            **({"period": self.period} if self.period else {}),
            **({"projected": pace} if pace is not None else {}),
        }
        if self.window:
            unknown = evidence.is_blind(subject, self.match) or 2 * unpriced > spend.tokens
            verdict.clear = not unknown and value * 100 < limit * self.levels[0] * base.MARGIN
            verdict.window, verdict.lifecycle = self.window, WATCHED
        else:
            verdict.clear = verdict.level is None and (pace is None or pace < limit * base.MARGIN)
            when_idle = State.IDLE if self.per in ("session", "customer") else None
            verdict.lifecycle = Lifecycle(cumulative=True, when_idle=when_idle)
        if budget.limit is None:
            verdict.level, verdict.forecast, verdict.clear, verdict.limit = None, False, True, None
        if period:
            verdict.period, verdict.key = period, f"{period.start:.0f} {subject.key}"
        return verdict

    # --- Words

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        limit = alert.limit or 1
        # A sum that only grows falls when it is repriced, and then its worst was never true.
        value, verb = (alert.worst, "spent") if alert.window else (alert.value, "has spent")
        if alert.level is None:
            value, verb = alert.detail["projected"], "is on pace to spend"
        elif alert.subject.per == "all":
            verb = "came to" if alert.window else "has come to"
        least = "at least " if alert.detail.get("unpriced_tokens") else ""
        least = least or ("about " if alert.detail.get("estimated_cost") else "")
        within = f" in {exact_duration(alert.window)}" if alert.window else ""
        size = f"{limit:,}-token" if alert.unit == "tokens" else money_text(limit, currency)
        budget = "limit" if alert.window else _BUDGETS[alert.detail.get("period")]
        spent = f"{least}{amount(alert.unit, value, currency)}{within}"
        return f"{who(alert.subject)} {verb} {spent}, {percent(value / limit)} of its {size} {budget}"

    @classmethod
    def details(cls, alert: Alert, context: base.MessageContext) -> base.AlertDetails:
        details = base.AlertDetails(_figures(alert, context))
        if alert.live and not alert.early and (rule := context.rule(alert.rule)) and rule.stops:
            details.lines[:0] = stop_notice(rule, context.refusals(alert), context.settings)
        if context.has_gaps(alert):
            details.lines.append(
                "The figure is a lower bound: some turns were cut short or came without usage."
            )
        return context.explain_spend(alert, details)

    @classmethod
    def cleared(cls, alert: Alert, currency: str) -> str:
        if alert.level is None:
            return "It is no longer heading for its limit."
        within = f" in {exact_duration(alert.window)}" if alert.window else ""
        spent, limit = (amount(alert.unit, value, currency) for value in (alert.value, alert.limit or 0))
        share = percent(alert.value / (alert.limit or 1))
        return f"It is now at {spent}{within}, {share} of its limit of {limit}."

    @classmethod
    def severity(cls, alert: Alert) -> Severity:
        return "critical" if (alert.level or 0) >= BREACH else "warning"


def stop_notice(rule: base.Rule, refusals: Refusals | None, settings: CoreSettings) -> list[str]:
    """That a stop rule has been passed, what is known to have come of it, and how to release it."""
    if refusals:
        when = local_time(refusals.time, settings.zone)
        came = f"It has stopped {counted(refusals.requests, 'request')}, the last at {when}."
    else:
        came = "An agent that asks for an allowance will be refused, and none has been yet."
    return [f"The stop rule {named(rule.name)} has been passed. {came}", release_advice(rule.measure)]


def release_advice(measure: base.Measure | None) -> str:
    wait = f", or wait for the next {measure.period}" if measure and measure.period else ""
    if measure and measure.window:
        wait = f", or wait until the spend of the last {exact_duration(measure.window)} is lower"
    return f"To release it, raise the limit or add an override{wait}. A silence does not release it."


def refusal_text(budget: Budget, settings: CoreSettings) -> str:
    """For whoever is stopped."""
    measure = budget.measure
    spent, limit = (amount(measure.unit, n or 0, settings.currency) for n in (budget.spent, budget.limit))
    reset = "It does not reset."
    if budget.period:
        reset = f"It resets at {local_time(budget.period.end, settings.zone)}."
    elif measure.window:
        reset = f"It counts only the last {exact_duration(measure.window)}, so it frees up with time."
    return (
        f"The budget {named(budget.rule)} is spent: {who(budget.subject)} is at {spent} of {limit}. "
        f"{reset} Whoever runs Turnmeter can raise the limit."
    )


def _figures(alert: Alert, context: base.MessageContext) -> list[str]:
    lines = []
    if alert.live and alert.window and alert.value != alert.worst:
        lines.append(f"It is now at {amount(alert.unit, alert.value, context.currency)}.")
    if alert.live and alert.lifecycle.cumulative and (pk := alert.subject.session_pk):
        lines += context.outlook(pk, alert.unit, (alert.limit or 0) - alert.value, "the budget")
    if alert.live and alert.period:
        lines += _period(alert, alert.period.end, context.settings)
    if unpriced := alert.detail.get("unpriced_tokens"):
        lines.append(f"The figure leaves out {counted(unpriced, 'token')} with no price.")
    if estimated := alert.detail.get("estimated_cost"):
        part = money_text(estimated, context.currency)
        lines.append(f"Of the figure, {part} is an estimate. `turnmeter doctor` says what it rests on.")
    return lines


def _period(alert: Alert, end: float, settings: CoreSettings) -> list[str]:
    reset = f"The budget starts again at {local_time(end, settings.zone)}."
    if alert.level is None:
        return [f"So far it is at {amount(alert.unit, alert.value, settings.currency)}.", reset]
    if "projected" in alert.detail:
        total = amount(alert.unit, alert.detail["projected"], settings.currency)
        return [f"At this pace the {alert.detail['period']} ends at {total}.", reset]
    return [reset]
