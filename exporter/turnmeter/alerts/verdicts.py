"""What each kind of rule makes of its evidence. No float is compared, so reaching a limit is exact."""

from collections.abc import Sequence
from decimal import Decimal
from zoneinfo import ZoneInfo

from turnmeter.alerts.forecast import projected
from turnmeter.alerts.lifecycle import AlertSet
from turnmeter.config.rules import (
    CachedRatioRule,
    FindingRule,
    PromptGrowthRule,
    PromptRule,
    PromptSizeRule,
    Rule,
    SpendRule,
)
from turnmeter.model.alerts import BREACH, IDLE_AFTER, Reason, State, Subject, Unit, Verdict
from turnmeter.model.evidence import LocatedFinding, TurnStats, Used
from turnmeter.model.findings import FindingKind
from turnmeter.model.money import BILLION
from turnmeter.model.times import TimeRange, period_of
from turnmeter.model.turns import Session

MARGIN = Decimal("0.8")  # An alert resolves only below this much of its limit, so that it does not flap.


# --- Spend


def period_for(rule: SpendRule, now: float, zone: ZoneInfo) -> TimeRange | None:
    return period_of(rule.period, now, zone) if rule.period else None


def key_of(subject: Subject, period: TimeRange | None = None) -> str:
    return f"{period.start:.0f} {subject}" if period else str(subject)


def subject_of(rule: SpendRule, pk: int, session: Session) -> Subject | None:
    """Whose budget a session spends from. None for a rule by model, and if there is no customer."""
    if rule.per == "session":
        return Subject.of_session(pk, session)
    if rule.per == "model" or (rule.per == "customer" and not session.customer):
        return None
    names = {"customer": session.customer, "agent": session.agent, "server": session.server, "all": ""}
    return shared_subject(rule, names[rule.per])


def shared_subject(rule: SpendRule, name: str) -> Subject:
    return Subject(
        rule.per, name, name if rule.per == "server" else None, name if rule.per == "agent" else None
    )


def judge_spend(
    rule: SpendRule,
    subject: Subject,
    used: Used,
    period: TimeRange | None,
    *,
    seen: float,
    now: float,
    blind: bool,
) -> Verdict:
    value, limit = used.of(rule.unit), rule.ceiling
    unpriced = used.unpriced_tokens if rule.unit == "money" else 0
    level = next((level for level in reversed(rule.levels) if value * 100 >= limit * level), None)
    pace = projected(value, used.requests, limit, period, now) if rule.forecast and period else None
    forecast = pace is not None and value < limit < pace
    if rule.window:
        unknown = blind or 2 * unpriced > used.tokens
        clear = not unknown and value * 100 < limit * rule.levels[0] * MARGIN
    else:
        clear = level is None and (pace is None or pace < limit * MARGIN)
    return Verdict(
        rule=rule.name,
        kind=rule.kind,
        subject=subject,
        key=key_of(subject, period),
        unit=rule.unit,
        value=value,
        limit=limit,
        seen=seen,
        level=level,
        forecast=forecast,
        clear=clear,
        period=period,
        window=rule.window,
        detail={
            "unpriced_tokens": unpriced,
            "last_level": str(min(BREACH, rule.levels[-1])),
            **({"period": rule.period} if rule.period else {}),
            **({"projected": pace} if pace is not None else {}),
        },
    )


# --- Prompts


def steps_needed(rules: Sequence[Rule]) -> int:
    """How many of a session's latest turns to read, with room for those that do not count."""
    turns = [rule.turns for rule in rules if isinstance(rule, PromptGrowthRule | CachedRatioRule)]
    return 3 * max(turns, default=1) + 5


def since_restart(steps: Sequence[TurnStats]) -> tuple[list[TurnStats], bool]:
    """The turns that count since the last compaction or change of main model, and whether there was one."""
    run: list[TurnStats] = []
    restarted = False
    for step in steps:
        if step.counts:
            if run and run[-1].model != step.model:
                run, restarted = [], True
            run.append(step)
        if step.compacted:
            run, restarted = [], True
    return run, restarted


def judge_prompts(
    rule: PromptRule, subject: Subject, steps: Sequence[TurnStats], seen: float
) -> Verdict | None:
    """`steps` are oldest first. None if they are too few to say anything."""
    if isinstance(rule, PromptGrowthRule):
        return _growth(rule, subject, steps, seen)
    if isinstance(rule, PromptSizeRule):
        return _size(rule, subject, steps, seen)
    return _ratio(rule, subject, steps, seen)


