"""Saving upstream to a folder, for sites that cannot reach it."""

import asyncio
import os
import secrets
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot.errors import BadInput, Unreadable
from bot.model.source import ParsedFile, SourceState
from bot.sources.fetch import FetchError, Origin, fetch_wanted
from bot.sources.guards import CACHED_FOR, guard_project_notes, guard_support_table
from bot.sources.polling import Listing, Wanted, first_round, later_round, lines_round, second_round
from bot.sources.table import Round, file_named, parse_file

_AT_ONCE = 4


@dataclass
class MirrorReport:
    saved: int = 0
    unchanged: int = 0
    failures: dict[str, str] = field(default_factory=dict)  # The reason, by the file's name.


async def save_mirror(origin: Origin, folder: Path) -> MirrorReport:
    """A file is replaced in one step, and only by one that reads well. Nothing is ever deleted."""
    try:
        await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{folder} cannot be used as a folder ({error.strerror}).") from None
    copier, found = _Copier(origin, folder), origin.names()
    first = first_round(origin.live, found)
    contents = await asyncio.gather(*map(copier.fetch, first))
    for files in (second_round, later_round):
        await asyncio.gather(*map(copier.copy, files(copier.listings, found + copier.copied, datetime.now(UTC).date())))
    await asyncio.gather(*map(copier.copy, lines_round(copier.listings, datetime.now(UTC).date())))
    # The listings go last, so that a bot that syncs meanwhile is not sent to files that are yet to come.
    for source, content in zip(first, contents, strict=True):
        await copier.save(source.name, content)
    return copier.report


class _Copier:
    def __init__(self, origin: Origin, folder: Path) -> None:
        self.report = MirrorReport()
        self.listings: list[Listing] = []
        self.copied: list[str] = []
        self._origin = origin
        self._folder = folder
        self._slots = asyncio.Semaphore(_AT_ONCE)

    async def copy(self, source: Wanted) -> None:
        async with self._slots:
            await self.save(source.name, await self.fetch(source))

    async def fetch(self, source: Wanted) -> bytes | None:
        """The content to save, if there is any."""
        name, fault = source.name, None
        lists = file_named(name).source.lists
        parsed: ParsedFile | None
        old = await asyncio.to_thread(_existing, self._folder / name)
        try:
            if self._origin.live and await asyncio.to_thread(_is_resting, source, self._folder / name, old):
                self.report.unchanged += 1
                self._remember(name, await asyncio.to_thread(_parse_if_possible, name, old) if lists else None)
                return None
            new = (await fetch_wanted(self._origin, source, SourceState())).content or b""
            parsed, fault = await asyncio.to_thread(_judge, name, self._folder / name, old, new, self._origin.live)
        except (FetchError, Unreadable) as error:
            may_be_absent = source.may_go or (old is None and source.optional)
            if may_be_absent and isinstance(error, FetchError) and error.absent:
                return None
            new, parsed, fault = None, await asyncio.to_thread(_parse_if_possible, name, old), str(error)
        if parsed:
            self._remember(name, parsed)
        if fault:
            self.report.failures[name] = fault
        elif new == old:
            self.report.unchanged += 1
        return None if new == old else new

    def _remember(self, name: str, parsed: ParsedFile | None) -> None:
        self.copied.append(name)
        if isinstance(parsed, Listing):
            self.listings.append(parsed)

    async def save(self, name: str, content: bytes | None) -> None:
        if content is None:
            return
        try:
            await asyncio.to_thread(_replace, self._folder / name, content)
        except OSError as error:
            self.report.failures[name] = f"it cannot be written ({error.strerror})"
        else:
            self.report.saved += 1


def _is_resting(file: Wanted, path: Path, old: bytes | None) -> bool:
    """Whether a good copy is recent enough, so that a run after a throttled one gets further."""
    source = file_named(file.name).source
    if old is None or source.round is Round.FIRST or _age(path) >= file.rest:
        return False
    parsed = _parse_if_possible(file.name, old)
    return parsed is not None and source.guard(None, parsed)[1] is None


def _age(path: Path) -> timedelta:
    return timedelta(seconds=abs(time.time() - path.stat().st_mtime))


def _judge(name: str, path: Path, old: bytes | None, new: bytes, live: bool) -> tuple[ParsedFile, str | None]:
    """Raises Unreadable if the old file is the better one. A first copy that is cut off is better than none."""
    parsed = parse_file(name, new)
    before = _parse_if_possible(name, old) if old != new else None
    source = file_named(name).source
    if before and source.missing_release and (missing := source.missing_release(before, parsed)):
        if live and _age(path) < CACHED_FOR:
            raise Unreadable(missing.warning)
        return parsed, None
    _, fault = source.guard(before, parsed)
    if old and before:
        # Cut-off YAML and Markdown still parse. The guards of projects' pages already know a cut from an edit.
        cut_off = (
            source.guard not in (guard_support_table, guard_project_notes) and old.startswith(new) and parsed != before
        )
        if fault or cut_off:
            raise Unreadable("it seems to be cut off, so the earlier copy is kept")
    return parsed, fault


def _parse_if_possible(name: str, content: bytes | None) -> ParsedFile | None:
    try:
        return parse_file(name, content) if content else None
    except Unreadable:
        return None


def _existing(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
