"""Does this version have that bug? Upstream lists few bugs, so most are known only from the notes that fix them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bot.catalog.presence import Presence, changes_between, first_with, has
from bot.model.analysis import UNKNOWN_HARM
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.components import RunningComponent
from bot.model.version import Version

_OLD_BUG_PENALTY = 25  # It is no regression, so the cluster most likely lives with it already.
_SHORT_LIST = 10  # Bugs that name no failure are listed only while the list is shorter than this.
_CITED_PR = re.compile(r"kubernetes/kubernetes/pull/(\d+)")


class Bug(NamedTuple):
    change: Change  # Its fix, or upstream's "Known Issues" entry.
    since: Version | None = None  # The release in which the note says that it began.
    fixed: Version | None = None  # On the same line if possible, else the nearest later release with the fix.
    on: tuple[RunningComponent, ...] = ()  # What has it in a scanned cluster, unless that is just the control plane.


def has_bug(catalog: Catalog, version: Version, change: Change) -> Presence:
    """Whether the version has the bug that a change fixes.

    Lacking the fix is not proof, since the bug may be newer than the version. Either the note must date the bug, or
    the fix must have been backported to the version's line.
    """
    has_fix = has(catalog, version, change)
    if change.analysis.fix is None or has_fix == "yes" or predates_bug(version, change):
        return "no"
    if has_fix == "no" and (began_in(change, version) or first_with(catalog, version.minor, change)):
        return "yes"
    return "unknown"


def predates_bug(version: Version, change: Change) -> bool:
    """Whether the note says that the bug began after this version."""
    introduced_in = change.analysis.introduced_in
    if not introduced_in or began_in(change, version):
        return False
    if any(release.minor == version.minor for release in introduced_in):
        return True
    # The note names only later lines, but a backport shows that the bug reached this one too.
    return all(release.minor != version.minor for release in change.releases)


def began_in(change: Change, version: Version) -> Version | None:
    """Where the bug began, if that is at or before the version. A note may name a patch of each line."""
    introduced_in = change.analysis.introduced_in
    on_own_line = [release for release in introduced_in if release.minor == version.minor]
    return min((release for release in on_own_line or introduced_in if release <= version.final), default=None)


def nearest_fix(catalog: Catalog, change: Change, version: Version) -> Version | None:
    """The first release that has the change, on the version's own line or else on the nearest later one."""
    for release in change.releases:
        if release.minor >= version.minor and (first := first_with(catalog, release.minor, change)):
            return first
    return None


def known_issues(catalog: Catalog, version: Version) -> tuple[list[Bug], list[Bug]]:
    """The regressions and upstream's known issues that the version has, and those that it may have, worst first."""
    certain, possible = [], []
    for bug in _listed_by_upstream(catalog, version):
        # A promise that a patch will have the fix is no proof that it does.
        promised = bug.change.analysis.fix.promised_in if bug.change.analysis.fix else ()
        if bug.fixed is None and any(bug.change.releases[0].final < patch <= version for patch in promised):
            possible.append(bug)
        else:
            certain.append(bug)
    for change in catalog.regressions:
        if change.releases[-1] > version and (answer := _certainty(catalog, version, change)) != "no":
            bug = Bug(change, began_in(change, version), nearest_fix(catalog, change, version))
            (certain if answer == "yes" else possible).append(bug)
    return worst_bugs_first(certain), worst_bugs_first(possible)


def _certainty(catalog: Catalog, version: Version, change: Change) -> Presence:
    """Of the bugs that a version may have, only those that are known to have begun by then are worth telling."""
    answer = has_bug(catalog, version, change)
    return "no" if answer == "unknown" and began_in(change, version) is None else answer


def _listed_by_upstream(catalog: Catalog, version: Version) -> list[Bug]:
    """The "Known Issues" of the version's line, except those whose cited fix the version has."""
    bugs = []
    for issue in changes_between(catalog, Version(version.minor, 0, 0), version):
        if issue.known_issue:
            fixed = _cited_fix(catalog, issue, version)
            if fixed is None or fixed > version:
                bugs.append(Bug(issue, issue.releases[0].final, fixed))
    return bugs


