"""The catalog of a mirror, built with no Redis."""

from pathlib import Path

from bot.catalog.build import build_catalog
from bot.model.catalog import Catalog
from bot.sources.table import find_file, parse_file


def known_files(mirror: Path) -> dict[str, Path]:
    """Those that the table of sources has a row for, by name."""
    files = {file.relative_to(mirror).as_posix(): file for file in sorted(mirror.rglob("*"))}
    return {name: file for name, file in files.items() if find_file(name)}


def load_catalog(mirror: Path) -> Catalog:
    return build_catalog(parse_file(name, file.read_bytes()) for name, file in known_files(mirror).items())
