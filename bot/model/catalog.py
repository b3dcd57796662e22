"""Everything known about Kubernetes releases, as one immutable generation."""

import zlib
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from typing import Literal

from msgspec import Struct, msgpack

from bot.model.analysis import Restriction
from bot.model.change import Change
from bot.model.lifecycle import ApiRemoval, Event, GateList
from bot.model.projects import Project
from bot.model.reference import Kep, Reference
from bot.model.support import Cve, ReleaseLine
from bot.model.version import Version


class Release(Struct, frozen=True, omit_defaults=True):
    version: Version
    origin: Literal["changelog", "json"]  # "json" where no changelog has it.


def pack_references(references: Iterable[Reference]) -> dict[int, bytes]:
    return {each.minor: zlib.compress(msgpack.encode(each), 3) for each in references}


class Catalog(Struct, frozen=True, omit_defaults=True, dict=True):
    changes: tuple[Change, ...] = ()
    releases: tuple[Release, ...] = ()  # Those whose notes were read, oldest first.
    listed: tuple[int, ...] = ()  # Minors in upstream's list of changelogs, read or not.
    gate_lists: tuple[GateList, ...] = ()  # Oldest first.
    api_removals: tuple[ApiRemoval, ...] = ()
    events: tuple[Event, ...] = ()  # Oldest first.
    release_lines: dict[str, tuple[ReleaseLine, ...]] = {}  # By project id, newest first.
    cves: tuple[Cve, ...] = ()
    cve_feed_date: date | None = None
    packed_references: dict[int, bytes] = {}  # Opened on first use, which a search never makes.
    keps: tuple[Kep, ...] = ()  # By number.
    calendars: tuple[str, ...] = ()  # The ids of the projects whose calendar was read.
    restrictions: tuple[Restriction, ...] = ()  # Oldest first.

    def release_line(self, project: Project, name: str) -> ReleaseLine | None:
        return next((line for line in self.release_lines.get(project.id, ()) if line.name == name), None)

    @property
    def reference_minors(self) -> list[int]:
        return sorted(self.packed_references)

    @cached_property
    def references(self) -> dict[int, Reference]:
        """By minor, oldest first."""
        packed = sorted(self.packed_references.items())
        return {minor: msgpack.decode(zlib.decompress(blob), type=Reference) for minor, blob in packed}

    @cached_property
    def by_id(self) -> dict[str, Change]:
        return {change.id: change for change in self.changes}

    @cached_property
    def by_pr(self) -> dict[int, list[Change]]:
        found: dict[int, list[Change]] = {}
        for change in self.changes:
            for pr in change.prs:
                found.setdefault(pr, []).append(change)
        return found

    @cached_property
    def by_release(self) -> dict[Version, list[Change]]:
        """The changes with a note under exactly that release."""
        found: dict[Version, list[Change]] = {release.version: [] for release in self.releases}
        for change in self.changes:
            for release in change.releases:
                found.setdefault(release, []).append(change)
        return found

    @cached_property
    def regressions(self) -> list[Change]:
        """The fixes of bugs that began in a release, and that an operator could meet."""
        return [
            change
            for change in self.changes
            if (change.analysis.regression or change.analysis.introduced_in)
            and not (change.analysis.developer_only or change.known_issue)
        ]

    @cached_property
    def origins(self) -> dict[Version, str]:
        """Where each release's notes came from. A release that is not here was not read."""
        return {release.version: release.origin for release in self.releases}

    @cached_property
    def newest(self) -> dict[int, Version]:
        """Each known minor's newest final release, or its newest pre-release if it has no final yet."""
        versions = sorted((release.version for release in self.releases), key=lambda v: (not v.prerelease, v))
        return dict(sorted({version.minor: version for version in versions}.items()))
