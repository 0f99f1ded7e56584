"""Parlant as a source: a follower for each server, and each server's health."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial

from turnmeter.config.servers import Server
from turnmeter.config.settings import CoreSettings
from turnmeter.jobs import Job, JobGroup
from turnmeter.ledger.servers import STALE_AFTER, ServerRow
from turnmeter.sources.base import ServerStatus, Source, SourceContext
from turnmeter.sources.parlant.api import ParlantApi, server_tls
from turnmeter.sources.parlant.blind_spots import misses, plugin_advice, version_of, why_no_usage
from turnmeter.sources.parlant.follower import Follower
from turnmeter.sources.parlant.records import PARLANT, UsageSource
from turnmeter.sources.parlant.sessions import ParlantVersion
from turnmeter.sources.parlant.state import ServerState

_TITLES: dict[str | None, str] = {
    ParlantVersion.PARLANT4: "Parlant 4",
    ParlantVersion.PARLANT4_ALPHA: "Parlant 4 alpha",
    ParlantVersion.PARLANT3: "Parlant 3",
}


class ParlantSource(Source):
    profile = PARLANT

    def servers(self, settings: CoreSettings) -> Sequence[str]:
        return [server.name for server in settings.servers]

    def jobs(self, context: SourceContext) -> Sequence[JobGroup]:
        groups = []
        for server in context.settings.servers:
            server_tls(server)  # A bad `ca_file` stops the start.
            listening = asyncio.Event()
            groups.append(
                JobGroup(f"server:{server.name}", partial(_following, server, context, listening), listening)
            )
        return groups

    def status(self, row: ServerRow, settings: CoreSettings, now: float) -> ServerStatus:
        server = next((server for server in settings.servers if server.name == row.name), None)
        from_logs = row.usage_source == UsageSource.LOGS
        missed = misses(
            row.usage_source,
            row.kind,
            logs=server is None or server.logs,
            listing_refused=row.listing_refused,
        )
        status = ServerStatus(
            row=row,
            title=_TITLES.get(row.kind, ""),
            healthy=None,
            misses=missed,
            no_usage=why_no_usage(row),
            fix_for_unmetered=plugin_advice(version_of(row)) if from_logs else "Only new turns can have it.",
            fix_for_skipped="See Parlant's data.",
        )
        if server is None:
            return status
        problem, log_problem = _poll_problem(row, server, now), None
        if server.logs and not row.logs_connected(now):
            log_problem = row.log_problem or (None if problem else "The log stream is not connected.")
            if from_logs:
                problem = problem or "Usage comes from the log stream, so it is being missed."
        return replace(
            status,
            healthy=problem is None,
            problem=problem,
            blind=_is_blind(row, server, now),
            silent_after=server.silent_after,
            log_streams_connected=row.streams_connected(now),
            log_problem=log_problem,
        )


@asynccontextmanager
async def _following(
    server: Server, context: SourceContext, listening: asyncio.Event
) -> AsyncIterator[list[Job]]:
    async with aclosing(ParlantApi(server)) as api:
        state = ServerState(api, context.store)
        async with aclosing(await Follower.resume(state)) as follower:
            yield follower.jobs(listening)


def _is_blind(row: ServerRow, server: Server, now: float) -> bool:
    if row.last_poll is None:
        return False
    # A problem alone is not enough: one unreadable session is a problem too, and may last.
    patience = 2 * server.poll_interval if row.problem else STALE_AFTER + server.poll_interval
    deaf = row.usage_source == UsageSource.LOGS and not row.logs_connected(now)
    return deaf or now - row.last_poll > patience


def _poll_problem(row: ServerRow, server: Server, now: float) -> str | None:
    if row.problem:
        return row.problem
    if row.last_poll is None:
        return "It has not answered yet."
    if now - row.last_poll > server.silent_after:
        return "It is no longer being polled. Look at Turnmeter's log."
    return None
