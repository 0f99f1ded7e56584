import json

import pytest

from tests.support.models import ScriptedModel
from tests.support.push import app_for
from tests.support.receivers import Answer, Receiver
from tests.support.web import serving
from turnmeter.client import Meter


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def service_url(sqlite_ledger):
    with serving(app_for(sqlite_ledger)) as url:
        yield url


class Sink(Receiver):
    """Stands in for Turnmeter where a test is about what is sent, or needs it to misbehave."""

    @property
    def records(self):
        return [json.loads(line) for request in self.accepted for line in request.body.splitlines()]


@pytest.fixture
def sink():
    with Sink(Answer(body={"accepted": 1, "duplicates": 0, "rejected": []})) as sink:
        yield sink


@pytest.fixture
def meter(sink):
    with Meter(sink.url, exit_timeout=0) as meter:
        yield meter


@pytest.fixture
def sent(meter, sink):
    """Call it for all the records so far."""

    def sent():
        assert meter.flush(60)
        return sink.records

    return sent
