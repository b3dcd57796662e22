"""This process's copy of the current generation.

One generation, as a process holds it.

The work that the first commands on a generation would otherwise wait for.
"""

import asyncio
import logging
import shutil
import time
from contextlib import suppress
from pathlib import Path

from bot.model.catalog import Catalog
from bot.model.ledger import Ledger
from bot.model.packing import PackedCatalog, unpack
from bot.model.source import Freshness
from bot.render.previews import previews_of
from bot.reports.tables import tables_of
from bot.search.described_features import describe_features
from bot.search.finder import find
from bot.search.index import SearchIndex
from bot.store import catalogs
from bot.store.connection import Store
from bot.sync.snapshot import Snapshot
from bot.sync.subprocesses import child_process

log = logging.getLogger(__name__)


def warm(snapshot: Snapshot) -> None:
    try:
        previews = previews_of(snapshot.catalog)
        for change in snapshot.catalog.changes:
            previews.line(change)
            previews.facts(change)
        tables_of(snapshot.catalog)
        describe_features(snapshot.index)
        find(snapshot.index, "kubelte restart")  # A slip, so that the speller's tables are built too.
    except Exception:  # Only the commands that need the faulty part should fail.
        log.exception("Preparing generation %s failed", snapshot.version)


_KEPT_INDEXES = 2
_SMALL_CATALOG = 100_000  # Packed bytes. It is indexed in less time than a process takes to start.
_GRACE = 60  # Seconds for which an index that another process may be opening is left alone.


class CatalogLoader:
    """Outlives a Redis that is away or flushed, so that searches go on."""

    def __init__(self, store: Store, data_dir: Path, serving: bool = True) -> None:
        self.snapshot: Snapshot | None = None
        self.freshness = Freshness()
        self._store = store
        self._indexes = data_dir / "index"
        self._serving = serving  # A single command indexes by itself, and prepares only what it needs.
        self._tried: str | None = None
        self._lock = asyncio.Lock()

    async def refresh(self) -> bool:
        """Whether a new generation was loaded."""
        async with self._lock:
            await self._store.check_schema()
            head = await catalogs.read_head(self._store)
            before = self.snapshot
            if head.version not in (None, self._tried) and (stored := await catalogs.read_packed(self._store)):
                await self._prepare_index(stored)
                self.snapshot = await asyncio.to_thread(self._load, stored) or before
                self._tried = stored.version
            if head.version or self.snapshot is None:
                self.freshness = head.freshness
            return self.snapshot is not before

    async def _prepare_index(self, stored: PackedCatalog) -> None:
        """Has a child fill the cache. If it cannot, opening the index builds it."""
        if self._serving and len(stored.catalog) > _SMALL_CATALOG:
            with suppress(OSError):  # No process can be started.
                async with child_process("bot.sync.indexer_child", str(self._indexes / stored.version)) as process:
                    await process.communicate(stored.catalog)
                if process.returncode:
                    log.warning("The process that indexes the notes ended with status %d.", process.returncode)

    def _load(self, stored: PackedCatalog) -> Snapshot | None:
        catalog, ledger = unpack(stored.catalog, Catalog), unpack(stored.ledger, Ledger)
        if catalog is None or ledger is None:
            return None
        index = SearchIndex.open(catalog, self._indexes / stored.version)
        with suppress(OSError):
            self._prune(keep=stored.version)
        snapshot = Snapshot(stored.version, catalog, ledger, index)
        if self._serving:
            warm(snapshot)
        return snapshot

    def _prune(self, keep: str) -> None:
        newest_first = sorted(((folder.stat().st_mtime, folder) for folder in self._indexes.iterdir()), reverse=True)
        for written, folder in newest_first[_KEPT_INDEXES:]:
            if folder.name != keep and written < time.time() - _GRACE:
                shutil.rmtree(folder, ignore_errors=True)
