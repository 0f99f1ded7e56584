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
EXAMPLES = re.findall(r"```yaml\n((?:(?!```).)*)```\n\n```text\n(.*?)```", PAGE.read_text(), re.DOTALL)


def first_message(t, example):
    config = yaml.safe_load(example)
    t.configure(public_url="https://turnmeter.example.com", **config)
    for number in range(30 if "anomaly" in example else 0):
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


@pytest.mark.parametrize(("example", "shown"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_sends_the_message_that_is_shown(quick, example, shown):
    assert as_read(first_message(quick, example)).split() == shown.split()


def test_every_kind_of_rule_has_an_example():
    kinds = {rule["kind"] for example, _ in EXAMPLES for rule in yaml.safe_load(example)["rules"]}
    assert kinds == {kind.model_fields["kind"].default for kind in RULE_KINDS}
