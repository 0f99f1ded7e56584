"""Short steps for tests that run the service against simulated servers."""

from tests.support.faults.audit import totals_of
from tests.support.programs import eventually


def server(parlant, name="main", **more):
    """Its settings, with short waits."""
    return {"name": name, "url": parlant.url, "poll_interval": 0.2, "quiet_period": 0.5, **more}


def wait_for_bill(turnmeter, bill):
    def equal():
        assert totals_of(turnmeter.get("summary")) == bill, turnmeter.log
        return True

    eventually(equal)


def status_of(turnmeter, name="main"):
    return next(each for each in turnmeter.get("summary")["servers"] if each["name"] == name)


def complaints(turnmeter):
    """The lines of its log above INFO, and those that are no log line at all, such as a traceback's."""
    return [line for line in turnmeter.log.splitlines() if line.split()[1:2] not in (["INFO"], ["DEBUG"])]
