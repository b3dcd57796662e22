"""Each project's release lines: when their support ends, and which patch is the newest."""

from collections.abc import Iterable, Sequence
from datetime import date

from msgspec.structs import replace

from bot.model.catalog import Catalog
from bot.model.projects import KUBERNETES, PROJECTS
from bot.model.support import Calendar, ReleaseLine, ScheduledMinor
from bot.model.version import Version, minor_name, parse_version

_SUPPORTED_AT_ONCE = 3  # Upstream's policy is to maintain the newest three minors.


def with_release_lines(catalog: Catalog, schedule: Sequence[ScheduledMinor], calendars: Iterable[Calendar]) -> Catalog:
    """Adds the lines of every project to a catalog that already has its releases and CVEs."""
    by_product = {calendar.product: calendar.lines for calendar in calendars}
    lines = {}
    for project in PROJECTS:
        if project.calendar in by_product:
            url = project.calendar_url
            lines[project.id] = tuple(replace(line, calendar_url=url) for line in by_product[project.calendar])
    with_calendars = tuple(lines)
    lines[KUBERNETES.id] = _kubernetes_lines(catalog, schedule, lines.get(KUBERNETES.id, ()))
    return replace(catalog, release_lines=lines, calendars=with_calendars)


def _kubernetes_lines(
    catalog: Catalog, schedule: Sequence[ScheduledMinor], calendar: Sequence[ReleaseLine]
) -> tuple[ReleaseLine, ...]:
    """Joins what all the sources say of each minor. Where they differ, the later date or patch is the newer fact."""
    lines = {typed.version.minor: line for line in calendar if (typed := parse_version(line.name))}
    patches = list(catalog.notes_up_to.values())
    patches += (row.newest_patch for row in schedule if row.newest_patch)
    patches += (typed.version for line in calendar if (typed := parse_version(line.latest)))
    for cve in catalog.cves:
        patches += (fixed for fixed in cve.fixed if fixed.patch)

    joined = []
    minors = {*lines, *(row.minor for row in schedule), *(patch.minor for patch in patches)}
    for minor in sorted(minors, reverse=True):
        latest = max((patch for patch in patches if patch.minor == minor), default="")
        line = replace(lines.get(minor, ReleaseLine(minor_name(minor))), latest=str(latest))
        # The calendar is second-hand, so its date counts only where the schedule has none.
        if ends := [row.end_of_life for row in schedule if row.minor == minor and row.end_of_life]:
            line = replace(line, end_of_life=max(ends), calendar_url=None)
        for row in schedule:
            if row.minor == minor:
                line = replace(line, dates=line.dates | row.dates, planned=line.planned + row.planned)
        joined.append(line)
    return tuple(joined)


def newest_patch(catalog: Catalog, minor: int) -> Version | None:
    """The newest release of a Kubernetes minor that any source names, whether or not its notes were read."""
    line = catalog.release_line(KUBERNETES, minor_name(minor))
    return Version.parse(line.latest) if line and line.latest else None


def ends_of_life(catalog: Catalog) -> dict[int, date]:
    """Upstream's end of life for each Kubernetes minor that has one."""
    ends = {}
    for line in catalog.release_lines.get(KUBERNETES.id, ()):
        if line.end_of_life and (typed := parse_version(line.name)):
            ends[typed.version.minor] = line.end_of_life
    return ends


def supported_minors(catalog: Catalog, today: date) -> list[int]:
    """The released minors that have not reached their end of life, oldest first.

    A minor that is newer than the schedule counts as supported.
    """
    released = [minor for minor, newest in catalog.notes_up_to.items() if not newest.prerelease]
    ends = ends_of_life(catalog)
    if not ends:
        return released[-_SUPPORTED_AT_ONCE:]
    last_ended = max((minor for minor, day in ends.items() if day <= today), default=min(ends) - 1)
    return [minor for minor in released if minor > last_ended]
