"""The public surface as data. `python -m tests.surface.snapshots` writes it to snapshots/."""

import inspect
import json
import time
from pathlib import Path

import typer
import yaml

from tests.support.programs import ROOT
from turnmeter import client
from turnmeter.cli import app
from turnmeter.pipeline.store import Store
from turnmeter.settings import Settings
from turnmeter.telemetry.attributes import ATTRIBUTES
from turnmeter.telemetry.metrics import METRICS
from turnmeter.web.app import create_app
from turnmeter.web.lookups import Context

FOLDER = Path(__file__).with_name("snapshots")


def without_prose(value):
    """Wording may change freely."""
    if isinstance(value, list):
        return [without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    prose = ("title", "description", "summary")
    return {k: without_prose(v) for k, v in value.items() if not (k in prose and isinstance(v, str))}


def openapi():
    store = Store(None, Settings(), time.time)
    return without_prose(create_app(Context(None, Settings(), time.time, store)).openapi())


def configuration():
    return without_prose(Settings.model_json_schema())


def telemetry():
    metrics = {
        metric.name: " ".join([metric.prometheus_name, metric.kind, f"[{metric.unit}]", *metric.labels])
        for metric in METRICS.values()
    }
    buckets = {metric.name: " ".join(map(str, metric.bounds)) for metric in METRICS.values() if metric.bounds}
    return {
        "metrics": metrics,
        "buckets": buckets,
        "attributes": sorted(f"{a.on}: {a.name}" for a in ATTRIBUTES),
    }


def commands(command=None, name="turnmeter"):
    command = command or typer.main.get_command(app)
    found = {
        name: [" ".join(parameter.opts) + " (required)" * parameter.required for parameter in command.params]
    }
    for word, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{name} {word}")
    return found


def python_names():
    methods = inspect.getmembers(client.Meter, inspect.isfunction)
    public = {name: getattr(client, name) for name in client.__all__}
    public |= {f"Meter.{name}": method for name, method in methods if not name.startswith("_")}
    return {name: list(inspect.signature(member).parameters) for name, member in public.items()}


def chart_values():
    return yaml.safe_load((ROOT / "helm/turnmeter/values.yaml").read_text())


PARTS = (openapi, configuration, telemetry, commands, python_names, chart_values)


def text_of(part):
    return json.dumps(part(), indent=1, sort_keys=True) + "\n"


if __name__ == "__main__":
    for part in PARTS:
        (FOLDER / f"{part.__name__}.json").write_text(text_of(part))
