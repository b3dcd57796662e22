"""One version of the catalog, loaded and indexed."""

from dataclasses import dataclass

from bot.model.catalog import Catalog
from bot.model.ledger import Ledger
from bot.search.index import SearchIndex


@dataclass(frozen=True, slots=True, repr=False)  # `asyncio.run` takes its result's repr, which would be every note.
class Snapshot:
    version: str
    catalog: Catalog
    ledger: Ledger
    index: SearchIndex
