"""Starts the real service with a container's own arguments, environment and files.

There is no container runtime here, so the kubelet's part is played below: volumes become folders, Secrets
get values, and every address becomes one on loopback.
"""

import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.backends import OtlpSink, scraped
from tests.support.kubernetes import EXAMPLES
from tests.support.ports import reserved_port
from tests.support.programs import ROOT, eventually, program, running
from tests.support.receivers import Receiver

TURNMETER = Path(sys.executable).with_name("turnmeter")
COMPOSE = ROOT / "examples/compose"
TOKEN = {"Authorization": "Bearer secret-api-token"}
DEAR_REQUEST = {  # Over the examples' session budget.
    "id": "1",
    "session": "expensive",
    "provider": "openai",
    "model": "gpt-4o",
    "usage": {"prompt_tokens": 1000, "completion_tokens": 1_000_000},
}
# What each values file must send to its OTLP endpoint: a path's start, headers, and whether it is delta.
EXPORTS = {
    "grafana-cloud": ("/otlp", {"Authorization": "Basic secret-grafana-cloud-auth"}, False),
    "datadog-agent": ("", {}, True),
    "datadog-direct": ("", {"dd-api-key": "secret-datadog-api-key"}, True),
}


class Node:
    def __init__(self, folder, slack, sink):
        self.folder, self.slack, self.sink = folder, slack, sink
        self.address = f"127.0.0.1:{reserved_port()}"
        self.secrets = {"slack-webhook-url": slack.url}
        self._nobody = f"http://127.0.0.1:{reserved_port()}"

    def mount(self, path):
        (self.folder / path.lstrip("/")).mkdir(parents=True, exist_ok=True)
        return self.folder / path.lstrip("/")

    def local(self, text):
        """Moves paths into the folder and addresses to loopback, where no Parlant answers."""
        text = re.sub(r"https?://[^/\s\"]+:8800", self._nobody, text).replace("0.0.0.0:9464", self.address)
        return re.sub(r"/(etc|var/lib)/turnmeter(?=/)", lambda path: f"{self.folder}{path[0]}", text)

    def variables(self, entries):
        found = {}
        for entry in entries:
            if source := entry.get("valueFrom"):
                key = source.get("secretKeyRef", {}).get("key")
                found[entry["name"]] = self.secrets.get(key, f"secret-{key}") if key else "127.0.0.1"
            else:
                found[entry["name"]] = re.sub(r"\$\((\w+)\)", lambda name: found[name[1]], entry["value"])
        return found

    @contextlib.contextmanager
    def run(self, arguments, variables):
        image = {"TURNMETER_LISTEN": "0.0.0.0:9464"}
        variables = {name: self.local(value) for name, value in (image | variables).items()}
        for name in variables:
            if name.endswith("_ENDPOINT"):
                variables[name] = re.sub(r"^https?://[^/]+", self.sink.url, variables[name])
        variables.setdefault("OTEL_METRIC_EXPORT_INTERVAL", "1000")
        log, command = self.folder / "log", [TURNMETER, *map(self.local, arguments)]
        with (
            running(command, log, env=variables, cwd=self.mount("/var/lib/turnmeter")) as process,
            httpx.Client(base_url=f"http://{self.address}", timeout=30) as http,
        ):
            eventually(lambda: process.poll() is not None or http.get("/readyz").is_success)
            assert process.poll() is None, log.read_text()
            yield http
        assert process.returncode == 0, log.read_text()

    def assert_alerts(self, http):
        assert http.get("/api/v1/summary").status_code == 401
        assert http.post("/api/v1/usage", json=DEAR_REQUEST, headers=TOKEN).json()["accepted"] == 1
        eventually(lambda: any(b"expensive" in request.body for request in self.slack.requests), timeout=60)


@pytest.fixture
def node(tmp_path):
    with Receiver() as slack, OtlpSink() as sink:
        yield Node(tmp_path, slack, sink)


