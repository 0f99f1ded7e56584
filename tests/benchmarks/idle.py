"""What an idle service costs while many alerts fire: `python -m tests.benchmarks.idle`."""

import os
import tempfile
import time
from pathlib import Path

from tests.benchmarks.stage import show
from tests.support.facts import PRICES
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter

ALERTS, SECONDS = 5000, 120
RULES = {
    "of sessions": {"per": "session"},
    "of customers' months": {"per": "customer", "period": "month"},
    "of rolling windows": {"per": "session", "window": "1h"},
}


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def share_of_a_core(rule, folder, slack):
    config = {"prices": PRICES, "rules": [{"name": "cap", "kind": "spend", "limit": 1, **rule}]}
    usage = {"provider": "acme", "model": "large", "usage": {"input_tokens": 1_000_000, "output_tokens": 0}}
    with Turnmeter(folder, config=config, env={"SLACK_WEBHOOK_URL": slack.url}) as turnmeter:
        for first in range(0, ALERTS, 500):
            records = [
                {"id": f"r{n}", "session": f"s{n}", "customer": f"c{n}", **usage}
                for n in range(first, first + 500)
            ]
            turnmeter.http.post("/api/v1/usage", json=records).raise_for_status()
        eventually(lambda: f'firing{{rule="cap"}} {ALERTS}' in turnmeter.metrics())
        time.sleep(65)  # Until the last message has gone.
        before = cpu_seconds(turnmeter.process)
        time.sleep(SECONDS)
        return (cpu_seconds(turnmeter.process) - before) / SECONDS


def main():
    for name, rule in RULES.items():
        with tempfile.TemporaryDirectory() as folder, Receiver() as slack:
            share = share_of_a_core(rule, Path(folder), slack)
        show(f"Idle, with {ALERTS:,} alerts {name} firing", f"{share:.1%} of a core", "under 5%")


if __name__ == "__main__":
    main()
