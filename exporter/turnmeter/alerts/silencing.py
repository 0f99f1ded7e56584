"""Adds and removes silences, for the API and the command line alike."""

import secrets
from collections.abc import Sequence

from turnmeter.alerts.rules.base import Rule
from turnmeter.alerts.settings import AlertSettings
from turnmeter.config.values import parse_duration
from turnmeter.errors import UserError
from turnmeter.ledger import alerts, sessions, silences
from turnmeter.ledger.alerts import known_rules
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.servers import all_servers
from turnmeter.model.alerts import HEALTH_KINDS, ON_A_SERVER, Silence
from turnmeter.model.times import DAY
from turnmeter.model.usage import MAX_NAME_LENGTH
from turnmeter.sources.kinds import SOURCES

LONGEST = 366 * DAY
_LONGEST_TEXT = 4 * MAX_NAME_LENGTH
_DOUBLE_TAP = 10  # Seconds.
_OWNERS = ("agent", "server")
_ANYWHERE = ("customer", "agent", "model", "server", "export", "destination", "check", "configuration")


def _tidy_subject(subject: str) -> str:
    per, colon, name = (part.strip() for part in subject.partition(":"))
    per = per.lower()
    subject = per + colon + name
    if per in ON_A_SERVER and not all(name.partition("/")):
        raise UserError(f"subject: a {per} is named with its server, like {per}:main/{name or 'NAME'}")
    if subject != "all" and not (name and per in (*ON_A_SERVER, *_ANYWHERE)):
        raise UserError(
            "subject: write it as an alert has it, like session:main/abc123, agent:support, "
            "tool:main/local:fetch_report or server:main"
        )
    return subject


def _check_cover(tx: Transaction, subject: str, rules: Sequence[Rule], settings: AlertSettings) -> None:
    """Refuses a subject that no alert of these rules can have. An agent or a customer may be yet to come."""
    per, _, name = subject.partition(":")
    server, _, session = name.partition("/") if per in ON_A_SERVER else (name, "", "")
    known = {*all_servers(tx), *(each for source in SOURCES for each in source.servers(settings)), "otlp"}
    is_missing = per == "session" and not sessions.find(tx, server, session)
    if is_missing and (row := sessions.find_anywhere(tx, session)):
        right = f"session:{row.session.server}/{session}"
        raise UserError(f"subject: that session is on another server. Write {right}")
    if per in (*ON_A_SERVER, "server") and server.casefold() not in map(str.casefold, known):
        raise UserError(
            f"subject: there is no server named {server!r}; choose from {', '.join(sorted(known))}"
        )
    budgets = {rule.measure.per if rule.measure else None for rule in rules}
    if per == "all" and rules and "all" not in budgets:
        raise UserError(
            "subject: `all` is only the subject of a budget `per: all`. Leave it out, and name a rule."
        )
    own = next(iter(budgets)) if len(rules) == 1 else None
    if own and per not in (own, *(_OWNERS if own == "session" else ())):
        raise UserError(f"subject: the alerts of the rule {rules[0].name!r} are each about one {own}")


def add_silence(
    ledger: Ledger,
    rule: str | None,
    subject: str | None,
    *,
    duration: str | float,
    comment: str,
    now: float,
    settings: AlertSettings,
) -> Silence:
    """The running service may have more rules than `settings`. Adding the same silence at once adds none."""
    if rule is None and subject is None:
        raise UserError("A silence needs a rule, a subject or both.")
    for name, text in {"rule": rule, "subject": subject, "comment": comment}.items():
        if text and (len(text) > _LONGEST_TEXT or not text.isprintable()):
            raise UserError(f"{name}: must be one line of at most {_LONGEST_TEXT:,} printable characters")
    try:
        seconds = parse_duration(duration)
    except ValueError as error:
        raise UserError(f"duration: {error}") from None
    if not 0 < seconds <= LONGEST:
        raise UserError("duration: must be above 0 and at most 366d")
    subject = None if subject is None else _tidy_subject(subject)
    silence = Silence(
        id=secrets.token_hex(4),
        rule=rule,
        subject=subject,
        comment=comment,
        created_at=now,
        expires_at=now + seconds,
    )
    with ledger.write(alerts.SCOPE) as tx:
        configured = {each.name: each for each in settings.rules}
        known = sorted({*configured, *known_rules(tx), *HEALTH_KINDS})
        if rule is not None and rule not in known:
            raise UserError(f"rule: there is none named {rule!r}; choose from {', '.join(known)}")
        if subject:
            named = [name for name in ([rule] if rule else known) if name not in HEALTH_KINDS]
            is_known = configured.keys() >= {*named} and (rule or subject == "all")
            _check_cover(tx, subject, [configured[name] for name in named if is_known], settings)
        for other in silences.active(tx, now):
            is_alike = (other.rule, other.subject, other.comment) == (rule, subject, comment)
            if is_alike and 0 <= silence.expires_at - other.expires_at < _DOUBLE_TAP:
                return other
        silences.add(tx, silence)
    return silence


def remove_silence(ledger: Ledger, silence_id: str, now: float) -> bool:
    """False if no active silence has this id."""
    if not silence_id.isalnum():
        return False
    with ledger.write(alerts.SCOPE) as tx:
        return silences.end(tx, silence_id, now)
