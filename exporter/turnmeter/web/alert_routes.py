"""The API's alerts and silences."""

from typing import Self

from fastapi import APIRouter, HTTPException
from pydantic import Field

from turnmeter.alerts import wording
from turnmeter.alerts.destinations.base import Severity
from turnmeter.alerts.figures import exact, unit_name
from turnmeter.alerts.silencing import add_silence, remove_silence
from turnmeter.config.values import LongDuration, Section
from turnmeter.ledger import alerts, silences
from turnmeter.ledger.deliveries import DeliveryState
from turnmeter.model.alerts import Reason, State
from turnmeter.views.models import Model, Time
from turnmeter.web.context import Ctx
from turnmeter.web.lookups import Cursor, Limit, Text, alert_page

router = APIRouter(tags=["alerts"])


class Delivery(Model):
    destination: str
    state: DeliveryState
    sent_at: Time | None = Field(description="When it was last sent.")
    problem: str | None


class Alert(Model):
    id: str
    rule: str
    kind: str = Field(description="The rule's kind, or the name of a health alert.")
    subject: str = Field(examples=["session:main/abc123"])
    state: State
    reason: Reason | None = Field(description="Why it is not firing.")
    severity: Severity
    title: str
    value: str = Field(description="The latest figure, as decimal text in `unit`.")
    limit: str | None
    unit: str = Field(description="The currency's code, `tokens`, `ratio`, `findings` or `seconds`.")
    level: str | None = Field(description="The highest percentage reached; null if it is only a forecast.")
    server: str | None
    agent: str | None
    session: str | None
    period_start: Time | None
    period_end: Time | None
    fired_at: Time
    ended_at: Time | None
    deliveries: list[Delivery]

    @classmethod
    def of(cls, listed: alerts.ListedAlert, currency: str) -> Self:
        alert, (start, end) = listed.alert, listed.alert.period or (None, None)
        return cls.join(
            alert,
            alert.subject,
            subject=str(alert.subject),
            severity=wording.severity(alert),
            title=wording.title(alert, currency),
            value=exact(alert.unit, alert.value),
            limit=exact(alert.unit, alert.limit),
            unit=unit_name(alert.unit, currency),
            level=None if alert.level is None else str(alert.level),
            period_start=start,
            period_end=end,
            deliveries=[dict(zip(Delivery.model_fields, each, strict=True)) for each in listed.deliveries],
        )


class Alerts(Model):
    items: list[Alert]
    next_cursor: str | None


class NewSilence(Section):
    rule: str | None = None
    subject: str | None = None
    duration: LongDuration = Field(examples=["2h"])
    comment: str = ""


class Silence(Model):
    id: str
    rule: str | None
    subject: str | None
    comment: str
    created_at: Time
    expires_at: Time


class Silences(Model):
    items: list[Silence]


@router.get("/alerts")
def list_alerts(
    context: Ctx,
    state: State | None = None,
    rule: Text = "",
    subject: Text = "",
    limit: Limit = 50,
    cursor: Cursor = "",
) -> Alerts:
    """Newest first."""
    with context.ledger.read() as tx:
        found, next_cursor = alert_page(tx, limit, cursor, state=state, rule=rule, subject=subject)
    return Alerts(
        items=[Alert.of(each, context.settings.currency) for each in found], next_cursor=next_cursor
    )


@router.get("/silences")
def list_silences(context: Ctx) -> Silences:
    """Those that have not expired."""
    with context.ledger.read() as tx:
        return Silences.join(items=silences.active(tx, context.clock()))


@router.post("/silences", status_code=201)
def create_silence(context: Ctx, new: NewSilence) -> Silence:
    """Holds back the messages of a rule, a subject, or one rule for one subject."""
    silence = add_silence(
        context.ledger,
        new.rule,
        new.subject,
        seconds=new.duration,
        comment=new.comment,
        now=context.clock(),
        settings=context.settings,
    )
    return Silence.join(silence)


@router.delete("/silences/{id}", status_code=204)
def delete_silence(context: Ctx, id: str) -> None:
    """What it held back is sent if it is still firing."""
    if not remove_silence(context.ledger, id, context.clock()):
        raise HTTPException(404, "There is no such silence, or it has expired.")
