"""What every command of the command line needs: a context to run in, and a way to print."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from bot.commands.command import Command, Lookup, Result, with_data_age
from bot.commands.context import Context
from bot.errors import BadInput, Unavailable
from bot.model.source import Freshness
from bot.model.version import parse_version, split_range
from bot.render.answer import Answer
from bot.render.terminal import to_markdown, to_terminal
from bot.settings import Settings, load_settings
from bot.store.catalogs import read_head
from bot.store.connection import Store, StoreError, describe, open_store
from bot.sync.loader import CatalogLoader
from bot.sync.refresh import plan_refresh
from bot.text import ago, printable

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# These answer from the notes alone, so they do not wait while a first sync fetches the references.
NEED_ONLY_NOTES = frozenset({"search", "show", "release", "fixed", "status"})


class NothingStored(Unavailable):
    """Upstream gave no notes, and none were cached."""


def load_context(words: str = "", *, only_notes: bool = False, refresh: bool = True, as_a_bot: bool = False) -> Context:
    """The catalog, after a sync if there is none, if it is old, or if upstream now has a source that it lacks.

    The versions among `words` tell which sources matter. `as_a_bot` syncs as often as a serving process would.
    Redis is let go of before this returns.
    """

    async def load() -> Context:
        settings = load_settings()
        async with checked_store(settings) as store:
            head = await read_head(store)
            if head.freshness.loading and not only_notes:
                await sync_with_progress(store, settings)
            elif head.version and as_a_bot:
                await sync_with_progress(store, settings, interval=settings.sync_interval)
            elif head.version and refresh:
                await _refresh(store, settings, _first_minor(words, only_notes))
            return await context_from(store, settings, only_notes)

    context = asyncio.run(load())
    synced = context.freshness.synced
    if refresh and synced and context.freshness.is_stale(context.now):
        warn(f"Warning: upstream could not be read, so this answer uses data from {ago(synced, context.now)}.")
    return context


def _first_minor(words: str, only_notes: bool) -> int | None:
    minors = [typed.version.minor for word in split_range(words) if (typed := parse_version(word))]
    return min(minors, default=None if only_notes else 0)


async def _refresh(store: Store, settings: Settings, first_minor: int | None) -> None:
    try:
        plan = await plan_refresh(store, settings, first_minor, datetime.now(UTC))
        if plan.sync:
            await sync_with_progress(store, settings, ask_for=plan.new_files)
    except (Unavailable, StoreError) as error:  # What is stored still answers, and names its own gaps.
        warn(f"Warning: the data was not refreshed. {describe(error) if isinstance(error, StoreError) else error}")


@asynccontextmanager
async def checked_store(settings: Settings) -> AsyncIterator[Store]:
    async with open_store(settings) as store:
        await store.check_schema()
        yield store


async def context_from(store: Store, settings: Settings, only_notes: bool = False) -> Context:
    loader = CatalogLoader(store, settings.data_dir, serving=False)
    await loader.refresh()
    if loader.snapshot is None:
        await sync_with_progress(store, settings, notes_suffice=only_notes)
        await loader.refresh()
    if loader.snapshot is None:
        raise nothing_stored(settings, loader.freshness)
    if loader.freshness.loading:
        warn("The references, KEPs and calendars are not all loaded yet. `k8snotes sync` finishes that.")
    return Context(loader.snapshot, loader.freshness, datetime.now(UTC), outage=store.outage())


def nothing_stored(settings: Settings, freshness: Freshness) -> NothingStored:
    name, reason = next(iter(freshness.failures.items()), ("it", "no notes were found"))
    mend = "Check K8SNOTES_MIRROR" if settings.mirror else "Set K8SNOTES_MIRROR to a local copy"
    return NothingStored(f"No release notes are stored, and upstream cannot be read ({name}: {reason}). {mend}.")


async def sync_with_progress(
    store: Store,
    settings: Settings,
    notes_suffice: bool = False,
    ask_for: Sequence[str] = (),
    interval: float | None = None,
) -> None:
    # Imported here, since most calls find the store filled.
    from bot.sources.fetch import open_origin
    from bot.sync.run import sync

    with progress_bar("Syncing", log_stages=True) as show:
        async with open_origin(settings.mirror_address, github_token=settings.github_token) as origin:
            await sync(store, origin, show, interval, notes_suffice, ask_for)


@contextmanager
def progress_bar(title: str, log_stages: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function that takes a stage and its steps done and in all. `log_stages` serves where no bar shows."""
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


def run_lookup(command: Command, rest: str, as_json: bool, as_markdown: bool = False) -> None:
    if as_json and as_markdown:
        raise BadInput("Choose one of --json and --markdown.")
    # `status` tells how the stored data stands, so it leaves that as it is.
    context = load_context(rest, only_notes=command.name in NEED_ONLY_NOTES, refresh=command.name != "status")

    async def run() -> None:
        if found := await command.run(rest, context):
            result = Result.of(found)
            if isinstance(command, Lookup):
                result = with_data_age(result, context)
            print_result(result, as_json, as_markdown)

    asyncio.run(run())


def print_result(result: Result, as_json: bool, as_markdown: bool = False) -> None:
    if as_json:
        for document in result.json():
            print_json(document)
    elif as_markdown:
        sys.stdout.write(to_markdown(result.answer()))
    else:
        print_answer(result.answer())


def print_either(answer: Answer, document: object, as_json: bool) -> None:
    if as_json:
        print_json(document)
    else:
        print_answer(answer)


def print_answer(answer: Answer) -> None:
    console = Console(highlight=False, emoji=False)
    console.print(to_terminal(answer, console.is_terminal), soft_wrap=not console.is_terminal)


def print_json(value: object) -> None:
    """On one line, in ASCII, so that no control character of a note reaches a terminal."""
    sys.stdout.write(json.dumps(value) + "\n")


def warn(text: str) -> None:
    sys.stderr.write(printable(text) + "\n")
