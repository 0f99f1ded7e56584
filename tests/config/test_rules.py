import random
from decimal import Decimal

import pytest
import yaml

from turnmeter.errors import UserError
from turnmeter.model.times import DAY
from turnmeter.settings import Settings, load_settings

DESTINATIONS = "destinations: [{name: ops, type: webhook, url: 'localhost:1'}, {name: stop, type: parlant}]"


@pytest.fixture
def load(tmp_path):
    def load(rule):
        path = tmp_path / "turnmeter.yaml"
        path.write_text(f"{DESTINATIONS}\nrules:\n  - {{name: r, {rule}}}\n", encoding="utf-8")
        return load_settings(path).rules[0]

    return load


def test_values_as_people_type_them(load):
    rule = load("kind: SPEND, per: Session, limit: $2.00, levels: [100, 80%, 80], window: 5 min, to: ops")
    assert (rule.ceiling, rule.levels, rule.window, rule.to) == (2 * 10**9, (80, 100), 300, ("ops",))
    assert load("kind: spend, per: all, period: Day, unit: Tokens, limit: 1.5m tokens").ceiling == 1_500_000
    assert load("kind: spend, per: session, limit: 0.000001, levels: 12.5").levels == (Decimal("12.5"),)
    assert load("kind: Prompt-Size, limit: '150,000'").limit == 150_000
    assert load("kind: cached_ratio, below: 50%").below == 0.5
    assert load("kind: finding, findings: Payload-Cap").findings == ("payload_cap",)
    assert load("kind: finding, match: {agent: 'Acme, Inc'}").match.agent == ("Acme, Inc",)


@pytest.mark.parametrize(
    ("rule", "field", "cause"),
    [
        ("kind: spend, per: session, limit: -1", "limit", "0"),
        ("kind: spend, per: session, limit: 0", "limit", "above 0"),
        ("kind: spend, per: session, limit: 1e16", "limit", "less than or equal to"),
        ("kind: spend, per: session, limit: €2", "limit", "USD"),
        ("kind: spend, per: session, limit: 150k tokens", "limit", "unit: tokens"),
        ("kind: spend, per: session, limit: $2, unit: tokens", "limit", "number of tokens"),
        ("kind: spend, per: session, limit: 2, period: day, window: 5m", "period", "window"),
        ("kind: spend, per: session, limit: 2, window: 5", "window", "needs a unit"),
        ("kind: spend, per: session, limit: 2, window: 5s", "window", "between 10s"),
        ("kind: spend, per: agent, limit: 2", "per: agent", "period"),
        ("kind: spend, per: session, limit: 2, forecast: true", "forecast", "period"),
        ("kind: spend, per: session, limit: 2, levels: [0.8]", "levels", "write 80"),
        ("kind: spend, per: session, limit: 2, levels: []", "levels", "empty"),
        ("kind: spend, per: user, limit: 2", "per", "customer"),
        ("kind: spend, per: session, limit: 2, to: [opps]", "to", "choose from ops, stop"),
        ("kind: spend, per: all, period: day, limit: 2, to: [stop]", "to", "acts on a session"),
        ("kind: finding, to: [stop]", "to", "acts on a session"),
        ("kind: finding, findings: [big]", "findings", "oversized_result"),
        ("kind: finding, match: {agnet: x}", "agnet", ""),
        ("kind: cached_ratio, below: 50", "below", "1"),
        ("kind: prompt_growth, turns: 0", "turns", "0"),
        ("kind: budget", "kind", "prompt_growth"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused_with_its_field(load, rule, field, cause):
    with pytest.raises(UserError) as refusal:
        load(rule)
    message = str(refusal.value).partition("rules[0]")[2]
    assert field in message
    assert cause in message


def test_retention_is_told_the_longest_span(load):
    rules = [load("kind: spend, per: all, limit: 1, window: 3d")]
    assert Settings(retention="1d", rules=rules).longest_budget == 3 * DAY
    monthly = load("kind: spend, per: all, limit: 1, period: month")
    assert Settings(retention="1d", rules=[monthly]).longest_budget > 31 * DAY


def test_any_rule_is_read_or_refused_cleanly(load):
    rng = random.Random(4)
    fields = [
        "per",
        "period",
        "window",
        "unit",
        "limit",
        "levels",
        "forecast",
        "match",
        "to",
        "turns",
        "below",
        "findings",
    ]
    values = [
        "session",
        "day",
        "5m",
        "tokens",
        "2",
        "-1",
        "1e99",
        "nan",
        "",
        "50%",
        [],
        [[1]],
        {"agent": {}},
        None,
    ]
    refused = 0
    for _ in range(200):
        rule = {"kind": rng.choice(["spend", "spend", "finding", "cached_ratio", ["spend"], None])}
        rule |= {"per": "session", "limit": 2} if rule["kind"] == "spend" else {}
        rule |= {field: rng.choice(values) for field in rng.sample(fields, rng.randrange(3))}
        try:
            load(yaml.safe_dump(rule, default_flow_style=True, width=999).strip()[1:-1])
        except UserError:
            refused += 1
    assert 20 < refused < 190
