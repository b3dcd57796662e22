"""A catalog in the data folder, so that a lookup in a terminal needs no Redis.

It is only a cache. All of it is in one file, which is replaced in one step, so readers need no lock.
"""

import fcntl
import time
import zlib
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Literal

from msgspec import DecodeError, Struct, msgpack

from bot.model.packing import PackedCatalog
from bot.model.source import Freshness, SourceState
from bot.store.catalog_store import Head


class _Contents(Struct, frozen=True):
    head: Head
    states: dict[str, SourceState] = {}
    parsed: dict[str, bytes] = {}
    packed: PackedCatalog | None = None
    format: Literal[1] = 1


_EMPTY = _Contents(Head(None, 0, Freshness()))
_CHECKSUM_BYTES = 4
_LONGEST_PAUSE_SECONDS = 7200  # A later end is damage, or comes from a machine whose clock was wrong.


def _encode(contents: _Contents) -> bytes:
    body = msgpack.encode(contents)
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES) + body


def _decode(stored: bytes) -> _Contents:
    """A file that is damaged, or in another format, counts as empty. The next sync then replaces it."""
    checksum, body = stored[:_CHECKSUM_BYTES], memoryview(stored)[_CHECKSUM_BYTES:]
    if int.from_bytes(checksum) != zlib.crc32(body):
        return _EMPTY
    try:
        return msgpack.decode(body, type=_Contents)
    except DecodeError:
        return _EMPTY


class CatalogFolder:
    """A `CatalogStore`. If the folder cannot be written, what a sync found is kept for as long as this object."""

    def __init__(self, data_dir: Path, warn: Callable[[str], None]) -> None:
        self._folder = data_dir / "catalog"
        self._file = self._folder / "contents"
        self._pause_file = self._folder / "paused-until"
        self._warn = warn
        self._contents = _EMPTY
        self._paused_until = 0.0
        self._file_identity: tuple[int, int, int] | None = None

    def _current(self) -> _Contents:
        """Reads the file again if it was replaced."""
        with suppress(OSError):
            status = self._file.stat()
            identity = status.st_ino, status.st_mtime_ns, status.st_size
            if identity != self._file_identity:
                self._contents = _decode(self._file.read_bytes())
                self._file_identity = identity
        return self._contents

    async def read_head(self) -> Head:
        return self._current().head

    async def read_packed(self) -> PackedCatalog | None:
        return self._current().packed

    async def read_ledger(self) -> bytes | None:
        packed = self._current().packed
        return packed.ledger if packed else None

    async def read_states(self) -> dict[str, SourceState]:
        return dict(self._current().states)

    async def parsed_file_names(self) -> set[str]:
        return set(self._current().parsed)

    async def read_parsed_files(self, names: Iterable[str]) -> dict[str, bytes]:
        parsed = self._current().parsed
        return {name: parsed[name] for name in names if name in parsed}

    @asynccontextmanager
    async def try_lease(self) -> AsyncIterator[bool]:
        """The kernel drops the lock however its holder ends."""
        with ExitStack() as files:
            is_free = True
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                lock = files.enter_context((self._folder / "lock").open("a"))
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                is_free = False
            except OSError:
                pass  # In a read-only folder, there is no writer to wait for.
            yield is_free

    async def publish(
        self, head: Head, states: Mapping[str, SourceState], parsed: Mapping[str, bytes], packed: PackedCatalog | None
    ) -> None:
        old = self._current()
        self._contents = _Contents(head, {**old.states, **states}, {**old.parsed, **parsed}, packed or old.packed)
        draft = self._folder / "draft"
        try:
            draft.write_bytes(_encode(self._contents))
            draft.replace(self._file)
        except OSError as error:
            self._warn(
                f"Warning: cannot write to {self._folder} ({error.strerror}), so the next run will fetch this again. "
                "Mend that, or set K8SNOTES_DATA_DIR."
            )
            with suppress(OSError):
                draft.unlink()

    async def pause_refreshing(self, duration: timedelta) -> None:
        self._paused_until = time.time() + duration.total_seconds()
        with suppress(OSError):
            self._pause_file.write_text(str(self._paused_until))

    async def is_refreshing_paused(self) -> bool:
        ends = [self._paused_until]
        with suppress(OSError, ValueError):
            ends.append(float(self._pause_file.read_text()))
        return any(0 < end - time.time() < _LONGEST_PAUSE_SECONDS for end in ends)
