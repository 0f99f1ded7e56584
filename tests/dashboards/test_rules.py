"""`promtool test rules` on timelines of one sample a minute."""

import pytest
import yaml

from dashboards.alarms import ALARMS
from dashboards.files import ROOT
from tests.support.backends import promtool

RULES = ROOT / "dashboards/prometheus/rules.yaml"
BY_NAME = {alarm.name: alarm for alarm in ALARMS}
MAIN = {"server": "main"}
TOOL = {**MAIN, "tool": "local:export"}
CAP = {**TOOL, "kind": "payload_cap"}
WATCHED = ("server_first_seen_timestamp_seconds", MAIN, "-86400x120")


@pytest.fixture
def timeline(tmp_path):
    def timeline(alert, series, firing):
        """Each series is scraped from two replicas. `firing` has the alerts' labels by minute."""
        alarm = BY_NAME[alert]
        inputs = [
            {"series": _series(name, {"job": "t", **labels, "instance": replica}), "values": values}
            for name, labels, values in series
            for replica in "ab"
        ]
        checks = [
            {
                "eval_time": f"{minute}m",
                "alertname": alert,
                "exp_alerts": [_expected(alarm, a) for a in alerts],
            }
            for minute, alerts in firing.items()
        ]
        test = {
            "rule_files": [str(RULES)],
            "tests": [{"interval": "1m", "input_series": inputs, "alert_rule_test": checks}],
        }
        (tmp_path / "test.yaml").write_text(yaml.safe_dump(test))
        promtool("test", "rules", tmp_path / "test.yaml")

    return timeline


def _series(name, labels):
    return f"turnmeter_{name}{{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def _expected(alarm, labels):
    return {
        "exp_labels": {key: value for key, value in {"job": "t", **labels}.items() if value}
        | {"severity": alarm.severity},
        "exp_annotations": {"summary": alarm.summary.format(**labels), "description": alarm.fix},
    }


def test_the_rules_are_valid():
    promtool("check", "rules", "--lint-fatal", RULES)


def test_one_installation_that_goes_down_is_noticed_beside_another(timeline):
    series = [("build_info", {}, "1x10 stale"), ("build_info", {"job": "other"}, "1x30")]
    timeline("TurnmeterDown", series, {10: [], 14: [], 17: [{}]})


def test_turnmeter_is_down_if_it_was_never_seen(timeline):
    timeline("TurnmeterDown", [], {6: [{"job": ""}]})


OPS = {"destination": "ops"}
CASES = {
    "TurnmeterServerDown": ("server_up", MAIN, "1x20 0x10 1x80"),
    "TurnmeterLogStreamDown": ("log_stream_connected", MAIN, "1x20 0x10 1x80"),
    "TurnmeterRecordsSkipped": ("skipped_records_total", MAIN, "4x20 5x90"),
    "TurnmeterUsageUnpriced": ("unpriced_tokens_total", {**MAIN, "model": "new"}, "0x20 9x90"),
    "TurnmeterSpansStuck": ("outbox_age_seconds", {}, "900x20 901x10 0x80"),
    "TurnmeterExportsRefused": ("exports_refused_total", {"signal": "traces"}, "3x20 4x90"),
    "TurnmeterDeliveriesStuck": ("deliveries_age_seconds", OPS, "600x20 601x10 0x80"),
    "TurnmeterDeliveriesRefused": ("deliveries_refused_total", OPS, "0x20 1x90"),
    "TurnmeterBudgetReached": ("budget_used_ratio", {"rule": "daily"}, "0.9x20 1x10 0x80"),
    "TurnmeterPayloadCapHit": ("findings_total", CAP, "0x20 1x90"),
    "TurnmeterResultOversized": ("findings_total", {**TOOL, "kind": "oversized_result"}, "0x20 1x90"),
}


@pytest.mark.parametrize("alert", sorted(BY_NAME.keys() - {"TurnmeterDown"}))
def test_each_rule_fires_once_for_two_replicas_and_resolves(timeline, alert):
    labels = {name: value for name, value in CASES[alert][1].items() if name != "kind"}
    timeline(alert, [WATCHED, CASES[alert]], {20: [], 27: [labels], 100: []})


def test_a_tool_whose_first_call_hits_the_cap_is_noticed(timeline):
    series = [WATCHED, ("findings_total", CAP, "_x30 1x60")]
    timeline("TurnmeterPayloadCapHit", series, {29: [], 31: [TOOL], 50: []})


def test_so_is_one_in_the_first_scrape_of_a_new_ledger(timeline):
    series = [
        ("server_first_seen_timestamp_seconds", MAIN, "_x30 1790x60"),
        ("findings_total", CAP, "_x30 1x60"),
    ]
    timeline("TurnmeterPayloadCapHit", series, {31: [TOOL], 50: []})


def test_and_one_that_was_booked_across_a_restart(timeline):
    series = [(*WATCHED[:2], "-86400x20 stale _x5 -86400x60"), ("findings_total", CAP, "2x20 stale _x5 3x60")]
    timeline("TurnmeterPayloadCapHit", series, {28: [TOOL], 38: [TOOL], 50: []})


def test_old_failures_do_not_fire_when_scraping_begins(timeline):
    series = [(*WATCHED[:2], "_x30 -86400x60"), ("findings_total", CAP, "_x30 7x60")]
    timeline("TurnmeterPayloadCapHit", series, {31: [], 44: [], 50: []})
