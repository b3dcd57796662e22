"""Parses the files that a sync fetched, and builds a catalog. It runs in a child process."""

import hashlib
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from bot.errors import Unreadable
from bot.model.ledger import Ledger
from bot.model.packing import PackedCatalog, pack, unpack
from bot.model.source import ParsedFile
from bot.notifications.ledger import advance
from bot.sources.table import file_named, parse_file


@dataclass
class CompileInput:
    parsed: dict[str, bytes]  # Every parsed file that is stored, packed.
    ledger: bytes | None
    builder: int
    notes_edited: bool  # False if the files of notes are as they were, and only the code is new.
    confirmed_files: set[str]  # A release that is missing from one of these was really withdrawn.


@dataclass
class CompileResult:
    parsed: dict[str, bytes] = field(default_factory=dict)  # The parsed files that have changed, packed.
    faults: dict[str, str] = field(default_factory=dict)  # What is wrong with a file, by its name.
    unconfirmed_files: list[str] = field(default_factory=list)  # These lack a release, which is kept for now.
    packed: PackedCatalog | None = None  # None if there are no notes at all.


def compile_catalog(stored: CompileInput, changed_files: Iterable[tuple[str, bytes]]) -> CompileResult:
    from bot.catalog.build import build_catalog  # Slow to import, and the parent process has no use for it.

    parsed = {name: file for name, blob in stored.parsed.items() if (file := unpack(blob, ParsedFile))}
    result = CompileResult()
    for name, content in changed_files:
        try:
            parsed[name] = _parse(name, content, parsed.get(name), name in stored.confirmed_files, result)
            result.parsed[name] = pack(parsed[name])
        except Unreadable as error:
            result.faults[name] = str(error)
        except Exception as error:  # One odd file must not cost the others.
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}:{place.lineno}"
            result.faults[name] = f"its reader failed ({type(error).__name__} at {where})"

    catalog = build_catalog(parsed.values())
    if catalog.changes:
        ledger = advance(unpack(stored.ledger, Ledger), catalog, datetime.now(UTC), stored.builder, stored.notes_edited)
        blobs = pack(catalog), pack(ledger)
        result.packed = PackedCatalog(hashlib.sha256(b"".join(blobs)).hexdigest()[:16], *blobs)
    return result


def _parse(name: str, content: bytes, old: ParsedFile | None, is_confirmed: bool, result: CompileResult) -> ParsedFile:
    """What to keep of a file, given its earlier copy. Anything wrong with it is recorded in `result`."""
    source, new = file_named(name).source, parse_file(name, content)
    missing_release = source.missing_release(old, new) if source.missing_release and old else None
    kept: ParsedFile
    if old is None or missing_release is None:
        kept, fault = source.guard(old, new)
    elif is_confirmed:
        kept, fault = missing_release.without, None
    else:
        kept, fault = old, missing_release.warning
        result.unconfirmed_files.append(name)
    if fault:
        result.faults[name] = fault
    return kept
