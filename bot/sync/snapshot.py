"""One version of the catalog, loaded, with its search index."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from bot.model.catalog import Catalog
from bot.model.ledger import Ledger
from bot.model.packing import PackedCatalog, unpack

if TYPE_CHECKING:
    from bot.search.index import SearchIndex

INDEXES = "index"  # In the data folder.
_KEPT_INDEXES = 2
_GRACE_SECONDS = 60  # An index this new is left alone, since another process may be opening it.


@dataclass(frozen=True, repr=False)  # `asyncio.run` takes its result's repr, which would be every note.
class Snapshot:
    version: str
    catalog: Catalog
    ledger: Ledger
    open_index: Callable[[], "SearchIndex"]

    @cached_property
    def index(self) -> "SearchIndex":
        """Building one takes seconds, which a check or a report should not pay."""
        return self.open_index()


def load_snapshot(packed: PackedCatalog, indexes: Path) -> Snapshot | None:
    """None if other code packed it. `indexes` holds a cached index for each version."""
    catalog, ledger = unpack(packed.catalog, Catalog), unpack(packed.ledger, Ledger)
    if catalog is None or ledger is None:
        return None
    return Snapshot(packed.version, catalog, ledger, partial(_open_index, catalog, indexes / packed.version))


def build_index(packed_catalog: bytes, folder: Path) -> None:
    """Fills the cache that a snapshot reads. A server has a child process do this."""
    if catalog := unpack(packed_catalog, Catalog):
        _open_index(catalog, folder)


def _open_index(catalog: Catalog, folder: Path) -> "SearchIndex":
    from bot.search.index import SearchIndex

    index = SearchIndex.open(catalog, folder)
    with suppress(OSError):
        _delete_old_indexes(folder.parent, keep=folder.name)
    return index


def _delete_old_indexes(indexes: Path, keep: str) -> None:
    newest_first = sorted(((folder.stat().st_mtime, folder) for folder in indexes.iterdir()), reverse=True)
    for written, folder in newest_first[_KEPT_INDEXES:]:
        if folder.name != keep and written < time.time() - _GRACE_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
