"""The package runs away from the checkout. Its dependencies are borrowed from this environment."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support import service
from tests.support.main_job import main_job
from tests.support.programs import ROOT, program


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=folder)
    (built,) = folder.glob("turnmeter-*.whl")
    return built


def git_url(folder):
    """Of a new repository, so that what is not committed yet is tested too, and what git ignores is not."""
    clone, git = folder / "clone", program("git")
    shutil.copytree(ROOT / "exporter", clone / "exporter")
    for file in filter(os.path.isfile, ROOT.iterdir()):
        if file.name != ".git":
            shutil.copy(file, clone)
    call(git, "init", cwd=clone)
    call(git, "add", ".", cwd=clone)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"
    call(git, *identity, "commit", "--no-verify", "-m", "Test", cwd=clone)
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_package_runs_the_main_job_and_prints_the_plugin(tmp_path, monkeypatch, source):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    home = tmp_path / "venv"
    venv.create(home)
    python, command = home / "bin/python", home / "bin/turnmeter"
    call(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        source(tmp_path),
        cwd=tmp_path,
    )
    # A folder that a .pth file names has its own .pth files left unread, so the checkout stays out of reach.
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert call(python, "-c", "import turnmeter; print(turnmeter.__file__)", cwd=home).startswith(str(home))

    assert call(command, "plugin", cwd=home) == (ROOT / "exporter/turnmeter/plugins/parlant3.py").read_text()
    monkeypatch.setattr(service, "COMMAND", [str(command)])
    with main_job(tmp_path / "elsewhere") as turnmeter:
        assert turnmeter.stop() == 0
