import json

import pytest

from tests.surface import promises, snapshots

RELEASES = sorted(promises.RELEASED.glob("*.txt"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_nothing_that_was_released_is_removed_or_renamed(release):
    assert sorted(set(release.read_text().splitlines()) - set(promises.present())) == []


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("commands", "--session-budget", "--budget"),
        ("commands", "turnmeter db backup", "turnmeter db save"),
        ("configuration", '"tokens_per_turn"', '"per_turn"'),
        ("configuration", '"tool_timeout"', '"timeout"'),
        ("openapi", "/api/v1/tools", "/api/v1/tool"),
        ("openapi", '"replay_cost"', '"replays_cost"'),
        ("openapi", '"duration_seconds"', '"duration"'),
        ("telemetry", "turnmeter_cost_total", "turnmeter_costs_total"),
        ("telemetry", "turnmeter.blame.fix", "turnmeter.fix"),
        ("chart_values", '"existingClaim"', '"claim"'),
        ("python_names", '"fingerprint_key"', '"key"'),
    ],
)
def test_a_rename_would_be_noticed(part, old, new):
    texts = {
        each.__name__: (snapshots.FOLDER / f"{each.__name__}.json").read_text() for each in snapshots.PARTS
    }
    texts[part] = texts[part].replace(old, new)
    renamed = promises.promises({name: json.loads(text) for name, text in texts.items()})
    assert set(RELEASES[0].read_text().splitlines()) - set(renamed)
