"""What every command of the command line needs: a context to run in, and a way to print.

With no `REDIS_URL`, a lookup keeps its catalog in the data folder, and starts no Redis.
"""

import asyncio
import gc
import json
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.commands.command import Command, Lookup, Result, with_data_age
from bot.commands.context import Context, StoredChannel
from bot.data_settings import DataSettings, load_data_settings
from bot.errors import BadInput, Failure, Unavailable
from bot.model.source import Freshness
from bot.model.version import parse_version, split_range
from bot.render.answer import Answer
from bot.render.terminal import to_markdown, to_terminal, to_text, with_section_commands
from bot.store.catalog_folder import CatalogFolder
from bot.store.catalog_store import CatalogStore
from bot.store.outages import is_running, last_outage
from bot.sync.refresh import plan_refresh
from bot.sync.snapshot import INDEXES, Snapshot, load_snapshot
from bot.text import ago, printable

if TYPE_CHECKING:
    from bot.store.connection import Store

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Everything = Annotated[bool, typer.Option("--all", help="Print every section, and not only the opening.")]

# These answer from the notes alone, so they do not wait while a first sync fetches the references.
NEED_ONLY_NOTES = frozenset({"search", "show", "release", "fixed", "status"})


class NothingStored(Unavailable):
    """Upstream gave no notes, and none were cached."""


def load_context(
    words: str = "",
    *,
    only_notes: bool = False,
    refresh: bool = True,
    sync_interval: float | None = None,
    read_env_file: bool = True,
) -> Context:
    """The catalog, after a sync if there is none, if it is old, or if upstream now has a source that it lacks.

    The versions among `words` tell which sources matter. With `sync_interval`, it syncs as a serving process does.
    Redis is let go of before this returns.
    """

    async def load() -> Context:
        settings = load_data_settings(read_env_file)
        # Whoever asks how the data stands, beside a running bot, means that bot's data.
        asks_about_bot = not refresh and is_running(settings.data_dir / "redis")
        async with open_catalogs(settings, in_redis=asks_about_bot) as catalogs:
            head = await catalogs.read_head()
            if head.version and sync_interval:
                await sync_with_progress(catalogs, settings, interval=sync_interval)
            elif refresh:
                await bring_up_to_date(catalogs, settings, words, only_notes)
            return await read_context(catalogs, settings, only_notes)

    # The catalog lives as long as the process, so the collector need not walk it, now or at the exit.
    gc.disable()
    try:
        context = asyncio.run(load())
        gc.freeze()
    finally:
        gc.enable()
    if refresh:
        _warn_if_stale(context)
    return context


def _warn_if_stale(context: Context) -> None:
    synced = context.freshness.synced
    if synced and context.freshness.is_stale(context.now):
        warn(f"Warning: upstream could not be read, so this answer uses data from {ago(synced, context.now)}.")


def run_in_channel(
    answer: Callable[[Context], Awaitable[None]], channel: str | None, team: str | None, words: str
) -> None:
    if channel is None:
        raise BadInput("--team goes with --channel.")

    async def run() -> None:
        settings = load_data_settings()
        async with checked_store(settings) as store:
            await answer(await _channel_context(store, settings, channel, team, words))

    asyncio.run(run())


async def _channel_context(
    store: "Store", settings: DataSettings, channel: str, team: str | None, words: str
) -> Context:
    """With that channel's clusters and the bot's own catalog, so that the answer is the one that Slack gets."""
    from bot.store.catalogs import RedisCatalogs
    from bot.store.watches import visible_watches
    from handlers.cli.workspace import watching_workspace

    team = team or await watching_workspace(store, channel) or ""
    own, shared = await visible_watches(store, team, channel)
    if not own:
        warn(f"Warning: no cluster is watched in {channel}.")
    versions = [str(watch.version) for watch in own]
    await bring_up_to_date(RedisCatalogs(store), settings, " ".join([words, *versions]))
    context = await context_from(store, settings)
    _warn_if_stale(context)
    return replace(context, watches=own, shared_watches=shared, terminal_channel=StoredChannel(store, team, channel))


