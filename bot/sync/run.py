"""Reading upstream into a store of catalogs, one process at a time."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, date, datetime

from msgspec.structs import replace

from bot.checksums import builder_version, parser_version
from bot.errors import Unavailable, Unreadable
from bot.model.packing import unpack
from bot.model.source import Freshness, ParsedFile
from bot.sources.fetch import Origin
from bot.sources.polling import Listing, Wanted, first_round, later_round, lines_round, second_round
from bot.sources.table import CHANGELOGS, SOURCES, is_core, parse_file
from bot.store.catalog_store import CatalogStore, Head
from bot.sync.compiler import CompileInput, CompileResult, compile_catalog
from bot.sync.downloads import Batch, Downloader, Progress
from bot.sync.subprocesses import SubprocessFailed, run_in_subprocess

log = logging.getLogger(__name__)

_RETRY_SECONDS = 60
_PATIENCE = 5  # Seconds for which new notes wait for the later files: about what building twice would cost.
_LISTINGS = [source.name for source in SOURCES if source.lists]


def is_due(head: Head, interval: float, now: datetime) -> bool:
    """Sooner than the interval if there are no notes yet, if other code built them, or if a sync ended half-way."""
    if head.freshness.attempted is None or head.freshness.loading:
        return True
    usable = head.version is not None and head.builder == builder_version()
    wait = interval if usable else min(interval, _RETRY_SECONDS)
    return abs((now - head.freshness.attempted).total_seconds()) >= wait


async def sync(
    catalogs: CatalogStore,
    origin: Origin,
    progress: Progress = lambda *_: None,
    interval: float | None = None,
    notes_suffice: bool = False,
    ask_for: Collection[str] = (),
) -> None:
    """Waits for its turn. With an `interval`, it instead does nothing if a sync is running or is not yet due.

    With `notes_suffice` it returns as soon as any notes are stored, and leaves slow references to the next sync.
    The files in `ask_for` are fetched even if they are not due.
    """
    while True:
        async with catalogs.try_lease() as is_our_turn:
            head = await catalogs.read_head()
            if is_our_turn:
                if interval is None or is_due(head, interval, datetime.now(UTC)):
                    downloader = await _downloader(catalogs, origin, head, progress, ask_for)
                    await _sync(catalogs, head, downloader, notes_suffice)
                return
        if interval is not None or (notes_suffice and head.version and head.builder == builder_version()):
            return
        progress("Waiting for another sync", 0, 0)
        await asyncio.sleep(0.2)


async def _downloader(
    catalogs: CatalogStore, origin: Origin, head: Head, progress: Progress, ask_for: Collection[str]
) -> Downloader:
    states, stored = await catalogs.read_states(), await catalogs.parsed_file_names()
    for name in states.keys() & ask_for:
        states[name] = replace(states[name], asked=None)
    return Downloader(origin, states, stored, parser_version(), head.freshness.attempted, progress)


async def _sync(catalogs: CatalogStore, head: Head, downloader: Downloader, notes_suffice: bool) -> None:
    found, today = downloader.origin.names(), datetime.now(UTC).date()
    known, first = [*found, *downloader.stored], first_round(downloader.origin.live, found)
    listings = await stored_listings(catalogs)
    # All rounds share one allowance of requests, so it is dealt out before the first, by the stored listings.
    expected = [*first, *second_round(listings, known, today), *later_round(listings, known, today)]
    skipped = downloader.not_due([*expected, *lines_round(listings, today)])

    batch = await downloader.fetch_all(first, skipped)
    listings += await _fetched_listings(batch.files)
    batch.add(await downloader.fetch_all(second_round(listings, known, today), skipped))
    last = later_round(listings, [*known, *batch.files], today)
    later = asyncio.create_task(_fetch_later(downloader, last, listings, today, skipped))
    try:
        await asyncio.wait([later], timeout=_PATIENCE)
        if batch.files and not later.done():
            head = await _publish(catalogs, head, downloader, batch, loading=downloader.unanswered(last))
            if notes_suffice and head.version:
                return
            batch = Batch()
        batch.add(await later)
    finally:
        later.cancel()
        await asyncio.wait([later])
    await _publish(catalogs, head, downloader, batch, loading=False)


async def _fetch_later(
    downloader: Downloader, wanted: list[Wanted], listings: list[Listing], today: date, skipped: set[str]
) -> Batch:
    """The later files, and then the pages for the lines that their calendars name."""
    batch = await downloader.fetch_all(wanted, skipped)
    listings = listings + await _fetched_listings(batch.files)
    batch.add(await downloader.fetch_all(lines_round(listings, today), skipped))
    return batch


async def _publish(catalogs: CatalogStore, head: Head, downloader: Downloader, batch: Batch, loading: bool) -> Head:
    result = CompileResult()
    if batch.files or (head.version and head.builder != builder_version()):
        downloader.progress("Reading the notes", 0, 0)
        result = await _compile(catalogs, head, batch)
    now = datetime.now(UTC)
    for name, fault in result.faults.items():
        needs_second_look = name in result.unconfirmed_files and name not in batch.outdated_files
        batch.states[name] = replace(batch.states[name], fault=fault, doubted=now if needs_second_look else None)
    downloader.states |= batch.states
    downloader.stored |= result.parsed.keys()

    failures: dict[str, str] = {}
    project_failures: dict[str, str] = {}
    for file in downloader.wanted:
        state = downloader.states.get(file.name)
        if state and (reason := state.error or state.fault):
            (failures if is_core(file.name) else project_failures)[file.name] = reason
    version = result.packed.version if result.packed else head.version
    synced = head.freshness.synced
    # A first sync dates the data even if some changelogs failed. With no date, it could never count as old.
    if version and _changelogs_are_read(downloader, failures if synced else {}):
        synced = now
    head = Head(version, builder_version(), Freshness(synced, failures, now, loading, project_failures))
    await catalogs.publish(head, batch.states, result.parsed, result.packed)
    return head


async def _compile(catalogs: CatalogStore, head: Head, batch: Batch) -> CompileResult:
    parsed = await catalogs.read_parsed_files(await catalogs.parsed_file_names())
    ledger = await catalogs.read_ledger()
    stored = CompileInput(parsed, ledger, builder_version(), batch.notes_edited, batch.confirmed_files)
    try:
        return await run_in_subprocess(compile_catalog, stored, stream=batch.take_files())
    except (SubprocessFailed, RuntimeError) as error:
        # No file counts as read, but `status` must say why the notes grow old.
        is_crash = isinstance(error, SubprocessFailed)
        reason = f"The process that parses the notes {error if is_crash else 'failed'}."
        if not is_crash:
            log.error("%s", error)
        failed = Freshness(head.freshness.synced, {"the new files": reason}, datetime.now(UTC))
        await catalogs.publish(Head(head.version, head.builder, failed), {}, {}, None)
        raise Unavailable(reason) from None


def _changelogs_are_read(downloader: Downloader, failures: dict[str, str]) -> bool:
    """Those of the maintained minors, where news appears. No other file makes the notes fresher."""
    changelogs = [file for file in downloader.wanted if CHANGELOGS.file(file.name)]
    existing = [file for file in changelogs if file.name in downloader.stored or not file.optional]
    maintained = [file for file in existing if not file.rest] or existing[:1]
    is_any_stored = any(file.name in downloader.stored for file in existing)
    return is_any_stored and not any(file.name in failures for file in maintained)


async def stored_listings(catalogs: CatalogStore) -> list[Listing]:
    parsed = [unpack(blob, ParsedFile) for blob in (await catalogs.read_parsed_files(_LISTINGS)).values()]
    return [file for file in parsed if isinstance(file, Listing)]


async def _fetched_listings(files: dict[str, bytes]) -> list[Listing]:
    parsed = []
    for name in files.keys() & _LISTINGS:
        with suppress(Unreadable):  # The compiler reads it again, and reports that.
            parsed.append(await asyncio.to_thread(parse_file, name, files[name]))
    return [file for file in parsed if isinstance(file, Listing)]
