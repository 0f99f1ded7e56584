"""The benchmarks' ledger is made by copying, so its totals could drift from its detail unnoticed."""

from sqlalchemy import func, select

from tests.benchmarks import big_ledger
from turnmeter.ledger import tools, turns
from turnmeter.ledger.schema import SPEND_BY_AGENT, SPEND_BY_CUSTOMER, SPEND_BY_SESSION, charges, sessions
from turnmeter.ledger.servers import all_servers
from turnmeter.model.times import ALL_TIME, DAY


def test_totals_agree_with_the_detail(ledger, clock):
    big_ledger.fill(ledger, 6000, clock())
    with ledger.read() as tx:
        server = all_servers(tx)[big_ledger.SERVER]
        assert server.totals.turns == 6000
        assert turns.totals_within(tx, ALL_TIME) == (server.totals, server.sessions)
        assert tools.by_cost_within(tx, ALL_TIME) == tools.by_cost(tx)
        for table in (charges, sessions, SPEND_BY_SESSION.table):
            assert tx.scalar(select(func.sum(table.c.cost))) == server.totals.cost
        for table in (SPEND_BY_AGENT.table, SPEND_BY_CUSTOMER.table):
            query = select(func.sum(table.c.cost), func.max(table.c.start) - func.min(table.c.start))
            widths = tx.execute(query.group_by(table.c.width)).all()
            assert [(cost, span >= 89 * DAY) for cost, span in widths] == [(server.totals.cost, True)] * 2
