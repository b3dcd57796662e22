"""The releases to run on the way to a target, since no minor may be skipped."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.catalog.bugs import (
    Bug,
    began_in,
    is_cosmetic,
    is_serious,
    is_set_off_by_upgrade,
    nearest_fix,
    predates_bug,
    worst_bugs_first,
)
from bot.catalog.cves import cve_verdict
from bot.catalog.presence import changes_between, has
from bot.catalog.support import newest_patch
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.version import Version


class Hop(NamedTuple):
    version: Version  # The newest patch of a minor on the way, or the target itself.
    at_least: Version  # From this patch on, the line has no known serious bug that is new to the cluster.
    reasons: list[Bug]  # The worst first.
    read_to: Version | None  # The newest release of the line whose notes were read; None without its changelog.


def plan_route(catalog: Catalog, start: Version, target: Version, matters: Callable[[Change], bool]) -> list[Hop]:
    """The last hop is the target. `matters` leaves out bugs that cannot touch this cluster."""
    stops = [newest_patch(catalog, minor) or Version(minor) for minor in range(start.minor + 1, target.minor)]
    return [_hop(catalog, start, stop, matters) for stop in [*stops, target]]


def _hop(catalog: Catalog, start: Version, stop: Version, matters: Callable[[Change], bool]) -> Hop:
    read = [r.version for r in catalog.releases if r.version.minor == stop.minor and r.origin == "changelog"]
    lowest = start if start.minor == stop.minor else min(Version(stop.minor), stop)
    reasons = {bug.change.id: bug for bug in _lost_cve_fixes(catalog, start, stop.minor)}
    for change in changes_between(catalog, Version(stop.minor, 1), read[-1]) if read else ():
        if harms_cluster(change) and matters(change) and _is_new_bug(catalog, change, start):
            fixed = nearest_fix(catalog, change, stop)
            if fixed and fixed > lowest and _reaches(change, stop, fixed):
                reasons[change.id] = Bug(change, began_in(change, fixed), fixed)
    # With no notes, nothing vouches for a patch before the stop.
    at_least = max([lowest if read else stop, *(bug.fixed for bug in reasons.values() if bug.fixed)])
    return Hop(stop, at_least, worst_bugs_first(list(reasons.values())), read[-1] if read else None)


def harms_cluster(change: Change) -> bool:
    """kubectl's version is chosen apart from the cluster's, so its bugs rule out no patch."""
    serious = is_serious(change) or is_set_off_by_upgrade(change)
    return serious and not is_cosmetic(change) and change.analysis.components != ("kubectl",)


def _lost_cve_fixes(catalog: Catalog, start: Version, minor: int) -> Iterator[Bug]:
    """An advisory names the fixed patch of every line, even one whose notes are missing."""
    notes = [change for change in catalog.changes if change.cves] if minor > start.minor else []
    for cve in catalog.cves:
        fixed = next((fixed for fixed in cve.fixed if fixed.minor == minor and fixed.patch), None)
        if fixed and cve_verdict(cve, start).answer == "yes":
            fixes = [note for note in notes if cve.id in note.analysis.fixed_cves]
            if fixes:  # The advisory says most, and otherwise the latest note does.
                yield Bug(max(reversed(fixes), key=lambda note: note.advisory), fixed=fixed)


def _is_new_bug(catalog: Catalog, change: Change, start: Version) -> bool:
    """Whether the start is free of the bug, as it has the fix or is older, or as only an upgrade sets it off."""
    if has(catalog, start, change) == "yes" or (is_set_off_by_upgrade(change) and not change.analysis.introduced_in):
        return True
    if change.analysis.introduced_in:
        return predates_bug(start, change)
    return change.analysis.regression and all(release.minor != start.minor for release in change.releases)


def _reaches(change: Change, stop: Version, fixed: Version) -> bool:
    """A regression that begins in a patch after the stop is no reason to go further."""
    since = began_in(change, fixed)
    return since is None or since <= stop
