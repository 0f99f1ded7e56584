"""The benchmarks' ledger is made by copying, so its totals could drift from its detail unnoticed."""

from sqlalchemy import func, select

from tests.benchmarks import big_ledger
from turnmeter.clock import DAY
from turnmeter.ledger import views, views_since
from turnmeter.ledger.schema.usage import SPEND_WIDTHS, charges, sessions
from turnmeter.ledger.servers import all_servers


def test_totals_agree_with_the_detail(ledger, clock):
    big_ledger.fill(ledger, 6000, clock())
    with ledger.read() as tx:
        server = all_servers(tx)[big_ledger.SERVER]
        findings = views.finding_counts(tx)[server.name]
        assert server.totals.turns == 6000
        assert views_since.totals_since(tx, 0) == (server.totals, server.sessions, findings)
        assert views_since.tools_since(tx, 0) == views.wasteful_tools(tx)
        for table in (charges, sessions):
            assert tx.scalar(select(func.sum(table.c.cost))) == server.totals.cost
        for width in SPEND_WIDTHS:
            series = views.spend_series(tx, width, 0)
            assert sum(totals.cost for totals in series.values()) == server.totals.cost
            assert max(series) - min(series) >= 89 * DAY
