from contextlib import nullcontext

import pytest

from tests.support.faults.audit import audit
from tests.support.faults.run import play_faults
from tests.support.faults.scene import Scene
from tests.support.postgres import Postgres


@pytest.mark.parametrize(("seed", "on_postgres"), [(1, False), (2, False), (101, True)])
def test_after_every_kind_of_fault_totals_are_exact_and_nothing_owed_is_lost(tmp_path, seed, on_postgres):
    with (
        Postgres() if on_postgres else nullcontext() as postgres,
        Scene(tmp_path, seed, postgres=postgres, servers=2 if on_postgres else 1) as scene,
    ):
        play_faults(scene)
        audit(scene)
    assert scene.over_budget and scene.findings["payload_cap"]
