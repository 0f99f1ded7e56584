"""Spend as a file."""

from collections.abc import Iterator
from itertools import chain
from tempfile import TemporaryFile

from fastapi.responses import StreamingResponse

from turnmeter.model.queries import SpendQuery
from turnmeter.views.spend import SpendView
from turnmeter.views.spend_models import write_spend_csv
from turnmeter.web.context import Context


def spend_csv(context: Context, query: SpendQuery) -> StreamingResponse:
    """It is written whole before any is sent, so that a slow reader holds no transaction open."""

    def pieces() -> Iterator[str]:
        with TemporaryFile("w+", encoding="utf-8", newline="") as file:
            with context.ledger.read() as tx:
                rows = SpendView(tx, query, context.settings.zone).rows()
                write_spend_csv(file, query.by, rows, context.settings.currency)
            file.seek(0)
            yield from iter(lambda: file.read(65_536), "")

    body, name = pieces(), "-".join(("spend", *query.by))
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"', "Cache-Control": "no-store"}
    return StreamingResponse(chain([next(body)], body), media_type="text/csv", headers=headers)
