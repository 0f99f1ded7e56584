"""Adds and removes silences, for the API and the command line alike."""

import secrets
from collections.abc import Collection

from turnmeter.clock import DAY
from turnmeter.errors import UserError
from turnmeter.ledger import alerts, silences
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.rules import known_rules
from turnmeter.model.alerts import HEALTH_KINDS, ON_A_SERVER, Silence
from turnmeter.model.usage import MAX_NAME_LENGTH

LONGEST = 366 * DAY
_LONGEST_TEXT = 4 * MAX_NAME_LENGTH
_ANYWHERE = ("customer", "agent", "model", "server", "export", "destination", "check", "configuration")


def _check_subject(subject: str) -> None:
    per, _, name = subject.partition(":")
    if per in ON_A_SERVER and not all(name.partition("/")):
        raise UserError(f"subject: a {per} is named with its server, like {per}:main/{name or 'NAME'}")
    if subject != "all" and not (name and per in (*ON_A_SERVER, *_ANYWHERE)):
        raise UserError(
            "subject: write it as an alert has it, like session:main/abc123, agent:support, "
            "tool:main/local:fetch_report or server:main"
        )


def add_silence(
    ledger: Ledger,
    rule: str | None,
    subject: str | None,
    *,
    seconds: float,
    comment: str,
    now: float,
    configured: Collection[str],
) -> Silence:
    """`configured` names the caller's rules. Those of the running service are known from the ledger."""
    if rule is None and subject is None:
        raise UserError("A silence needs a rule, a subject or both.")
    for name, text in {"rule": rule, "subject": subject, "comment": comment}.items():
        if text and (len(text) > _LONGEST_TEXT or not text.isprintable()):
            raise UserError(f"{name}: must be one line of at most {_LONGEST_TEXT:,} printable characters")
    if not 0 < seconds <= LONGEST:
        raise UserError("duration: must be above 0 and at most 366d")
    if subject is not None:
        _check_subject(subject)
    silence = Silence(
        id=secrets.token_hex(4),
        rule=rule,
        subject=subject,
        comment=comment,
        created_at=now,
        expires_at=now + seconds,
    )
    with ledger.write(alerts.SCOPE) as tx:
        known = sorted({*configured, *known_rules(tx), *HEALTH_KINDS})
        if rule is not None and rule not in known:
            raise UserError(f"rule: there is none named {rule!r}; choose from {', '.join(known)}")
        silences.add(tx, silence)
    return silence


def remove_silence(ledger: Ledger, silence_id: str, now: float) -> bool:
    """False if no active silence has this id."""
    if not silence_id.isalnum():
        return False
    with ledger.write(alerts.SCOPE) as tx:
        return silences.end(tx, silence_id, now)
