"""Reading upstream into Redis, one process at a time."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from bot.errors import Unavailable, Unreadable
from bot.model.packing import unpack
from bot.model.source import Freshness, Reading
from bot.sources.fetch import Origin
from bot.sources.polling import Listing, first_round, later_round, second_round
from bot.sources.table import CHANGELOGS, SOURCES, read_source
from bot.store import catalogs
from bot.store.catalogs import Head
from bot.store.connection import Store, StoreError
from bot.sync.compiler_child import CompileResult, Work, builder_version, parser_version
from bot.sync.compiler_parent import compile_apart
from bot.sync.downloads import Batch, Downloader, Progress

_SOON = 60
_PATIENCE = 5  # Seconds for which new notes wait for the later files: about what building twice would cost.
_LISTINGS = [source.name for source in SOURCES if source.lists]


def _quiet(stage: str, done: int, total: int) -> None:
    pass


def is_due(head: Head, interval: float, now: datetime) -> bool:
    """Sooner than the interval if there are no notes yet, if other code built them, or if a sync ended half-way."""
    if head.freshness.attempted is None or head.freshness.loading:
        return True
    usable = head.version is not None and head.builder == builder_version()
    return abs((now - head.freshness.attempted).total_seconds()) >= (interval if usable else min(interval, _SOON))


async def sync(
    store: Store,
    origin: Origin,
    progress: Progress = _quiet,
    interval: float | None = None,
    notes_suffice: bool = False,
) -> None:
    """Waits for its turn. With an `interval`, it instead does nothing if a sync is running or is not yet due.

    With `notes_suffice` it returns as soon as any notes are stored, and leaves slow references to the next sync.
    """
    token = secrets.token_hex(8)
    while not await catalogs.take_lease(store, token):
        head = await catalogs.read_head(store)
        if interval is not None or (notes_suffice and head.version and head.builder == builder_version()):
            return
        progress("Waiting for another sync", 0, 0)
        await asyncio.sleep(0.2)
    async with _holding(store, token):
        await store.check_schema()
        head = await catalogs.read_head(store)
        if interval is None or is_due(head, interval, datetime.now(UTC)):
            states, stored = await catalogs.read_states(store), await catalogs.parsed_file_names(store)
            harvest = Downloader(origin, states, stored, parser_version(), head.freshness.attempted, progress)
            await _sync(store, token, head, harvest, notes_suffice)


@asynccontextmanager
async def _holding(store: Store, token: str) -> AsyncIterator[None]:
    async def renew() -> None:
        while True:
            await asyncio.sleep(catalogs.LEASE / 5)
            with suppress(StoreError):
                await catalogs.renew_lease(store, token)

    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        renewing.cancel()
        with suppress(StoreError):
            await catalogs.renew_lease(store, token, 0)


async def _sync(store: Store, token: str, head: Head, harvest: Downloader, notes_suffice: bool) -> None:
    found, today = harvest.origin.names(), datetime.now(UTC).date()
    known, first = [*found, *harvest.stored], first_round(harvest.origin.live, found)
    listings = await _stored_listings(store)
    # All rounds share one allowance of requests, so it is dealt out before the first, by the stored listings.
    expected = [*first, *second_round(listings, known, today), *later_round(listings, known, today)]
    resting = harvest.resting(expected)

    batch = await harvest.gather(first, resting)
    listings += await _fetched_listings(batch.files)
    batch.add(await harvest.gather(second_round(listings, known, today), resting))
    last = later_round(listings, [*known, *batch.files], today)
    later = asyncio.create_task(harvest.gather(last, resting))
    try:
        await asyncio.wait([later], timeout=_PATIENCE)
        if batch.files and not later.done():
            head = await _publish(store, token, head, harvest, batch, loading=harvest.unanswered(last))
            if notes_suffice and head.version:
                return
            batch = Batch()
        batch.add(await later)
    finally:
        later.cancel()
        await asyncio.wait([later])
    await _publish(store, token, head, harvest, batch, loading=False)


async def _publish(store: Store, token: str, head: Head, harvest: Downloader, batch: Batch, loading: bool) -> Head:
    result = CompileResult({}, {}, None)
    if batch.files or (head.version and head.builder != builder_version()):
        harvest.progress("Reading the notes", 0, 0)
        stored = await catalogs.read_parsed_files(store, await catalogs.parsed_file_names(store))
        ledger = await catalogs.read_ledger(store)
        try:
            result = await compile_apart(Work(batch.files, stored, ledger, batch.edited, frozenset(batch.believed)))
        except Unavailable as error:  # No file counts as read, but `status` must say why the notes grow old.
            failed = Freshness(head.freshness.synced, {"the new files": str(error)}, datetime.now(UTC))
            await catalogs.publish(
                store, token, states={}, readings={}, generation=None, builder=head.builder, freshness=failed
            )
            raise
    now = datetime.now(UTC)
    for name, fault in result.faults.items():
        doubted = now if name in result.doubted and name not in batch.outdated else None
        batch.states[name] = replace(batch.states[name], fault=fault, doubted=doubted)
    harvest.states |= batch.states
    harvest.stored |= result.readings.keys()

    states = {file.name: harvest.states[file.name] for file in harvest.wanted if file.name in harvest.states}
    failures = {name: why for name, state in states.items() if (why := state.error or state.fault)}
    generation = result.generation.version if result.generation else head.version
    synced = head.freshness.synced
    # With none to go by, a part of the changelogs dates the data, so that it can grow old.
    if generation and _changelogs_are_read(harvest, failures if synced else {}):
        synced = now
    head = Head(generation, builder_version(), Freshness(synced, failures, now, loading))
    await catalogs.publish(
        store, token, states=batch.states, readings=result.readings, generation=result.generation,
        builder=head.builder, freshness=head.freshness,
    )  # fmt: skip
    return head


def _changelogs_are_read(harvest: Downloader, failures: dict[str, str]) -> bool:
    """Those of the maintained minors, where news appears. No other file makes the notes fresher."""
    changelogs = [file for file in harvest.wanted if CHANGELOGS.file(file.name)]
    existing = [file for file in changelogs if file.name in harvest.stored or not file.optional]
    maintained = [file for file in existing if not file.rest] or existing[:1]
    is_any_stored = any(file.name in harvest.stored for file in existing)
    return is_any_stored and not any(file.name in failures for file in maintained)


async def _stored_listings(store: Store) -> list[Listing]:
    readings = [unpack(blob, Reading) for blob in (await catalogs.read_parsed_files(store, _LISTINGS)).values()]
    return [reading for reading in readings if isinstance(reading, Listing)]


async def _fetched_listings(files: dict[str, bytes]) -> list[Listing]:
    readings = []
    for name in files.keys() & _LISTINGS:
        with suppress(Unreadable):  # The compiler reads it again, and reports that.
            readings.append(await asyncio.to_thread(read_source, name, files[name]))
    return [reading for reading in readings if isinstance(reading, Listing)]
