"""Builds a generation's index in a process of its own.

In a thread it would take turns with commands for the interpreter, and leave some 30 MB behind.
"""

import asyncio
import sys
from pathlib import Path

from bot.model.catalog import Catalog
from bot.search.index import SearchIndex
from bot.store.packing import unpack


async def index_apart(packed_catalog: bytes, folder: Path) -> None:
    """Fills the cache in that folder if it can. Whoever opens the index next meets any fault, and reports it."""
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-Pm", __name__, folder,
        stdin=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.DEVNULL, start_new_session=True,
    )  # fmt: skip
    try:
        await process.communicate(packed_catalog)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


if __name__ == "__main__" and (catalog := unpack(sys.stdin.buffer.read(), Catalog)):
    SearchIndex.open(catalog, Path(sys.argv[1]))