def _cited_fix(catalog: Catalog, issue: Change, version: Version) -> Version | None:
    fixed_in = []
    for pr in {*issue.prs, *map(int, _CITED_PR.findall(issue.text))}:
        for change in catalog.by_pr.get(pr, ()):
            release = None if change.known_issue else nearest_fix(catalog, change, version)
            if release and release > issue.releases[0].final:  # A PR that shipped with the issue is its cause.
                fixed_in.append(release)
    return min(fixed_in, default=None)


def other_bugs(catalog: Catalog, version: Version) -> tuple[list[Bug], list[Bug]]:
    """The bugs besides `known_issues` and CVEs that later patches fix: those worth listing, and the lesser ones.

    An early patch has a hundred. All that name a failure are worth listing, and others only while the list is short.
    """
    bugs = worst_bugs_first(bug for bug in later_on_line(catalog, version) if _is_other_bug(bug.change))
    failures = [bug for bug in bugs if bug.change.analysis.fix and bug.change.analysis.fix.failure]
    milder = [bug for bug in bugs if bug not in failures]
    room = max(_SHORT_LIST - len(failures), 0)
    return failures + milder[:room], milder[room:]


def _is_other_bug(change: Change) -> bool:
    analysis, fix = change.analysis, change.analysis.fix
    if fix is None or fix.regression or fix.introduced_in or change.security:
        return False
    return not (fix.cosmetic or analysis.developer_only or analysis.chore)


def later_on_line(catalog: Catalog, version: Version) -> list[Bug]:
    """Whatever later releases of the version's own line add to it."""
    found = []
    for change in changes_between(catalog, version, catalog.notes_up_to.get(version.minor, version)):
        if change.known_issue or has(catalog, version, change) != "no":
            continue
        if fixed := first_with(catalog, version.minor, change):
            found.append(Bug(change, began_in(change, version), fixed))
    return found


def later_fixes(catalog: Catalog, version: Version) -> dict[str, Version]:
    """For each bug that the version has or may well have, by its change's id, the first release with the fix."""
    found = {}
    for change in catalog.changes:
        if change.analysis.fix is None or change.advisory or change.releases[-1].final <= version:
            continue
        if _certainty(catalog, version, change) != "no" and (fixed := nearest_fix(catalog, change, version)):
            found[change.id] = fixed
    return found


def is_serious(change: Change) -> bool:
    """Whether an operator should hear of the fix."""
    return bool(change.security or change.analysis.serious) and not change.analysis.developer_only


def is_cosmetic(change: Change) -> bool:
    """Whether it fixes a metric, a log line or a warning, which is no reason to avoid a patch."""
    return change.analysis.fix is not None and change.analysis.fix.cosmetic


def is_set_off_by_upgrade(change: Change) -> bool:
    return change.analysis.fix is not None and change.analysis.fix.during_upgrade


def bug_priority(change: Change, new_to_cluster: bool = False) -> int:
    analysis = change.analysis
    if analysis.fix is None:  # Patches also bring changes that fix no bug.
        priority = 0 if analysis.chore or analysis.developer_only else UNKNOWN_HARM
    else:
        priority = analysis.fix.priority
    upstream_warns = change.security or change.known_issue
    is_recent = analysis.regression or analysis.introduced_in or is_set_off_by_upgrade(change)
    if new_to_cluster or upstream_warns or is_recent:
        return priority
    return max(priority - _OLD_BUG_PENALTY, 0)


def bug_order(change: Change) -> tuple[object, ...]:
    """The sort key of every list of bugs or fixes: the worst first, and then the oldest."""
    return -bug_priority(change), change.releases[:1], change.prs


def worst_bugs_first(bugs: Iterable[Bug]) -> list[Bug]:
    return sorted(bugs, key=lambda bug: bug_order(bug.change))
