"""Parlant as a source: a follower for each server, and each server's health."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial

from turnmeter.config.settings import CoreSettings, Server
from turnmeter.jobs import Job, JobGroup
from turnmeter.ledger.servers import STALE_AFTER, ServerRow
from turnmeter.pipeline.store import Store
from turnmeter.sources.base import ServerStatus, Source
from turnmeter.sources.parlant.api import ParlantApi, server_tls
from turnmeter.sources.parlant.follower import Follower
from turnmeter.sources.parlant.sessions import ParlantVersion
from turnmeter.sources.parlant.state import ServerState
from turnmeter.sources.parlant.turns import PARLANT, UsageSource

_PLUGIN_LOADS_IN = "3.3."
_CANCELLED = "Requests that were cancelled in flight, so a cancelled turn is a lower bound."
_EARLIER = "Turns from before the server began to record usage."
_WITH_PLUGIN = ("The exact usage of requests that were cancelled in flight, which is estimated.", _EARLIER)
_MISSES = {
    UsageSource.RECORD: (_CANCELLED,),
    UsageSource.METADATA: (_CANCELLED, _EARLIER),
    UsageSource.LOGS: (
        _CANCELLED,
        "Start-up work, such as the evaluation of guidelines, which comes before the log stream opens.",
        "Embedding requests, and adapters that log no usage.",
        "The sizes of context variables and of retrievers' results, so neither is named as a cause.",
        "Whatever is spent while the log stream is not connected.",
    ),
}
_NO_USAGE = (
    "All usage so far. Parlant 3 gives it only on the log stream, with some adapters. "
    "On 3.3 it also comes through the plug-in that `turnmeter plugin` prints."
)
_NO_LISTING = (
    "Sessions that have no turn while the log stream is connected, and the one in which the plug-in saves "
    "start-up work: listing them is refused."
)
_NO_LOGS = "What only the log stream tells, such as results that last for one response: `logs` is off."


def misses(
    source: str | None, kind: str | None, *, logs: bool, listing_refused: bool = False
) -> tuple[str, ...]:
    """`logs` is the setting."""
    missed: tuple[str, ...] = ()
    if kind == ParlantVersion.PARLANT3 and source != UsageSource.LOGS:
        missed = _WITH_PLUGIN if source else (_NO_USAGE,)
    elif source:
        missed = _MISSES[UsageSource(source)]
    return missed + (_NO_LOGS,) * (not logs) + (_NO_LISTING,) * listing_refused


def version_of(row: ServerRow | None) -> str | None:
    return (row.progress or {}).get("version") if row else None


def loads_plugin(version: str | None) -> bool:
    """A version that is not known is taken to be the current one."""
    return version is None or version.startswith(_PLUGIN_LOADS_IN)


def plugin_advice(version: str | None) -> str:
    if not loads_plugin(version):
        return (
            f"Parlant {version} cannot load Turnmeter's plug-in, so only a move to Parlant 3.3 can mend this."
        )
    return (
        "Run `turnmeter plugin > turnmeter_plugin.py` beside your application, and start that with "
        "PARLANT_SDK_MODULE=turnmeter_plugin (docs/parlant.md#the-plug-in)."
    )


def why_no_usage(row: ServerRow) -> str | None:
    if row.kind != ParlantVersion.PARLANT3 or not row.sessions or row.totals.input_tokens:
        return None
    otherwise = ", or add the plug-in that `turnmeter plugin` prints" if loads_plugin(version_of(row)) else ""
    return (
        f"{row.name} is a stock Parlant 3, which stores no usage, so its costs are unknown. "
        f"Run `turnmeter serve` beside it to meter turns as they happen{otherwise}."
    )


class ParlantSource(Source):
    profile = PARLANT

    def servers(self, settings: CoreSettings) -> Sequence[str]:
        return [server.name for server in settings.servers]

    def jobs(self, store: Store) -> Sequence[JobGroup]:
        groups = []
        for server in store.settings.servers:
            server_tls(server)  # A bad `ca_file` stops the start.
            listening = asyncio.Event()
            follow = partial(_following, server, store, listening)
            groups.append(JobGroup(f"server:{server.name}", follow, listening))
        return groups

    def status(self, row: ServerRow, settings: CoreSettings, now: float) -> ServerStatus:
        server = next((server for server in settings.servers if server.name == row.name), None)
        from_logs = row.usage_source == UsageSource.LOGS
        logs = server is None or server.logs
        missed = misses(row.usage_source, row.kind, logs=logs, listing_refused=row.listing_refused)
        status = ServerStatus(
            row=row,
            title=ParlantVersion(row.kind).label if row.kind else "",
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
async def _following(server: Server, store: Store, listening: asyncio.Event) -> AsyncIterator[list[Job]]:
    async with aclosing(ParlantApi(server)) as api:
        state = ServerState(api, store)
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
