"""Every source."""

from collections.abc import Iterable

from turnmeter.config.settings import CoreSettings
from turnmeter.ledger import servers
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.servers import ServerRow
from turnmeter.model.usage import Totals, total_of
from turnmeter.sources.base import ServerStatus, Source
from turnmeter.sources.demo import DemoSource
from turnmeter.sources.otlp.source import OtlpSource
from turnmeter.sources.parlant.source import ParlantSource
from turnmeter.sources.push.source import PushSource

SOURCES: tuple[Source, ...] = (ParlantSource(), PushSource(), OtlpSource(), DemoSource())


def server_statuses(tx: Transaction, settings: CoreSettings, now: float) -> list[ServerStatus]:
    """Each server that is being polled, or that has anything in the ledger."""
    by_name = {source.profile.name: source for source in SOURCES}
    rows = {
        name: ServerRow(name=name, profile=source.profile, first_seen=now)
        for source in SOURCES
        for name in source.servers(settings)
    } | servers.all_servers(tx)
    statuses = (
        by_name[row.profile.name].status(row, settings, now)
        if row.profile.name in by_name
        else ServerStatus(row=row, healthy=None)
        for row in rows.values()
    )
    shown = (each for each in statuses if each.silent_after or each.row.sessions or each.row.skipped_records)
    # Polled servers come first, in the order of the configuration.
    return sorted(shown, key=lambda each: "" if each.silent_after else each.row.name)


def grand_total(statuses: Iterable[ServerStatus]) -> Totals:
    return total_of(Totals, (status.row.totals for status in statuses))
