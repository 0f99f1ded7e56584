"""Holds what Turnmeter shows against the scripted endpoint's bill."""

from collections import Counter, defaultdict

from tests.support.programs import eventually
from turnmeter.model.usage import is_embedder

FIGURES = ("requests", "input_tokens", "cache_read_tokens", "output_tokens")


def server(parlant, **settings):
    """An item of `servers` that reacts quickly."""
    return {"url": parlant.url, "poll_interval": "0.5s", "quiet_period": "2s", **settings}


def closed(turnmeter, turn):
    """The turn's item of its session's timeline, once it has closed."""

    def find():
        timeline = turnmeter.get(f"sessions/main/{turn.session}")["timeline"]
        return [item for item in timeline if item["id"] == turn.trace and item["closed"]]

    return eventually(find)[0]


def charged(item):
    """A turn's charges, in the form of a bill. The endpoint cannot tell which turn an embedding is for."""
    models = defaultdict(Counter)
    for charge in (charge for charge in item["charges"] if not is_embedder(charge["model"])):
        models[charge["model"]].update({figure: charge[figure] for figure in FIGURES})
    return {model: dict(figures) for model, figures in models.items()}


def billed(parlant, turns):
    """The sum of those turns' bills."""
    return sum((Counter(figures) for turn in turns for figures in parlant.bill(turn).values()), Counter())


def assert_equals_bill(turnmeter, parlant, turns, source):
    """Per turn and model."""
    for turn in turns:

        def check(turn=turn):
            item = closed(turnmeter, turn)
            assert charged(item) == parlant.bill(turn) != {}
            assert (item["usage_source"], item["lower_bound"]) == (source, False)
            return True

        eventually(check)


def assert_lower_bound(turnmeter, parlant, turn):
    item = closed(turnmeter, turn)
    assert item["lower_bound"]
    assert item["input_tokens"] < billed(parlant, [turn])["input_tokens"]
