"""Grafana's queries, on a real Prometheus that scrapes the demo under two names, as it would two replicas."""

import json
import math
import re
import uuid
from string import Template

import pytest
import yaml

from dashboards.files import ROOT
from tests.support.backends import prometheus, promtool
from tests.support.programs import eventually
from tests.support.service import Turnmeter
from tests.support.simulated import Simulated

BOARD = json.loads((ROOT / "dashboards/grafana/turnmeter.json").read_text())
QUERIES = {panel["title"]: panel["targets"][0]["expr"] for panel in BOARD["panels"] if panel["type"] != "row"}
ALL = {"server": ".*", "agent": ".*", "model": ".*"}
WINDOWS = {"__range": "10800s", "__range_s": 10800, "__interval": "1h", "__interval_ms": 3_600_000}


def filled(expression, **variables):
    return Template(expression.replace("$1", "$$1")).substitute(WINDOWS | ALL | variables)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Turnmeter(tmp_path_factory.mktemp("demo"), command="demo") as demo:
        yield demo


@pytest.fixture(scope="module")
def server(demo, tmp_path_factory):
    """The demo neither polls nor stops, so a service beside an idle Parlant gives those series."""
    brake = "--session-budget", "1", "--stop"
    replicas = demo.address, demo.address.replace("127.0.0.1", "localhost")
    with (
        Simulated() as parlant,
        Turnmeter(tmp_path_factory.mktemp("polling"), "--parlant-url", parlant.url, *brake) as polling,
        prometheus(demo.folder, *replicas, polling.address) as server,
    ):
        eventually(lambda: server.value("count(sum by (instance) (turnmeter_replay_cost_total) > 0)") == 2)
        yield server


def test_promtool_accepts_the_demos_metrics(demo, server):
    promtool("check", "metrics", input=demo.metrics())


@pytest.mark.parametrize("title", QUERIES)
def test_every_query_returns_data(server, title):
    eventually(
        lambda: any(math.isfinite(value) for _, value in server.query(filled(QUERIES[title]))), timeout=30
    )


def test_every_variable_has_choices(server):
    for variable in BOARD["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert {labels[label] for labels, _ in server.query(filled(series))}


@pytest.mark.parametrize(
    ("title", "series"),
    [
        ("Spend this month", "turnmeter_spend_this_month"),
        ("Spend by agent", "turnmeter_cost_total"),
        ("Turns", "turnmeter_turns_total"),
        ("Sessions", "turnmeter_sessions_total"),
        ("Spend by part of the bill", "turnmeter_part_cost_total"),
        ("Input tokens", 'turnmeter_tokens_total{kind!="output"}'),
        ("Replay cost by tool", "turnmeter_replay_cost_total"),
        ("Payload-cap failures", 'turnmeter_findings_total{kind="payload_cap"}'),
    ],
)
def test_a_panel_equals_one_replicas_total(server, title, series):
    """The demo goes on spending, so both sides are read in one query."""
    eventually(lambda: server.value(f"count(sum by (instance) ({series}) > 0)") == 2)
    ratio = server.value(f"sum({filled(QUERIES[title])}) / max(sum by (instance) ({series}))")
    assert ratio == pytest.approx(1, rel=1e-9)


def test_a_variable_narrows_a_panel(server):
    results = server.query(filled(QUERIES["Spend by agent"], agent="Support"))
    assert [labels for labels, _ in results] == [{"agent": "Support"}]


def test_two_ledgers_that_push_under_one_job_are_added_up(tmp_path):
    series = [
        {"series": f'turnmeter_{name}{{job="turnmeter",server="main",instance="{ledger}"}}', "values": values}
        for ledger, step in ((uuid.UUID(int=1), 2), (uuid.UUID(int=2), 6))
        for name, values in {
            "spend_today": f"{step}x10",
            "cost_total": f"0+{step}x10",
            "sessions_total": "0+1x10",
        }.items()
    ]
    checks = [
        {"expr": filled(QUERIES[title]), "eval_time": "10m", "exp_samples": [{"value": value}]}
        for title, value in {"Spend today": 8, "Sessions": 20, "Cost of a session": 4}.items()
    ]
    test = {"tests": [{"interval": "1m", "input_series": series, "promql_expr_test": checks}]}
    (tmp_path / "test.yaml").write_text(yaml.safe_dump(test))
    promtool("test", "rules", tmp_path / "test.yaml")
