"""Fetching the files of one sync: which to ask for now, and which of them have changed."""

import asyncio
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from math import ceil

from msgspec.structs import replace

from bot.model.source import SourceState
from bot.sources.fetch import FetchError, Origin, fetch_wanted, is_github
from bot.sources.guards import CACHED_FOR
from bot.sources.polling import Wanted
from bot.sources.table import DAILY, file_named, is_core, live_address

Progress = Callable[[str, int, int], None]  # What is being done, and how many steps of how many are done.

_HOUR = timedelta(hours=1)
_GITHUB_REQUESTS_AN_HOUR = 29  # Under half of what GitHub allows without a token.
_FEWEST_RECHECKS_AN_HOUR = 4  # Or a short sync interval would leave no requests for the daily files.


def due_now(
    wanted: Sequence[Wanted], states: Mapping[str, SourceState], parser: int, now: datetime, last_sync: datetime | None
) -> set[str]:
    """The files to ask upstream itself for: those that cannot wait, then the most overdue that GitHub has room for."""
    due: set[str] = set()
    lateness: dict[Wanted, float] = {}
    requests_each_sync = requests_this_hour = 0
    for file in wanted:
        state = states.get(file.name, SourceState())
        if state.asked is None or _is_awaited(file, state, parser) or state.doubted or not file.rest:
            due.add(file.name)
            if _github_requests(file) and not file.rest:
                requests_each_sync += 1
            continue
        waited = abs(now - state.asked)
        if _github_requests(file) and waited < _HOUR:
            requests_this_hour += _github_requests(file)
        elif waited >= _interval(file, state):
            lateness[file] = waited / _interval(file, state)

    syncs_an_hour = ceil(_HOUR / max(now - last_sync, timedelta(seconds=1))) if last_sync else 1
    rechecks = max(_GITHUB_REQUESTS_AN_HOUR - requests_each_sync * syncs_an_hour, _FEWEST_RECHECKS_AN_HOUR)
    requests_left = rechecks - requests_this_hour
    for file in sorted(lateness, key=lambda file: -lateness[file]):
        requests_left -= _github_requests(file)
        if requests_left >= 0 or not _github_requests(file):
            due.add(file.name)
    return due


def _is_awaited(file: Wanted, state: SourceState, parser: int) -> bool:
    """Another project's host may be blocked for good, and asking it at every sync would slow each one."""
    is_unreachable = state.error and not state.retry_at and not is_core(file.name)
    return state.awaits(parser) and not is_unreachable


def _interval(file: Wanted, state: SourceState) -> timedelta:
    # Another project's page that has moved or changed its form stays so, and must not use up core's requests.
    is_lasting = not is_core(file.name) and (state.absent or not state.error)
    if (state.error or state.fault) and not is_lasting:
        return min(file.rest, _HOUR)
    is_settled = state.digest and not (state.error or state.fault)
    return file.rest if is_settled else min(file.rest, DAILY.finished)  # One that is absent may yet appear.


def _github_requests(file: Wanted) -> int:
    if not is_github(live_address(file.name, file.indexed)):
        return 0
    return 2 if file.otherwise else 1


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


@dataclass
class Batch:
    """What is to be published together."""

    states: dict[str, SourceState] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # Those that need parsing.
    notes_edited: bool = False
    # Files from a mirror, or fetched twice ten minutes apart with the same content.
    # A release missing from one of these was really withdrawn.
    confirmed_files: set[str] = field(default_factory=set)
    outdated_files: set[str] = field(default_factory=set)  # These are dated before the copy that was last read.

    def add(self, other: "Batch") -> None:
        self.states |= other.states
        self.files |= other.files
        self.notes_edited |= other.notes_edited
        self.confirmed_files |= other.confirmed_files
        self.outdated_files |= other.outdated_files
        other.files.clear()  # So that each can be let go of once it is parsed.

    def take_files(self) -> Iterator[tuple[str, bytes]]:
        """Lets go of each file as it is taken, so that this process and the parser never both hold all of them."""
        while self.files:
            yield self.files.popitem()


@dataclass
class Downloader:
    origin: Origin
    states: dict[str, SourceState]  # As they are stored.
    stored: set[str]  # The files that were ever parsed with success.
    parser: int
    last_sync: datetime | None
    progress: Progress
    wanted: list[Wanted] = field(default_factory=list)
    _done: int = 0

    def not_due(self, wanted: list[Wanted]) -> set[str]:
        """The files that this sync leaves alone. A mirror has no limit, so it is asked for all."""
        if not self.origin.live:
            return set()
        due = due_now(wanted, self.states, self.parser, datetime.now(UTC), self.last_sync)
        return {file.name for file in wanted} - due

    def unanswered(self, wanted: list[Wanted]) -> bool:
        """Whether upstream has yet to answer about one of them since the parsers changed."""
        return any(_is_awaited(file, self.states.get(file.name, SourceState()), self.parser) for file in wanted)

    async def fetch_all(self, wanted: list[Wanted], skipped: set[str]) -> Batch:
        self.wanted += wanted
        batch = Batch()
        await asyncio.gather(*(self._poll(file, file.name not in skipped, batch) for file in wanted))
        return batch

    async def _poll(self, file: Wanted, due: bool, batch: Batch) -> None:
        state, now = self.states.get(file.name, SourceState()), datetime.now(UTC)
        if due and not (state.retry_at and now < state.retry_at):
            batch.states[file.name] = replace(await self._fetch(file, state, now, batch), asked=now)
        self._done += 1
        self.progress("Fetching", self._done, len(self.wanted))

    async def _fetch(self, file: Wanted, state: SourceState, now: datetime, batch: Batch) -> SourceState:
        is_second_look = state.doubted is not None and now - state.doubted >= CACHED_FOR
        is_parsed = state.parser == self.parser and not is_second_look
        try:
            fetched = await fetch_wanted(self.origin, file, state if is_parsed else SourceState())
        except FetchError as error:
            if error.absent and file.optional and (file.may_go or file.name not in self.stored):
                return SourceState(parser=self.parser, checked=now)
            return replace(state, error=str(error), retry_at=error.retry_at, absent=error.absent)
        answered = replace(
            state, etag=fetched.etag, modified=fetched.modified, checked=now, error=None, retry_at=None, absent=False
        )
        if fetched.content is None:
            return answered
        digest = digest_of(fetched.content)
        if is_parsed and digest == state.digest:
            return answered
        batch.files[file.name] = fetched.content
        batch.notes_edited |= digest != state.digest and file_named(file.name).source.notes
        if _is_earlier(fetched.modified, state.modified):
            batch.outdated_files.add(file.name)
        elif not self.origin.live or (is_second_look and digest == state.digest):
            batch.confirmed_files.add(file.name)
        return replace(answered, digest=digest, parser=self.parser, fault=None, doubted=None)


def _is_earlier(modified: str | None, than: str | None) -> bool:
    try:
        return parsedate_to_datetime(modified or "") < parsedate_to_datetime(than or "")
    except (ValueError, TypeError):
        return False
