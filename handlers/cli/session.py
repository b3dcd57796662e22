"""What every command of the command line needs: a context to run in, and a way to print."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Annotated

import typer
from rich.console import Console

from bot.commands.command import Command, Result
from bot.commands.context import Context
from bot.errors import BadInput, Unavailable
from bot.model.source import Freshness
from bot.render.answer import Answer
from bot.render.terminal import to_markdown, to_terminal
from bot.settings import Settings, load_settings
from bot.store.catalogs import read_head
from bot.store.connection import Store, open_store
from bot.sync.loader import CatalogLoader
from bot.text import printable

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

LOOKUPS = frozenset({"search", "show", "release", "fixed", "status"})  # The verbs that do not wait for references.


class NothingStored(Unavailable):
    """Upstream gave no notes, and none were cached."""


def load_context(up_to_date: bool = False, lookup: bool = False) -> Context:
    """The current generation, after a sync if the store is empty or, with `up_to_date`, if one is due.

    A `lookup` needs only the notes, and does not wait for the references. Redis is let go of before this returns.
    """

    async def load() -> Context:
        settings = load_settings()
        async with checked_store(settings) as store:
            head = await read_head(store)
            if head.freshness.loading and not lookup:
                await sync_with_progress(store, settings)
            elif head.version and up_to_date:
                await sync_with_progress(store, settings, settings.sync_interval)
            return await context_from(store, settings, lookup)

    return asyncio.run(load())


@asynccontextmanager
async def checked_store(settings: Settings) -> AsyncIterator[Store]:
    async with open_store(settings) as store:
        await store.check_schema()
        yield store


async def context_from(store: Store, settings: Settings, lookup: bool = False) -> Context:
    loader = CatalogLoader(store, settings.data_dir, serving=False)
    await loader.refresh()
    if loader.snapshot is None:
        await sync_with_progress(store, settings, notes_suffice=lookup)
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
    store: Store, settings: Settings, interval: float | None = None, notes_suffice: bool = False
) -> None:
    # Imported here, since most calls find the store filled.
    from rich.progress import Progress

    from bot.sources.fetch import open_origin
    from bot.sync.run import sync

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Syncing", total=None)
        stages: set[str] = set()

        def show(stage: str, done: int, total: int) -> None:
            nonlocal task
            if stage not in stages:
                stages.add(stage)
                bar.remove_task(task)
                task = bar.add_task(stage, total=None)
                if not console.is_terminal:
                    warn(f"{stage}…")
            bar.update(task, completed=done, total=total or None)

        async with open_origin(settings.mirror_address, github_token=settings.github_token) as origin:
            await sync(store, origin, show, interval, notes_suffice)


def run_verb(verb: Command, rest: str, as_json: bool, as_markdown: bool = False) -> None:
    if as_json and as_markdown:
        raise BadInput("Choose one of --json and --markdown.")
    context = load_context(lookup=verb.name in LOOKUPS)

    async def run() -> None:
        if found := await verb.run(rest, context):
            print_result(Result.of(found), as_json, as_markdown)

    asyncio.run(run())


def print_result(result: Result, as_json: bool, as_markdown: bool = False) -> None:
    if as_json:
        for document in result.json():
            print_json(document)
    elif as_markdown:
        sys.stdout.write(to_markdown(result.answer()))
    else:
        print_answer(result.answer())


def print_answer(answer: Answer) -> None:
    console = Console(highlight=False, emoji=False)
    console.print(to_terminal(answer, console.is_terminal), soft_wrap=not console.is_terminal)


def print_json(value: object) -> None:
    """On one line, in ASCII, so that no control character of a note reaches a terminal."""
    sys.stdout.write(json.dumps(value) + "\n")


def warn(text: str) -> None:
    sys.stderr.write(printable(text) + "\n")
