import json
import re

import pytest

from dashboards.files import ROOT, generate
from dashboards.panels import SECTIONS
from dashboards.queries import Rise
from turnmeter.telemetry import metrics

GENERATED = "dashboards/grafana", "dashboards/datadog", "dashboards/prometheus"


def test_the_committed_files_are_current():
    files = generate()
    stale = [
        path
        for path, text in files.items()
        if not (ROOT / path).exists() or (ROOT / path).read_text() != text
    ]
    assert not stale, "run `python -m dashboards`"
    found = {path for folder in GENERATED for path in (ROOT / folder).rglob("*") if path.is_file()}
    assert found <= {ROOT / path for path in files}


def test_grafanas_panels_are_described_and_do_not_overlap():
    board = json.loads(generate()["dashboards/grafana/turnmeter.json"])
    assert [variable["name"] for variable in board["templating"]["list"]] == [
        "datasource",
        "server",
        "agent",
        "model",
    ]
    cells = []
    for panel in board["panels"]:
        h, w, x, y = (panel["gridPos"][name] for name in "hwxy")
        cells += [(column, row) for column in range(x, x + w) for row in range(y, y + h)]
        if panel["type"] != "row":
            assert panel["description"] and panel["fieldConfig"]["defaults"]["unit"]
            assert panel["datasource"]["uid"] == "${datasource}"
    assert len(cells) == len(set(cells)) == 24 * (max(row for _, row in cells) + 1)


def test_another_currency_leaves_no_dollar():
    for path, text in generate("EUR").items():
        assert not re.search("USD|dollar", text), path


def test_money_is_shown_as_money():
    for panel in (panel for panels in SECTIONS.values() for panel in panels):
        metric = getattr(panel.query, "part", panel.query).metric
        assert (panel.unit == "money") == (metric.unit == metrics.MONEY), panel.title
        assert (panel.unit == "seconds") == (metric.unit == "s"), panel.title


def test_a_query_cannot_use_a_label_that_its_metric_lacks():
    with pytest.raises(ValueError, match="no label model"):
        Rise(metrics.TURNS, ("model",))