@asynccontextmanager
async def open_catalogs(settings: DataSettings, in_redis: bool = False) -> AsyncIterator[CatalogStore]:
    """Those at `REDIS_URL`, or else in the data folder. `in_redis` takes the private Redis for the folder."""
    if not (settings.redis_url or in_redis):
        yield _catalog_folder(settings.data_dir)
        return
    from bot.store.catalogs import RedisCatalogs

    async with checked_store(settings) as store:
        yield RedisCatalogs(store)


@cache
def _catalog_folder(data_dir: Path) -> CatalogFolder:
    """One for the whole process, since it remembers what a read-only folder could not take."""
    return CatalogFolder(data_dir, warn)


async def bring_up_to_date(
    catalogs: CatalogStore, settings: DataSettings, words: str, only_notes: bool = False
) -> None:
    """Finishes a sync that ended half-way, or else syncs if that would change an answer about those words."""
    head = await catalogs.read_head()
    if head.freshness.loading and not only_notes:
        await sync_with_progress(catalogs, settings)
    elif head.version:
        await _refresh(catalogs, settings, _first_minor(words, only_notes))


def _first_minor(words: str, only_notes: bool) -> int | None:
    minors = [typed.version.minor for word in split_range(words) if (typed := parse_version(word))]
    return min(minors, default=None if only_notes else 0)


async def _refresh(catalogs: CatalogStore, settings: DataSettings, first_minor: int | None) -> None:
    try:
        plan = await plan_refresh(catalogs, settings, first_minor, datetime.now(UTC))
        if plan.sync:
            await sync_with_progress(catalogs, settings, ask_for=plan.new_files)
    except Exception as error:  # What is stored still answers, and names its own gaps.
        reason = failure_message(error)
        if reason is None:
            raise
        warn(f"Warning: the data was not refreshed. {reason}")


def failure_message(error: Exception) -> str | None:
    """What to tell the user. None if the error is a fault of k8snotes itself."""
    if isinstance(error, Failure):
        return str(error)
    from bot.store.connection import StoreError, describe

    return describe(error) if isinstance(error, StoreError) else None


@asynccontextmanager
async def checked_store(settings: DataSettings) -> AsyncIterator["Store"]:
    """For users' data. With no `REDIS_URL`, this starts the private Redis."""
    from bot.store.connection import open_store

    async with open_store(settings) as store:
        await store.check_schema()
        yield store


async def context_from(store: "Store", settings: DataSettings) -> Context:
    """With the bot's own catalog, whose ledger the records of its channels refer to."""
    from bot.store.catalogs import RedisCatalogs

    return await read_context(RedisCatalogs(store), settings)


async def read_context(
    catalogs: CatalogStore, settings: DataSettings, only_notes: bool = False, loaded: Snapshot | None = None
) -> Context:
    """It syncs only if no usable catalog is stored. `loaded` is used again if it is still the current version."""

    async def current() -> tuple[Snapshot | None, Freshness]:
        head = await catalogs.read_head()
        if loaded and loaded.version == head.version:
            return loaded, head.freshness
        packed = await catalogs.read_packed()
        return (load_snapshot(packed, settings.data_dir / INDEXES) if packed else None), head.freshness

    snapshot, freshness = await current()
    if snapshot is None:
        await sync_with_progress(catalogs, settings, notes_suffice=only_notes)
        snapshot, freshness = await current()
    if snapshot is None:
        raise nothing_stored(settings, freshness)
    if freshness.loading:
        warn("The references, KEPs and calendars are not all loaded yet. `k8snotes sync` finishes that.")
    outage = None if settings.redis_url else last_outage(settings.data_dir)
    return Context(snapshot, freshness, datetime.now(UTC), outage=outage)


def nothing_stored(settings: DataSettings, freshness: Freshness) -> NothingStored:
    name, reason = next(iter(freshness.failures.items()), ("it", "no notes were found"))
    mend = "Check K8SNOTES_MIRROR" if settings.mirror else "Set K8SNOTES_MIRROR to a local copy"
    return NothingStored(f"No release notes are stored, and upstream cannot be read ({name}: {reason}). {mend}.")


