"""Reading a live cluster into an inventory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from bot.check.rules.apis import is_custom
from bot.cluster.api import JSON, METADATA, Api, NotRead, decoded
from bot.cluster.files import config_uses, release_uses
from bot.cluster.objects import name_of, reported_as, uses_of
from bot.cluster.resources import CONFIG_MAPS, RESOURCES, Resource
from bot.cluster.server_metrics import OWN_RESOURCES, Call, ServerMetrics
from bot.cluster.tally import Tally, tidy
from bot.errors import Unavailable
from bot.model.inventory import API_CLIENTS, HELM_RELEASES, ClusterInventory, Unread, Use
from bot.model.version import parse_version

Progress = Callable[[str, int, int], None]  # What is being read, how many steps are done, and of how many.

_METRICS = "the API server's metrics"
_DISCOVERY = "the list of APIs"
_HELM = {"labelSelector": "owner=helm,status=deployed", "fieldSelector": "type=helm.sh/release.v1", "limit": 20}
_DRA = ("resourceclaims.resource.k8s.io", "resourceclaimtemplates.resource.k8s.io", "resourceslices.resource.k8s.io")
_FAULTS_NAMED = 20


class _Version(msgspec.Struct, rename="camel"):
    git_version: str


class _GroupVersion(msgspec.Struct, rename="camel"):
    group_version: str


class _Group(msgspec.Struct):
    versions: list[_GroupVersion]


class _Groups(msgspec.Struct):
    groups: list[_Group]


class _Served(msgspec.Struct):
    name: str
    kind: str
    verbs: list[str] | None = None


class _ServedList(msgspec.Struct):
    resources: list[_Served] | None = None


def scan_cluster(api: Api, helm: bool = False, progress: Progress = lambda *_: None) -> ClusterInventory:
    """With every object named. Raises Unavailable if no resource could be read."""
    return _Scan(api, progress).run(helm)


class _Scan:
    def __init__(self, api: Api, progress: Progress) -> None:
        self._api, self._progress, self._tally = api, progress, Tally()
        self._read: dict[str, int] = {}
        self._unread: dict[str, str] = {}
        self._faults: dict[str, str] = {}  # Of single objects.
        self._kinds_read: set[str] = set()
        self._served: dict[Call, _Served] = {}
        self._is_aks = False

    def run(self, helm: bool) -> ClusterInventory:
        steps = len(RESOURCES) + 2 + helm
        self._progress("the server's version", 0, steps)
        try:
            version = decoded(self._api.get("/version"), _Version).git_version
        except NotRead as error:
            raise Unavailable(f"Nothing was scanned: {self._api.address} gave no version ({error}).") from None
        if (typed := parse_version(version)) is None or typed.bare:
            raise Unavailable(f"Nothing was scanned: “{version[:40]}” is not a Kubernetes release.")
        with self._gap(_DISCOVERY):
            self._discover()
        for done, resource in enumerate(RESOURCES, 1):
            if self._may_serve(resource):
                with self._gap(resource.name, absent=True):
                    self._list(resource, done, steps)
        if not self._read:
            reason = next(iter(self._unread.values()), "not served")
            raise Unavailable(f"Nothing was scanned: no resource of {self._api.address} could be read ({reason}).")
        self._progress("components' settings", len(RESOURCES) + 1, steps)
        for name in CONFIG_MAPS:
            with self._gap(f"ConfigMap kube-system/{name}", absent=True):
                self._config_map(name)
        gates = self._metrics().gates
        if helm:
            self._progress(HELM_RELEASES, steps - 1, steps)
            with self._gap(HELM_RELEASES):
                self._releases()
        provider: Any = typed.provider or ("AKS" if self._is_aks else None)
        found = ClusterInventory(1, tidy(version), provider, server_gates=tuple(gates), **self._tally.lists())
        return msgspec.structs.replace(found, unused=tuple(self._unused(found)), read=self._read, unread=self._gaps())

    @contextmanager
    def _gap(self, name: str, absent: bool = False) -> Iterator[None]:
        """With `absent`, it is no gap that the cluster has no such thing."""
        try:
            yield
        except NotRead as error:
            if not (absent and error.status == 404):
                self._unread[name] = str(error)

    def _gaps(self) -> tuple[Unread, ...]:
        faults = list(self._faults.items())
        if len(faults) > _FAULTS_NAMED:
            faults[_FAULTS_NAMED:] = [(f"{len(faults) - _FAULTS_NAMED:,} other objects", "not understood")]
        return tuple(Unread(tidy(name), reason) for name, reason in (*self._unread.items(), *faults))

    def _add(self, name: str, uses: Iterable[Use]) -> None:
        try:
            self._tally.add(name, uses)
        except NotRead as error:
            self._faults[name] = str(error)

    def _discover(self) -> None:
        """Asking what a version serves is no call to it."""
        wanted = {resource.api_version for resource in RESOURCES}
        for listed in decoded(self._api.get("/apis"), _Groups).groups:
            for name in (each.group_version for each in listed.versions):
                group, _, version = name.partition("/")
                # Metrics come from add-ons' own servers, which may be down.
                if name in wanted or not (is_custom(name) or group.endswith("metrics.k8s.io")):
                    with self._gap(_DISCOVERY, absent=True):
                        served = decoded(self._api.get(f"/apis/{name}"), _ServedList).resources or ()
                        self._served |= {Call(group, version, each.name): each for each in served}

    def _may_serve(self, resource: Resource) -> bool:
        """RBAC comes before routing, so asking for what is not there could look like a refusal."""
        call = Call(resource.group, resource.api_version.rpartition("/")[2], resource.plural)
        return not resource.group or call in self._served or _DISCOVERY in self._unread

    def _list(self, resource: Resource, done: int, steps: int) -> None:
        seen: set[str] = set()
        self._progress(resource.plural, done, steps)
        for raw in self._api.items(resource.path, {"limit": resource.page}, JSON if resource.whole else METADATA):
            item = _object(raw)
            metadata = item["metadata"]
            seen.add(name_of("", metadata))
            self._is_aks |= resource.kind == "Node" and "kubernetes.azure.com/cluster" in metadata.get("labels", ())
            if name := reported_as(resource.kind, item, self._kinds_read):
                self._add(name, uses_of(resource, item))
            if len(seen) % resource.page == 0:
                self._progress(f"{resource.plural} ({len(seen):,})", done, steps)
        self._read[resource.name] = len(seen)
        self._kinds_read.add(f"{resource.api_version} {resource.kind}")

    def _config_map(self, name: str) -> None:
        found = _object(self._api.get(f"/api/v1/namespaces/kube-system/configmaps/{name}"))
        self._read[f"configmaps/{name}"] = 1
        for key, text in found.get("data", {}).items():
            if "kubeconfig" not in key:
                self._add(f"ConfigMap kube-system/{name}", config_uses(text))

    def _releases(self) -> None:
        seen = set()
        for raw in self._api.items("/api/v1/secrets", _HELM):
            secret = _object(raw)
            metadata = secret["metadata"]
            seen.add(name := name_of("Helm release", metadata, metadata.get("labels", {}).get("name", "")))
            self._add(name, release_uses(secret.get("data", {}).get("release", "")))
        self._read[HELM_RELEASES] = len(seen)

    def _metrics(self) -> ServerMetrics:
        metrics = ServerMetrics(b"")
        with self._gap(_METRICS):
            metrics = ServerMetrics(self._api.get("/metrics", accept="text/plain"))
        stable = {(call.group, call.plural) for call in self._served if call.version[1:].isdigit()}
        kinds = {call: served.kind for call, served in self._served.items()}
        self._tally.add(API_CLIENTS, metrics.called(kinds, stable))
        written = {(call.group, call.plural) for call in metrics.written}
        for (group, _, plural), served in self._served.items():
            name = f"{plural}.{group}"
            is_hidden = (group, plural) not in stable and "list" in (served.verbs or ()) and plural not in OWN_RESOURCES
            if is_hidden and (metrics.objects.get(name) != 0 or (group, plural) in written):
                self._unread[name] = "served only as alpha or beta, which a scan does not call"
        return metrics

    def _unused(self, found: ClusterInventory) -> Iterator[str]:
        """Only what was seen to be absent, since notes on it get folded away."""
        if found.nodes and "nodes" in self._read and all(nodes.os == "linux" for nodes in found.nodes):
            yield "windows"
        proxies = [use for use in found.settings if use.component == "kube-proxy"]
        is_known = any(use.is_file or "config" not in use.names for use in proxies)
        if is_known and all(use.name != "ipvs" for use in found.choices):
            yield "ipvs"
        if not any(self._read.get(name) or name in self._unread for name in (*_DRA, _DISCOVERY)):
            yield "dra"
        if "configmaps/kubeadm-config" not in self._read and "ConfigMap kube-system/kubeadm-config" not in self._unread:
            yield "kubeadm"


def _object(raw: bytes | msgspec.Raw) -> dict[str, Any]:
    item = decoded(raw, dict[str, Any])
    if not isinstance(item.get("metadata"), dict):
        raise NotRead("the answer was not understood")
    return item
