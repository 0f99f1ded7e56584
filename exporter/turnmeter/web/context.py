"""What every route works with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from turnmeter.clock import Clock
from turnmeter.ledger.database import Ledger
from turnmeter.settings import Settings

if TYPE_CHECKING:
    from turnmeter.pipeline.store import Store


@dataclass(frozen=True, slots=True)
class Context:
    ledger: Ledger
    settings: Settings
    clock: Clock
    store: "Store"
    demo: bool = False  # The data is simulated, and the pages say so.
    problem: Callable[[], str | None] = lambda: None  # Why this process is unhealthy, if it is.


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Ctx = Annotated[Context, Depends(_context)]
