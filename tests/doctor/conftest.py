import pytest
from typer.testing import CliRunner

from turnmeter.cli import app


@pytest.fixture
def doctor(tmp_path, monkeypatch):
    """Runs the command in a folder of its own. `config` is the text of a configuration."""
    monkeypatch.chdir(tmp_path)

    def doctor(*arguments, config=None):
        if config is not None:
            (tmp_path / "turnmeter.yaml").write_text(config)
            arguments += ("--config", "turnmeter.yaml")
        return CliRunner().invoke(app, ["doctor", *map(str, arguments)], catch_exceptions=False)

    return doctor