@contextlib.contextmanager
def pod(node, objects):
    container, *_ = objects["Deployment", "turnmeter"]["spec"]["template"]["spec"]["containers"]
    mounts = {mount["name"]: node.mount(mount["mountPath"]) for mount in container["volumeMounts"]}
    for name, text in objects["ConfigMap", "turnmeter"]["data"].items():
        (mounts["config"] / name).write_text(node.local(text))
    with node.run(container["args"], node.variables(container["env"])) as http:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert http.get(container[probe]["httpGet"]["path"]).is_success
        (test,) = objects["Pod", "turnmeter-test"]["spec"]["containers"]
        urls = [re.sub(r"turnmeter:\d+", node.address, url) for url in test["args"]]
        subprocess.run([sys.executable, *test["command"][1:], *urls], check=True)
        yield http
        assert ("ledger" in mounts) == any(node.mount("/var/lib/turnmeter").glob("*.db"))


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.stem)
def test_each_example_books_alerts_and_exports(node, offline, file, request):
    files = [file]
    if file.stem == "replicas":
        files.insert(0, file.with_stem("prometheus-grafana"))
        node.secrets["url"] = request.getfixturevalue("postgres").new_database()
    with pod(node, offline.render(*files)) as http:
        node.assert_alerts(http)
        assert (
            scraped(http.get("/metrics", headers=TOKEN).text, "turnmeter_tokens_total", kind="output")
            == 1_000_000
        )
        if file.stem in EXPORTS:
            prefix, headers, delta = EXPORTS[file.stem]
            eventually(lambda: node.sink.spans)
            points = eventually(lambda: [p for p in node.sink.points if p.name == "turnmeter.tokens"])
            assert {point.delta for point in points} == {delta}
            for sent in node.sink.requests:
                assert sent.path.startswith(f"{prefix}/v1/")
                assert {name: sent.headers[name] for name in headers} == headers


def test_every_option_together(node, offline):
    with pod(node, offline.render(Path(__file__).with_name("everything.yaml"))) as http:
        assert http.get("/metrics").status_code == 401
        assert http.get("/metrics", headers=TOKEN).is_success


def test_the_defaults_and_the_images_health_check(node, offline):
    check = json.loads(re.search(r"HEALTHCHECK .*\n +CMD (.*)", (ROOT / "Dockerfile").read_text())[1])

    def health():
        variables = {"TURNMETER_LISTEN": node.address}
        return subprocess.run([sys.executable, *check[1:]], env=variables, capture_output=True).returncode

    with pod(node, offline.render()):
        assert health() == 0
    assert health() == 1


def test_the_sidecar_starts_among_service_links(node):
    *_, deployment = yaml.safe_load_all((ROOT / "examples/kubernetes/sidecar.yaml").read_text())
    (container,) = deployment["spec"]["template"]["spec"]["initContainers"]
    links = {
        "TURNMETER_PORT": "tcp://127.0.0.1:9464",
        "TURNMETER_PORT_9464_TCP_PORT": "9464",
        "TURNMETER_SERVICE_HOST": "127.0.0.1",
    }
    with node.run(container["args"], links | node.variables(container["env"])) as http:
        node.assert_alerts(http)


def compose(offline, *files):
    """The services as Compose itself resolves them, which needs no Docker daemon."""
    (offline.folder / "env").write_text("TURNMETER_API_TOKEN=secret-api-token\n")
    flags = [f"--file={COMPOSE / file}" for file in files]
    command = program("docker-compose"), f"--env-file={offline.folder}/env", *flags, "config", "--format=json"
    return json.loads(offline.run(*command).stdout)["services"]


def test_compose_mounts_files_that_exist_and_publishes_on_loopback(offline):
    services = compose(offline, "compose.yaml").values()
    sources = [v["source"] for service in services for v in service["volumes"] if v["type"] == "bind"]
    assert len(sources) == 6 and all(Path(source).exists() for source in sources)
    assert {port["host_ip"] for service in services for port in service["ports"]} == {"127.0.0.1"}


@pytest.mark.parametrize("files", [["compose.yaml"], ["compose.yaml", "demo.yaml"]], ids=["serve", "demo"])
def test_compose_starts_the_service(node, offline, files):
    service = compose(offline, *files)["turnmeter"]
    (node.mount("/etc/turnmeter") / "turnmeter.yaml").write_text((COMPOSE / "turnmeter.yaml").read_text())
    with node.run(service["command"], service["environment"]) as http:
        assert http.get("/api/v1/summary", headers=TOKEN).is_success
        assert http.get("/metrics", headers=TOKEN).is_success


def test_compose_gives_prometheus_the_token(offline):
    (secret,) = compose(offline, "compose.yaml")["prometheus"]["secrets"]
    (job,) = yaml.safe_load((COMPOSE / "prometheus.yml").read_text())["scrape_configs"]
    assert job["authorization"]["credentials_file"] == secret["target"]


@pytest.mark.parametrize("protect", [None, False])
def test_the_service_monitor_sends_the_token_unless_metrics_are_open(offline, tmp_path, protect):
    values = {"apiToken": {"existingSecret": "turnmeter"}, "serviceMonitor": {"enabled": True}}
    values["config"] = {} if protect is None else {"protect_metrics": protect}
    (file := tmp_path / "values.yaml").write_text(json.dumps(values))
    (endpoint,) = offline.render(file)["ServiceMonitor", "turnmeter"]["spec"]["endpoints"]
    sent = {"credentials": {"name": "turnmeter", "key": "api-token"}} if protect is None else None
    assert endpoint.get("authorization") == sent
