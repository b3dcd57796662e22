"""What upstream's files are parsed into, and how the last attempt to fetch each one went."""

from datetime import datetime, timedelta

from msgspec import Struct

from bot.model.change import Changelog, ReleaseNotes
from bot.model.compatibility import ChartIndex, SupportTable
from bot.model.lifecycle import DeprecationGuide, GateList
from bot.model.project_notes import NotesFile
from bot.model.reference import KepList, ReferenceFile
from bot.model.support import Calendar, CveFeed, Schedule


class ChangelogListing(Struct, frozen=True, tag=True):
    minors: tuple[int, ...]


class NotesIndex(Struct, frozen=True, tag=True):
    addresses: dict[str, str]  # By release name, without its `v`.
    withdrawn: tuple[str, ...] = ()  # The releases that the index used to name.


ParsedFile = (
    ChangelogListing
    | NotesIndex
    | Changelog
    | ReleaseNotes
    | GateList
    | DeprecationGuide
    | Schedule
    | CveFeed
    | ReferenceFile
    | KepList
    | Calendar
    | SupportTable
    | ChartIndex
    | NotesFile
)


class SourceState(Struct, frozen=True, omit_defaults=True):
    """What is remembered of one upstream file between syncs."""

    digest: str = ""  # Of the content that was last read; empty if none ever was.
    parser: int = 0  # The checksum of the code that parsed it.
    fault: str | None = None  # What was wrong with that content.
    etag: str | None = None
    modified: str | None = None
    checked: datetime | None = None  # The last time that upstream answered with or about its content.
    error: str | None = None  # Why the last attempt to fetch it failed.
    retry_at: datetime | None = None  # From upstream's `Retry-After`.
    asked: datetime | None = None  # The last attempt to fetch it.
    doubted: datetime | None = None  # When it came without a release that may have been withdrawn.
    absent: bool = False  # That error was upstream saying that it has no such file.

    def awaits(self, parser: int) -> bool:
        """Whether the file must be fetched again, because other code than this parsed it."""
        return self.parser != parser and not self.absent


class Freshness(Struct, frozen=True):
    """How far the stored data can be trusted to be current."""

    synced: datetime | None = None  # The last sync that read every maintained minor's changelog.
    failures: dict[str, str] = {}  # The reason, by the source's name in the mirror layout.
    attempted: datetime | None = None  # The last sync, however it went.
    loading: bool = False  # The notes are in, and references, KEPs or calendars are still to come.
    # As `failures`, for the files of add-ons and nodes. Their pages change without notice, and fail no sync.
    project_failures: dict[str, str] = {}

    @property
    def all_failures(self) -> dict[str, str]:
        return self.failures | self.project_failures

    def is_stale(self, now: datetime) -> bool:
        return self.synced is not None and now - self.synced > timedelta(days=1)
