import json
import re
from pathlib import Path

import pytest
import yaml

from tests.support.kubernetes import CHART
from tests.support.programs import ROOT
from turnmeter import __version__
from turnmeter.service.reload import NEED_RESTART

EVERYTHING = Path(__file__).with_name("everything.yaml")
PLUGIN = "exporter/turnmeter/plugins/parlant3.py"
SLACK = {"name": "ops", "type": "slack"}


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"replicaCount": 2}, "needs PostgreSQL, because a SQLite ledger allows only one process"),
        ({"replicacount": 2}, "replicacount"),
        ({"service": {"port": 99999}}, "port"),
        ({"config": {"database": "postgresql://db/x"}}, "use postgresql.existingSecret"),
        ({"env": {"TURNMETER_API_TOKEN": "x"}}, "use apiToken.existingSecret"),
        ({"config": {"listen": ":80"}}, "use service.port"),
        ({"env": {"TURNMETER_LISTEN": "0.0.0.0:8080"}}, "The probes and the Service use port 9464"),
        ({"env": {"TURNMETER_LISTEN": "127.0.0.1:9464"}}, "The probes and the Service use port 9464"),
        ({"env": {"TURNMETER_LISTEN": 9464}}, "The probes and the Service use port 9464"),
        ({"config": {"protect_metrics": True}}, "needs apiToken"),
        ({"ingress": {"enabled": True, "host": "a.example.com"}}, "needs apiToken"),
        ({"ingress": {"enabled": True}, "apiToken": {"existingSecret": "x"}}, "needs ingress.host"),
        ({"config": {"destinations": [SLACK | {"webhook_url": "${HOOK}"}]}}, "Add HOOK under secretEnv"),
        ({"env": {"A": "1"}, "secretEnv": {"A": {"name": "x", "key": "y"}}}, "A is set twice"),
    ],
)
def test_values_that_cannot_work_stop_the_render(offline, values, words):
    done = offline.helm("template", CHART, values=values, check=False)
    assert done.returncode and words in done.stderr


def test_references_that_need_no_variable_pass(offline):
    providers = {"a": "${A:-x}", "b": "${file:/b}", "c": "$${C}", "d": "${D}"}
    objects = offline.render(values={"config": {"providers": providers}, "env": {"D_FILE": "/d"}})
    assert (
        yaml.safe_load(objects["ConfigMap", "turnmeter"]["data"]["turnmeter.yaml"])["providers"] == providers
    )


def test_the_default_is_small_and_extras_are_opt_in(offline):
    kinds = {kind for kind, _ in offline.render()}
    assert kinds == {"Deployment", "Service", "ConfigMap", "PersistentVolumeClaim", "Pod"}


def test_it_can_listen_on_ipv6(offline):
    assert "[::]:9464" in str(offline.render(values={"env": {"TURNMETER_LISTEN": "[::]:9464"}}))


def test_only_the_settings_that_need_a_restart_replace_the_pods():
    picked = re.search(r"pick \$config (.*) \|", (CHART / "templates/_helpers.tpl").read_text())[1]
    assert tuple(re.findall(r"\w+", picked)) == NEED_RESTART


def test_what_platform_teams_add_reaches_every_object(offline):
    objects = offline.render(EVERYTHING)
    assert objects.pop(("ConfigMap", "ca"))["metadata"]["labels"] == {"of": "turnmeter"}
    assert objects.pop(("ServiceAccount", "turnmeter-own"))
    pod = objects["Deployment", "turnmeter"]["spec"]["template"]
    for metadata in (each["metadata"] for each in (pod, *objects.values())):
        assert (metadata["labels"]["cost-centre"], metadata["annotations"]["owner"]) == ("42", "platform")
        assert metadata["labels"]["app.kubernetes.io/component"] != "ignored"
    assert pod["metadata"]["labels"]["team"] == "agents"
    containers = pod["spec"]["initContainers"] + pod["spec"]["containers"]
    assert [each["name"] for each in containers] == ["wait", "turnmeter", "proxy"]
    assert objects["ServiceMonitor", "turnmeter"]["spec"]["endpoints"][0]["metricRelabelings"]


def test_the_chart_is_of_this_version():
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == __version__


def test_the_chart_carries_the_current_plug_in(offline):
    found = offline.render(EVERYTHING)["ConfigMap", "turnmeter-parlant-plugin"]["data"]
    stale = "run: make generate"
    assert found == {"turnmeter_plugin.py": (ROOT / PLUGIN).read_text()}, stale


def test_dashboards_and_rules_arrive_unchanged(offline):
    objects = offline.render(EVERYTHING)
    mounted = [
        json.loads(text)
        for item in objects.values()
        if item["metadata"]["labels"].get("grafana_dashboard") == "1"
        for text in item["data"].values()
    ]
    files = [json.loads(file.read_text()) for file in (ROOT / "dashboards/grafana").glob("*.json")]
    assert files and {board["uid"]: board for board in mounted} == {board["uid"]: board for board in files}
    rules = yaml.safe_load((ROOT / "dashboards/prometheus/rules.yaml").read_text())
    assert objects["PrometheusRule", "turnmeter"]["spec"] == rules


def test_selectors_find_the_service_and_never_the_test_pod(offline):
    objects = offline.render(EVERYTHING, release="costs", values={"fullnameOverride": "x"})
    pod = objects["Deployment", "x"]["spec"]["template"]["metadata"]["labels"]
    for selector in (
        objects["Service", "x"]["spec"]["selector"],
        objects["PodDisruptionBudget", "x"]["spec"]["selector"]["matchLabels"],
        objects["NetworkPolicy", "x"]["spec"]["podSelector"]["matchLabels"],
    ):
        assert selector.items() <= pod.items()
        assert not selector.items() <= objects["Pod", "x-test"]["metadata"]["labels"].items()
    monitor = objects["ServiceMonitor", "x"]["spec"]
    assert monitor["selector"]["matchLabels"].items() <= objects["Service", "x"]["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["authorization"]["credentials"] == {
        "name": "turnmeter",
        "key": "api-token",
    }


def test_the_notes_warn_of_what_is_unwise(offline):
    def notes(*files, values=None):
        text = offline.helm("install", "turnmeter", CHART, "--dry-run=client", *files, values=values).stdout
        return text.partition("\nNOTES:\n")[2]

    good = notes(f"--values={EVERYTHING}")
    assert "https://turnmeter.example.com" in good and "WARNING" not in good
    unwise = {"persistence": {"enabled": False}, "config": {"destinations": [SLACK | {"token": "hunter2"}]}}
    bad = notes(values=unwise)
    assert "has no volume" in bad and "in a ConfigMap: token." in bad and "hunter2" not in bad

    def matching(**match):
        return notes(values={"config": {"rules": [{"name": "tools", "kind": "finding", "match": match}]}})

    assert "wrong customer, label, release." in matching(customer=["ada", 7], label=False, release=1.1)
    assert "wrong agent." in matching(**{"not": {"agent": 7}})
    assert "WARNING" not in matching(customer=["ada", "007"], label="false", release="1.10")
