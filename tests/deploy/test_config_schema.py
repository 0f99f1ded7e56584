"""The chart refuses a misspelt `config`, and passes whatever the service accepts."""

import json
import re

import jsonschema
import pytest
import yaml

from helm.config_schema import FILE, schema_text
from tests.config.test_fuzz import WHOLE, variations
from tests.support.kubernetes import CHART
from tests.support.programs import ROOT
from turnmeter.errors import UserError
from turnmeter.settings import Settings, validate

CAP = {"name": "cap", "kind": "spend", "per": "session", "limit": 5}
AS_TYPED = """
log_level: INFO
retention: 30 days
thresholds:
servers: [{url: "parlant:8800", logs: "off", log_urls: "a:1, b:1", api_key: null}]
rules:
  - name: "2026"
    kind: Spend
    per: Session
    limit: "$5"
    levels: 80%, 100%
    to: am
    overrides: [{match: {customer: globex, not: {label: [trial]}}, limit: none}]
  - {name: growth, kind: Prompt growth, tokens_per_turn: 5k}
  - {name: tools, kind: finding, findings: [Oversized-result]}
destinations: [{name: am, type: Alertmanager, url: "am:9093"}]
digests: [{name: morning, every: Weekly, weekday: Friday, at: "9:00"}]
"""


def test_the_schema_is_current():
    assert FILE.read_text() == schema_text(), "run: make generate"


@pytest.mark.parametrize("major", [3, 4])
@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"rules": [CAP | {"limt": 5}]}, "limt"),
        ({"rules": [CAP | {"kind": "SPEND", "turns": 5}]}, "turns"),
        ({"rules": [CAP | {"per": "sesion"}]}, "session|customer"),
        ({"rules": [CAP | {"kind": "spent"}]}, "spend|prompt"),
        ({"rules": [CAP | {"overrides": [{"match": {"customers": "a"}, "limit": 9}]}]}, "customers"),
        ({"rules": CAP}, "array"),
        ({"servers": [{"name": "main"}]}, "url"),
        ({"prices": {"acme:large": {"inptu": 2}}}, "inptu"),
        ({"retension": "30d"}, "retension"),
    ],
)
def test_helm_names_the_mistake(offline, major, config, words):
    with pytest.raises(UserError):
        validate(config, {})
    done = offline.helm("template", CHART, values={"config": config}, check=False, major=major)
    assert done.returncode and "schema" in done.stderr and words in done.stderr


@pytest.mark.parametrize("major", [3, 4])
def test_helm_passes_values_as_people_type_them(offline, major):
    config = yaml.safe_load(AS_TYPED)
    assert validate({key: value for key, value in config.items() if value}, {}).rules[0].limit == 5
    config["rules"].append(CAP | {"per": "${PER:-session}"})
    assert "$5" in offline.helm("template", CHART, values={"config": config}, major=major).stdout


def test_it_passes_every_variation_that_the_service_accepts():
    schema, accepted = jsonschema.Draft7Validator(json.loads(FILE.read_text())), 0
    for value in (None, True, 7, "7", "none", "Session", " DAY ", "a, b", [], ["a"], {}):
        for config in variations(WHOLE, value):
            try:
                validate(config if isinstance(config, dict) else {"": config}, {})
            except UserError:
                continue
            schema.validate({"config": config})
            accepted += 1
    assert accepted > 100


def test_it_passes_every_example_in_the_docs():
    schema = jsonschema.Draft7Validator(json.loads(FILE.read_text()))
    text = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    blocks = [yaml.safe_load(block) for block in re.findall(r"^```yaml\n(.*?)^```", text, re.M | re.S)]
    examples = [
        each for each in blocks if isinstance(each, dict) and each.keys() <= Settings.model_fields.keys()
    ]
    assert len(examples) > 10
    for config in examples:
        schema.validate({"config": config})
