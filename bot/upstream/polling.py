"""Which files a sync asks for, and how often."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from bot.model.source import ChangelogListing, NotesIndex
from bot.model.support import Schedule
from bot.model.version import Version
from bot.upstream import layout

_RARELY = timedelta(days=7)
_DAILY = timedelta(days=1)
_MAINTAINED_LINES = 5  # Three supported, one in development, and one in its last weeks.
_RECENT_RELEASES = 2


@dataclass(frozen=True, slots=True)
class Wanted:
    name: str
    optional: bool = False  # Never having seen it is a gap in coverage, not a failure.
    rest: timedelta = timedelta()  # How long upstream itself is left alone after it answered.
    indexed: str = ""


def first_round(live: bool, found: Iterable[str]) -> list[Wanted]:
    """The files that name the others, and the website's."""
    return [
        Wanted(layout.LISTING, optional=any(found)),
        *(Wanted(name, optional=not live) for name in (layout.INDEX, *layout.WEBSITE)),
    ]


def second_round(
    listings: Iterable[ChangelogListing | NotesIndex | Schedule], known: Iterable[str], today: date
) -> list[Wanted]:
    """Changelogs, gate lists and JSON notes. `known` names files that were seen before or lie in the mirror."""
    listed: set[int] = set()
    addresses: dict[str, str] = {}
    ends: dict[int, date] = {}
    for listing in listings:
        if isinstance(listing, ChangelogListing):
            listed.update(listing.minors)
        elif isinstance(listing, NotesIndex):
            addresses |= listing.addresses
        else:
            ends |= {line.minor: line.end_of_life for line in listing.lines if line.end_of_life}
    releases = sorted(map(Version.parse, addresses), reverse=True)
    seen = {layout.minor_of(name) for name in known if name.startswith("changelogs/")}
    minors = {minor for minor in listed | seen | {release.minor for release in releases} if minor and minor >= 2}

    def rest(minor: int) -> timedelta:
        # Upstream sometimes ships one more patch after a line's end of life.
        over = ends[minor] + timedelta(days=60) < today if minor in ends else minor <= max(minors) - _MAINTAINED_LINES
        return _RARELY if over else timedelta()

    # A new minor's changelog may come before any listing names it.
    wanted = [Wanted(layout.changelog_name(max(minors) + 1), True)] if minors else []
    for minor in sorted(minors, reverse=True):
        wanted.append(Wanted(layout.changelog_name(minor), minor not in listed, rest(minor)))
        if minor >= layout.FIRST_GATE_LIST:
            wanted.append(Wanted(layout.gates_name(minor), True, rest(minor)))
        for age, release in enumerate(release for release in releases if release.minor == minor):
            settled = _DAILY if age >= _RECENT_RELEASES else timedelta()
            name = str(release)
            wanted.append(Wanted(layout.notes_name(name), False, max(rest(minor), settled), addresses[name]))
    return wanted
