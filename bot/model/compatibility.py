"""What projects publish about the Kubernetes minors that they run on, and about the versions of their charts."""

from collections.abc import Iterable, Sequence
from datetime import date

from msgspec import Struct

from bot.model.fingerprint import Fingerprint
from bot.model.version import MinorRange, ProjectVersion

Minors = tuple[MinorRange, ...]  # Oldest first. No two of them touch.


class SupportRow(Struct, frozen=True, omit_defaults=True):
    """What a project says of a release line, from one patch on. A row for a later patch takes over from there."""

    first: ProjectVersion  # Without a patch, it is the line's first release.
    fits: Minors  # The Kubernetes minors that the project supports or tests.
    url: str
    fails: Minors = ()  # The project says that these do not work, or they are below a floor that it states.
    expected: Minors = ()  # The project expects these to work, whether or not it tests them.
    last_line: ProjectVersion | None = None  # Set if the row stands for several lines.
    end_of_life: date | None = None

    def covers_line_of(self, version: ProjectVersion) -> bool:
        return self.first.without_patch <= version.without_patch <= (self.last_line or self.first).without_patch


class SupportTable(Struct, frozen=True, omit_defaults=True, tag=True):
    """One page's rows or, in a catalog, those of all a project's pages."""

    project: str
    rows: tuple[SupportRow, ...]  # Newest first.
    line: str = ""  # The line that the page belongs to, if each line has its own.
    by_minor: bool = False  # The page has a row for each Kubernetes minor, and says nothing of other minors.
    charts: dict[str, str] = {}  # As in `ChartIndex`. A key may be a chart's whole line, such as "4.8".
    unread: tuple[str, ...] = ()  # The cells that were not understood. Their rows are left out.
    fingerprint: Fingerprint = Fingerprint()


class ChartIndex(Struct, frozen=True, tag=True):
    """The part of a Helm repository's index that is about one project's chart."""

    project: str
    charts: dict[str, str]  # The program's version, by the chart's. Neither has a `v`.


def newest_first(rows: Sequence[SupportRow]) -> tuple[SupportRow, ...]:
    """Of two rows for one version, the first counts."""
    by_version = {row.first: row for row in reversed(rows)}
    return tuple(by_version[first] for first in sorted(by_version, reverse=True))


def includes(minors: Minors, minor: int) -> bool:
    return any(each.includes(minor) for each in minors)


def merged(ranges: Iterable[MinorRange]) -> Minors:
    """Sorts the ranges, and joins those that touch."""
    result: list[MinorRange] = []
    for each in sorted(ranges, key=lambda each: each.oldest):
        last = result[-1] if result else None
        if last is None or (last.newest is not None and each.oldest > last.newest + 1):
            result.append(each)
        elif last.newest is not None and (each.newest is None or each.newest > last.newest):
            result[-1] = MinorRange(last.oldest, each.newest)
    return tuple(result)


def below_floor(minors: Minors) -> Minors:
    """The minors that an open range rules out: up to 1.33 for `1.34+`. A closed one says only what was tried."""
    if len(minors) == 1 and minors[0].newest is None and minors[0].oldest > 0:
        return (MinorRange(0, minors[0].oldest - 1),)
    return ()
