"""What a kind of rule provides, and the evidence that it judges."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Annotated, Any, Generic, Literal, NamedTuple, Protocol, TypeVar, cast
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from turnmeter.alerts.destinations.base import Severity
from turnmeter.alerts.figures import amount, since_restart, turns_left
from turnmeter.config.match import EVERYTHING, Match, says_something
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import Count, Name, Section, as_list, lower_case
from turnmeter.diagnosis.causes import STANDS_OUT
from turnmeter.ledger import refusals, sessions, slices, spend, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.refusals import Refusals
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.spend import subjects_with_gaps
from turnmeter.ledger.sql import digest
from turnmeter.model.alerts import HEALTH_KINDS, LATE_AFTER, Alert, Stamp, Subject, Unit, Verdict
from turnmeter.model.money import money_text
from turnmeter.model.sessions import OUTSIDE_AGENT, Activity, Session, SourceProfile
from turnmeter.model.times import ALL_TIME, Period, TimeRange, period_of
from turnmeter.model.turns import Blame, BlameKind, LocatedFinding, TurnStats
from turnmeter.model.usage import Spend
from turnmeter.model.wording import counted, named
from turnmeter.pipeline.explain import Explainer

Limit = TypeVar("Limit")
_KEYS = ("customer", "agent", "release", "label", "server")  # The most telling first.
MARGIN = Decimal("0.8")  # An alert resolves only below this much of its limit, so that it does not flap.
USUAL_TURNS = 8
Per = Literal["session", "customer", "agent", "model", "server", "all"]
To = Annotated[tuple[str, ...], BeforeValidator(as_list)] | None  # None is everywhere; `[]` only the log.
Turns = Annotated[Count, Field(le=100)]


class Override(Section, Generic[Limit]):
    match: Annotated[Match, AfterValidator(says_something)]
    limit: Limit | None  # None exempts.

    @field_validator("limit", mode="before")
    @classmethod
    def _none_in_words(cls, value: object) -> object:
        return None if lower_case(value) == "none" else value

    @field_validator("limit")
    @classmethod
    def _above_zero(cls, limit: Any) -> Any:
        if limit is not None and limit * 10**9 < 1:
            raise ValueError("must be above 0; write `none` for no limit")
        return limit


class OverrideIndex:
    """Finds the first override that fits, without trying those that name others."""

    def __init__(self, overrides: Sequence[Override[Any]]) -> None:
        self._overrides = overrides
        self._places: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for place, override in enumerate(overrides):
            key = next((key for key in _KEYS if getattr(override.match, key)), "")
            for value in getattr(override.match, key) if key else [""]:
                self._places[key, value].append(place)

    def find(self, stamp: Stamp) -> Override[Any] | None:
        places = sorted({place for name in _names(stamp) for place in self._places.get(name, ())})
        return next((self._overrides[at] for at in places if self._overrides[at].match.covers(*stamp)), None)


def _names(stamp: Stamp) -> Iterator[tuple[str, str]]:
    owner = stamp.owner
    yield from (("", ""), ("server", stamp.server), ("customer", owner.customer), ("release", owner.release))
    yield from (("agent", owner.agent), ("agent", owner.agent_id))
    yield from (("label", label) for label in owner.labels)


class Measure(NamedTuple):
    """Which charges a budget sums, and for whom."""

    per: Per
    match: Match = EVERYTHING
    period: Period | None = None
    window: float | None = None
    unit: Literal["money", "tokens"] = "money"

    def times(self, now: float, zone: ZoneInfo) -> TimeRange:
        if self.period:
            return period_of(self.period, now, zone)
        return TimeRange(now - self.window) if self.window else ALL_TIME

    def subjects_of(self, news: Activity) -> list[Subject]:
        """Whose sums the charges behind `news` belong to."""
        owner, server = news.owner, news.session.server
        if not (news.models and self.match.covers(server, owner)):
            return []
        match self.per:
            case "session":
                return [Subject.of_session(news.session_pk, news.session._replace(owner=owner))]
            case "customer":
                return [Subject("customer", owner.customer)] if owner.customer else []
            case "agent":
                return [Subject.of_agent(owner.agent, owner.agent_key)]
            case "model":
                return [Subject("model", model) for model in news.models]
            case "server":
                return [Subject("server", server, server=server)]
            case "all":
                return [Subject("all")]


class Evidence(Protocol):
    """What a rule may know. A live check reads it from the ledger, and `rules test` replays it."""

    now: float
    zone: ZoneInfo
    activity: Sequence[Activity]  # What is new since the rules last looked.
    findings: Sequence[LocatedFinding] = ()  # These are new too.
    backfill: Sequence[Activity] = ()  # History and new prices of idle sessions, for shared budgets alone.

    def spent(self, measure: Measure, subjects: Collection[Subject]) -> Mapping[Subject, Spend]:
        """Leaves out a subject that has no such charge."""

    def latest_stamps(self, measure: Measure, subjects: Collection[Subject]) -> Mapping[Subject, Stamp]:
        """Who made each one's latest charge. A replay's subjects come with that."""
        return {}

    def may_have_alert(self, subject: Subject) -> bool:
        return True

    def recent_turns(self, subjects: Collection[Subject]) -> Mapping[Subject, Sequence[TurnStats]]:
        """The latest closed turns of each session, oldest first."""

    def session_costs(self, agent_id: str, times: TimeRange) -> Mapping[int, int]:
        """The costs of the agent's latest priced sessions that were last active within `times`, by key."""

    def finding_costs(self, located: LocatedFinding) -> int:
        """What this finding and its like, of the same tool, have cost in the hour up to it."""

    def profile(self, server: str) -> SourceProfile: ...

    def is_blind(self, subject: Subject, match: Match) -> bool:
        """Whether a server that feeds the subject cannot be read just now."""
        return False


