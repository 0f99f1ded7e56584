import pytest

from tests.support.following import AGENT, Faulty
from tests.support.parlant4.server import SimulatedParlant
from tests.support.parlant4.simulation import Simulation
from tests.support.watching import Watching


@pytest.fixture
def sim(clock):
    return Simulation(clock)


@pytest.fixture
def parlant(sim):
    return SimulatedParlant(sim)


@pytest.fixture
def rig(sqlite_ledger, clock, sim, parlant):
    rig = Watching(sqlite_ledger, clock, Faulty(parlant))
    sim.subscribers.append(lambda frame: rig.follower and rig.hear(frame))
    return rig


@pytest.fixture
async def session(rig, sim):
    """A session that the follower already knows."""
    session = sim.open_session(AGENT)
    await rig.start()
    await rig.wait(4)
    return session
