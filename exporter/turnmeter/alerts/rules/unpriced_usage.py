"""A model that is in use has no price. The alert's figure covers a day."""

import json
from collections.abc import Iterator

from turnmeter.alerts.figures import amount, who
from turnmeter.alerts.rules.base import AlertDetails
from turnmeter.alerts.rules.context import MessageContext
from turnmeter.alerts.rules.standing import HealthEvidence, StandingAlert
from turnmeter.clock import DAY
from turnmeter.ledger.spend import Dimension, spend_by
from turnmeter.model.alerts import BREACH, IDLE_AFTER, Alert, Reason, State, Subject, Verdict
from turnmeter.model.times import TimeRange, quarter_hour_of
from turnmeter.model.usage import model_key
from turnmeter.model.wording import named

_BY_MODEL: tuple[Dimension, ...] = ("server", "provider", "model")


class UnpricedUsage(StandingAlert):
    kind = "unpriced_usage"
    when_unjudged = Reason.INACTIVE

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        tx, now = evidence.tx, evidence.now
        recent = spend_by(tx, _BY_MODEL, TimeRange(quarter_hour_of(now - IDLE_AFTER)))
        in_use = {key for key, spent in recent.items() if spent.unpriced_tokens}
        if not (in_use or any(alert.kind == self.kind for alert in evidence.live)):
            return
        for key, spent in spend_by(tx, _BY_MODEL, TimeRange(quarter_hour_of(now - DAY))).items():
            server, provider, model = key
            subject = Subject("model", model_key(provider, model), server=server)
            verdict = self.verdict(subject, "tokens", spent.unpriced_tokens, now)
            verdict.level = BREACH if key in in_use else None
            verdict.clear = not spent.unpriced_tokens
            yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        tokens = amount(alert.unit, alert.worst, currency)
        return f"{who(alert.subject)} on {named(alert.subject.server or '')} used {tokens} with no price"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        if alert.state is State.RESOLVED:
            return AlertDetails()
        settings, model = context.settings, json.dumps(alert.subject.name, ensure_ascii=False)
        entry = named(f"{model}: {{input: 2, cache_read: 0.2, output: 10}}")
        fix = f"Add it under `prices`, in {settings.currency} per million tokens, like {entry}."
        if settings.currency != "USD" and "USD" not in settings.exchange_rates:
            fix += " The built-in prices are in USD, and apply once `exchange_rates` has a rate for it."
        source = (
            "the pushed records" if context.profile(alert.subject.server).turn_is_request else "the server"
        )
        return AlertDetails(
            lines=["Costs and money budgets leave these tokens out. A new price fills them in."],
            cause=f"Neither {source}, `prices` nor the built-in list gives a price for it.",
            fix=fix,
        )

    @classmethod
    def cleared(cls, alert: Alert, currency: str) -> str:
        return "Its usage is priced now."

    @classmethod
    def inactive(cls, alert: Alert) -> str:
        return "The model has not been used for a day."
