"""The faults that a version is known to have, read backwards from the notes of their fixes.

The faults that a version has, known from the notes that fix them later.
"""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from bot.catalog.presence import first_with, has
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.version import Version
from bot.reports.tables import tables_of
from bot.reports.weights import fault_weight, is_harmless, names_failure

_FEW_BUGS = 10
_CITED_PR = re.compile(r"kubernetes/kubernetes/pull/(\d+)")
_PROMISED = re.compile(r"\b(?:fix|resolved|included)[\w ]{0,30}? (?:in|for) v?1\.(\d{1,2})\.(\d{1,3})\b")


class Bug(NamedTuple):
    change: Change  # Its fix, or upstream's "Known Issues" entry.
    since: Version | None = None  # The release that the note blames.
    fixed: Version | None = None  # On the same line if possible, else the nearest later release with the fix.


def faults_in(catalog: Catalog, version: Version) -> tuple[list[Bug], list[Bug]]:
    """Upstream's known issues and the regressions that the version has, and those that it may have, worst first."""
    certain, possible = _regressions_in(catalog, version)
    issues = _known_issues_in(catalog, version)
    promised = [fault for fault in issues if fault.fixed is None and _is_promised_by(fault.change, version)]
    certain += [fault for fault in issues if fault not in promised]
    return worst_bugs_first(certain), promised + worst_bugs_first(possible)


def bugs_in(catalog: Catalog, version: Version) -> tuple[list[Bug], list[Bug]]:
    """The other bugs that its line's later patches fix: those worth listing, and the lesser ones.

    An early patch has a hundred. All that name a failure are worth it, and the others only while the list is short.
    """
    bugs = worst_bugs_first([fault for fault in later_on_line(catalog, version) if is_plain_bug(fault.change)])
    bugs.sort(key=lambda fault: not names_failure(fault.change))
    listed = max(sum(names_failure(fault.change) for fault in bugs), _FEW_BUGS)
    return bugs[:listed], bugs[listed:]


def is_plain_bug(change: Change) -> bool:
    """One that blames no version and that no CVE covers. Those have lists of their own."""
    analysis = change.analysis
    if analysis.regression or analysis.introduced_in or change.cves or change.advisory or change.known_issue:
        return False
    if analysis.developer_only or analysis.chore:
        return False
    return bool(analysis.serious) or ("bug" in change.kinds and not is_harmless(change.text))


def _is_promised_by(issue: Change, version: Version) -> bool:
    """Whether the entry says that a patch up to this one will have the fix, which is no proof that it does."""
    named = (Version(int(minor), int(patch)) for minor, patch in _PROMISED.findall(issue.text))
    return any(issue.releases[0].final < patch <= version for patch in named)


def _regressions_in(catalog: Catalog, version: Version) -> tuple[list[Bug], list[Bug]]:
    certain, possible = [], []
    for change in tables_of(catalog).regressions:
        began = min(change.analysis.introduced_in, default=change.releases[0])
        if change.releases[-1] <= version or began.minor > version.minor:
            continue
        since, fixed = blamed(change, version), nearest_fix(catalog, change, version)
        # With no version blamed, only a fix on this very line shows that the line has the fault.
        if since is None and (change.analysis.introduced_in or fixed is None or fixed.minor != version.minor):
            continue
        answer = has(catalog, version, change)
        if answer == "no":
            certain.append(Bug(change, since, fixed))
        elif answer == "unknown":
            possible.append(Bug(change, since, fixed))
    return certain, possible


def _known_issues_in(catalog: Catalog, version: Version) -> list[Bug]:
    """Upstream's "Known Issues" of that line, but for those whose cited fix the version has."""
    faults = []
    for change in changes_between(catalog, Version(version.minor, 0, 0), version):
        if change.known_issue:
            cited = {*change.prs, *map(int, _CITED_PR.findall(change.text))}
            # A PR that shipped with the issue is its cause, not its fix.
            fixes = [
                fixed
                for pr in cited
                for fix in catalog.by_pr.get(pr, ())
                if not fix.known_issue and (fixed := nearest_fix(catalog, fix, version))
                if fixed > change.releases[0].final
            ]
            if not fixes or min(fixes) > version:
                faults.append(Bug(change, change.releases[0].final, min(fixes, default=None)))
    return faults


def later_on_line(catalog: Catalog, version: Version) -> list[Bug]:
    """Whatever later releases of the version's own line add to it."""
    later = changes_between(catalog, version, catalog.newest.get(version.minor, version))
    return [
        Bug(change, blamed(change, version), fixed)
        for change in later
        if not change.known_issue and has(catalog, version, change) == "no"
        if (fixed := first_with(catalog, version.minor, change))
    ]


def changes_between(catalog: Catalog, first: Version, last: Version) -> list[Change]:
    """The changes with a note under those releases or between them, without repeats."""
    begin = bisect_left(catalog.releases, first, key=lambda release: release.version)
    end = bisect_right(catalog.releases, last, key=lambda release: release.version)
    releases = [release.version for release in catalog.releases[begin:end]]
    return list({change.id: change for release in releases for change in catalog.by_release[release]}.values())


def blamed(change: Change, version: Version) -> Version | None:
    """Where the fault began, if that is at or before the version. A note may blame a patch of each line."""
    blames = change.analysis.introduced_in
    own = [blame for blame in blames if blame.minor == version.minor]
    return min((blame for blame in own or blames if blame <= version), default=None)


def nearest_fix(catalog: Catalog, change: Change, version: Version) -> Version | None:
    minors = dict.fromkeys(release.minor for release in change.releases if release.minor >= version.minor)
    return next((first for minor in minors if (first := first_with(catalog, minor, change))), None)


def is_serious(change: Change) -> bool:
    analysis = change.analysis
    return (
        bool(change.cves or change.advisory or analysis.serious or analysis.regression) and not analysis.developer_only
    )


def is_cosmetic(change: Change) -> bool:
    """A regression in a metric, a log line or a warning, which is no reason to avoid a patch."""
    return not (change.cves or change.advisory) and is_harmless(change.text)


def worst_bugs_first(faults: list[Bug]) -> list[Bug]:
    return sorted(faults, key=fault_weight, reverse=True)


def later_fixes(catalog: Catalog, target: Version) -> dict[str, Version]:
    """By change id, the first release after the target that has the fix."""
    later = (change for change in catalog.changes if change.releases[-1].final > target and _is_fix(change))
    return {change.id: fixed for change in later if (fixed := _fixed_in(catalog, target, change))}


def _is_fix(change: Change) -> bool:
    analysis = change.analysis
    return bool(analysis.regression or analysis.serious or "bug" in change.kinds) and not analysis.chore


def _fixed_in(catalog: Catalog, target: Version, change: Change) -> Version | None:
    """A patch of its own line shows that the target has the fault. Failing that, the note must blame it."""
    blames = change.analysis.introduced_in
    own = [blame for blame in blames if blame.minor == target.minor]
    if has(catalog, target, change) == "yes" or min(own or blames, default=target) > target:
        return None
    if patch := first_with(catalog, target.minor, change):
        return patch
    return next(release.final for release in change.releases if release.final > target) if blames else None