async def sync_with_progress(
    catalogs: CatalogStore,
    settings: DataSettings,
    notes_suffice: bool = False,
    ask_for: Sequence[str] = (),
    interval: float | None = None,
) -> None:
    # Imported here, since most calls find the store filled.
    from bot.sources.fetch import open_origin
    from bot.sync.run import sync

    with progress_bar("Syncing", log_stages=True) as show:
        async with open_origin(settings.mirror, github_token=settings.github_token) as origin:
            await sync(catalogs, origin, show, interval, notes_suffice, ask_for)


@contextmanager
def progress_bar(title: str, log_stages: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function that takes a stage and its steps done and in all. `log_stages` serves where no bar shows."""
    from rich.console import Console
    from rich.progress import Progress

    console, stages = Console(stderr=True), set()
    with Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)

        def show(stage: str, done: int, total: int) -> None:
            nonlocal task
            if stage not in stages:
                stages.add(stage)
                bar.remove_task(task)  # A task that has had a total cannot lose it again.
                task = bar.add_task(stage, total=None)
                if log_stages and not console.is_terminal:
                    warn(f"{stage}…")
            bar.update(task, completed=done, total=total or None)

        yield show


def read_input(name: str, limit: int) -> bytes:
    """A file, or standard input for `-`, up to one byte past the limit: that is enough to refuse it."""
    if name == "-":
        return sys.stdin.buffer.read(limit + 1) if sys.stdin else b""
    with Path(name).open("rb") as file:
        return file.read(limit + 1)


def run_lookup(
    command: Command,
    rest: str,
    as_json: bool,
    as_markdown: bool = False,
    channel: str | None = None,
    team: str | None = None,
    everything: bool = False,
) -> None:
    if as_json and as_markdown:
        raise BadInput("Choose one of --json and --markdown.")

    async def answer(context: Context) -> None:
        context = with_extent(context, everything, is_document=as_json or as_markdown)
        if found := await command.run(rest, context):
            result = Result.of(found)
            if isinstance(command, Lookup):
                result = with_data_age(result, context)
            print_result(result, as_json, as_markdown, channel)

    if channel or team:
        run_in_channel(answer, channel, team, rest)
        return
    # `status` tells how the stored data stands, so it leaves that as it is.
    context = load_context(rest, only_notes=command.name in NEED_ONLY_NOTES, refresh=command.name != "status")
    asyncio.run(answer(context))


def with_extent(context: Context, everything: bool, is_document: bool) -> Context:
    """Someone at a terminal gets a report's opening, while JSON and Markdown have every section."""
    if everything:
        return replace(context, extent="all")
    return replace(context, extent="ticket" if is_document else "opening")


def print_result(result: Result, as_json: bool, as_markdown: bool = False, channel: str | None = None) -> None:
    if as_json:
        for document in result.json():
            print_json(document)
    elif as_markdown:
        sys.stdout.write(to_markdown(result.answer()))
    else:
        print_answer(with_section_commands(result.answer(), f" --channel {channel}" if channel else ""))


def print_either(answer: Answer, document: object, as_json: bool) -> None:
    if as_json:
        print_json(document)
    else:
        print_answer(answer)


def print_answer(answer: Answer) -> None:
    if (sys.stdout and sys.stdout.isatty()) or os.environ.get("FORCE_COLOR"):
        from rich.console import Console

        Console(highlight=False, emoji=False).print(to_terminal(answer))
    else:
        print(to_text(answer), end="")  # noqa: T201  (Unlike `sys.stdout`, it copes with a closed output.)


def print_json(value: object) -> None:
    """On one line, in ASCII, so that no control character of a note reaches a terminal."""
    sys.stdout.write(json.dumps(value) + "\n")


def warn(text: str) -> None:
    sys.stderr.write(printable(text) + "\n")
