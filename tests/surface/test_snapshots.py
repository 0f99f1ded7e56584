import pytest

from tests.surface.snapshots import FOLDER, PARTS, text_of


@pytest.mark.parametrize("part", PARTS)
def test_the_public_surface_is_as_pinned(part):
    """After an addition, run `make generate`. It shows in a diff what a change does to the surface."""
    assert text_of(part) == (FOLDER / f"{part.__name__}.json").read_text()
