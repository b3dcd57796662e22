"""Which versions the catalog can speak for, and what it is missing."""

from collections.abc import Callable, Iterable
from typing import Literal, get_args

from bot.errors import BadInput, Unavailable
from bot.model.catalog import Catalog
from bot.model.reference import Reference
from bot.model.version import TypedVersion, Version, minor_name
from bot.text import listed

Part = Literal["API kinds", "flags", "configuration fields", "metrics"]
_WITH_CONFIG_PAGES = {"kubelet", "kube-proxy"}
_WITH_FLAG_PAGES = _WITH_CONFIG_PAGES | {"kube-apiserver", "kube-controller-manager", "kube-scheduler"}


def resolve(catalog: Catalog, typed: TypedVersion, role: Literal["start", "target"]) -> Version:
    """A bare minor means its `.0` as a start, and its newest known patch as a target."""
    if not catalog.notes_up_to:
        raise Unavailable("No release notes have been read yet.")
    version = typed.version
    oldest, latest = min(catalog.notes_up_to), max(catalog.notes_up_to)
    if version.minor not in catalog.listed and not oldest <= version.minor <= latest:
        name = version.line if typed.bare else version
        raise BadInput(
            f"{name} is not a known release: the notes run from {minor_name(oldest)} to {catalog.notes_up_to[latest]}."
        )
    newest = catalog.notes_up_to.get(version.minor, version)
    return newest if typed.bare and (role == "target" or newest.prerelease) else version


def unread_guide(catalog: Catalog) -> list[str]:
    if any(removal.source == "deprecation guide" for removal in catalog.api_removals):
        return []
    return ["The deprecation guide was not read, so removed APIs are known only from notes, which omit many."]


def reference_gaps(
    catalog: Catalog, start: Version, target: Version, parts: Iterable[Part] = get_args(Part)
) -> list[str]:
    """Sentences on the minors whose references are missing."""
    minors = range(start.minor, target.minor + 1)
    lacking: dict[tuple[int, ...], list[str]] = {}
    for part in parts:
        if missing := tuple(minor for minor in minors if not _has_part(catalog.references.get(minor), part)):
            lacking.setdefault(missing, []).append(part)
    return [
        f"No reference of {listed(names)} was read for {_ranges(missing, minor_name)}, so changes there are known "
        "only from notes, which omit many."
        for missing, names in lacking.items()
    ]


def _has_part(reference: Reference | None, part: Part) -> bool:
    if reference is None:
        return False
    return {
        "API kinds": reference.api is not None,
        "flags": reference.flags.keys() >= _WITH_FLAG_PAGES,
        "configuration fields": reference.configs.keys() >= _WITH_CONFIG_PAGES,
        "metrics": reference.metrics is not None,
    }[part]


def covered(catalog: Catalog, version: Version) -> bool:
    """Whether the notes of its line were read, from the `.0` up to that version."""
    if version.prerelease and version.patch == 0:
        return version in catalog.origins or Version(version.minor) in catalog.origins
    return not _unread(catalog, version.minor, version.patch)


def gaps(catalog: Catalog, start: Version, target: Version) -> list[str]:
    """One sentence for each minor of that range whose notes are missing or incomplete, oldest first."""
    start, target = sorted((start, target))
    found = []
    for minor in range(start.minor, target.minor + 1):
        needed = max((end for end in (start, target) if end.minor == minor), default=Version(minor))
        if gap := _gap_up_to(catalog, needed, needs_first_release=minor > start.minor):
            found.append(gap)
    return found


def _gap_up_to(catalog: Catalog, needed: Version, needs_first_release: bool) -> str | None:
    minor, line = needed.minor, needed.line
    newest = catalog.notes_up_to.get(minor)
    if newest is None:
        return f"No notes of {line} are available, so its changes were not checked."
    if newest.prerelease:
        if needed <= newest:
            return None
        return f"{line} is known only up to the pre-release {newest}, so later changes were not checked."

    def patch_name(patch: int) -> str:
        return str(Version(minor, patch))

    unread = [] if covered(catalog, needed) else _unread(catalog, minor, needed.patch)
    missing = f"notes of {_ranges(unread, patch_name)} are missing, so those changes were not checked."
    if catalog.origins.get(Version(minor)) == "json" and (needs_first_release or unread):
        partial = f"There is no changelog for {line}.0, only its JSON notes, which lack known issues and CVE sections"
        return f"{partial}; the {missing}" if unread else f"{partial}."
    if unread:
        return f"The {missing}"
    from_json = [patch for patch in range(1, needed.patch + 1) if catalog.origins.get(Version(minor, patch)) == "json"]
    if from_json:
        return f"There is no changelog for {_ranges(from_json, patch_name)}, only JSON notes, which lack CVE sections."
    return None


def _unread(catalog: Catalog, minor: int, last: int) -> list[int]:
    return [patch for patch in range(last + 1) if Version(minor, patch) not in catalog.origins]


def _ranges(numbers: Iterable[int], name: Callable[[int], str]) -> str:
    """Prints the minors 28, 29, 30 and 33 as `1.28 to 1.30, 1.33`."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(name(run[0]) if len(run) == 1 else f"{name(run[0])} to {name(run[-1])}" for run in runs)
