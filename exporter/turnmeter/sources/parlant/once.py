"""Reads a server from end to end, once."""

import time
from collections.abc import Callable
from contextlib import aclosing

from turnmeter.config.settings import CoreSettings, Server
from turnmeter.errors import UserError
from turnmeter.ledger import turns
from turnmeter.ledger.database import Ledger
from turnmeter.pipeline.store import Store
from turnmeter.sources.parlant.api import ParlantApi, SourceError
from turnmeter.sources.parlant.follower import Follower
from turnmeter.sources.parlant.sessions import ParlantVersion
from turnmeter.sources.parlant.state import ServerState
from turnmeter.sources.parlant.turns import ParlantSession, ParlantTurn


async def read_once(
    ledger: Ledger, settings: CoreSettings, server: Server, on_progress: Callable[[int, int | None], None]
) -> None:
    """`on_progress` gets the number of sessions read, and of all sessions where the server says."""
    store = Store(ledger, settings, time.time)
    async with aclosing(ParlantApi(server)) as api:
        follower = await Follower.resume(ServerState(api, store))
        try:
            await _read_all(follower, on_progress)
        except SourceError as error:
            raise UserError(str(error)) from None
    state, tried = follower.state, set[str]()
    while left := [
        t
        for t in (await state.read(lambda tx: turns.unsettled(tx, server.name))).values()
        if t.id not in tried
    ]:
        await state.ingest(
            [ParlantSession(turn.session, (ParlantTurn(turn.id, close=True),)) for turn in left]
        )
        tried.update(turn.id for turn in left)
    await follower.state.save(last_poll=time.time())


async def _read_all(follower: Follower, on_progress: Callable[[int, int | None], None]) -> None:
    state, done, total = follower.state, 0, None
    await follower.detect()
    if state.listing_refused:
        raise UserError(
            f"{state.server.url} is Parlant 3 in production, which refuses to list its sessions. "
            "Install the read policy from docs/parlant.md, and set PARLANT_ADMIN_API_KEY."
        )
    if state.kind is ParlantVersion.PARLANT3:
        state.progress.version = await state.api.version()
    while state.kind is not None and not state.progress.history_read:
        page = await follower.sweeper.step()
        done, total = done + len(page.items), total or page.total
        on_progress(done, total and max(total, done))
    while waiting := state.progress.retry:
        if min(waiting.values()) > 2:
            raise UserError(f"{len(waiting)} of the sessions could not be read. {follower.reader.problem}")
        await follower.reader.retry()
