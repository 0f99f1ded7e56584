"""Settings for rules."""

from turnmeter.config.values import Name, Section


class Rule(Section, extra="allow"):
    name: Name
    kind: str


class StandingAlerts(Section):
    silent_server: bool = True
    unpriced_usage: bool = True


DEFAULT_RULES: tuple[Rule, ...] = ()
