"""What another project's own notes say of an upgrade: of that project, or of Kubernetes on it or with it."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.catalog.bundled import EtcdStep
from bot.catalog.project_notes import notes_between, notes_gaps, released_lines
from bot.model.catalog import Catalog
from bot.model.project_notes import ProjectNote
from bot.model.projects import Project, project_named
from bot.model.source import Freshness
from bot.model.version import ProjectVersion, Version


class ProjectUpgrade(NamedTuple):
    project: Project
    start: ProjectVersion
    target: ProjectVersion
    notes: list[ProjectNote]  # Worst first.
    gaps: list[str]


def project_upgrade(
    catalog: Catalog, freshness: Freshness, project: Project, start: ProjectVersion, target: ProjectVersion
) -> ProjectUpgrade:
    if not project.notes:
        return ProjectUpgrade(project, start, target, [], [f"k8snotes does not read {project.name}'s own notes."])
    gaps = notes_gaps(catalog, freshness, project, start, target)
    known = released_lines(catalog, project)
    if known and project.kind != "provider" and target.without_patch > known[-1]:
        gaps.insert(0, f"The newest known release of {project.name} is {known[-1]}.")
    if start.line == target.line and not any(page.format == "changelog" for page in project.notes):
        gaps.append(f"{project.name} writes upgrade notes for each minor. The notes of its patches were not read.")
    return ProjectUpgrade(project, start, target, notes_between(catalog, project, start, target), gaps)


def provider_upgrade(
    catalog: Catalog, freshness: Freshness, provider: str | None, start: Version, target: Version
) -> ProjectUpgrade | None:
    """Providers write notes for each minor, so an upgrade within one has none."""
    project = project_named(provider or "")
    if project is None or start.minor == target.minor:
        return None
    return project_upgrade(
        catalog, freshness, project, ProjectVersion((1, start.minor)), ProjectVersion((1, target.minor))
    )


def etcd_upgrade(catalog: Catalog, freshness: Freshness, steps: Sequence[EtcdStep]) -> ProjectUpgrade | None:
    """Only the notes that etcd itself calls breaking, since the rest of its changelog is fixes."""
    etcd = project_named("etcd")
    if not (etcd and steps):
        return None
    start, target = ProjectVersion(steps[0].before.number), ProjectVersion(steps[-1].after.number)
    found = project_upgrade(catalog, freshness, etcd, start, target)
    return found._replace(notes=[note for note in found.notes if note.mark == "breaking"])
