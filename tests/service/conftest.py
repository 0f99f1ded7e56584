import pytest

from tests.support.simulated import Simulated


@pytest.fixture
def parlant():
    with Simulated() as server:
        yield server
