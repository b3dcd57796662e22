"""Which minors upstream still supports, and until when."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date

from msgspec.structs import replace

from bot.model.catalog import Catalog
from bot.model.support import Calendar, Schedule, Support
from bot.model.version import Version, parse_version

_SUPPORTED_AT_ONCE = 3
_UPSTREAM = "kubernetes"
_PRODUCTS = {"EKS": "amazon-eks", "GKE": "google-kubernetes-engine", "AKS": "azure-kubernetes-service"}


def merge_support(schedules: Iterable[Schedule], calendars: Mapping[str, Calendar] = {}) -> tuple[Support, ...]:
    """One entry for each minor, oldest first. Where the sources differ, the later date or patch is the newer fact.

    The calendar is second-hand, so its date counts only where the schedule has none.
    """
    accounts: dict[int, list[Support]] = {}
    for line in (*(line for schedule in schedules for line in schedule.lines), *_lines(calendars.get(_UPSTREAM))):
        accounts.setdefault(line.minor, []).append(line)
    return tuple(_merged(lines) for _, lines in sorted(accounts.items()))


def _lines(calendar: Calendar | None) -> Iterator[Support]:
    for cycle in calendar.cycles if calendar else ():
        if line := parse_version(cycle.name):
            minor, latest = line.version.minor, parse_version(cycle.latest)
            patch = latest.version if latest and latest.version.minor == minor else None
            yield Support(minor, cycle.end, patch, from_calendar=True)


def _merged(lines: list[Support]) -> Support:
    dated = [line for line in lines if line.end_of_life]
    best = max(dated, key=lambda line: (not line.from_calendar, line.end_of_life), default=Support(lines[0].minor))
    return replace(best, newest_patch=max((line.newest_patch for line in lines if line.newest_patch), default=None))


def calendar_of(catalog: Catalog, provider: str | None) -> Calendar | None:
    """The provider's or, with none, upstream's."""
    return catalog.calendars.get(_PRODUCTS.get(provider, "") if provider else _UPSTREAM)


def end_of_life(catalog: Catalog, minor: int) -> date | None:
    return next((line.end_of_life for line in catalog.support if line.minor == minor), None)


def newest_patch(catalog: Catalog, minor: int) -> Version | None:
    """The newest release of that line that any source names, whether or not its notes were read."""
    named = [catalog.newest.get(minor), *(line.newest_patch for line in catalog.support if line.minor == minor)]
    named += (fixed for cve in catalog.cves for fixed in cve.fixed if fixed.minor == minor and fixed.patch)
    return max((version for version in named if version), default=None)


def supported_minors(catalog: Catalog, today: date) -> list[int]:
    """The released minors that have not reached their end of life, oldest first.

    A minor newer than the schedule is supported. With no schedule, the newest three are, as is upstream's policy.
    """
    released = [minor for minor, newest in catalog.newest.items() if not newest.prerelease]
    dates = {line.minor: line.end_of_life for line in catalog.support if line.end_of_life}
    if not dates:
        return released[-_SUPPORTED_AT_ONCE:]
    ended = max((minor for minor, day in dates.items() if day <= today), default=min(dates) - 1)
    return [minor for minor in released if minor > ended]
