"""What a watch keeps of its last scan: all that has a version of its own, such as kubelets and add-ons."""

from collections.abc import Iterable

from msgspec import Struct

from bot.model.inventory import ClusterInventory, Use
from bot.model.projects import project_named
from bot.model.version import Version, parse_version
from bot.text import and_more

CONTROL_PLANE = "the control plane"

_OBJECTS_KEPT = 3  # Every command loads its channel's watches, so they must stay small.
_VERSIONS_KEPT = 20  # Of each component, the oldest.
MAX_ADD_ONS = 100  # Each version counts as one.


class RunningComponent(Struct, frozen=True, omit_defaults=True):
    """One version of a component, and where it runs."""

    name: str
    version: Version
    count: int = 0  # Of the nodes or workloads that run it.
    objects: tuple[str, ...] = ()  # The first few of them, as `Node pool-1`.

    def __str__(self) -> str:
        """As in `kubelet 1.32.1 on Node pool-1 and 4 more`."""
        return f"{self.name} {self.version}{_where(self.objects, self.count)}"


class RunningAddOn(Struct, frozen=True, omit_defaults=True):
    """One version of an add-on, and where it runs."""

    project: str  # Its id.
    version: str  # Empty if the image does not say.
    count: int = 0
    objects: tuple[str, ...] = ()

    def __str__(self) -> str:
        project = project_named(self.project)
        name = f"{project.name if project else self.project} {self.version}".strip()
        return f"{name}{_where(self.objects, self.count)}"


class ScanSummary(Struct, frozen=True, omit_defaults=True):
    """What warnings and lookups need of an inventory, so that they need not load it."""

    add_ons: tuple[RunningAddOn, ...] = ()
    # False if workloads went unread, or the sender is an older one, which recognises few add-ons.
    has_every_add_on: bool = False
    unused: tuple[str, ...] = ()  # As in the inventory.


def _where(objects: tuple[str, ...], count: int) -> str:
    return f" on {', '.join(objects)}{and_more(count - len(objects))}" if objects else ""


def worth_naming(parts: Iterable[RunningComponent]) -> tuple[RunningComponent, ...]:
    """Nothing for the control plane alone, since an answer is taken to be about that."""
    parts = tuple(parts)
    return parts if any(part.name != CONTROL_PLANE for part in parts) else ()


def describe(parts: Iterable[RunningComponent | RunningAddOn]) -> str:
    return "; ".join(map(str, parts))


def running_components(cluster: ClusterInventory) -> tuple[RunningComponent, ...]:
    kubelets = [(nodes.kubelet, nodes) for nodes in cluster.nodes if not nodes.is_virtual]
    proxies = [(add_on.version, add_on) for add_on in cluster.add_ons if add_on.product == "kube-proxy"]
    return (*_by_version("kubelet", kubelets), *_by_version("kube-proxy", proxies))


def running_add_ons(cluster: ClusterInventory) -> tuple[RunningAddOn, ...]:
    """Those in the table of projects, apart from kube-proxy, which is a component."""
    groups: dict[tuple[str, str], list[Use]] = {}
    for use in cluster.add_ons:
        if use.product != "kube-proxy" and (project := project_named(use.product)):
            groups.setdefault((project.id, use.version.removeprefix("v")), []).append(use)
    add_ons = []
    for (project_id, version), uses in sorted(groups.items())[:MAX_ADD_ONS]:
        objects = sorted(each for use in uses for each in use.objects)
        add_ons.append(RunningAddOn(project_id, version, sum(use.count for use in uses), tuple(objects[:1])))
    return tuple(add_ons)


def _by_version(name: str, uses: Iterable[tuple[str, Use]]) -> list[RunningComponent]:
    groups: dict[Version, list[Use]] = {}
    for written, use in uses:
        if typed := parse_version(written):
            groups.setdefault(typed.version, []).append(use)
    components = []
    for version in sorted(groups)[:_VERSIONS_KEPT]:
        objects = sorted({each for use in groups[version] for each in use.objects})
        count = sum(use.count for use in groups[version])
        components.append(RunningComponent(name, version, count, tuple(objects[:_OBJECTS_KEPT])))
    return components