@dataclass(slots=True)
class AlertDetails:
    """What a message says beyond its title. It is worked out when the message is sent."""

    lines: list[str] = field(default_factory=list)
    cause: str | None = None
    fix: str | None = None


class AlertWords(ABC):
    """The words of one kind of alert. They are class methods, since an alert can outlive its rule."""

    @classmethod
    @abstractmethod
    def title(cls, alert: Alert, currency: str) -> str:
        """What crossed what, at its worst."""

    @classmethod
    @abstractmethod
    def details(cls, alert: Alert, context: "MessageContext") -> AlertDetails: ...

    @classmethod
    def cleared(cls, alert: Alert, currency: str) -> str:
        """What is said when the evidence shows that it is over."""
        limit = f", and the limit is {amount(alert.unit, alert.limit, currency)}" if alert.limit else ""
        return f"It is now at {amount(alert.unit, alert.value, currency)}{limit}."

    @classmethod
    def inactive(cls, alert: Alert) -> str:
        return f"The {alert.subject.per} has been idle for an hour."

    @classmethod
    def severity(cls, alert: Alert) -> Severity:
        return "warning"

    @classmethod
    def badness(cls, alert: Alert) -> tuple[float, ...]:
        """Ranks the alerts that share a message."""
        return (alert.worst / (alert.limit or 1),)


