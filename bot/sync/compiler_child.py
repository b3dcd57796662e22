"""Turns fetched files into a generation, in a process of its own. `compiler_parent` starts it."""

import gc
import hashlib
import sys
import traceback
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from msgspec import DecodeError, Struct, msgpack

import bot
from bot.catalog.build import build_catalog
from bot.errors import Unreadable
from bot.model.ledger import Ledger
from bot.model.packing import PackedCatalog, pack, unpack
from bot.model.source import Reading
from bot.notifications.ledger import advance
from bot.sources.table import file_named, read_source
from bot.sync.subprocesses import end_with_parent

# Imports run one way, so this is all the code that each step can reach.
_READING = ("text.py", "errors.py", "model/**/*.py", "sources/**/*.py")
_BUILDING = (*_READING, "analysis/**/*.py", "catalog/**/*.py", "notifications/ledger.py")


class Work(Struct):
    files: dict[str, bytes]  # Those that have changed.
    readings: dict[str, bytes]  # All that are stored.
    ledger: bytes | None
    edited: bool = True  # False if the files of notes are as they were, and only the code is new.
    believed: frozenset[str] = frozenset()  # A release that these lack was withdrawn.


class CompileResult(Struct):
    readings: dict[str, bytes]  # Those that have changed.
    faults: dict[str, str]
    generation: PackedCatalog | None  # None if there are no notes at all.
    doubted: tuple[str, ...] = ()  # The files that lack a release, which is kept for now.


def parser_version() -> int:
    """A checksum of the code that reads files, so that nobody has to remember to raise a number."""
    return _checksum(_READING)


def builder_version() -> int:
    return _checksum(_BUILDING)


@cache
def _checksum(patterns: tuple[str, ...]) -> int:
    files = sorted(file for pattern in patterns for file in Path(bot.__file__).parent.glob(pattern))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))


def compile_work(work: Work) -> CompileResult:
    readings = {name: reading for name, blob in work.readings.items() if (reading := unpack(blob, Reading))}
    changed, faults, doubted = {}, {}, []
    while work.files:
        name, content = work.files.popitem()
        try:
            source, old, new = file_named(name).source, readings.get(name), read_source(name, content)
            doubt = source.doubt(old, new) if source.doubt and old else None
            if doubt is None:
                readings[name], fault = source.guard(old, new)
            elif name in work.believed:
                readings[name], fault = doubt.without, None
            else:
                fault = doubt.warning
                doubted.append(name)
            changed[name] = pack(readings[name])
        except Unreadable as error:
            fault = str(error)
        except Exception as error:  # One odd file must not cost the others.
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"its reader failed ({type(error).__name__} at {Path(place.filename).name}:{place.lineno})"
        if fault:
            faults[name] = fault
    catalog = build_catalog(readings.values())
    if not catalog.changes:
        return CompileResult(changed, faults, None, tuple(doubted))
    ledger = advance(unpack(work.ledger, Ledger), catalog, datetime.now(UTC), builder_version(), work.edited)
    blobs = pack(catalog), pack(ledger)
    generation = PackedCatalog(hashlib.sha256(b"".join(blobs)).hexdigest()[:16], *blobs)
    return CompileResult(changed, faults, generation, tuple(doubted))


def _main() -> None:
    end_with_parent()
    gc.disable()  # Nearly all that is made here lives until the process ends.
    source = sys.stdin.buffer
    files = {}
    while file := msgpack.decode(source.read(int.from_bytes(source.read(4)))):
        files[file[0]] = file[1]
    work = msgpack.decode(source.read(), type=Work)
    work.files = files
    sys.stdout.buffer.write(msgpack.encode(compile_work(work)))


if __name__ == "__main__":
    with suppress(DecodeError, BrokenPipeError):  # The parent was killed.
        _main()
