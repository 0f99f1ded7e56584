"""Real installs. `helm lint` and `--dry-run=server` both pass charts that a cluster refuses."""

import json
from pathlib import Path

import pytest
import yaml

from tests.support import kubernetes
from tests.support.kubernetes import CHART, EXAMPLES
from tests.support.programs import ROOT

EVERYTHING = Path(__file__).with_name("everything.yaml")
KINDS = "deploy,svc,cm,pvc,ingress,networkpolicy,pdb,servicemonitor,prometheusrule"
STRICT = ("--dry-run=server", "--validate=strict", "--warnings-as-errors")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kubernetes.cluster(tmp_path_factory.mktemp("kubernetes")) as client:
        yield client


class Release:
    def __init__(self, cluster, major):
        self._cluster, self._major = cluster, major
        self._namespace = f"--namespace={cluster.namespace()}"

    def helm(self, command, *arguments, values=None):
        """Returns its warnings."""
        words = command, "turnmeter", *arguments, self._namespace
        return self._cluster.helm(*words, values=values, major=self._major).stderr

    def get(self, kinds):
        return json.loads(self._cluster.kubectl("get", kinds, self._namespace, "-ojson").stdout)["items"]


@pytest.fixture(params=[3, 4], ids=["helm3", "helm4"])
def release(request, cluster):
    return Release(cluster, request.param)


@pytest.mark.parametrize("file", [*EXAMPLES, EVERYTHING], ids=lambda file: file.stem)
def test_install_upgrade_and_removal(release, file):
    assert release.helm("install", CHART, f"--values={file}") == ""
    assert release.helm("upgrade", CHART, f"--values={file}", values={"config": {"retention": "30d"}}) == ""
    assert release.get("deploy")[0]["metadata"]["generation"] == 1  # The service reloads that setting.
    release.helm("upgrade", CHART, f"--values={file}", values={"config": {"timezone": "Asia/Tokyo"}})
    assert release.get("deploy")[0]["metadata"]["generation"] == 2
    release.helm("uninstall")
    kept = [] if file.stem == "replicas" else ["PersistentVolumeClaim"]
    assert [item["kind"] for item in release.get(KINDS)] == kept


def test_the_documented_move_to_postgresql_and_the_way_back(release):
    def state():
        deployment, volume = release.get("deploy,pvc")
        assert "deletionTimestamp" not in volume["metadata"]
        return deployment["spec"]["strategy"]["type"], deployment["spec"]["replicas"]

    release.helm("install", CHART)
    release.helm("upgrade", CHART, "--reuse-values", "--set=replicaCount=0")
    assert state() == ("Recreate", 0)
    release.helm("upgrade", CHART, "--reuse-values", f"--values={CHART}/examples/replicas.yaml")
    assert state() == ("RollingUpdate", 2)
    release.helm("upgrade", CHART, "--reset-values")
    assert state() == ("Recreate", 1)


def test_a_lax_pod_would_be_noticed(release):
    lax = {"securityContext": {"allowPrivilegeEscalation": True}}
    assert "PodSecurity" in release.helm("install", CHART, values=lax)


def test_the_test_pod_and_the_example_manifests_are_valid_and_restricted(cluster):
    pod = cluster.render(EVERYTHING)["Pod", "turnmeter-test"]
    del pod["metadata"]["namespace"]
    files = sorted((ROOT / "examples/kubernetes").glob("*.yaml"))
    objects = [item for file in files for item in yaml.safe_load_all(file.read_text())]
    done = cluster.create(pod, *objects, flags=(*STRICT, f"--namespace={cluster.namespace()}"))
    assert done.stdout.count("created") == 1 + len(objects) > 3
