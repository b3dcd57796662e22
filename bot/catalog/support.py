"""Which minors upstream still supports, and until when."""

from collections.abc import Iterable
from datetime import date

from bot.model.catalog import Catalog
from bot.model.support import Schedule, Support
from bot.model.version import Version

_SUPPORTED_AT_ONCE = 3


def merge_support(schedules: Iterable[Schedule]) -> tuple[Support, ...]:
    """One entry for each minor, oldest first. Where the two files differ, the later date or patch is the newer fact."""
    accounts: dict[int, list[Support]] = {}
    for schedule in schedules:
        for line in schedule.lines:
            accounts.setdefault(line.minor, []).append(line)
    return tuple(
        Support(
            minor,
            max((line.end_of_life for line in lines if line.end_of_life), default=None),
            max((line.newest_patch for line in lines if line.newest_patch), default=None),
        )
        for minor, lines in sorted(accounts.items())
    )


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
