import pytest

from tests.support.receivers import Receiver
from turnmeter.settings import Settings


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
async def sender(clock):
    """Opens a sender from a destination's settings."""
    opened = []

    def sender(servers=(), **config):
        settings = Settings.model_validate({"servers": servers, "destinations": [{"name": "ops", **config}]})
        opened.append(settings.destinations[0].open(settings, clock))
        return opened[-1]

    yield sender
    for each in opened:
        await each.aclose()
