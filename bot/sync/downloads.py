"""Fetching the files of one sync, and telling which of them have changed.

Which files upstream itself is asked for again now, so that GitHub gets under 30 requests in any hour.
"""

import asyncio
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from math import ceil

from msgspec.structs import replace

from bot.model.source import SourceState
from bot.sources.fetch import FetchError, Origin, fetch_wanted, is_github
from bot.sources.guards import CACHED_FOR
from bot.sources.polling import Wanted
from bot.sources.table import DAILY, file_named, live_address

_HOUR = timedelta(hours=1)
_MOST_AN_HOUR = 29
_FEWEST_RECHECKS = 4  # An hour. Without it, a short sync interval would leave nothing for the daily files.


def due_now(
    wanted: Sequence[Wanted], states: Mapping[str, SourceState], parser: int, now: datetime, last_sync: datetime | None
) -> set[str]:
    """Whatever is asked for at every sync, or has not been answered yet, and then the most overdue that fit."""
    due: set[str] = set()
    overdue: dict[Wanted, float] = {}
    every_sync = spent = 0
    for file in wanted:
        state, counted = states.get(file.name, SourceState()), is_github(live_address(file.name, file.indexed))
        if state.asked is None or state.awaits(parser) or state.doubted or not file.rest:
            due.add(file.name)
            every_sync += counted and not file.rest
            continue
        waited = abs(now - state.asked)
        if counted and waited < _HOUR:
            spent += _requests(file)
        elif waited >= _rest(file, state):
            overdue[file] = waited / _rest(file, state)
    syncs_an_hour = ceil(_HOUR / max(now - last_sync, timedelta(seconds=1))) if last_sync else 1
    left = max(_MOST_AN_HOUR - every_sync * syncs_an_hour, _FEWEST_RECHECKS) - spent
    for file in sorted(overdue, key=overdue.__getitem__, reverse=True):
        if is_github(live_address(file.name, file.indexed)):
            left -= _requests(file)
            if left < 0:
                continue
        due.add(file.name)
    return due


def _rest(file: Wanted, state: SourceState) -> timedelta:
    if state.error or state.fault:
        return min(file.rest, _HOUR)
    return file.rest if state.digest else min(file.rest, DAILY.finished)  # One that is absent may yet appear.


def _requests(file: Wanted) -> int:
    return 2 if file.otherwise else 1


Progress = Callable[[str, int, int], None]  # What is being done, and how many steps of how many are done.


@dataclass
class Batch:
    """What is to be published together."""

    states: dict[str, SourceState] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # Those that need parsing.
    edited: bool = False  # Whether a file of notes has changed.
    believed: set[str] = field(default_factory=set)  # No cache can be why one of these lacks a release.
    outdated: set[str] = field(default_factory=set)  # They are dated before the copy that was last read.

    def add(self, other: "Batch") -> None:
        self.states |= other.states
        self.files |= other.files
        self.edited |= other.edited
        self.believed |= other.believed
        self.outdated |= other.outdated
        other.files.clear()  # So that each can be let go of once it is parsed.


@dataclass
class Downloader:
    origin: Origin
    states: dict[str, SourceState]  # As they are stored.
    stored: set[str]  # The files that have a reading.
    parser: int
    last_sync: datetime | None
    progress: Progress
    wanted: list[Wanted] = field(default_factory=list)
    _done: int = 0

    def resting(self, wanted: list[Wanted]) -> set[str]:
        """Those that this sync leaves alone."""
        if not self.origin.live:
            return set()
        return {file.name for file in wanted} - due_now(
            wanted, self.states, self.parser, datetime.now(UTC), self.last_sync
        )

    def unanswered(self, wanted: list[Wanted]) -> bool:
        """Whether upstream has yet to say anything of one of them, to this code."""
        return any(self.states.get(file.name, SourceState()).awaits(self.parser) for file in wanted)

    async def gather(self, wanted: list[Wanted], resting: set[str]) -> Batch:
        self.wanted += wanted
        batch = Batch()
        await asyncio.gather(*(self._poll(file, file.name not in resting, batch) for file in wanted))
        return batch

    async def _poll(self, file: Wanted, due: bool, batch: Batch) -> None:
        state, now = self.states.get(file.name, SourceState()), datetime.now(UTC)
        if due and not (state.retry_at and now < state.retry_at):
            batch.states[file.name] = replace(await self._fetch(file, state, now, batch), asked=now)
        self._done += 1
        self.progress("Fetching", self._done, len(self.wanted))

    async def _fetch(self, file: Wanted, state: SourceState, now: datetime, batch: Batch) -> SourceState:
        again = state.doubted is not None and now - state.doubted >= CACHED_FOR
        current = state.parser == self.parser and not again
        try:
            fetched = await fetch_wanted(self.origin, file, state if current else SourceState())
        except FetchError as error:
            if error.absent and file.optional and file.name not in self.stored:
                return SourceState(parser=self.parser, checked=now)
            return replace(state, error=str(error), retry_at=error.retry_at, absent=error.absent)
        answered = replace(
            state, etag=fetched.etag, modified=fetched.modified, checked=now, error=None, retry_at=None, absent=False
        )
        if fetched.content is None:
            return answered
        digest = hashlib.sha256(fetched.content).hexdigest()[:32]
        if current and digest == state.digest:
            return answered
        batch.files[file.name] = fetched.content
        batch.edited |= digest != state.digest and file_named(file.name).source.notes
        if _is_earlier(fetched.modified, state.modified):
            batch.outdated.add(file.name)
        elif not self.origin.live or (again and digest == state.digest):
            batch.believed.add(file.name)
        return replace(answered, digest=digest, parser=self.parser, fault=None, doubted=None)


def _is_earlier(modified: str | None, than: str | None) -> bool:
    try:
        return parsedate_to_datetime(modified or "") < parsedate_to_datetime(than or "")
    except (ValueError, TypeError):
        return False
