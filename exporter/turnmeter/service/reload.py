"""Reloads the configuration on SIGHUP, and when its file changes."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from turnmeter.config.files import read_file
from turnmeter.errors import UserError
from turnmeter.ledger import properties
from turnmeter.ledger.database import Ledger
from turnmeter.model.wording import printable
from turnmeter.settings import Settings

log = logging.getLogger(__name__)

NEED_RESTART = (
    "listen", "public_url", "api_token", "protect_metrics", "database", "currency", "timezone", "servers",
    "ingest_token", "otlp",
)  # fmt: skip


class SettingsOrigin(NamedTuple):
    """Where the settings come from."""

    load: Callable[[], Settings]
    path: Path | None
    asked: asyncio.Event  # SIGHUP sets it.


class Reloader:
    def __init__(
        self,
        origin: SettingsOrigin,
        settings: Settings,
        ledger: Ledger,
        use: Callable[[Settings], Awaitable[None]],
    ) -> None:
        """`use` raises UserError, and changes nothing, if the settings cannot be used."""
        self._origin, self._settings, self._ledger, self._use = origin, settings, ledger, use
        self._loaded = self._seen = self._versions()
        self._unstored: str | None = ""  # A start has loaded the file, so an earlier problem is over.

    async def reload_if_asked(self) -> None:
        """A change counts once the file has been the same twice, since an editor may write it in pieces."""
        before, self._seen = self._seen, self._versions()
        if self._origin.asked.is_set() or self._loaded != self._seen == before:
            self._origin.asked.clear()
            self._loaded = self._seen
            self._unstored = await self._reload()
        if self._unstored is not None:
            store = partial(properties.put, name=properties.RELOAD_PROBLEM, value=self._unstored)
            await self._ledger.write_in_thread("reload", store)
            self._unstored = None

    async def _reload(self) -> str:
        """Returns the problem, or nothing."""
        try:
            path = self._origin.path
            if path and not await asyncio.to_thread(read_file, path):  # An editor or a full disk can do that.
                raise UserError(f"{path} is empty. To run on the defaults, start Turnmeter again.")
            read = (await asyncio.to_thread(self._origin.load)).or_timezone(self._settings.timezone)
            waiting = {name: getattr(self._settings, name) for name in NEED_RESTART}
            if read.currency != self._settings.currency:  # Its limits and prices would be misread.
                raise UserError("currency: cannot change, since the ledger is kept in one.")
            await self._use(settings := read.model_copy(update=waiting))
        except UserError as error:
            problem = printable(" ".join(str(error).split()))[:2000]
            log.error("The configuration was not reloaded, and the earlier one is still running. %s", problem)
            return problem
        self._settings = settings
        self._loaded = (self._loaded[0], *self._versions()[1:])  # It may name another catalog now.
        log.info("Reloaded the configuration. %s", settings.rules_text)
        if changed := [name for name, value in waiting.items() if getattr(read, name) != value]:
            log.warning("These settings have changed, and need a restart: %s.", ", ".join(changed))
        return ""

    def _versions(self) -> tuple[object, ...]:
        """A mounted ConfigMap changes by a new link, which `stat` follows."""
        return tuple(_version(path) for path in (self._origin.path, self._settings.price_catalog))


def _version(path: Path | None) -> object:
    try:
        status = path.expanduser().stat() if path else None
    except (OSError, RuntimeError):
        return "unreadable"
    return status and (status.st_ino, status.st_mtime_ns, status.st_size)
