"""The examples of docs/architecture.md, added to a copy of the package as that page says."""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

import turnmeter
from tests.support.programs import ROOT, eventually
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter, run

EXAMPLES = ROOT / "examples/extending"
PAGE = (ROOT / "docs/architecture.md").read_text()
ROWS = re.findall(r"examples/extending/(\w+)\.py\) \| `(.+?)` \| `(.+?)` \| `(.+?)` \|", PAGE)


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """A folder to put on the module path."""
    package = tmp_path_factory.mktemp("extended") / "turnmeter"
    shutil.copytree(Path(turnmeter.__file__).parent, package)

    for name, folder, entry, kinds in ROWS:
        shutil.copy(EXAMPLES / f"{name}.py", package / folder)
        its_import = f"from turnmeter.{folder.replace('/', '.')}.{name} import {entry.rstrip('()')}"
        file = package / folder / "kinds.py"
        file.write_text(re.sub(rf"(?m)^{kinds}.* = \(", rf"{its_import}\n\g<0>{entry},", file.read_text()))
    with (package / "sources/otlp/emitters.py").open("a") as emitters:
        emitters.write(re.search(r"(?s)```python\n(.*?)```", PAGE)[1])
    return package.parent


def test_the_emitters_own_counts_are_read(extended, tmp_path):
    counts = {"acme.in": 1000, "acme.out": 20, "acme.thought": 300}
    attributes = [{"key": key, "value": {"intValue": count}} for key, count in counts.items()]
    attributes.append({"key": "gen_ai.operation.name", "value": {"stringValue": "chat"}})
    span = {
        "traceId": "ab" * 16,
        "spanId": "cd" * 8,
        "endTimeUnixNano": time.time_ns(),
        "attributes": attributes,
    }
    export = {"resourceSpans": [{"scopeSpans": [{"scope": {"name": "acme.agents.v2"}, "spans": [span]}]}]}
    with Turnmeter(tmp_path, env={"PYTHONPATH": str(extended)}) as service:
        service.http.post("/v1/traces", json=export).raise_for_status()
        eventually(lambda: service.get("summary")["requests"])
        assert [service.get("summary")[name] for name in ("input_tokens", "output_tokens")] == [1000, 320]


def test_the_examples_work_together_in_the_real_service(extended, tmp_path):
    config = (EXAMPLES / "turnmeter.yaml").read_text()
    line = re.search(r"# (\{.*\n)", config)[1]
    with Receiver() as room:
        env = {"PYTHONPATH": str(extended), "CHAT_URL": room.url}
        with Turnmeter(tmp_path, config=yaml.safe_load(config), env=env) as service:
            reply = service.http.post("/api/v1/gateway", content=line + line + json.dumps({"call": "c2"}))
            assert reply.json() == ["line 3: thread must be text that is not empty"]
            eventually(lambda: len(room.accepted) == 2)

            assert sorted(request.json["text"] for request in room.accepted) == [
                "firing: Agent `helpdesk` wrote a very long reply. The model wrote 9,000 tokens, "
                "over the limit of 8,000. Ask for less, or set a limit on its output.",
                "firing: Session `t1` of agent `helpdesk` spent $0.091 on one turn. "
                "Replies and reasoning had 9,000 tokens at turn 1. "
                "Beyond a usual size, that and its re-reading cost about $0.09, 98% of this session. "
                "Ask for shorter answers, or lower the reasoning effort.",
            ]
            (server,) = service.get("summary")["servers"]
            assert (server["name"], server["cost"]) == ("gateway", "0.091")
            assert re.search(r'^turnmeter_findings_total\{.*"long_reply".*\} 1\.0$', service.metrics(), re.M)
            assert "The model wrote 9,000 tokens" in service.http.get("/sessions/gateway/t1").text

        replay = run("rules", "test", "--config", "turnmeter.yaml", cwd=tmp_path, env=env)
        assert "expensive-turn" in replay.stdout and "t1" in replay.stdout, replay.stdout + replay.stderr
        doctor = run("doctor", "--config", "turnmeter.yaml", "--send-test", cwd=tmp_path, env=env)
        assert "Destination room: it accepted a test alert" in doctor.stdout


def test_the_examples_pass_the_projects_type_check(extended):
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "--config-file="]
        + [f"turnmeter/{folder}/{name}.py" for name, folder, *_ in ROWS],
        cwd=extended,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
