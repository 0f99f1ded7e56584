"""Every kind of rule, and every health alert."""

from turnmeter.alerts.rules.anomaly import AnomalyRule
from turnmeter.alerts.rules.base import AlertWords, Rule
from turnmeter.alerts.rules.finding import FindingRule
from turnmeter.alerts.rules.health import HEALTH_ALERTS
from turnmeter.alerts.rules.prompts import CachedRatioRule, PromptGrowthRule, PromptSizeRule
from turnmeter.alerts.rules.spend import SpendRule

RULE_KINDS: tuple[type[Rule], ...] = (
    SpendRule,
    PromptGrowthRule,
    PromptSizeRule,
    CachedRatioRule,
    FindingRule,
    AnomalyRule,
)

WORDS_BY_KIND: dict[str, type[AlertWords]] = {
    **{kind.model_fields["kind"].default: kind for kind in RULE_KINDS},
    **{health.kind: type(health) for health in HEALTH_ALERTS},
}