class Rule(Section, AlertWords):
    """One configured rule. A kind adds `kind` and its settings. By default its subjects are sessions."""

    kind: str
    name: Name
    match: Match = EVERYTHING
    to: To = None
    overrides: tuple[Override[Any], ...] = ()  # A kind says what its limits are like.

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name in HEALTH_KINDS:
            raise ValueError(f"{name!r} is the name of a health alert; choose another")
        return name

    def model_post_init(self, context: object, /) -> None:
        if self.overrides:  # It is built now, so that the copies of the rule that each check makes share it.
            _ = self._index

    @property
    def per_session(self) -> bool:
        """Whether each alert is about one session. It ends if that is active but is no longer a subject."""
        return True

    @property
    def measure(self) -> Measure | None:
        """The sum that it limits, if it is a budget."""
        return None

    @property
    def stops(self) -> bool:
        """Whether agents are refused once it is passed."""
        return False

    @property
    def turns_needed(self) -> int:
        """How many of a session's latest turns `Evidence.recent_turns` must give. 0 if it reads none."""
        return USUAL_TURNS

    def subjects(self, evidence: Evidence) -> dict[Subject, float]:
        """The subjects that the news touches, each with the time at which it was last active."""
        stamped = (
            (self.stamped(Subject.of_session(news.session_pk, news.session), news.session), news.time)
            for news in evidence.activity
            if self.match.covers(news.session.server, news.session.owner)
            and news.session.owner.agent_id != OUTSIDE_AGENT
        )
        return {subject: time for subject, time in stamped if not self.exempts(subject)}

    def stamped(self, subject: Subject, session: Session) -> Subject:
        """With what `overrides` choose by."""
        return subject._replace(stamp=Stamp(session.server, session.owner)) if self.overrides else subject

    def override_for(self, subject: Subject) -> Override[Any] | None:
        return self._index.find(subject.known_stamp) if self.overrides else None

    def exempts(self, subject: Subject) -> bool:
        override = self.override_for(subject)
        return override is not None and override.limit is None

    def setting_for(self, subject: Subject, usual: Limit) -> Limit:
        """The subject's limit as it was written. One that is exempt is not judged."""
        override = self.override_for(subject)
        return usual if override is None or override.limit is None else cast(Limit, override.limit)

    @cached_property
    def _index(self) -> OverrideIndex:
        return OverrideIndex(self.overrides)

    def limit_for(self, subject: Subject) -> int | None:
        """In the unit of its verdicts, if it has a fixed one."""
        return None

    def may_fire(self, subject: Subject, turns: Sequence[TurnStats]) -> bool:
        """False spares a check the replay of a session's latest turns one by one."""
        return True

    @abstractmethod
    def judge(self, subjects: Mapping[Subject, float], evidence: Evidence) -> Iterable[Verdict]:
        """A subject of which too little is known gets no verdict, and its alert stays as it is."""

    def notes(self, tx: Transaction, now: float) -> Iterable[str]:
        """Why it cannot judge some of its subjects."""
        return ()

    def caps(self, session: Session) -> bool:
        """Whether this is a budget for the whole of that session."""
        return False

    def basis(self, timezone: str) -> dict[str, Any]:
        """What it measures, and its limit. A change to any of this ends its alerts."""
        settings = self.fingerprint(timezone).items()
        return {name: value for name, value in settings if name not in ("match", "overrides")}

    def fingerprint(self, timezone: str) -> dict[str, Any]:
        """A change to this has the active sessions checked again.

        Defaults are left out, so that a setting which a later version adds changes nothing.
        """
        given = self.model_dump(mode="json", exclude={"name", "to", "overrides"}, exclude_defaults=True)
        overrides = {"overrides": digest(repr(self.overrides))} if self.overrides else {}
        return given | overrides | {"kind": self.kind}

    def verdict(self, subject: Subject, unit: Unit, value: int, seen: float) -> Verdict:
        """A verdict that neither fires nor clears, until its `level` or `clear` is set."""
        return Verdict(
            rule=self.name,
            kind=self.kind,
            subject=subject,
            key=subject.key,
            unit=unit,
            value=value,
            limit=self.limit_for(subject),
            seen=seen,
        )


# --- What the words of an alert may read when its message is written


