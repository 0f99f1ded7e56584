"""The manual as a whole. A page's examples that need a real part are run beside that part's tests."""

import ast
import json
import re
import shlex
import tomllib

import pytest
import typer
import yaml

from reference.files import generate
from tests.support.programs import ROOT
from turnmeter.cli import app
from turnmeter.settings import Settings, load_settings

WRITTEN = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [*WRITTEN, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs/reference").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(language):
    return [text for page in WRITTEN for each, text in BLOCK.findall(page.read_text()) if each == language]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def leads_somewhere(folder, link, page=None):
    path, _, anchor = link.partition("#")
    target = folder / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_the_reference_is_current():
    found = {str(path.relative_to(ROOT)): path.read_text() for path in (ROOT / "docs/reference").iterdir()}
    assert found == generate(), "run `make generate`"


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in WRITTEN) <= 18_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())
    assert [link for link in links if not leads_somewhere(page.parent, link, page)] == []


def test_the_pages_that_messages_and_examples_name_exist():
    files = [*ROOT.glob("exporter/**/*.py"), *ROOT.glob("examples/**/*.yaml"), *ROOT.glob("helm/**/*.yaml")]
    links = {each for file in files for each in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text())}
    assert links and [link for link in links if not leads_somewhere(ROOT, link)] == []


@pytest.mark.parametrize(
    ("language", "parse"), [("json", json.loads), ("toml", tomllib.loads), ("python", ast.parse)]
)
def test_examples_parse(language, parse):
    assert all(parse(text) for text in blocks(language))


def test_every_configuration_loads(tmp_path, monkeypatch):
    texts = [text for text in blocks("yaml") if yaml.safe_load(text).keys() & Settings.model_fields.keys()]
    types = set()
    for text in (*texts, (ROOT / "examples/turnmeter.yaml").read_text()):
        for name in re.findall(r"\$\{(\w+)\}", text):
            monkeypatch.setenv(name, "https://hooks.example.com/a" if name.endswith("URL") else "k" * 32)
        (tmp_path / "example.yaml").write_text(text)
        types |= {each.type for each in load_settings(tmp_path / "example.yaml").destinations}
    assert types == {"slack", "webhook", "pagerduty", "alertmanager", "parlant"}


def test_every_command_has_the_flags_that_are_shown():
    lines = re.findall(r"^(?:\w+=\S+ )?turnmeter (.*)", "".join(blocks("sh")), re.MULTILINE)
    assert len(lines) > 20
    for line in lines:
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {flag for option in command.params for flag in option.opts}
        assert {word for word in words if word.startswith("--")} <= flags, line
