"""This process's copy of the catalog that Redis holds."""

import asyncio
import logging
from pathlib import Path

from bot.model.packing import PackedCatalog
from bot.model.source import Freshness
from bot.store import catalogs
from bot.store.connection import Store
from bot.sync.snapshot import Snapshot, build_index, load_snapshot
from bot.sync.subprocesses import SubprocessFailed, run_in_subprocess

log = logging.getLogger(__name__)

_SMALL_CATALOG = 100_000  # Packed bytes. It is indexed in less time than a process takes to start.


class CatalogLoader:
    """Keeps its snapshot when Redis is away or flushed, so that searches go on."""

    def __init__(self, store: Store, data_dir: Path, serving: bool = True) -> None:
        self.snapshot: Snapshot | None = None
        self.freshness = Freshness()
        self._store = store
        self._indexes = data_dir / "index"
        self._serving = serving  # A command in a terminal has no acks to keep quick, so it needs no child.
        self._tried_version: str | None = None
        self._lock = asyncio.Lock()

    async def refresh(self) -> bool:
        """Returns whether a new version was loaded."""
        async with self._lock:
            await self._store.check_schema()
            head = await catalogs.read_head(self._store)
            before = self.snapshot
            is_new = head.version not in (None, self._tried_version)
            if is_new and (packed := await catalogs.read_packed(self._store)):
                if self._serving and len(packed.catalog) > _SMALL_CATALOG:
                    await self._index_in_subprocess(packed)
                self.snapshot = await asyncio.to_thread(load_snapshot, packed, self._indexes) or before
                self._tried_version = packed.version
            if head.version or self.snapshot is None:
                self.freshness = head.freshness
            return self.snapshot is not before

    async def _index_in_subprocess(self, packed: PackedCatalog) -> None:
        try:
            await run_in_subprocess(build_index, packed.catalog, self._indexes / packed.version)
        except SubprocessFailed as failure:  # Loading the snapshot then builds the index in this process.
            log.warning("The process that indexes the notes %s.", failure)
