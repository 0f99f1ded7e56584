"""Loads the data of genai-prices: the copy in its package, or the file that `price_catalog` names."""

import json
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from turnmeter.errors import UserError

if TYPE_CHECKING:
    from genai_prices.types import Provider

DOWNLOAD = (
    "https://raw.githubusercontent.com/pydantic/genai-prices/refs/heads/main/prices/new_data/v3/data.json"
)
_CHECKED = re.compile(r"(?i)(?:checked|verified|as of)\D{0,90}(20\d\d-\d\d-\d\d)")


class CatalogData(NamedTuple):
    providers: "list[Provider]"
    name: str
    date: date | None  # The data has no date of its own, so this is the last on which a price was checked.


def bundled() -> CatalogData:
    from genai_prices import __version__
    from genai_prices.data import providers

    return CatalogData(providers, f"genai-prices {__version__}", _last_checked(providers))


def from_file(path: Path) -> CatalogData:
    from genai_prices.types import Provider

    schema = TypeAdapter(list[Provider], config=ConfigDict(arbitrary_types_allowed=True))
    try:
        document = json.loads(path.read_bytes(), object_hook=_with_prices)
        providers = schema.validate_python(
            document.get("providers") if isinstance(document, dict) else document
        )
        saved = datetime.fromtimestamp(path.stat().st_mtime, UTC).date()
    except OSError as error:
        raise UserError(f"price_catalog: cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'][:5])) or 'providers'}: {first['msg']}"
    except (ValueError, AssertionError, RecursionError, StopIteration):
        problem = "it is not the JSON of a price list"
    else:
        if providers:
            return CatalogData(providers, str(path), _last_checked(providers) or saved)
        problem = "it lists no provider"
    raise UserError(f"price_catalog: cannot use {path} ({problem}). Save it again from {DOWNLOAD}")


def _with_prices(item: dict[str, Any]) -> dict[str, Any]:
    from genai_prices.types import ModelPrice

    item.pop("extractors", None)  # Turnmeter has its own reader of usage.
    if isinstance(item.get("prices"), dict):
        item["prices"] = ModelPrice(**_amounts().validate_python(item["prices"]))
    return item


@cache
def _amounts() -> TypeAdapter[dict[str, Any]]:
    from genai_prices.types import TieredPrices

    return TypeAdapter(dict[str, Annotated[Decimal, Field(ge=0)] | TieredPrices | None])


def _last_checked(providers: "list[Provider]") -> date | None:
    notes = (each.price_comments or "" for provider in providers for each in provider.models)
    for text in sorted((text for note in notes for text in _CHECKED.findall(note)), reverse=True):
        with suppress(ValueError):
            return date.fromisoformat(text)
    return None
