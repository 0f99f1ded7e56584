"""Parlant's own adapter classes and their vendors' SDKs, read through the plug-in and from their frames."""

import json
import re
import subprocess
from functools import reduce

import pytest

from tests.support.parlant3.server import environment
from tests.support.programs import ROOT, tool
from turnmeter.model.usage import Usage
from turnmeter.sources.parlant.frames import read_model, read_usage_frame

# The models that each adapter's two requests go to, and their cached tokens.
ADAPTERS = {
    "anthropic": (["anthropic:claude-sonnet-4-20250514"], 1600),
    "azure": (["azure:gpt-4o"], 1600),
    "deepseek": (["deepseek:deepseek-chat"], 1600),
    "emcie": (["emcie:jackal"], 0),
    "emcie stream": (["emcie:jackal"], 0),
    "gemini": (["google:gemini-2.5-flash", "google:gemini-2.5-pro"], 1600),
    "glm": (["glm:glm-4.5"], 1600),
    "novita": (["novita:moonshotai/kimi-k2.5"], 1600),
    "novita stream": (["novita:zai-org/glm-5"], 1600),
    "ollama": (["ollama:qwen3:8b"], 0),
    "openrouter": (["openrouter:openai/gpt-4o"], 1600),
    "qwen": (["qwen:qwen-plus"], 1600),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapters")
    command = [tool("parlant/bin/python"), "-P", ROOT / "tests/support/parlant3/adapters.py"]
    run = subprocess.run(command, env=environment(folder), cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def traced(result):
    for frame in result["frames"]:
        if frame["level"] == "TRACE":
            scopes, text = re.fullmatch(r"((?:\[[^\]]*\])*) (.*)", frame["message"], re.DOTALL).groups()
            yield re.findall(r"\[([^\]]*)\]", scopes), text


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_the_plugin_records_good_and_rejected_replies(results, adapter):
    models, cached = ADAPTERS[adapter]
    usage = results[adapter]["usage"]
    assert list(usage) == models
    keys = ("requests", "unmetered", "input_tokens", "cached_input_tokens", "output_tokens")
    assert [sum(entry[key] for entry in usage.values()) for key in keys] == [2, 0, 2000, cached, 100]


@pytest.mark.parametrize("adapter", [name for name in ADAPTERS if name != "ollama"])
def test_frames_give_the_same_usage_and_names(results, adapter):
    models, cached = ADAPTERS[adapter]
    usages = [each for frame in traced(results[adapter]) for each in read_usage_frame(*frame) or ()]
    total = reduce(Usage.plus, (reading.usage for reading in usages))
    assert total._replace(reasoning_tokens=0) == Usage(2, 2000, cached, 0, 0, 100)

    named = filter(None, (read_model(text) for _, text in traced(results[adapter])))
    keys = {f"{provider or usages[0].provider}:{model}" for provider, model in named}
    assert sorted(keys) == ([] if adapter.endswith("stream") else models)
