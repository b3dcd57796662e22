"""The catalog of a mirror, built with no Redis."""

from pathlib import Path

from bot.catalog.build import build_catalog
from bot.model.catalog import Catalog
from bot.upstream.sources import read_source


def load_catalog(mirror: Path) -> Catalog:
    files = sorted(mirror.glob("*/*"))
    return build_catalog(read_source(file.relative_to(mirror).as_posix(), file.read_bytes()) for file in files)
