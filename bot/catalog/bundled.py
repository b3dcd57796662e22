"""What Kubernetes ships with, such as etcd, from its list of dependencies and its notes."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from bot.catalog.presence import has
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.version import ProjectVersion, Version, parse_project_version

_PROJECTS = ("etcd", "CoreDNS", "pause", "CNI plugins", "cri-tools", "kustomize", "Go")
_LISTED_AS = {"cri-tools": "crictl"}


class Bump(NamedTuple):
    number: tuple[int, ...]
    change: Change | None  # None where `dependencies.yaml` gives it.
    listing: str = ""  # That file's address.

    @property
    def url(self) -> str:
        return self.change.url if self.change else self.listing

    @property
    def line(self) -> str:
        return ProjectVersion(self.number).line

    def __str__(self) -> str:
        return str(ProjectVersion(self.number))


class Move(NamedTuple):
    project: str
    before: Bump | None  # None unless a source of the start's own minor tells.
    after: Bump


class Bundle(NamedTuple):
    project: str
    version: str
    url: str
    source: Literal["dependencies", "note"]
    caveat: str
    bound: Literal["exactly", "at least", "at most"]  # How the version that is shipped relates to `version`.


class EtcdStep(NamedTuple):
    minor: int  # Of Kubernetes.
    before: Bump
    after: Bump

    @property
    def guide(self) -> str:
        major, minor = self.after.number[:2]
        return f"https://etcd.io/docs/v{major}.{minor}/upgrades/upgrade_{major}_{minor}/"


def _find_bumps(changes: Iterable[Change]) -> dict[str, list[Bump]]:
    """Each project's bumps, the highest version first."""
    bumps: dict[str, list[Bump]] = {project: [] for project in _PROJECTS}
    for change in changes:
        if update := change.analysis.update:
            bumps[update.project].append(Bump(update.number, change))
    return {project: sorted(found, key=lambda bump: bump.number, reverse=True) for project, found in bumps.items()}


def moves(catalog: Catalog, start: Version, target: Version) -> list[Move]:
    """Only moves up: a lower version at the target more often means a silent bump than a step back."""
    found = []
    for project, known in _find_bumps(catalog.changes).items():
        before, after = (_bundled_at(catalog, project, known, version) for version in (start, target))
        if after and (before is None or after.number > before.number):
            found.append(Move(project, before if before and _is_current(before, start) else None, after))
    return found


def _bundled_at(catalog: Catalog, project: str, bumps: list[Bump], version: Version) -> Bump | None:
    """The list shows the head of the minor's branch, so a note of the minor itself says more of an earlier patch."""
    noted = next((bump for bump in bumps if _has(catalog, version, bump)), None)
    listed = _listed(catalog, project, version.minor)
    if noted is None or listed is None:
        return noted or listed
    if noted.number >= listed.number or _is_of_patch(noted, version):
        return noted
    if version < catalog.notes_up_to.get(version.minor, version) and _is_current(noted, version):
        return noted
    later = (bump for bump in bumps if _is_current(bump, version) and not _has(catalog, version, bump))
    return noted if any(bump.number > noted.number for bump in later) else listed


def _is_of_patch(bump: Bump, version: Version) -> bool:
    """A `.0` sums up months of work, in which a later bump may have had no note."""
    return bool(version.patch and bump.change and version in bump.change.releases)


def _listed(catalog: Catalog, project: str, minor: int) -> Bump | None:
    listing = catalog.references[minor].dependencies if minor in catalog.reference_minors else None
    number = parse_project_version(listing.versions.get(_LISTED_AS.get(project, project), "")) if listing else None
    return Bump(number.numbers, None, listing.url) if listing and number else None


def _is_current(bump: Bump, version: Version) -> bool:
    """Notes skip bumps, so an older minor's may no longer be what the version runs."""
    return bump.change is None or any(release.minor == version.minor for release in bump.change.releases)


def _has(catalog: Catalog, version: Version, bump: Bump) -> bool:
    change = bump.change
    return change is not None and change.releases[0] <= version and has(catalog, version, change) == "yes"


def bundles(catalog: Catalog, version: Version, whole_minor: bool = False) -> list[Bundle]:
    """`whole_minor` asks for the minor as it stands today, and not for that one patch."""
    found = []
    for project, bumps in _find_bumps(catalog.changes).items():
        listed = _listed(catalog, project, version.minor)
        bump = _bundled_at(catalog, project, bumps, version)
        if whole_minor and listed and (bump is None or bump.number <= listed.number):
            found.append(Bundle(project, str(listed), listed.url, "dependencies", "", "exactly"))
        elif bump and bump.change is None:
            caveat = f"The head of the {version.line} branch has {project} {bump}, and no note says since which patch."
            found.append(Bundle(project, str(bump), bump.url, "dependencies", caveat, "at most"))
        elif bump and (_is_of_patch(bump, version) or (listed and listed.number == bump.number)):
            found.append(Bundle(project, str(bump), bump.url, "note", "", "exactly"))
        elif bump:
            caveat = "Where it says “or later”, that is the highest that a note names. Some updates have no note."
            found.append(Bundle(project, str(bump), bump.url, "note", caveat, "at least"))
    return found


def etcd_steps(catalog: Catalog, stops: Sequence[Version]) -> list[EtcdStep]:
    bumps = _find_bumps(catalog.changes)["etcd"]
    known = [(stop, bump) for stop in stops if (bump := _bundled_at(catalog, "etcd", bumps, stop))]
    return [
        EtcdStep(stop.minor, before, after)
        for (_, before), (stop, after) in pairwise(known)
        if after.number[:2] > before.number[:2]
    ]
