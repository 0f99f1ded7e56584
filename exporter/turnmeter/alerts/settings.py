"""The settings of rules, health alerts and destinations."""

from decimal import Decimal
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from turnmeter.alerts.destinations.base import Destination
from turnmeter.alerts.destinations.kinds import DESTINATION_KINDS
from turnmeter.alerts.digests import Digest
from turnmeter.alerts.rules.base import Rule, To
from turnmeter.alerts.rules.finding import FindingRule
from turnmeter.alerts.rules.kinds import RULE_KINDS
from turnmeter.alerts.rules.prompts import PromptGrowthRule
from turnmeter.config.settings import CoreSettings, require_unique
from turnmeter.config.values import Section, one_of
from turnmeter.diagnosis.findings.kinds import FINDING_KINDS
from turnmeter.model.times import DAY

if TYPE_CHECKING:
    AnyRule = Rule
    AnyDestination = Destination
else:
    AnyRule, AnyDestination = one_of(RULE_KINDS, "kind"), one_of(DESTINATION_KINDS, "type")

DEFAULT_RULES: tuple[Rule, ...] = (
    PromptGrowthRule(name="growth", tokens_per_turn=5000, turns=10, sustained=True, min_cost=Decimal(1)),
    FindingRule(
        name="findings",
        findings=tuple(kind.name for kind in FINDING_KINDS if kind.alerts_by_default),
        min_cost=Decimal(5),
    ),
)
_PERIOD_DAYS = {"day": 2, "week": 8, "month": 32, None: 0}


class StandingAlerts(Section):
    silent_server: bool = True
    unpriced_usage: bool = True
    failing_export: bool = True
    failing_destination: bool = True
    failing_check: bool = True
    failing_reload: bool = True
    to: To = None


class AlertSettings(CoreSettings):
    rules: tuple[AnyRule, ...] = DEFAULT_RULES
    standing_alerts: StandingAlerts = StandingAlerts()
    destinations: tuple[AnyDestination, ...] = ()
    digests: tuple[Digest, ...] = ()
    customer_names: bool = False  # Messages name Parlant's customers, and not only their ids.

    @property
    def turns_needed(self) -> int:
        """How many of a session's latest turns its rules read."""
        return max((rule.turns_needed for rule in self.rules), default=0)

    @property
    def longest_budget(self) -> float:
        """In seconds. Turns stay at least this long, since a budget that is still open must not shrink."""
        measures = filter(None, (rule.measure for rule in self.rules))
        return max((each.window or _PERIOD_DAYS[each.period] * DAY for each in measures), default=0)

    @property
    def rules_text(self) -> str:
        """For the start and the doctor."""
        names, kinds = [rule.name for rule in self.rules], {rule.kind for rule in self.rules}
        text = f"Rules: {', '.join(names) or 'none'}."
        if off := [rule.name for rule in DEFAULT_RULES if rule.kind not in kinds]:
            text += f" These default rules are off: {', '.join(off)}. docs/alerts.md has them to copy."
        return text

    @model_validator(mode="after")
    def _can_be_delivered(self) -> Self:
        require_unique("rules", [rule.name for rule in self.rules])
        require_unique("destinations", [destination.name for destination in self.destinations])
        for index, rule in enumerate(self.rules):
            self._check_to(f"rules[{index}].to", rule.to, per_session=rule.per_session)
        self._check_to("standing_alerts.to", self.standing_alerts.to, per_session=False)
        require_unique("digests", [digest.name for digest in self.digests])
        for index, digest in enumerate(self.digests):
            setting = f"digests[{index}].to"
            self._check_to(setting, digest.to, per_session=True)
            for each in self.destinations:
                if each.name in (digest.to or ()) and not each.takes_digests:
                    raise ValueError(f"{setting}: {each.name!r} takes no digest; Slack and webhooks do")
        return self

    def _check_to(self, setting: str, names: tuple[str, ...] | None, *, per_session: bool) -> None:
        known = {destination.name: destination for destination in self.destinations}
        for name in names or ():
            if name not in known:
                fix = f"choose from {', '.join(known)}" if known else "add it under `destinations`"
                raise ValueError(f"{setting}: there is no destination named {name!r}; {fix}")
            if known[name].acts_on_sessions and not per_session:
                raise ValueError(f"{setting}: {name!r} acts on a session, and these alerts are not about one")
