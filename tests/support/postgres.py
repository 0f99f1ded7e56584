"""A real PostgreSQL server of the tests' own."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.support.ports import reserved_port
from tests.support.programs import program


class Postgres:
    def __init__(self):
        self._initdb, self._pg_ctl = program("initdb"), program("pg_ctl")
        self.port = reserved_port()
        self.folder = Path(tempfile.mkdtemp(prefix="turnmeter-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run(self._initdb, "-A", "trust", "-U", "postgres", "-E", "UTF8", "-N", "-D", "data")

    def _run(self, *command):
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c fsync=off -k {self.folder}"
        self._run(self._pg_ctl, "-D", "data", "-w", "-l", "log", "-o", options, "start")

    def stop(self):
        self._run(self._pg_ctl, "-D", "data", "-w", "-m", "immediate", "stop")

    @contextmanager
    def frozen(self):
        """Every process of this server is stopped, while its machine goes on acknowledging packets."""
        parent = int((self.folder / "data/postmaster.pid").read_text().split()[0])
        os.kill(parent, signal.SIGSTOP)
        processes = [parent]
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                if int(stat.read_text().rpartition(")")[2].split()[1]) == parent:
                    processes.append(int(stat.parent.name))
        try:
            self._signal(processes, signal.SIGSTOP)
            yield
        finally:
            self._signal(processes, signal.SIGCONT)

    def _signal(self, processes, number):
        for pid in processes:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def new_database(self, copy_of=None):
        """Returns its URL. `copy_of` is the URL of another."""
        name, template = f"test_{uuid.uuid4().hex}", (copy_of or "template1").rpartition("/")[2]
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
