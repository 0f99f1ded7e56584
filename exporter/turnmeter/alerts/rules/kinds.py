"""Every kind of rule, and every standing alert."""

from turnmeter.alerts.rules.anomaly import AnomalyRule
from turnmeter.alerts.rules.base import AlertWords, Rule
from turnmeter.alerts.rules.cached_ratio import CachedRatioRule
from turnmeter.alerts.rules.failing_check import FailingCheck
from turnmeter.alerts.rules.failing_destination import FailingDestination
from turnmeter.alerts.rules.failing_export import FailingExport
from turnmeter.alerts.rules.failing_reload import FailingReload
from turnmeter.alerts.rules.finding import FindingRule
from turnmeter.alerts.rules.prompt_growth import PromptGrowthRule
from turnmeter.alerts.rules.prompt_size import PromptSizeRule
from turnmeter.alerts.rules.silent_server import SilentServer
from turnmeter.alerts.rules.spend import SpendRule
from turnmeter.alerts.rules.standing import StandingAlert
from turnmeter.alerts.rules.unpriced_usage import UnpricedUsage

RULE_KINDS: tuple[type[Rule], ...] = (
    SpendRule,
    PromptGrowthRule,
    PromptSizeRule,
    CachedRatioRule,
    FindingRule,
    AnomalyRule,
)

STANDING_ALERTS: tuple[StandingAlert, ...] = (
    SilentServer(),
    UnpricedUsage(),
    FailingExport(),
    FailingDestination(),
    FailingCheck(),
    FailingReload(),
)

WORDS_BY_KIND: dict[str, type[AlertWords]] = {
    **{kind.model_fields["kind"].default: kind for kind in RULE_KINDS},
    **{standing.kind: type(standing) for standing in STANDING_ALERTS},
}
