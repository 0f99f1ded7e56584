"""What a panel or an alarm asks for, in words that both PromQL and Datadog can be written from."""

from dataclasses import dataclass

from turnmeter.telemetry.metrics import Metric

VARIABLES = ("server", "agent", "model")


@dataclass(frozen=True)
class Selection:
    metric: Metric
    by: tuple[str, ...] = ()
    only_kind: str = ""
    but_kind: str = ""

    def __post_init__(self) -> None:
        used = {*self.by, *(["kind"] if self.only_kind or self.but_kind else [])}
        if unknown := used - set(self.metric.labels):
            raise ValueError(f"{self.metric.name} has no label {unknown.pop()}")

    @property
    def variables(self) -> list[str]:
        """The dashboard's variables that apply to the metric."""
        return [name for name in VARIABLES if name in self.metric.labels]


class Level(Selection):
    """A gauge."""

    @property
    def sums(self) -> bool:
        return self.by != self.metric.labels


class Rise(Selection):
    """What a counter gained in a window, summed."""


class Mean(Selection):
    """Of the values that a histogram gained in a window."""


@dataclass(frozen=True)
class Percentile(Selection):
    percent: int = 95


@dataclass(frozen=True)
class Share:
    part: Rise
    whole: Rise

    @property
    def by(self) -> tuple[str, ...]:
        return self.part.by


Query = Selection | Share
