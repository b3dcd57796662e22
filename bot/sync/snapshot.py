"""One version of the catalog, loaded and indexed."""

import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.model.catalog import Catalog
from bot.model.ledger import Ledger
from bot.model.packing import PackedCatalog, unpack
from bot.search.index import SearchIndex

_KEPT_INDEXES = 2
_GRACE_SECONDS = 60  # An index this new is left alone, since another process may be opening it.


@dataclass(frozen=True, slots=True, repr=False)  # `asyncio.run` takes its result's repr, which would be every note.
class Snapshot:
    version: str
    catalog: Catalog
    ledger: Ledger
    index: SearchIndex


def load_snapshot(packed: PackedCatalog, indexes: Path) -> Snapshot | None:
    """None if other code packed it. `indexes` holds a cached index for each version, which is built if missing."""
    catalog, ledger = unpack(packed.catalog, Catalog), unpack(packed.ledger, Ledger)
    if catalog is None or ledger is None:
        return None
    index = SearchIndex.open(catalog, indexes / packed.version)
    with suppress(OSError):
        _delete_old_indexes(indexes, keep=packed.version)
    return Snapshot(packed.version, catalog, ledger, index)


def build_index(packed_catalog: bytes, folder: Path) -> None:
    """Fills the cache that `load_snapshot` reads. A server has a child process do this."""
    if catalog := unpack(packed_catalog, Catalog):
        SearchIndex.open(catalog, folder)


def _delete_old_indexes(indexes: Path, keep: str) -> None:
    newest_first = sorted(((folder.stat().st_mtime, folder) for folder in indexes.iterdir()), reverse=True)
    for written, folder in newest_first[_KEPT_INDEXES:]:
        if folder.name != keep and written < time.time() - _GRACE_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
