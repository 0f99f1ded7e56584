"""The real `turnmeter` command, in a process of its own."""

import json
import os
import signal
import subprocess
import sys

import httpx

from tests.support.ports import bound_socket
from tests.support.programs import eventually

COMMAND = [sys.executable, "-m", "turnmeter"]


def run(*arguments, cwd=None, env=None, timeout=120):
    """Runs a command that ends by itself."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


class Turnmeter:
    """`with Turnmeter(tmp_path, "--parlant-url", url) as turnmeter:` serves from that folder.

    `config` is the configuration as a dict. After `stop` or `kill`, `start` resumes on the same port.
    """

    def __init__(self, folder, *arguments, config=None, env=None, command="serve", **popen):
        folder.mkdir(exist_ok=True)
        self.folder, self.env, self._popen = folder, env or {}, popen
        self._held = bound_socket()
        self.address = f"127.0.0.1:{self._held.getsockname()[1]}"
        self.url = f"http://{self.address}"
        self.arguments = [command, "--listen", self.address, *map(str, arguments)]
        self.http = httpx.Client(base_url=self.url, timeout=30)
        self.process = None
        if config is not None:
            (folder / "turnmeter.yaml").write_text(json.dumps(config))
            self.arguments += ["--config", "turnmeter.yaml"]

    @property
    def log(self):
        return (self.folder / "turnmeter.log").read_text()

    def start(self, wait=True):
        with (self.folder / "turnmeter.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *self.arguments],
                cwd=self.folder,
                env=os.environ | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self._popen,
            )
        if wait:
            eventually(lambda: self.process.poll() is not None or self.http.get("/readyz").is_success)
            assert self.process.poll() is None, self.log
        return self

    def stop(self):
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(40)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def get(self, path, **query):
        """The JSON of a route under /api/v1."""
        return self.http.get(f"/api/v1/{path}", params=query).raise_for_status().json()

    def metrics(self):
        return self.http.get("/metrics").raise_for_status().text

    def wait_for_logs(self):
        """Until every server's log stream is connected."""
        wanted = "turnmeter_log_stream_connected{"

        def connected():
            lines = [line for line in self.metrics().splitlines() if line.startswith(wanted)]
            return lines and all(float(line.split()[-1]) for line in lines)

        eventually(connected)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.stop()
        self.http.close()
        self._held.close()
