"""The add-ons and container runtimes that scanned clusters run, and what their projects say of them."""

from datetime import date
from typing import NamedTuple

from bot.catalog.compatibility import Compatibility, compatibility
from bot.model.catalog import Catalog
from bot.model.inventory import ClusterInventory
from bot.model.projects import JUDGED_PROJECTS, Project
from bot.model.version import parse_project_version

_WORST_FIRST = ("incompatible", "untested", "unknown", "supported")


class RunningProject(NamedTuple):
    """One version of a project in one cluster."""

    cluster: str
    now: Compatibility  # With the minor that the cluster runs.
    next: Compatibility | None  # With the minor after it, if that has been released.

    @property
    def worst(self) -> Compatibility:
        """The next minor on a tie, since its advice covers both."""
        pairs = filter(None, (self.next, self.now))
        return min(pairs, key=lambda found: (not found.is_a_risk, _WORST_FIRST.index(found.answer)))

    @property
    def needs_attention(self) -> bool:
        return self.worst.is_a_risk or self.now.life.ended


def versions_in_use(inventory: ClusterInventory, project: Project) -> list[str]:
    """Each one once, without its suffix. An empty one stands for an image that names none."""
    written = [add_on.version for add_on in inventory.add_ons if add_on.product == project.id]
    for nodes in inventory.nodes:
        product, _, version = nodes.runtime.partition("://")
        if product == project.id and not nodes.is_virtual:
            written.append(version)
    return list(dict.fromkeys(str(parse_project_version(version) or "") for version in written))


def running_projects(
    catalog: Catalog, cluster: str, inventory: ClusterInventory, today: date, only: Project | None = None
) -> list[RunningProject]:
    minor, running = inventory.effective_release.minor, []
    for project in (only,) if only else JUDGED_PROJECTS:
        for version in versions_in_use(inventory, project):
            now = compatibility(catalog, project, version, minor, today)
            has_next = minor < catalog.newest_minor
            upcoming = compatibility(catalog, project, version, minor + 1, today, start=minor) if has_next else None
            running.append(RunningProject(cluster, now, upcoming))
    return running


def worst_first(running: list[RunningProject]) -> list[RunningProject]:
    return sorted(running, key=lambda each: (not each.needs_attention, _WORST_FIRST.index(each.worst.answer)))
