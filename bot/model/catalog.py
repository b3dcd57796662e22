"""Everything known about Kubernetes releases, as one immutable value that sync builds and commands query."""

import zlib
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from typing import Literal

from msgspec import Struct, msgpack

from bot.model.analysis import Restriction
from bot.model.change import Change
from bot.model.compatibility import SupportTable
from bot.model.lifecycle import ApiRemoval, Category, Event, GateList, Lifecycle, in_order, is_custom_api
from bot.model.project_notes import NotesFile
from bot.model.projects import Project
from bot.model.reference import Feature, Kep, Reference
from bot.model.support import Cve, ReleaseLine
from bot.model.version import Version


class Release(Struct, frozen=True, omit_defaults=True):
    version: Version
    origin: Literal["changelog", "json"]  # "json" where no changelog has it.


def pack_references(references: Iterable[Reference]) -> dict[int, bytes]:
    return {each.minor: zlib.compress(msgpack.encode(each), 3) for each in references}


# A catalog that another release stored in another shape must fail to load, so that it is built again.
class Catalog(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    changes: tuple[Change, ...] = ()
    releases: tuple[Release, ...] = ()  # Those whose notes were read, oldest first.
    listed: tuple[int, ...] = ()  # Minors in upstream's list of changelogs, read or not.
    gate_lists: tuple[GateList, ...] = ()  # Oldest first.
    api_removals: tuple[ApiRemoval, ...] = ()
    lifecycles: tuple[Lifecycle, ...] = ()
    release_lines: dict[str, tuple[ReleaseLine, ...]] = {}  # By project id, newest first.
    support_tables: dict[str, SupportTable] = {}  # By project id.
    chart_versions: dict[str, dict[str, str]] = {}  # By project id: the program's version, by its chart's.
    project_notes: dict[str, tuple[NotesFile, ...]] = {}  # By project id.
    cves: tuple[Cve, ...] = ()
    cve_feed_date: date | None = None
    packed_references: dict[int, bytes] = {}  # They are large, so they are unpacked only when needed.
    keps: tuple[Kep, ...] = ()  # By number.
    features: tuple[Feature, ...] = ()
    calendars: tuple[str, ...] = ()  # The ids of the projects whose calendar was read.
    restrictions: tuple[Restriction, ...] = ()  # Oldest first.

    def lifecycle(self, category: Category, name: str, component: str = "") -> Lifecycle:
        """`component` may go on with a command, as `kubectl run nginx` does. An unknown name has no events."""
        program = component.partition(" ")[0] if category == "flag" else component
        found = [
            each
            for each in self.lifecycles_named(name)
            if (each.category, each.component) == (category, program)
            and (not each.command or f"{component} ".startswith(f"{each.command} "))
        ]
        return max(found, key=lambda each: len(each.command), default=Lifecycle(category, name, program))

    def lifecycle_of(self, event: Event) -> Lifecycle:
        owners = (each for each in self.lifecycles_named(event.name) if event in each.events)
        return next(owners, Lifecycle(event.category, event.name))

    def lifecycles_named(self, name: str) -> list[Lifecycle]:
        """Several programs may each have a flag of one name."""
        return self._lifecycles_by_name.get(name, [])

    def gate(self, name: str, *, kubeadm: bool = False) -> Lifecycle:
        """Finds a feature gate in any letter case, and by an old name. kubeadm's own gates are a separate set."""
        return self.lifecycle("gate", self._gate_spellings.get(name.lower(), name), "kubeadm" if kubeadm else "")

    def api(self, api_version: str, kind: str) -> Lifecycle:
        """Finds a kind's lifecycle, though a note may have left out the kind or the group."""
        own = self.lifecycle("api", f"{api_version} {kind}".strip())
        if own.events or own.periods:
            return own
        whole_version = self.lifecycle("api", api_version)
        without_group = self.lifecycle("api", f"{api_version.rpartition('/')[2]} {kind}")
        if whole_version.api_removal:
            return whole_version
        if without_group.api_removal and not is_custom_api(api_version):
            return without_group
        # A version that lost its first kinds may gain new ones, and its old deprecation is not about those.
        lost_kinds = any(removal.api_version == api_version for removal in self.api_removals)
        return own if lost_kinds else whole_version

    def feature(self, gate: str) -> Feature | None:
        """Finds a feature by its gate, in any letter case or old spelling."""
        return self._features_by_gate.get(self._gate_spellings.get(gate.lower(), ""))

    def notes_on(self, feature: Feature) -> list[Change]:
        return [self.by_id[change_id] for change_id in feature.note_ids]

    def release_line(self, project: Project, name: str) -> ReleaseLine | None:
        return next((line for line in self.release_lines.get(project.id, ()) if line.name == name), None)

    @property
    def newest_minor(self) -> int:
        """The newest minor that has been released, or 0 if no notes were read."""
        return max((minor for minor, version in self.notes_up_to.items() if not version.prerelease), default=0)

    @property
    def reference_minors(self) -> list[int]:
        return sorted(self.packed_references)

    @cached_property
    def references(self) -> dict[int, Reference]:
        """By minor, oldest first."""
        packed = sorted(self.packed_references.items())
        return {minor: msgpack.decode(zlib.decompress(blob), type=Reference) for minor, blob in packed}

    @cached_property
    def events(self) -> tuple[Event, ...]:
        """The events of everything that has a name of its own, oldest first."""
        named = (each for each in self.lifecycles if each.category != "value")
        return tuple(sorted(dict.fromkeys(event for each in named for event in each.events), key=in_order))

    @cached_property
    def _lifecycles_by_name(self) -> dict[str, list[Lifecycle]]:
        found: dict[str, list[Lifecycle]] = {}
        for lifecycle in self.lifecycles:
            found.setdefault(lifecycle.name, []).append(lifecycle)
        return found

    @cached_property
    def _gate_spellings(self) -> dict[str, str]:
        gates = (each for each in self.lifecycles if each.category == "gate")
        return {name.lower(): gate.name for gate in gates for name in (gate.name, *gate.old_names)}

    @cached_property
    def _features_by_gate(self) -> dict[str, Feature]:
        return {feature.gate: feature for feature in self.features if feature.gate}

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
    def notes_up_to(self) -> dict[int, Version]:
        """How far each minor's notes go. Upstream may have a newer patch, which `ReleaseLine.latest` names.

        A pre-release counts only in a minor that has no final release yet.
        """
        versions = sorted((release.version for release in self.releases), key=lambda v: (not v.prerelease, v))
        return dict(sorted({version.minor: version for version in versions}.items()))
