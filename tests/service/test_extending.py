"""The examples of docs/extending.md, added to a copy of the package as that page says."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import turnmeter
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter, run

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "extending.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def files(language):
    """Each block names its file in its first line."""
    return dict(block.removeprefix("# ").split("\n", 1) for block in blocks(language))


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """A folder to put on the module path."""
    package = tmp_path_factory.mktemp("extended") / "turnmeter"
    shutil.copytree(Path(turnmeter.__file__).parent, package)
    for name, code in files("python").items():
        assert not (package / name).exists()
        (package / name).write_text(code)
    for name, diff in files("diff").items():
        its_import, opening, entry = (line[1:] for line in diff.splitlines())
        text = (package / name).read_text()
        assert text.count(opening) == 1
        (package / name).write_text(text.replace(opening, f"{its_import}\n{opening}\n{entry}"))
    return package.parent


def test_each_example_is_one_new_file_and_one_entry_beside_it():
    folders = ["alerts/rules", "diagnosis/findings", "alerts/destinations", "sources"]
    assert [str(Path(name).parent) for name in files("python")] == folders
    assert list(files("diff")) == [f"{folder}/kinds.py" for folder in folders]


def test_the_examples_work_together_in_the_real_service(extended, tmp_path):
    (config,), (line,) = blocks("yaml"), blocks("json")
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
                "The model wrote about 9,000 tokens a request, which cost about $0.09, 98% of this session. "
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
        + [f"turnmeter/{name}" for name in files("python")],
        cwd=extended,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
