import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.postgres import Postgres
from tests.support.programs import eventually
from turnmeter.errors import UserError
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import Leases, in_use, plan

SERVERS = [f"server:{name}" for name in "abcdef"]
NAMES = [*SERVERS, "checks", "retention", "export"]
HOLDER = """
import sys, time
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import Leases
leases = Leases(Ledger(sys.argv[1]))
while True:
    print(len(leases.claim(["checks"])), flush=True)
    time.sleep(0.5)
"""


@pytest.fixture
def join():
    """Starts a replica on a database."""
    with ExitStack() as stack:

        def join(url):
            ledger = stack.enter_context(closing(Ledger.open(url, "USD")))
            return stack.enter_context(closing(Leases(ledger)))

        yield join


@pytest.fixture
def holder():
    """Starts another process that holds the lease `checks`."""
    processes = []

    def start(url):
        process = subprocess.Popen([sys.executable, "-c", HOLDER, url], stdout=subprocess.PIPE, text=True)
        processes.append(process)
        assert process.stdout.readline() == "1\n"
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def settle(*replicas, names=NAMES):
    """Four rounds, in none of which two replicas believe that they hold the same lease."""
    held = [frozenset()] * len(replicas)
    for _ in range(4):
        for index, replica in enumerate(replicas):
            held[index] = replica.claim(names)
            assert sum(map(len, held)) == len(frozenset().union(*held))
    return held


def test_one_replica_holds_everything_until_it_closes(ledger):
    assert not in_use(ledger)
    leases = Leases(ledger)
    assert leases.claim(NAMES) == set(NAMES)
    assert leases.claim(["checks"]) == {"checks"}
    assert in_use(ledger)
    leases.close()
    assert leases.claim(NAMES) == set()
    eventually(lambda: not in_use(ledger), timeout=5)


def test_a_second_process_on_a_sqlite_file_is_told_what_to_do(sqlite_ledger, sqlite_url, holder, join):
    other = holder(sqlite_url)
    with pytest.raises(UserError, match=r"Another Turnmeter is using .*ledger\.db.*Stop the other"):
        Leases(sqlite_ledger)
    other.kill()
    other.wait()
    assert join(sqlite_url).claim(NAMES) == set(NAMES)


def test_a_link_to_the_file_is_the_same_ledger(sqlite_url, tmp_path, join):
    join(sqlite_url)
    (tmp_path / "link.db").symlink_to(tmp_path / "ledger.db")
    with pytest.raises(UserError, match="Another Turnmeter"):
        join(str(tmp_path / "link.db"))


def test_servers_are_spread_as_replicas_join_and_leave(postgres, join):
    url = postgres.new_database()
    first, second, third = join(url), join(url), join(url)
    settle(first)
    two = settle(first, second)
    assert [len(held & set(SERVERS)) for held in two] == [3, 3]
    three = settle(first, second, third)
    assert [(len(held & set(SERVERS)), len(held)) for held in three] == [(2, 3)] * 3
    assert three[0] <= two[0] and three[1] <= two[1]

    first.close()
    eventually(lambda: second.claim(NAMES) | third.claim(NAMES) == set(NAMES), timeout=5)
    assert all(after >= before for after, before in zip(settle(second, third), three[1:], strict=True))


def test_a_moving_lease_stays_locked_while_its_work_stops(postgres, join):
    url, names = postgres.new_database(), SERVERS[:2]
    first, second = join(url), join(url)
    first.claim(names)
    second.claim(names)
    assert len(first.claim(names)) == 1
    assert second.claim(names) == set()
    first.claim(names)
    assert len(second.claim(names)) == 1


def test_a_lease_that_only_one_replica_knows_is_held(postgres, join):
    url = postgres.new_database()
    old, new = join(url), join(url)
    for _ in range(4):
        held = old.claim(["server:old"]), new.claim(SERVERS)
    assert held == ({"server:old"}, set(SERVERS))


def test_ledgers_in_one_cluster_do_not_share_leases(postgres, join):
    for _ in range(2):
        assert join(postgres.new_database()).claim(NAMES) == set(NAMES)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_takeover_within_fifteen_seconds(postgres, join, holder, blow):
    url = postgres.new_database()
    standby, active = join(url), holder(url)
    assert standby.claim(["checks"]) == set()
    active.send_signal(blow)
    eventually(lambda: standby.claim(["checks"]), timeout=13, every=0.5)  # The service asks every 2 s.
    if blow == signal.SIGSTOP:
        active.send_signal(signal.SIGCONT)
        assert "0\n" in (active.stdout.readline() for _ in range(10))
        assert [active.stdout.readline() for _ in range(2)] == ["0\n", "0\n"]
        assert standby.claim(["checks"]) == {"checks"}


def test_nothing_is_held_while_the_database_is_down(join, caplog):
    with Postgres() as server:
        url = server.new_database()
        replicas = join(url), join(url)
        settle(*replicas)
        server.stop()
        assert settle(*replicas) == [set(), set()]
        server.start()
        assert sorted(map(len, settle(*replicas))) == [4, 5]
    assert caplog.text.count("connection was lost") == 2


@given(st.integers(1, 5), st.lists(st.integers(0, 6), max_size=20))
def test_a_plan_is_even_and_then_stays(replicas, holders):
    pids = list(range(1, replicas + 1))
    offers = {(0, name): pids for name in range(len(holders))}
    owners = plan(offers, dict(zip(offers, holders, strict=True)))
    loads = [Counter(owners.values())[pid] for pid in pids]
    assert sum(loads) == len(offers)
    assert max(loads) - min(loads) <= 1
    assert plan(offers, owners) == owners
