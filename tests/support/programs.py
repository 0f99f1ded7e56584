"""Finds the real programs that tests run against, and starts them on loopback."""

import contextlib
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"


def missing(what):
    """Skips the test, except in CI, where everything must be installed."""
    message = f"{what} is not installed: run `make tools`"
    if os.environ.get("CI"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)


def tool(relative):
    """A file or folder that `make tools` puts under .tools/."""
    path = TOOLS / relative
    return path if path.exists() else missing(relative)


def program(*names):
    """The first of `names` found in .tools/kubernetes, PostgreSQL's own folder or PATH."""
    folders = [TOOLS / "kubernetes/bin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    search = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    found = (shutil.which(name, path=search) for name in names)
    return next(filter(None, found), None) or missing(names[0])


def eventually(check, timeout=90, every=0.1):
    """Repeats `check` until it returns something true. For other processes, which have no fake clock."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if result := check():
                return result
            problem = AssertionError(f"still {result!r} after {timeout} s")
        except Exception as error:
            problem = error
        if time.monotonic() > deadline:
            raise problem
        time.sleep(every)


@contextlib.contextmanager
def running(command, log, **options):
    """Runs `command` with its output appended to the file `log`, and ends it on the way out."""
    with Path(log).open("ab") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
