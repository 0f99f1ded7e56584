"""A seeded run of faults. Turnmeter, Parlant and the receivers each meet theirs at the same time.

The seed fixes the traffic and each list of faults. Where a fault falls also depends on the machine.
"""

import random
import resource
import signal
import socket
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial

import httpx
import psycopg

from tests.support import simulated
from tests.support.backends import scraped
from tests.support.faults.scene import repeating
from tests.support.programs import eventually
from tests.support.receivers import DROP, HANG, Answer
from turnmeter.model.times import MINUTE

_SHARED_ERRORS = (
    DROP,
    HANG,
    Answer(429, headers={"Retry-After": "1"}),
    Answer(302, headers={"Location": "/sign-in"}),
    Answer(203, "<!doctype html><title>Sign in</title>"),  # The odd status marks it for the audit.
    *map(Answer, (401, 403, 404, 500, 503)),
)
_PARTIAL = Answer(206, b"\x0a\x02\x08\x01")  # One item is refused. The odd status marks it for the audit.
_OTLP_ERRORS = (*_SHARED_ERRORS, _PARTIAL, *map(Answer, (400, 413, 502, 504)))
_LONGEST_JUMP = (
    25 * MINUTE
)  # Two clocks jump, and together they must not reach back before the ledger's start.
_PAST_THE_LOCK_TIMEOUT = 11


class _Errors:
    """A receiver's `default`. Gives each error once, with a success after it so that backoff stays short."""

    def __init__(self, errors, fine, chance):
        self.left = chance.sample(errors, len(errors))
        self._fine, self._failed = fine, False

    def __call__(self, _request):
        self._failed = bool(self.left) and not self._failed
        return self.left.pop() if self._failed else self._fine


def kill(scene, chance):
    replica = chance.choice(scene.replicas)
    replica.kill()
    if chance.random() < 0.3:  # Once more, while it starts.
        replica.start(wait=False)
        time.sleep(chance.uniform(0, 3))
        replica.kill()
    replica.start()


def restart(scene, chance):
    replica = chance.choice(scene.replicas)
    assert replica.stop() == 0, replica.log
    replica.start()


def freeze(scene, chance):
    process = chance.choice(scene.replicas).process
    process.send_signal(signal.SIGSTOP)
    time.sleep(chance.uniform(6, 14) if scene.postgres else chance.uniform(0.5, 3))
    process.send_signal(signal.SIGCONT)


def fill_disk(scene, chance):
    """No file of the process can be written beyond a size that leaves room for its log only."""
    (replica,) = scene.replicas
    limits = resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE, (len(replica.log) + 20_000, limits[1]))
    eventually(lambda: "disk I/O error" in replica.log or "disk is full" in replica.log)
    time.sleep(chance.uniform(1, 3))
    if chance.random() < 0.5:
        resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE, limits)
    else:
        kill(scene, chance)


def lock_database(scene, _chance):
    if scene.postgres:
        connection, lock = psycopg.connect(scene.database), "LOCK TABLE sessions"
    else:
        connection, lock = sqlite3.connect(scene.folder / "ledger.db", timeout=60), "BEGIN IMMEDIATE"
    with closing(connection):
        connection.execute(lock)
        time.sleep(_PAST_THE_LOCK_TIMEOUT)


def restart_database(scene, chance):
    scene.postgres.stop()
    time.sleep(chance.uniform(0, 3))
    scene.postgres.start()


def freeze_database(scene, chance):
    with scene.postgres.frozen():
        time.sleep(chance.uniform(3, 12))


def hold_idle_connections(scene, chance):
    """More than the cap on connections. Some say nothing, and some stall in an upload."""
    address = chance.choice(scene.replicas).address.split(":")
    with ExitStack() as held, suppress(OSError):  # Another lane may have stopped the replica.
        for number in range(300):
            connection = held.enter_context(socket.create_connection(address, timeout=5))
            if number % 30 == 0:
                connection.sendall(
                    b"POST /api/v1/usage HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"
                )
        time.sleep(chance.uniform(2, 6))


def _jump(direction, chance):
    return direction * chance.choice([3, 30, _LONGEST_JUMP]) * chance.uniform(0.5, 1)


def set_clock(direction, scene, chance):
    scene.set_clock(_jump(direction, chance))


