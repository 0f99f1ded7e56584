import pytest

from turnmeter.errors import UserError
from turnmeter.settings import load_settings


@pytest.fixture
def load(tmp_path):
    """Loads a file with that text."""

    def load(content="", **flags):
        path = tmp_path / "turnmeter.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(path, **flags)

    return load


@pytest.fixture
def refusal(load):
    """The message with which that text is refused."""

    def refusal(content="", **flags):
        with pytest.raises(UserError) as failure:
            load(content, **flags)
        return str(failure.value)

    return refusal
