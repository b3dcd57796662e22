"""Which versions the catalog can speak for, and what it is missing."""

from collections.abc import Iterable
from typing import Literal, get_args

from bot.errors import BadInput, Unavailable
from bot.model.catalog import Catalog
from bot.model.reference import Reference
from bot.model.version import TypedVersion, Version
from bot.text import listed

Part = Literal["API kinds", "flags", "configuration fields", "metrics"]
_WITH_CONFIG_PAGES = {"kubelet", "kube-proxy"}
_WITH_FLAG_PAGES = _WITH_CONFIG_PAGES | {"kube-apiserver", "kube-controller-manager", "kube-scheduler"}


def resolve(catalog: Catalog, typed: TypedVersion, role: Literal["start", "target"]) -> Version:
    """A bare minor means its `.0` as a start, and its newest known patch as a target."""
    if not catalog.newest:
        raise Unavailable("No release notes have been read yet.")
    version = typed.version
    oldest, latest = min(catalog.newest), max(catalog.newest)
    if version.minor not in catalog.listed and not oldest <= version.minor <= latest:
        name = version.line if typed.bare else version
        raise BadInput(f"{name} is not a known release: the notes run from 1.{oldest} to {catalog.newest[latest]}.")
    newest = catalog.newest.get(version.minor, version)
    return newest if typed.bare and (role == "target" or newest.prerelease) else version


def unread_guide(catalog: Catalog) -> list[str]:
    if any(removal.basis == "deprecation guide" for removal in catalog.api_removals):
        return []
    return ["The deprecation guide was not read, so removed APIs are known only from notes, which omit many."]


def reference_gaps(
    catalog: Catalog, start: Version, target: Version, parts: Iterable[Part] = get_args(Part)
) -> list[str]:
    """Sentences on the minors whose references are missing. What left a minor shows only against the one before."""
    minors = range(start.minor, target.minor + 1)
    lacking: dict[tuple[int, ...], list[str]] = {}
    for part in parts:
        if missing := tuple(minor for minor in minors if not _has_part(catalog.references.get(minor), part)):
            lacking.setdefault(missing, []).append(part)
    return [
        f"No reference of {listed(names)} was read for {_lines(missing)}, so changes there are known only from "
        "notes, which omit many."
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


def _lines(minors: Iterable[int]) -> str:
    return ", ".join(f"1.{run[0]}" + (f" to 1.{run[-1]}" if len(run) > 1 else "") for run in _runs(minors))


def covered(catalog: Catalog, version: Version) -> bool:
    """Whether the notes of its line were read, from the `.0` up to that version."""
    if version.prerelease and version.patch == 0:
        return version in catalog.origins or Version(version.minor) in catalog.origins
    return not _unread(catalog, version.minor, version.patch)


def gaps(catalog: Catalog, start: Version, target: Version) -> list[str]:
    """One sentence for each thing that an answer about that range could not check, oldest line first."""
    start, target = sorted((start, target))
    found = (
        _gap(catalog, minor, [end for end in (start, target) if end.minor == minor], minor > start.minor)
        for minor in range(start.minor, target.minor + 1)
    )
    return [gap for gap in found if gap]


def _gap(catalog: Catalog, minor: int, ends: list[Version], entered: bool) -> str | None:
    line = f"1.{minor}"
    newest = catalog.newest.get(minor)
    if newest is None:
        return f"No notes of {line} are available, so its changes were not checked."
    last = max(ends, default=Version(minor))
    if newest.prerelease:
        if last <= newest:
            return None
        return f"{line} is known only up to the pre-release {newest}, so later changes were not checked."
    unread = [] if covered(catalog, last) else _unread(catalog, minor, last.patch)
    missing = f"notes of {_spans(minor, unread)} are missing, so those changes were not checked." if unread else ""
    if catalog.origins.get(Version(minor)) == "json" and (entered or unread):
        partial = f"There is no changelog for {line}.0, only its JSON notes, which lack known issues and CVE sections"
        return f"{partial}; the {missing}" if missing else f"{partial}."
    if missing:
        return f"The {missing}"
    from_json = [patch for patch in range(1, last.patch + 1) if catalog.origins.get(Version(minor, patch)) == "json"]
    if from_json:
        return f"There is no changelog for {_spans(minor, from_json)}, only JSON notes, which lack CVE sections."
    return None


def _unread(catalog: Catalog, minor: int, last: int) -> list[int]:
    return [patch for patch in range(last + 1) if Version(minor, patch) not in catalog.origins]


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs


def _spans(minor: int, patches: Iterable[int]) -> str:
    runs = _runs(patches)
    return ", ".join(f"1.{minor}.{run[0]}" + (f" to 1.{minor}.{run[-1]}" if len(run) > 1 else "") for run in runs)
