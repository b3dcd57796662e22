"""Builds a generation's index in a child process."""

import logging
import sys
from pathlib import Path

from bot.model.catalog import Catalog
from bot.model.packing import unpack
from bot.search.index import SearchIndex
from bot.sync.subprocesses import end_with_parent

if __name__ == "__main__":
    end_with_parent()
    logging.disable()  # A folder that cannot be written is the parent's to report, in its own log's format.
    if catalog := unpack(sys.stdin.buffer.read(), Catalog):
        SearchIndex.open(catalog, Path(sys.argv[1]))
