"""Advice fits the kind of tool: only those written with Parlant's SDK have a lifespan and a payload cap."""

import pytest

from turnmeter.config.settings import Thresholds
from turnmeter.diagnosis.findings.kinds import explain
from turnmeter.diagnosis.tools import advise
from turnmeter.model.turns import Finding, ToolStats, ToolUse
from turnmeter.sources.parlant.turns import PARLANT


@pytest.mark.parametrize(("tool", "is_sdk"), [("built-in:orders", True), ("shop-api:list_orders", False)])
def test_an_openapi_tool_is_told_only_what_can_be_done(tool, is_sdk):
    sizes = dict.fromkeys(("result_tokens", "kept_tokens", "max_tokens"), 7000)
    stats = ToolStats(
        "main", tool, PARLANT, ToolUse(calls=1, kept_calls=1, max_payload_bytes=28_000, **sizes)
    )
    finding = Finding("oversized_result", tool, 7000, 1000, detail={"lifespan": "session"})
    advice = " ".join(each.text for each in advise(stats, Thresholds(), "USD")).lower()
    fix = explain(finding, PARLANT, "USD").fix

    for words in ("set its lifespan", "calls fail above 16 kb", "`metadata`"):
        assert (words in advice) == is_sdk
    assert ("set its lifespan" in fix) == is_sdk
    assert ("an SDK tool of your own" in fix) != is_sdk
