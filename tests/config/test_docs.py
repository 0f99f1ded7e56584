import re

import pytest
import typer

from tests.support.programs import ROOT
from turnmeter.cli import app
from turnmeter.config.settings import Server, Thresholds
from turnmeter.settings import Settings, load_settings

PAGE = (ROOT / "docs/configuration.md").read_text()
ROWS = dict(re.findall(r"^\| `(\w+)` \| `([^`]+)` \|", PAGE, re.MULTILINE))


def test_every_setting_is_on_the_page_or_on_one_that_it_links_to():
    linked = set(re.findall(r"\]\((\w[\w-]*\.md)", PAGE))
    text = PAGE + "".join((ROOT / "docs" / name).read_text() for name in linked)
    documented = {*re.findall(r"`(\w+)[`:]", text), *re.findall(r"(\w+): ", text)}
    schema = Settings.model_json_schema()
    names = {name for model in (schema, *schema["$defs"].values()) for name in model.get("properties", ())}
    assert names - documented == set()


@pytest.mark.parametrize(("model", "required"), [(Settings, {}), (Server, {"url": "a"}), (Thresholds, {})])
def test_the_defaults_on_the_page_are_the_real_ones(model, required):
    assert [name for name in model.model_fields if f"`{name}`" not in PAGE] == []
    stated = {name: value for name, value in ROWS.items() if name in model.model_fields}
    assert len(stated) >= 5
    assert model(**required, **stated).model_dump() == model(**required).model_dump()


def commands(command, name="turnmeter"):
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def test_every_command_and_flag_is_on_the_page():
    for name, command in commands(typer.main.get_command(app)):
        row = next(
            line for line in PAGE.splitlines() if line.startswith("| `turnmeter") and f"`{name}" in line
        )
        flags = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        assert [flag for flag in flags - {"--config", "--database", "--version"} if flag not in row] == []


def test_the_example_loads(monkeypatch):
    monkeypatch.setenv("SLACK_WEBHOOK_URL", "https://hooks.example.com/a")
    settings = load_settings(ROOT / "examples/turnmeter.yaml")
    assert (settings.rules[0].limit, settings.rules[0].levels) == (2, (80, 100))