class MessageContext:
    def __init__(self, tx: Transaction, settings: CoreSettings, rules: Sequence[Rule], now: float) -> None:
        self.settings, self.currency, self.rules, self.now = settings, settings.currency, rules, now
        self._tx, self._explainer = tx, Explainer(tx, settings)

    def session(self, pk: int | None) -> SessionRow:
        (row,) = sessions.with_pks(self._tx, [pk or 0]).values()
        return row

    def rule(self, name: str) -> Rule | None:
        return next((rule for rule in self.rules if rule.name == name), None)

    def refusals(self, alert: Alert) -> Refusals | None:
        since = alert.detail.get("since", 0) - LATE_AFTER
        return refusals.since(self._tx, alert.rule, alert.subject.key, since)

    def profile(self, server: str | None) -> SourceProfile:
        return self._explainer.servers[server or ""].profile

    def blame(self, row: SessionRow, kinds: Collection[BlameKind] = ()) -> Blame | None:
        """The main cause, if one stands out. With `kinds`, the main one of those, however small."""
        causes = self._explainer.session_causes(row, 0.01 if kinds else STANDS_OUT)
        return next((cause for cause in causes if cause.kind in kinds or not kinds), None)

    def explain_spend(self, alert: Alert, details: AlertDetails) -> AlertDetails:
        """Adds the main cause of all that the alert sums, and its fix. It says so if there is none."""
        pk, causes, name = alert.subject.session_pk, None, f"session {named(alert.subject.name)}"
        if not pk:
            chosen, name = self._summed(alert).narrowed(alert.subject.filters), "this spend"
            causes = self._explainer.causes(self._explainer.range(chosen, name), chosen)
            for pk, cost in islice(self._explainer.most_expensive(chosen).items(), 1):
                session = self.session(pk).session
                whose = f"{named(session.id)} of agent {named(alert.subject.agent or session.owner.agent)}"
                share = money_text(cost, self.currency)
                details.lines.append(f"Its most expensive session is {whose} ({share} of it).")
        if found := self.blame(self.session(pk)) if causes is None and pk else next(iter(causes or ()), None):
            where = f" See turn {found.turn} of session {named(found.session.id)}." if found.session else ""
            details.cause, details.fix = found.cause + where, found.fix
        else:
            details.cause = f"Nothing stands out in {name}."
            details.fix = "Look for a loop or an unusually long conversation, or raise the limit."
        return details

    def cost_of(self, row: SessionRow) -> str:
        totals = row.totals
        if totals.known_cost is None:
            return counted(totals.tokens, "unpriced token")
        gaps, cost = totals.unpriced_tokens or totals.has_gaps, money_text(totals.cost, self.currency)
        return f"at least {cost}" if gaps else f"about {cost}" if totals.estimated_cost else cost

    def has_gaps(self, alert: Alert) -> bool:
        """Whether the figure of a budget's alert leaves out usage that nobody saw."""
        times, match, _ = self._summed(alert)
        return bool(subjects_with_gaps(self._tx, [alert.subject], match, times))

    def outlook(self, pk: int, unit: str, remaining: int, budget: str) -> list[str]:
        """A line on when the session will use up what remains of `budget`, if that can be told."""
        run, _ = since_restart(turns.latest_stats(self._tx, [pk], USUAL_TURNS)[pk])
        amounts = [turn.input_tokens + turn.output_tokens if unit == "tokens" else turn.cost for turn in run]
        left = turns_left(amounts, remaining)
        return (
            [f"At its present growth it reaches {budget} in about {counted(left, 'turn')}."] if left else []
        )

    def session_details(
        self, alert: Alert, details: AlertDetails, kinds: Collection[BlameKind] = ()
    ) -> AlertDetails:
        """Adds how the session stands against its budgets, and its likeliest cause if one stands out."""
        row = self.session(alert.subject.session_pk)
        if alert.unit != "money":
            details.lines.insert(0, f"The session has cost {self.cost_of(row)} so far.")
        for rule in self.rules if alert.live else ():
            if rule.measure and rule.caps(row.session):
                unit, totals = rule.measure.unit, row.totals
                used = totals.tokens if unit == "tokens" else totals.cost
                remaining = (rule.limit_for(rule.stamped(alert.subject, row.session)) or 0) - used
                details.lines += self.outlook(row.pk, unit, remaining, f"the budget {named(rule.name)}")
        if found := self.blame(row, kinds):
            details.cause, details.fix = found.cause, found.fix
        return details

    def _summed(self, alert: Alert) -> slices.Selection:
        match = rule.match if (rule := self.rule(alert.rule)) else EVERYTHING
        return slices.Selection(alert.times(self.now), spend.with_agent_ids(self._tx, match))
