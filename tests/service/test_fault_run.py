from tests.support.faults.audit import audit
from tests.support.faults.run import play_faults
from tests.support.faults.scene import Scene


def test_after_every_kind_of_fault_totals_are_exact_and_nothing_owed_is_lost(tmp_path):
    with Scene(tmp_path, seed=1) as scene:
        play_faults(scene)
        audit(scene)
    assert scene.over_budget and scene.findings["payload_cap"]
