"""A folder that is built once, however many processes ask for it, and built again if it is damaged."""

import fcntl
import json
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_SEAL = "checksums.json"


@contextmanager
def cached_folder(parent: Path, name: str, build: Callable[[Path], None]) -> Iterator[Path]:
    """Yields `parent/name` as `build` wrote it. No other process changes it until the block ends."""
    parent.mkdir(parents=True, exist_ok=True)
    folder = parent / name
    with (parent / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _is_intact(folder):
            aside = parent / "building"  # A crash may have left one.
            shutil.rmtree(aside, ignore_errors=True)
            aside.mkdir()
            build(aside)
            (aside / _SEAL).write_text(json.dumps(_checksums(aside)))
            shutil.rmtree(folder, ignore_errors=True)
            aside.rename(folder)
        yield folder


def _is_intact(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _SEAL).read_bytes()) == _checksums(folder))
    except (OSError, ValueError):
        return False


def _checksums(folder: Path) -> dict[str, int]:
    # Tantivy's own lock files start with a dot.
    files = (file for file in folder.iterdir() if file.name != _SEAL and not file.name.startswith("."))
    return {file.name: zlib.crc32(file.read_bytes()) for file in files}
