"""Helm, and a real Kubernetes API server on loopback. It has no nodes, so no pod ever runs."""

import contextlib
import json
import os
import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.ports import reserved_port
from tests.support.programs import ROOT, eventually, program, running, tool

CHART = ROOT / "helm/turnmeter"
EXAMPLES = sorted((CHART / "examples").glob("*.yaml"))


def helm_program(major):
    return tool("helm3/bin/helm") if major == 3 else program("helm")


@dataclass
class Client:
    """Runs programs with `folder` as their home, so that they can reach no cluster but ours."""

    folder: Path

    def run(self, *command, input=None, check=True):
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "KUBECONFIG": str(self.config)}
        done = subprocess.run(
            list(map(str, command)), input=input, env=variables, capture_output=True, text=True, timeout=120
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    @property
    def config(self):
        return self.folder / "kubeconfig"

    def kubectl(self, *arguments, **options):
        return self.run(program("kubectl"), *arguments, **options)

    def helm(self, *arguments, values=None, major=4, check=True):
        """`values` are applied last."""
        more = ("--values", "-") if values else ()
        return self.run(helm_program(major), *arguments, *more, input=json.dumps(values), check=check)

    def render(self, *files, values=None, release="turnmeter"):
        """The chart's objects, by kind and name."""
        text = self.helm("template", release, CHART, *(f"--values={f}" for f in files), values=values).stdout
        objects = list(filter(None, yaml.safe_load_all(text)))
        found = {(item["kind"], item["metadata"]["name"]): item for item in objects}
        assert len(found) == len(objects), "two objects have one name"
        return found

    def namespace(self):
        """A new one, which warns of any pod below the `restricted` level."""
        name = f"test-{secrets.token_hex(4)}"
        labels = {"pod-security.kubernetes.io/warn": "restricted"}
        self.create(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}},
            {
                "apiVersion": "v1",
                "kind": "ServiceAccount",
                "metadata": {"name": "default", "namespace": name},
            },
        )
        return name

    def create(self, *objects, flags=()):
        return self.kubectl("create", "--filename=-", *flags, input=yaml.safe_dump_all(objects))


def _operator_kind(kind):
    """A stand-in for the Prometheus Operator's definition, which takes any fields."""
    plural, schema = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [
                {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
            ],
        },
    }


@contextlib.contextmanager
def cluster(folder):
    store, peer = (f"http://127.0.0.1:{reserved_port()}" for _ in range(2))
    port, token, client = reserved_port(), secrets.token_hex(), Client(folder)
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "certs/apiserver.crt"}
    config = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    client.config.touch(0o600)
    client.config.write_text(json.dumps(config))
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    client.run(program("openssl"), "genrsa", "-out", folder / "key", 2048)
    etcd = f"""--data-dir=etcd --listen-client-urls={store} --advertise-client-urls={store}
        --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"""
    api = f"""--etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --secure-port={port} --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens.csv
        --authorization-mode=RBAC --service-account-key-file=key --service-account-signing-key-file=key
        --service-account-issuer={server["server"]} --service-cluster-ip-range=10.96.0.0/24"""
    with (
        running([program("etcd"), *etcd.split()], folder / "etcd.log", cwd=folder),
        running([program("kube-apiserver"), *api.split()], folder / "api.log", cwd=folder),
    ):
        eventually(lambda: client.kubectl("get", "--raw=/readyz"), timeout=180, every=0.5)
        client.create(*map(_operator_kind, ("ServiceMonitor", "PrometheusRule")))
        client.kubectl("wait", "--for=condition=Established", "crd", "--all")
        yield client
