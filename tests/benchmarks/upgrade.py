"""How long it takes to migrate a large ledger that an earlier release has filled. Needs Linux."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.stage import RELEASE, check_out, show
from tests.support.postgres import Postgres
from tests.support.service import COMMAND, run


def summary(database, env=None):
    report = run("report", "--database", database, "--format", "json", env=env)
    assert report.returncode == 0, report.stderr
    return {name: json.loads(report.stdout)["summary"][name] for name in ("turns", "input_tokens", "cost")}


def main(turns, postgres, since):
    with ExitStack() as parts:
        folder = Path(parts.enter_context(tempfile.TemporaryDirectory()))
        earlier, file = check_out(since, folder), folder / "big.db"
        database = parts.enter_context(Postgres()).new_database() if postgres else str(file)
        fill = [sys.executable, "-m", "tests.benchmarks.big_ledger", database, "--turns", str(turns)]
        subprocess.run(fill, cwd=folder, env=os.environ | earlier, check=True)
        before, size = summary(database, earlier), 0 if postgres else file.stat().st_size
        start = time.perf_counter()
        # Any command that opens the ledger migrates it, and this one does little else.
        process = subprocess.Popen([*COMMAND, "silence", "list", "--database", database])
        _, status, used = os.wait4(process.pid, 0)
        show(f"Migrating {turns:,} turns", f"{time.perf_counter() - start:.0f} s")
        show("Peak memory", f"{used.ru_maxrss * 1024 / 1e6:.0f} MB")
        assert status == 0 and summary(database) == before
        if size:
            show("The file, before and after", f"{size / 1e6:,.0f}; {file.stat().st_size / 1e6:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--postgres", action="store_true", help="Instead of SQLite.")
    parser.add_argument("--since", default=RELEASE, help="A git revision. The default is version 0.2.0.")
    main(**vars(parser.parse_args()))
