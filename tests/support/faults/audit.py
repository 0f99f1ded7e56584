"""Compares all that a scene's Turnmeter has stored and sent with the truth."""

import re
from collections import Counter
from contextlib import closing
from decimal import Decimal

from pytest import approx
from sqlalchemy import select

from tests.support.backends import decode, points_of, scraped, span_usage, spans_of
from tests.support.faults.scene import RULE
from tests.support.faults.traffic import LOG_ONLY
from tests.support.parlant4.simulation import stamp
from tests.support.programs import eventually
from tests.support.receivers import DROP
from turnmeter.alerts.destinations.base import WORST_FEW
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.schema import sessions
from turnmeter.model.money import BILLION, to_billionths

_TOTALS = ("turns", "requests", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
_TAKEN_UNANSWERED = (DROP.status, 504)  # The receiver had these, although the sender cannot know.
_OTLP_FINAL = (400, 413, 500)
_TAKEN = (200, 206)


def audit(scene, timeout=120):
    """Waits for what is still under way, and fails with the first thing that stays wrong."""
    for check in (_ledger, _scrape, _spans, _deltas, _alerts):
        eventually(lambda check=check: check(scene) is None, timeout, every=0.5)
    _ledger(scene)
    for replica in scene.replicas:
        assert "Traceback" not in replica.log and "Please report" not in replica.log, replica.log


def totals_of(summary):
    """Comparable with a bill."""
    cost = to_billionths(Decimal(summary["cost"] or 0))
    return Counter({name: summary[name] for name in _TOTALS}, cost=cost)


def _same(what, found, truth):
    assert found == truth, f"{what}: {found}, but the truth is {truth}"


def _differences(scene, replica):
    booked = {item["id"]: item for item in replica.get("sessions", limit=1000)["items"]}
    wrong = [
        f"{session.id} of {name} (last changed {stamp(session.changed)})"
        for name, parlant in scene.parlants.items()
        for session in parlant.simulation.sessions.values()
        if booked.get(session.id, {}).get("turns") != len(session.usage)
    ]
    return f"the ledger: {totals_of(replica.get('summary'))}, but the truth is {scene.bill}. See {wrong[:5]}"


def _ledger(scene):
    for replica in scene.replicas:
        summary = replica.get("summary")
        assert totals_of(summary) == scene.bill, _differences(scene, replica)
        for kind, count in scene.findings.items():
            found = summary["findings"].get(kind, 0)
            _same(kind, found, min(found, count) if kind in LOG_ONLY else count)
        _same("unmetered turns", summary["unmetered_turns"], 0)
        _same("unhealthy servers", [server for server in summary["servers"] if not server["healthy"]], [])
        _same("skipped records", scraped(replica.metrics(), "turnmeter_skipped_records_total"), 0)


def _counters(what, value, scene):
    """`value(name, **labels)` gives a counter's total."""
    bill = scene.bill
    cached = {"cache_read": bill["cache_read_tokens"], "cache_write": bill["cache_write_tokens"]}
    uncached = bill["input_tokens"] - sum(cached.values())
    for kind, truth in (cached | {"uncached_input": uncached, "output": bill["output_tokens"]}).items():
        _same(f"{what}, {kind}", value("tokens", kind=kind), truth)
    for name in ("turns", "requests"):
        _same(f"{what}, {name}", value(name), bill[name])
    _same(f"{what}, cost", value("cost"), approx(bill["cost"] / BILLION, abs=1e-9))
    # A counter keeps a finding that a late fact has withdrawn.
    with closing(Ledger(str(scene.database))) as ledger, ledger.read() as tx:
        withdrawn = Counter(each[1] for own in tx.scalars(select(sessions.c.withdrawn)) for each in own or ())
    for kind, count in scene.replicas[0].get("summary")["findings"].items():
        _same(f"{what}, {kind}", value("findings", kind=kind), count + withdrawn[kind])


def _counted(replica, name, **labels):
    return scraped(replica.metrics(), f"turnmeter_{name}_total", **labels) or 0


def _scrape(scene):
    for replica in scene.replicas:
        _counters("/metrics", lambda name, r=replica, **labels: _counted(r, name, **labels), scene)


def _exports(scene, signal):
    """Each request's status, its items, and how many of those a 2xx reply refused."""
    read = spans_of if signal == "traces" else points_of
    for request in list(scene.otlp.requests):
        if request.path.endswith(signal):
            yield request.status, read(decode(request, signal)), int(request.status == 206)


def _spans(scene):
    replica, seen, taken, refused = scene.replicas[0], {}, set(), set()
    _same("spans waiting", scraped(replica.metrics(), "turnmeter_outbox_spans"), 0)
    for status, spans, rejected in _exports(scene, "traces"):
        keys = [(span.trace_id, span.id) for span in spans]
        for key, span in zip(keys, spans, strict=True):
            _same("a repeated span", span, seen.setdefault(key, span))
        if status in _OTLP_FINAL and (status != 413 or len(spans) == 1):
            refused.update(keys)
        elif status in _TAKEN:
            refused.update(keys[:rejected])
            taken.update(keys[rejected:])
    _same("spans neither accepted nor refused", len(seen.keys() - taken - refused), 0)
    usage, bill = span_usage(seen.values()), scene.bill
    for name in ("input_tokens", "output_tokens"):
        _same(f"spans, {name}", usage[name], bill[name])
    _same("spans of turns", sum(not span.parent for span in seen.values()), bill["turns"])
    accepted, counted = (
        _counted(replica, f"exports_{how}", signal="traces") for how in ("accepted", "refused")
    )
    _same("spans counted", accepted + counted, len(seen))
    # A refusal that a crash kept from being recorded is followed by another attempt.
    assert len(refused - taken) <= counted <= len(refused), f"{counted} spans were counted as refused"


def _deltas(scene):
    stored, refused = {}, 0
    for status, points, rejected in _exports(scene, "metrics"):
        refused += len(points) if status in _OTLP_FINAL else rejected
        if status in _TAKEN + _TAKEN_UNANSWERED:
            for point in (point for point in points if point.delta):
                key = point.name, *point.labels.items(), point.start, point.time
                _same("a repeated point", point, stored.setdefault(key, point))

    def value(name, **labels):
        wanted = (point for point in stored.values() if point.name == f"turnmeter.{name}")
        return sum(point.value for point in wanted if labels.items() <= point.labels.items())

    _counters("deltas", value, scene)
    _same("deltas, the histogram of input", value("turn.input_tokens"), scene.bill["input_tokens"])
    counted = _counted(scene.replicas[0], "exports_refused", signal="metrics")
    assert counted <= refused, f"{counted} points were counted as refused, of {refused}"


def _alerts(scene):
    replica = scene.replicas[0]
    alerts = replica.get("alerts", rule=RULE, limit=1000)["items"]
    _same("alerts", sorted(alert["session"] for alert in alerts), sorted(scene.over_budget))
    for name, receiver, read in (("slack", scene.slack, _in_slack), ("webhook", scene.webhook, _in_webhook)):
        states = {
            each["state"] for alert in alerts for each in alert["deliveries"] if each["destination"] == name
        }
        _same(f"{name}, deliveries", states, {"sent"})
        messages = [read(request) for request in receiver.requests if request.status == 200]
        unnamed = scene.over_budget - {session for named, _ in messages for session in named}
        assert len(unnamed) <= sum(more for _, more in messages), f"{name} was never sent {unnamed}"


def _in_slack(request):
    """The names in a message, and how many more alerts it only counts."""
    count = re.search(r"(\d+) alerts$", request.json["blocks"][-1]["elements"][0]["text"])
    return set(re.findall(r"`([^`]+)`", request.body.decode())), max(
        int(count[1]) - WORST_FEW, 0
    ) if count else 0


def _in_webhook(request):
    return {request.json["data"]["session"]}, 0
