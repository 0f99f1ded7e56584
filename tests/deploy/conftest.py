import pytest

from tests.support.kubernetes import Client


@pytest.fixture
def offline(tmp_path):
    """For rendering, which needs no cluster."""
    return Client(tmp_path)