def _verdict(rule: Rule, subject: Subject, unit: Unit, value: int, limit: int | None, seen: float) -> Verdict:
    return Verdict(
        rule=rule.name,
        kind=rule.kind,
        subject=subject,
        key=key_of(subject),
        unit=unit,
        value=value,
        limit=limit,
        seen=seen,
    )


def _growth(
    rule: PromptGrowthRule, subject: Subject, steps: Sequence[TurnStats], seen: float
) -> Verdict | None:
    run, restarted = since_restart(steps)
    verdict = _verdict(rule, subject, "tokens", 0, rule.tokens_per_turn, seen)
    if len(run) <= rule.turns:
        verdict.clear = True
        return verdict if restarted else None
    first, last = run[-1 - rule.turns].prompt_tokens or 0, run[-1].prompt_tokens or 0
    verdict.value = (last - first) // rule.turns
    verdict.clear = verdict.value < rule.tokens_per_turn * MARGIN
    if verdict.value >= rule.tokens_per_turn:
        verdict.level = BREACH
    if not verdict.clear:
        verdict.detail = {"first": first, "last": last, "turns": rule.turns, "model": run[-1].model}
    return verdict


def _size(rule: PromptSizeRule, subject: Subject, steps: Sequence[TurnStats], seen: float) -> Verdict | None:
    for step in reversed(steps):
        size = step.prompt_tokens or 0
        if step.counts or size >= rule.limit:  # A turn that was cut short can show only that it is large.
            verdict = _verdict(rule, subject, "tokens", size, rule.limit, seen)
            verdict.level = BREACH if size >= rule.limit else None
            verdict.clear = size < rule.limit * MARGIN
            verdict.detail = {"model": step.model}
            return verdict
    return None


def _ratio(
    rule: CachedRatioRule, subject: Subject, steps: Sequence[TurnStats], seen: float
) -> Verdict | None:
    run = [step for step in steps if step.counts][-rule.turns :]
    if len(run) < rule.turns:
        return None
    limit = round(rule.below * BILLION)
    value = sum(step.cache_read_tokens for step in run) * BILLION // sum(step.input_tokens for step in run)
    verdict = _verdict(rule, subject, "ratio", value, limit, seen)
    # Every turn must be cold, since a session's first always is and would drag a mean down.
    if all(step.cache_read_tokens * BILLION < limit * step.input_tokens for step in run):
        verdict.level = BREACH
    verdict.clear = BILLION - value <= (BILLION - limit) * MARGIN  # The margin is on the uncached share.
    verdict.detail = {"turns": rule.turns, "model": run[-1].model}
    return verdict


# --- Findings


def finding_subject(sighted: LocatedFinding) -> Subject:
    server, _, finding, pk, session = sighted
    where = (server, session.agent, session.id, pk) if session else (server, None, None, None)
    if finding.tool:
        per = "variable" if finding.kind is FindingKind.OVERSIZED_VARIABLE else "tool"
        return Subject(per, finding.tool, *where)
    return Subject("agent", session.agent, *where) if session else Subject("server", server, *where)


def finding_key(sighted: LocatedFinding) -> str:
    return f"{sighted.finding.kind} {sighted.server} {finding_subject(sighted)}"


def note_finding(alert_set: AlertSet, rule: FindingRule, sighted: LocatedFinding, now: float) -> None:
    """Counts a finding toward its alert, or starts another if that was last seen over an hour before."""
    session, finding = sighted.session, sighted.finding
    covered = rule.match.covers_session(session) if session else rule.match.covers(sighted.server, "", "", ())
    if not covered or finding.kind not in rule.findings or now - sighted.time >= IDLE_AFTER:
        return
    key, count = finding_key(sighted), 1
    if alert := alert_set.live.get((rule.name, key)):
        if sighted.time - alert.seen_at >= IDLE_AFTER:
            alert_set.stop(alert, State.ENDED, Reason.INACTIVE, now)
        else:
            count += alert.value
    verdict = _verdict(rule, finding_subject(sighted), "findings", count, None, sighted.time)
    verdict.key, verdict.level = key, BREACH
    verdict.detail = {"finding": [finding.kind.value, *finding[1:-1], dict(finding.detail)]}
    alert_set.apply(verdict, now)