def set_parlant_clock(direction, scene, chance):
    _parlant(scene, chance).skew = _jump(direction, chance)


def _parlant(scene, chance):
    return chance.choice(list(scene.parlants.values()))


def _outage(part, chance):
    part.stop()
    time.sleep(chance.uniform(0.2, 2))
    part.start()


def restart_parlant(scene, chance):
    _outage(_parlant(scene, chance), chance)


def restart_receiver(name, scene, chance):
    _outage(getattr(scene, name), chance)


def cut_connections(scene, chance):
    parlant = _parlant(scene, chance)
    for _ in range(10):
        parlant.cut()
        time.sleep(chance.uniform(0, 0.2))


def spoil_replies(fault, scene, chance):
    """Of all routes, or of only some, so that a listing works and what follows it does not."""
    parlant = _parlant(scene, chance)
    parlant.fault_path = chance.choice(["", "/sessions/", "/events"])
    parlant.fault = getattr(simulated, fault)
    time.sleep(chance.uniform(0.5, 2.5))
    parlant.fault = None


def _lanes(scene):
    storage = [restart_database, freeze_database] if scene.postgres else [fill_disk]
    spoilt = [
        partial(spoil_replies, name)
        for name in ("HTML", "BAD_GATEWAY", "NO_ROUTE", "NO_JSON_ROUTE", "HANG", "CUT")
    ]
    return [
        [kill, kill, kill, restart, freeze, lock_database, *storage],
        [restart_parlant, cut_connections, *spoilt],
        [partial(jump, way) for jump in (set_clock, set_parlant_clock) for way in (1, -1, 1, -1)],
        [partial(restart_receiver, name) for name in ("otlp", "slack", "webhook")] + [hold_idle_connections],
    ]


def _play(scene, faults, chance, rounds, played):
    """The shorter lanes wait longer between faults, so that all of them last about as long."""
    for fault in (fault for _ in range(rounds) for fault in chance.sample(faults, len(faults))):
        time.sleep(chance.uniform(0, 3 if kill in faults else 40 / len(faults)))
        fault(scene, chance)
        played.append(getattr(fault, "func", fault).__name__)


class _Counters:
    """Whenever /metrics answers, it neither falls nor runs ahead of the bill."""

    def __init__(self, scene):
        self._scene, self._last = scene, 0

    def __call__(self):
        with suppress(httpx.HTTPError):
            page = self._scene.replicas[0].http.get("/metrics", timeout=2).raise_for_status().text
            now = scraped(page, "turnmeter_tokens_total", kind="output") or 0
            assert self._last <= now <= self._scene.bill["output_tokens"], f"from {self._last} to {now}"
            self._last = now


def play_faults(scene, rounds=1):
    """Returns how many of each kind there were. Afterwards everything works, and the clocks are right."""
    chance, played = random.Random(scene.seed), []
    traces, metrics = (_Errors(_OTLP_ERRORS * rounds, scene.otlp.default, chance) for _ in range(2))
    slack, webhook = (_Errors(_SHARED_ERRORS * rounds, scene.slack.default, chance) for _ in range(2))
    scene.otlp.default = lambda request: (traces if request.path.endswith("traces") else metrics)(request)
    scene.slack.default, scene.webhook.default = slack, webhook
    with scene.traffic(), repeating(_Counters(scene), pause=1), ThreadPoolExecutor(4) as threads:
        lanes = [
            threads.submit(_play, scene, faults, random.Random(chance.random()), rounds, played)
            for faults in _lanes(scene)
        ]
        for lane in lanes:
            lane.result()
        scene.set_clock(0)
        for parlant in scene.parlants.values():
            parlant.skew = 0
        receivers = {"traces": traces, "metrics": metrics, "slack": slack, "webhook": webhook}
        eventually(lambda: _all_given(receivers), timeout=120 * rounds)
    errors = {"otlp_error": 2 * rounds * len(_OTLP_ERRORS), "alert_error": 2 * rounds * len(_SHARED_ERRORS)}
    return Counter(played) + Counter(errors)


def _all_given(receivers):
    stalled = [name for name, errors in receivers.items() if errors.left]
    assert not stalled, f"nothing is being sent to {stalled}"
    return True
