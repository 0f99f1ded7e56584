"""Builds the Dockerfile with Buildah, and runs the result as the chart does. It needs root, but no daemon.

The base is Debian with its own Python, which `make tools` makes. The published base is not pulled.
"""

import json
import os
import shlex
import signal
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.support import service
from tests.support.main_job import main_job
from tests.support.programs import ROOT, missing, program, tool


class Image:
    def __init__(self, folder):
        if os.geteuid():
            missing("Root's part of the tools")
        base = tool("image-base")
        self._buildah = [program("buildah"), f"--root={folder}/store", f"--runroot={folder}/run"]
        empty = self.buildah("from", "scratch")
        self.buildah("add", "--quiet", empty, base, "/")
        self.buildah("config", "--env=PATH=/usr/sbin:/usr/bin", "--env=LANG=C.UTF-8", empty)
        self.buildah("commit", "--quiet", "--rm", empty, "base")
        trusted = Path(ssl.get_default_verify_paths().cafile)
        self.buildah(
            *("build", "--format=docker", "--pull-never", "--network=host", "--isolation=chroot"),
            f"--volume={trusted.resolve()}:/etc/ssl/certs/ca-certificates.crt:ro",
            *("--build-arg=PYTHON_IMAGE=base", "--tag=turnmeter", ROOT),
        )
        self.root = Path(self.buildah("mount", self.buildah("from", "--pull-never", "turnmeter")))
        self.config = json.loads(self.buildah("inspect", "--type=image", "turnmeter"))["Docker"]["config"]

    def buildah(self, *arguments):
        command = [*self._buildah, "--storage-driver=vfs", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def command(self, volume, *more_variables):
        """Runs a program as process 1 and as the image's user, with no capabilities, on a read-only root."""
        user, group = self.config["User"].split(":")
        os.chown(volume, int(user), int(group))
        home = self.config["WorkingDir"]
        mounts = (
            f"mount --bind -o ro {shlex.quote(str(self.root))} /mnt; cd /mnt; mount -t proc proc proc; "
            f"mount --rbind /dev dev; mount -t tmpfs tmp tmp; mount --bind {shlex.quote(str(volume))} .{home}"
        )
        return [
            *("unshare", "--mount", "--pid", "--fork", "--kill-child"),
            *("sh", "-ec", f'{mounts}; exec chroot . "$@"', "-"),
            *(
                "setpriv",
                "--reuid",
                user,
                "--regid",
                group,
                "--clear-groups",
                "--no-new-privs",
                "--bounding-set=-all",
            ),
            *("env", "--chdir", home, *self.config["Env"], *more_variables),
        ]


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    image = Image(tmp_path_factory.mktemp("image"))
    yield image
    image.buildah("rm", "--all")
    image.buildah("rmi", "--all")


@pytest.mark.timeout(900)
def test_it_does_the_main_job_passes_its_health_check_and_stops_cleanly(image, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setattr(service, "COMMAND", [*image.command(tmp_path), *image.config["Entrypoint"]])
    with main_job(tmp_path) as turnmeter:
        check = image.command(tmp_path, f"TURNMETER_LISTEN={turnmeter.address}")
        subprocess.run([*check, *image.config["Healthcheck"]["Test"][1:]], check=True)
        outer = turnmeter.process.pid
        os.kill(int(Path(f"/proc/{outer}/task/{outer}/children").read_text()), signal.SIGTERM)
        assert turnmeter.process.wait(20) == 0
    assert (tmp_path / "turnmeter.db").stat().st_uid == 10001


def test_it_holds_exactly_what_is_pinned(image):
    folders = image.root.glob("opt/turnmeter/lib/*/site-packages/*.dist-info")
    installed = {folder.stem.lower().replace("-", "==").replace("_", "-") for folder in folders}
    pinned = (ROOT / "image-packages.txt").read_text().lower().replace("_", "-").splitlines()
    assert {each for each in installed if not each.startswith("turnmeter==")} == set(pinned[1:])
