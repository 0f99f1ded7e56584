"""The evidence that rules judge, as the ledger has it now."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from operator import attrgetter
from typing import TypeVar

from turnmeter.alerts.rules.base import Evidence, Measure, Rule
from turnmeter.alerts.settings import AlertSettings
from turnmeter.config.match import Match
from turnmeter.ledger import servers, sessions, spend, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.findings import hourly_costs
from turnmeter.ledger.spend import Dimension
from turnmeter.model.alerts import IDLE_AFTER, Stamp, Subject
from turnmeter.model.sessions import Activity, SessionSpend, SourceProfile
from turnmeter.model.times import MINUTE, TimeRange, quarter_hour_of
from turnmeter.model.turns import Alike, LocatedFinding, TurnStats
from turnmeter.model.usage import UNKNOWN, Spend

_Rule = TypeVar("_Rule", bound=Rule)
Read = Callable[[], AbstractContextManager[Transaction]]
_MOST_SESSIONS = 2000
_MANY_SESSIONS = 200  # So many hardly change in a minute, and are worth remembering for that long.
Remembered = dict[tuple[str, TimeRange], tuple[float, dict[int, int]]]
_DIMENSIONS: dict[str, tuple[Dimension, ...]] = {
    "customer": ("customer",),
    "agent": ("agent_id",),
    "model": ("provider", "model"),
    "server": ("server",),
    "all": (),
}


class History(Evidence):
    """The evidence that is looked up in the ledger, whether a check is live or replayed."""

    def __init__(self, read: Read, remembered: Remembered) -> None:
        self.read, self._remembered = read, remembered
        self._profiles: dict[str, SourceProfile] = {}
        self._finding_costs: dict[tuple[Alike, float], int] = {}
        self._read_at: dict[str, tuple[TimeRange, float]] = {}

    def session_costs(self, agent_id: str, times: TimeRange) -> dict[int, int]:
        for key in [key for key, (then, _) in self._remembered.items() if not 0 <= self.now - then < MINUTE]:
            del self._remembered[key]
        _, costs = self._remembered.get((agent_id, times), (None, {}))
        if len(costs) < _MANY_SESSIONS and self._read_at.get(agent_id) != (times, self.now):
            # A replay must not see what came later.
            until_now = TimeRange(times.start, min(times.end, math.nextafter(self.now, math.inf)))
            with self.read() as tx:
                costs = sessions.costs_of_agent(tx, agent_id, until_now, _MOST_SESSIONS)
            self._remembered[agent_id, times] = self.now, costs
            self._read_at[agent_id] = times, self.now
        return costs

    def finding_costs(self, located: LocatedFinding) -> int:
        """All the new findings of a quarter of an hour are answered together, since their hours overlap."""
        if (key := (located.alike, located.time)) not in self._finding_costs:
            quarter = quarter_hour_of(located.time)
            near = [each for each in self.findings if quarter_hour_of(each.time) == quarter]
            with self.read() as tx:
                self._finding_costs |= hourly_costs(tx, near)
        return self._finding_costs[key]

    def profile(self, server: str) -> SourceProfile:
        if server not in self._profiles:
            with self.read() as tx:
                self._profiles = {name: row.profile for name, row in servers.all_servers(tx).items()}
        return self._profiles[server]


def known_by_id(tx: Transaction, rules: Iterable[_Rule]) -> list[_Rule]:
    """The rules, with the ids of the agents that they match by name."""
    return [
        rule.model_copy(update={"match": spend.with_agent_ids(tx, rule.match)}) if rule.match.agent else rule
        for rule in rules
    ]


def sum_key(subject: Subject) -> int | str:
    """What `sums` knows a subject by."""
    return (subject.session_pk or 0) if subject.per == "session" else subject.identity


def sums(
    tx: Transaction,
    measure: Measure,
    times: TimeRange,
    group: Collection[SessionSpend] = (),
    customers: Collection[str] | None = None,
) -> dict[int | str, Spend]:
    """What each subject spent. Sessions are those of `group`, and customers can be narrowed down."""
    if measure.per == "session":
        return dict(spend.spend_of_sessions(tx, group, times, measure.match).items())
    found: dict[int | str, Spend] = {}
    for parts, spent in spend.spend_by(tx, _DIMENSIONS[measure.per], times, measure.match, customers).items():
        name = ":".join(filter(None, parts))
        found[name] = found.get(name, Spend()).plus(spent)
    return found


def shared_subjects(tx: Transaction, per: str, keys: Collection[int | str]) -> list[Subject]:
    """The subjects that `sums` knows by these keys, for any budget but that of a session."""
    if per == "agent":
        names = {key: name for (_, key), name in spend.agent_names(tx, list(map(str, keys))).items()}
        return [Subject.of_agent(names.get(key, key), key) for key in map(str, keys)]
    return [Subject(per, str(key), server=str(key) if per == "server" else None) for key in keys]


class LedgerEvidence(History):
    def __init__(
        self,
        tx: Transaction,
        settings: AlertSettings,
        now: float,
        *,
        activity: Collection[Activity],
        known: Mapping[int, SessionSpend],
        findings: Iterable[LocatedFinding] = (),
        blind_servers: Collection[str] = (),
        remembered: Remembered | None = None,
    ) -> None:
        """`known` holds the sessions of `activity`. `remembered` is kept from one check to the next."""
        super().__init__(lambda: nullcontext(tx), {} if remembered is None else remembered)
        self.now, self.zone, self.findings = now, settings.zone, list(findings)
        self.backfill = _under_present_names(tx, [news for news in activity if not _is_news(news, now)])
        self.activity = _under_present_names(tx, [news for news in activity if _is_news(news, now)])
        self._tx, self._blind = tx, set(blind_servers)
        self._sessions = dict(known)
        self._turns: dict[int, list[TurnStats]] = {}
        self.turns_needed = settings.turns_needed
        self.alerted: Collection[int | None] | None = None  # The sessions that may have an alert, if known.
        # Many rules may differ only in their limits.
        self._subjects: dict[object, dict[Subject, float]] = {}
        self._spent = defaultdict[Measure, dict[Subject, Spend | None]](dict)

    def subjects_of(self, rule: Rule) -> dict[Subject, float]:
        alike = (rule.measure.per, rule.match) if rule.measure and not rule.overrides else rule.name
        if alike not in self._subjects:
            self._subjects[alike] = rule.subjects(self)
        return self._subjects[alike]

    def spent(self, measure: Measure, subjects: Collection[Subject]) -> dict[Subject, Spend]:
        known = self._spent[measure]
        if new := [subject for subject in subjects if subject not in known]:
            pks = {subject.session_pk for subject in new if subject.session_pk}
            if unread := pks - self._sessions.keys():
                self._sessions |= sessions.spends(self._tx, unread)
            group = [self._sessions[pk] for pk in pks & self._sessions.keys()]
            names = [each.name for each in new]
            found = sums(self._tx, measure, measure.times(self.now, self.zone), group, names)
            known |= {subject: found.get(sum_key(subject)) for subject in new}
        return {subject: spent for subject in subjects if (spent := known[subject]) is not None}

    def latest_stamps(self, measure: Measure, subjects: Collection[Subject]) -> dict[Subject, Stamp]:
        times = measure.times(self.now, self.zone)
        found = {each: spend.latest_stamp(self._tx, each, measure.match, times) for each in subjects}
        return {subject: stamp for subject, stamp in found.items() if stamp}

    def may_have_alert(self, subject: Subject) -> bool:
        return self.alerted is None or subject.session_pk in self.alerted

    def recent_turns(self, subjects: Collection[Subject]) -> dict[Subject, list[TurnStats]]:
        pks = {subject: subject.session_pk for subject in subjects if subject.session_pk}
        self._turns |= turns.latest_stats(self._tx, set(pks.values()) - self._turns.keys(), self.turns_needed)
        return {subject: self._turns[pk] for subject, pk in pks.items()}

    def remember_turns(self, read: Mapping[int, list[TurnStats]]) -> None:
        """Takes each session's latest turns, at least `turns_needed`, from whoever has read them already."""
        self._turns |= {pk: own[-self.turns_needed :] for pk, own in read.items()}

    def is_blind(self, subject: Subject, match: Match) -> bool:
        if subject.server:
            return subject.server in self._blind
        return bool(self._blind & set(match.server) if match.server else self._blind)


def as_if_spending(
    tx: Transaction,
    settings: AlertSettings,
    now: float,
    known: Mapping[int, SessionSpend],
    models: Collection[str] = (),
) -> LedgerEvidence:
    """The evidence as if each of the sessions had just spent, which shows the budgets that they count in."""
    news = [
        Activity(pk, each.session, owner=each.session.owner, models=tuple(models) or (UNKNOWN,), time=now)
        for pk, each in known.items()
    ]
    return LedgerEvidence(tx, settings, now, activity=news, known=known)


def _is_news(news: Activity, now: float) -> bool:
    """History is news only while its session is still active."""
    return now - news.time < IDLE_AFTER or news.until is not None


def _under_present_names(tx: Transaction, activity: list[Activity]) -> list[Activity]:
    """Oldest first. A charge that is repriced still has the name that its agent had at the time."""
    names = spend.agent_names(tx, {news.owner.agent_key for news in activity})
    renamed = []
    for news in sorted(activity, key=attrgetter("time")):
        name = names.get((news.session.server, news.owner.agent_key), news.owner.agent)
        is_same = name == news.owner.agent
        renamed.append(news if is_same else news._replace(owner=news.owner._replace(agent=name)))
    return renamed
