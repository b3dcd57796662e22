"""Builds a generation's index in a child process."""

import logging
import sys
from pathlib import Path

from bot.model.catalog import Catalog
from bot.search.index import SearchIndex
from bot.services.children import child_process
from bot.store.packing import unpack

log = logging.getLogger(__name__)


async def index_apart(packed_catalog: bytes, folder: Path) -> None:
    """Fills the cache in that folder if it can. Otherwise whoever opens the index builds it."""
    async with child_process(__name__, str(folder)) as process:
        await process.communicate(packed_catalog)
    if process.returncode:
        log.warning("The process that indexes the notes ended with status %d.", process.returncode)


if __name__ == "__main__" and (catalog := unpack(sys.stdin.buffer.read(), Catalog)):
    logging.disable()  # A folder that cannot be written is the parent's to report, in its own log's format.
    SearchIndex.open(catalog, Path(sys.argv[1]))
