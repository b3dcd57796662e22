"""Does version V have change C? Every command, filter and warning asks here."""

from bisect import bisect_left, bisect_right
from typing import Literal

from bot.catalog.coverage import covered
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.version import Version

Presence = Literal["yes", "no", "unknown"]


def has(catalog: Catalog, version: Version, change: Change) -> Presence:
    if _is_in(version, change):
        return "yes"
    minors = [release.minor for release in change.releases]
    if version.prerelease and version.minor in change.reverted and version >= change.releases[0]:
        return "unknown"  # It depends on which pre-release had the revert.
    if version.minor in minors:
        return "no"  # It reached this line later, or was reverted.
    if minors[0] > version.minor and covered(catalog, version):
        return "no"
    if set(minors) <= set(change.reverted) and minors[0] < version.minor:
        return "no"  # It never shipped.
    return "unknown"


def first_with(catalog: Catalog, minor: int, change: Change) -> Version | None:
    """The first final release of that line that is known to have the change; a pre-release if it has no final."""
    candidates = [Version(minor), *(release.final for release in change.releases if release.minor == minor)]
    first = next((version for version in candidates if _is_in(version, change)), None)
    newest = catalog.notes_up_to.get(minor)
    if first and newest and newest.prerelease:
        return next((release for release in (*change.releases, newest) if release.minor == minor), None)
    return first


def brings(catalog: Catalog, start: Version, target: Version) -> list[Change]:
    """Whatever the target has and the start is not known to have, in the catalog's order."""
    oldest = min(start.minor, target.minor)
    return [
        change
        for change in catalog.changes
        if change.releases[-1].minor >= oldest
        and change.releases[0].minor <= target.minor
        and _is_in(target, change)
        and not _is_in(start, change)
    ]


def undone_at(catalog: Catalog, version: Version, change: Change) -> bool:
    """Whether the whole of a note had stopped holding by that version."""
    undone = change.undone
    if undone is None or undone.partly:
        return False
    if undone.how != "reversed" or undone.by is None:
        return has(catalog, version, change) != "yes"  # A patch may carry what the `.0` dropped.
    return has(catalog, version, catalog.by_id[undone.by.id]) == "yes"


def changes_between(catalog: Catalog, first: Version, last: Version) -> list[Change]:
    """The changes with a note under those releases or between them, without repeats."""
    begin = bisect_left(catalog.releases, first, key=lambda release: release.version)
    end = bisect_right(catalog.releases, last, key=lambda release: release.version)
    found = {}
    for release in catalog.releases[begin:end]:
        for change in catalog.by_release[release.version]:
            found[change.id] = change
    return list(found.values())


def _is_in(version: Version, change: Change) -> bool:
    """A version inherits what an earlier `.0` shipped, but of the patches only those of its own line."""
    for release in change.releases:
        if release > version:
            break
        if release.patch == 0 and release.minor in change.reverted:
            continue
        if release.patch == 0 or release.minor == version.minor:
            return True
    return False


def shipped_in(catalog: Catalog, release: Version) -> list[Change]:
    """A release's changes. A `.0` has those of its pre-releases too, since its own section omits some."""
    found = {change.id: change for change in catalog.by_release.get(release, ())}
    if not release.prerelease:
        for other, changes in catalog.by_release.items():
            if other.prerelease and other.final == release:
                found |= {change.id: change for change in changes if release.minor not in change.reverted}
    return list(found.values())
