"""Datadog's own API models check the files' shape. They never read a query, so that is done here."""

import json
import re

import pytest
from datadog_api_client import Configuration
from datadog_api_client.model_utils import (
    ModelComposed,
    ModelNormal,
    OpenApiModel,
    validate_and_convert_types,
)
from datadog_api_client.v1.model.dashboard import Dashboard
from datadog_api_client.v1.model.monitor import Monitor

from dashboards.files import ROOT
from turnmeter.diagnosis.findings.kinds import KINDS_BY_NAME
from turnmeter.telemetry.metrics import METRICS, TOKEN_KINDS

FOLDER = ROOT / "dashboards/datadog"
MONITORS = sorted((FOLDER / "monitors").iterdir())
QUERY = re.compile(r"(\w+):([\w.]+)\{(.*?)\}(?: by \{(.*?)\})?(\.as_count\(\)|\.fill\(null\))?")
AGGREGATORS = {"counter": {"sum"}, "gauge": {"sum", "max"}, "histogram": {"avg", "p50", "p95"}}
KINDS = {"turnmeter.tokens": TOKEN_KINDS, "turnmeter.findings": tuple(KINDS_BY_NAME)}


def faults(value, path=""):
    """The client keeps what it cannot parse, and unknown keys, without raising."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from faults(item, f"{path}[{index}]")
    elif isinstance(value, ModelComposed) and not value._unparsed:
        yield from faults(value.get_oneof_instance(), path)
    elif isinstance(value, OpenApiModel) and value._unparsed:
        yield f"{path} is not understood"
    elif isinstance(value, ModelNormal):
        for key, item in value._data_store.items():
            yield from (
                faults(item, f"{path}.{key}") if key in value.openapi_types else [f"{path}.{key} is unknown"]
            )


def check(document, model):
    return list(faults(validate_and_convert_types(document, (model,), ["file"], True, True, Configuration())))


def assert_is_sent(query):
    """Returns the tags that it groups by."""
    aggregator, name, filters, groups, modifier = QUERY.fullmatch(query).groups("")
    metric = METRICS[name]
    assert aggregator in AGGREGATORS[metric.kind], query
    assert (modifier == ".as_count()") == (metric.kind == "counter"), query
    for tag in filter(None, [*filters.strip("*").split(","), *groups.split(",")]):
        label, _, value = tag.lstrip("$!").partition(":")
        assert label in metric.labels, query
        assert not value or value in KINDS[name], query
    return groups.split(",")


def dashboard():
    return json.loads((FOLDER / "dashboard.json").read_text())


def test_the_dashboard_passes_datadogs_models():
    assert check(dashboard(), Dashboard) == []


@pytest.mark.parametrize("change", [{"type": "query_valu"}, {"titel": "x"}])
def test_that_check_can_fail(change):
    document = dashboard()
    document["widgets"][0]["definition"]["widgets"][0]["definition"] |= change
    assert check(document, Dashboard)


def test_the_dashboard_has_grafanas_panels_and_uses_only_what_is_sent():
    widgets = [
        widget["definition"] for group in dashboard()["widgets"] for widget in group["definition"]["widgets"]
    ]
    panels = json.loads((ROOT / "dashboards/grafana/turnmeter.json").read_text())["panels"]
    assert [widget["title"] for widget in widgets] == [
        panel["title"] for panel in panels if panel["type"] != "row"
    ]
    for (request,) in (widget["requests"] for widget in widgets):
        for query in request["queries"]:
            assert_is_sent(query["query"])
        assert re.findall(r"\b[a-z]\b", request["formulas"][0]["formula"]) == [
            q["name"] for q in request["queries"]
        ]


@pytest.mark.parametrize("path", MONITORS, ids=lambda path: path.stem)
def test_a_monitor_passes_the_models_and_agrees_with_its_query(path):
    monitor = json.loads(path.read_text())
    assert check(monitor, Monitor) == []
    query, threshold = re.fullmatch(r"\w+\(last_\d+m\):(.*) [<>]=? (\d+)", monitor["query"]).groups()
    assert monitor["options"]["thresholds"] == {"critical": int(threshold)}
    assert set(re.findall(r"\{\{(\w+)\.name\}\}", monitor["message"])) <= set(assert_is_sent(query))
