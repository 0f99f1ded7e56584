"""For tests of a follower on the simulated Parlant 4, in one process and on a fake clock."""

import httpx

from tests.support.parlant4.simulation import Agent

AGENT = Agent("a1", "Support")


class Faulty(httpx.ASGITransport):
    """`fault(request)` may answer in the simulation's place."""

    fault = staticmethod(lambda request: None)

    async def handle_async_request(self, request):
        return self.fault(request) or await super().handle_async_request(request)


def assert_equals_bill(rig, sim):
    assert {name: getattr(rig.totals, name) for name in sim.bill} == sim.bill
