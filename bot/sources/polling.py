"""Which files a sync asks for, and how often."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import zip_longest

from bot.model import layout
from bot.model.source import ChangelogListing, NotesIndex
from bot.model.support import Calendar, Schedule
from bot.model.version import ProjectVersion, Version, parse_project_version
from bot.sources.table import CHANGELOGS, DAILY, HOURLY, SOURCES, File, Round, Source, file_named

Listing = ChangelogListing | NotesIndex | Schedule | Calendar

_MAINTAINED_LINES = 5  # Three supported, one in development, and one in its last weeks.
_LAST_PATCH_GRACE = timedelta(days=60)  # Upstream sometimes ships one more patch after a line's end of life.
_RECENT_RELEASES = 2
_PROJECT_LINES = 10  # Of a project with a page for each line. That is over two years of Argo CD.


@dataclass(frozen=True, slots=True)
class Wanted:
    name: str
    optional: bool = False  # Never having seen it is a gap in coverage, not a failure.
    rest: timedelta = timedelta()  # How long to wait before asking upstream for it again.
    indexed: str = ""  # The address that upstream's index of release notes gives for it.
    otherwise: str = ""  # A second address to try if upstream has no such file.
    may_go: bool = False  # Upstream deletes such files in time, and the stored copy then stays good.


def first_round(live: bool, found: Iterable[str]) -> list[Wanted]:
    """The files that name the others, and the website's."""
    unlisted = any(found)
    return [
        Wanted(source.name, unlisted if source.name == layout.LISTING else not live, source.often.maintained)
        for source in SOURCES
        if source.round is Round.FIRST
    ]


def second_round(listings: Iterable[Listing], known: Iterable[str], today: date) -> list[Wanted]:
    """Changelogs, gate lists and JSON notes. `known` names files that were seen before or lie in the mirror."""
    known_minors = _KnownMinors(listings, known, today)
    # A new minor's changelog may come before any listing names it.
    next_minor = [
        Wanted(File(CHANGELOGS, minor + 1).name, True, HOURLY.maintained) for minor in known_minors.minors[:1]
    ]
    return next_minor + known_minors.wanted(Round.NOTES)


def later_round(listings: Iterable[Listing], known: Iterable[str], today: date) -> list[Wanted]:
    """The references, KEPs, calendars and other projects' files. None is wanted until some minor is known."""
    known_minors = _KnownMinors(listings, known, today)
    return known_minors.wanted(Round.LATER) if known_minors.minors else []


def lines_round(listings: Iterable[Listing], today: date) -> list[Wanted]:
    """The pages that some projects keep for each of their lines. Of two copies of a calendar, the later counts."""
    calendars = {listing.product: listing for listing in listings if isinstance(listing, Calendar)}
    wanted = []
    for source in SOURCES:
        if source.round is not Round.LINES or source.project is None or source.project.calendar not in calendars:
            continue
        for file, has_ended in _files_by_line(source, calendars[source.project.calendar], today):
            rest = source.often.finished if has_ended else source.often.maintained
            wanted.append(Wanted(file.name, True, rest, may_go=has_ended))
    return wanted


def _files_by_line(source: Source, calendar: Calendar, today: date) -> Iterator[tuple[File, bool]]:
    """Each line's file, newest first, and whether the line has ended."""
    ended = {}
    for line in calendar.lines:
        if version := parse_project_version(line.name):
            ended[version.without_patch] = line.ended or (line.end_of_life or date.max) < today
    lines = sorted(ended, reverse=True)
    notes, count = source.notes_page, _PROJECT_LINES
    if lines and notes and not notes.has_drafts:  # A release's notes may come before the calendar lists it.
        major, minor = lines[0].numbers
        lines, count = [ProjectVersion((major, minor + 1)), *lines], count + 1
    oldest = parse_project_version(notes.line) if notes else None
    for version, previous in zip_longest(lines[:count], lines[1 : count + 1]):
        if (previous or "{previous}" not in source.name) and not (oldest and version < oldest):
            yield File(source, line=str(version), previous=str(previous or "")), ended.get(version, False)


def samples(listings: Sequence[Listing], known: Sequence[str], today: date) -> list[list[Wanted]]:
    """The files of one source from each of the mirror's folders, newest first, beyond those of the first round."""
    by_source: dict[str, list[Wanted]] = {}
    for file in (*second_round(listings, known, today), *later_round(listings, known, today)):
        by_source.setdefault(file_named(file.name).source.name, []).append(file)
    by_folder: dict[str, list[Wanted]] = {}
    for source in SOURCES:
        if source.name in by_source:
            by_folder.setdefault(source.folder, by_source[source.name])
    return list(by_folder.values())


class _KnownMinors:
    """The minors that exist, newest first, and what the listings say of each."""

    def __init__(self, listings: Iterable[Listing], known: Iterable[str], today: date) -> None:
        self._listed: set[int] = set()
        self._addresses: dict[str, str] = {}
        ends: dict[int, date | None] = {}
        for listing in listings:
            if isinstance(listing, ChangelogListing):
                self._listed.update(listing.minors)
            elif isinstance(listing, NotesIndex):
                self._addresses = listing.addresses
            elif isinstance(listing, Schedule):
                ends |= {line.minor: line.end_of_life or ends.get(line.minor) for line in listing.lines}
        self._releases = sorted(map(Version.parse, self._addresses), reverse=True)
        seen = {file.minor for file in map(CHANGELOGS.file, known) if file}
        named = self._listed | seen | {release.minor for release in self._releases}
        self.minors = sorted((minor for minor in named if minor and minor >= 2), reverse=True)
        self._newest = max([*ends, *(each.minor for each in self._releases if not each.prerelease)], default=None)
        self._finished = set()  # The minors that get no more patches.
        for minor in self.minors[1:]:
            end = ends.get(minor)
            if (end and end + _LAST_PATCH_GRACE < today) or (not end and minor <= self.minors[0] - _MAINTAINED_LINES):
                self._finished.add(minor)

    def wanted(self, which: Round) -> list[Wanted]:
        """Kubernetes' own files first, and of those the newest, since a sync may be throttled at any point."""
        sources = [source for source in SOURCES if source.round is which]
        single = {each: Wanted(each.name, True, each.often.maintained) for each in sources if "{" not in each.name}
        found = [file for source, file in single.items() if source.project is None]
        for minor in self.minors:
            for source in sources:
                if minor >= source.since:
                    found += self._files(source, minor)
        return found + [file for source, file in single.items() if source.project]

    def _files(self, source: Source, minor: int) -> Iterable[Wanted]:
        rest = source.often.finished if minor in self._finished else source.often.maintained
        if "{minor}" in source.name:
            promised = source is CHANGELOGS and minor in self._listed
            otherwise = source.newest if minor == self._newest else ""
            yield Wanted(File(source, minor).name, not promised, rest, otherwise=otherwise)
        if "{release}" in source.name:
            for age, release in enumerate(each for each in self._releases if each.minor == minor):
                settled = rest if age < _RECENT_RELEASES else max(rest, DAILY.maintained)
                yield Wanted(File(source, minor, release).name, False, settled, self._addresses[str(release)])
