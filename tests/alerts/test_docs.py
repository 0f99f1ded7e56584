"""Runs each example of docs/alerts.md, and compares its first message with the one that is shown."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from tests.support.facts import reading
from tests.support.web import runaway
from turnmeter.alerts.rules.kinds import RULE_KINDS
from turnmeter.model.times import DAY

PAGE = Path(__file__).parents[2] / "docs" / "alerts.md"
FIRST, MESSAGE, _, OTHERS, TITLES, *_ = re.findall(r"(?s)```\w+\n(.*?)```", PAGE.read_text())
RULES = yaml.safe_load(OTHERS)["rules"]


def first_message(t, config):
    t.configure(public_url="https://turnmeter.example.com", **config)
    for number in range(30 if "anomaly" in str(config) else 0):
        t.book(f"earlier-{number}", reading(cost="0.05"), ago=DAY)
    session = runaway("Xk3fT9", t.clock() + 600, customer="ada", labels=("trial",))
    for turn in session.turns:
        t.clock.now = turn.end
        t.keeper.book("main", [replace(session, turns=(turn,))])
        if messages := t.run():
            return messages[0]
    raise AssertionError("it sent no message")


def as_read(markup):
    """Slack's markup, as Slack shows it."""
    return re.sub(r":[a-z_]+: (?=\*)|\*|<[^|]*\||>", "", markup)


def test_the_first_example_sends_the_message_that_is_shown(quick):
    assert as_read(first_message(quick, yaml.safe_load(FIRST))).split() == MESSAGE.split()


@pytest.mark.parametrize(("rule", "title"), list(zip(RULES, TITLES.splitlines(), strict=True)))
def test_each_other_rule_sends_its_title_with_a_cause_and_a_fix(quick, rule, title):
    first, cause, fix, *_ = as_read(first_message(quick, {"rules": [rule]})).splitlines()
    assert (first, cause[:13], fix[:4]) == (title, "Likely cause:", "Fix:")


def test_every_kind_of_rule_has_an_example():
    assert {rule["kind"] for rule in RULES} == {kind.model_fields["kind"].default for kind in RULE_KINDS}
