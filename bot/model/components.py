"""The components whose version need not be the control plane's: kubelets and kube-proxy."""

from collections.abc import Iterable

from msgspec import Struct

from bot.model.inventory import ClusterInventory, Use
from bot.model.version import Version, parse_version
from bot.text import and_more

CONTROL_PLANE = "the control plane"

_OBJECTS_KEPT = 3  # Every command loads its channel's watches, so they must stay small.
_VERSIONS_KEPT = 20  # Of each component, the oldest.


class RunningComponent(Struct, frozen=True, omit_defaults=True):
    """One version of a component, and where it runs."""

    name: str
    version: Version
    count: int = 0  # Of the nodes or workloads that run it.
    objects: tuple[str, ...] = ()  # The first few of them, as `Node pool-1`.

    def __str__(self) -> str:
        """As in `kubelet 1.32.1 on Node pool-1 and 4 more`."""
        where = f" on {', '.join(self.objects)}{and_more(self.count - len(self.objects))}" if self.objects else ""
        return f"{self.name} {self.version}{where}"


def worth_naming(parts: Iterable[RunningComponent]) -> tuple[RunningComponent, ...]:
    """Nothing for the control plane alone, since an answer is taken to be about that."""
    parts = tuple(parts)
    return parts if any(part.name != CONTROL_PLANE for part in parts) else ()


def describe(parts: Iterable[RunningComponent]) -> str:
    return "; ".join(map(str, parts))


def running_components(cluster: ClusterInventory) -> tuple[RunningComponent, ...]:
    kubelets = [(nodes.kubelet, nodes) for nodes in cluster.nodes if not nodes.is_virtual]
    proxies = [(add_on.version, add_on) for add_on in cluster.add_ons if add_on.product == "kube-proxy"]
    return (*_by_version("kubelet", kubelets), *_by_version("kube-proxy", proxies))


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
