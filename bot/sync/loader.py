"""A serving process's copy of the catalog that Redis holds."""

import asyncio
import logging
from pathlib import Path

from bot.model.packing import PackedCatalog
from bot.model.source import Freshness
from bot.store.catalogs import RedisCatalogs
from bot.store.connection import Store
from bot.sync.snapshot import INDEXES, Snapshot, build_index, load_snapshot
from bot.sync.subprocesses import SubprocessFailed, run_in_subprocess

log = logging.getLogger(__name__)

_SMALL_CATALOG = 100_000  # Packed bytes. It is indexed in less time than a process takes to start.


class CatalogLoader:
    """Keeps its snapshot when Redis is away or flushed, so that searches go on."""

    def __init__(self, store: Store, data_dir: Path) -> None:
        self.snapshot: Snapshot | None = None
        self.freshness = Freshness()
        self._store = store
        self._indexes = data_dir / INDEXES
        self._tried_version: str | None = None
        self._lock = asyncio.Lock()

    async def refresh(self) -> bool:
        """Returns whether a new version was loaded."""
        async with self._lock:
            await self._store.check_schema()
            catalogs = RedisCatalogs(self._store)
            head = await catalogs.read_head()
            before = self.snapshot
            is_new = head.version not in (None, self._tried_version)
            if is_new and (packed := await catalogs.read_packed()):
                if len(packed.catalog) > _SMALL_CATALOG:
                    await self._index_in_subprocess(packed)
                self.snapshot = await asyncio.to_thread(self._load, packed) or before
                self._tried_version = packed.version
            if head.version or self.snapshot is None:
                self.freshness = head.freshness
            return self.snapshot is not before

    def _load(self, packed: PackedCatalog) -> Snapshot | None:
        snapshot = load_snapshot(packed, self._indexes)
        if snapshot:
            _ = snapshot.index  # It is opened now, so that no search has to wait for that.
        return snapshot

    async def _index_in_subprocess(self, packed: PackedCatalog) -> None:
        try:
            await run_in_subprocess(build_index, packed.catalog, self._indexes / packed.version)
        except SubprocessFailed as failure:  # Loading the snapshot then builds the index in this process.
            log.warning("The process that indexes the notes %s.", failure)
