"""Reading a live cluster into an inventory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import msgspec

from bot.cluster.api import JSON, METADATA, Api, NotRead, decoded
from bot.cluster.files import config_uses, release_uses
from bot.cluster.objects import uses_of
from bot.cluster.owners import Owners, name_of
from bot.cluster.resources import CONFIG_MAPS, SCANNED_KINDS, ApiResource, Discovery, ScannedKind
from bot.cluster.server_metrics import ServerMetrics
from bot.cluster.survey import Survey
from bot.cluster.tally import Tally, tidy
from bot.errors import Unavailable, clipped
from bot.model.inventory import (
    API_CLIENTS,
    HELM_CONFIG_MAPS,
    HELM_RELEASES,
    SERVER_METRICS,
    AddOn,
    ClusterInventory,
    EtcdFlagUse,
    ServerGate,
    SettingsUse,
    Unread,
    Use,
)
from bot.model.version import parse_version

Progress = Callable[[str, int, int], None]  # What is being read, how many steps are done, and of how many.

_STEPS = len(SCANNED_KINDS) + 2
_DISCOVERY = "the list of APIs"
_DEPLOYED_RELEASES = {"labelSelector": "owner=helm,status=deployed", "limit": 20}  # Each may take a megabyte.
_DRA = ("resourceclaims.resource.k8s.io", "resourceclaimtemplates.resource.k8s.io", "resourceslices.resource.k8s.io")
_ODD_OBJECTS_NAMED = 20


class _ServerVersion(msgspec.Struct, rename="camel"):
    git_version: str
    emulation_minor: str = ""


def scan_cluster(api: Api, helm: bool = False, progress: Progress = lambda *_: None) -> ClusterInventory:
    """An inventory with every object named. Raises Unavailable if no resource could be read."""
    started = datetime.now(UTC)
    progress("the server's version", 0, _STEPS)
    server = _read_version(api)
    scan = _Scan(api, progress)
    scan.read_objects()
    progress("components' settings", _STEPS - 1, _STEPS)
    scan.read_config_maps()
    gates = scan.read_metrics()
    if helm:
        progress(HELM_RELEASES, _STEPS - 1, _STEPS)
        scan.read_helm_releases()
    found = msgspec.structs.replace(server, server_gates=gates, cluster_id=_read_cluster_id(api), scanned=started)
    return scan.added_to(found)


def _read_version(api: Api) -> ClusterInventory:
    """An inventory that holds only what `/version` says."""
    try:
        server = decoded(api.get("/version"), _ServerVersion)
    except NotRead as error:
        raise Unavailable(f"Nothing was scanned: {api.address} gave no version ({error}).") from None
    typed = parse_version(server.git_version)
    if typed is None or typed.bare:
        raise Unavailable(f"Nothing was scanned: “{clipped(server.git_version)}” is not a Kubernetes release.")
    emulated = parse_version(f"1.{server.emulation_minor.rstrip('+')}")  # Providers write a minor as `33+`.
    emulated_minor = emulated.version.minor if emulated and emulated.version.minor < typed.version.minor else None
    provider: Any = typed.provider
    return ClusterInventory(1, tidy(server.git_version), provider, emulated_minor=emulated_minor)


def _read_cluster_id(api: Api) -> str:
    """Empty if the role does not allow it. That is no gap, because no finding depends on it."""
    try:
        return tidy(_decoded_object(api.get("/api/v1/namespaces/kube-system"))["metadata"].get("uid", ""))
    except NotRead:
        return ""


class _Scan:
    """What has been read so far. Whatever cannot be read is noted, and the scan goes on."""

    def __init__(self, api: Api, progress: Progress) -> None:
        self._api, self._progress = api, progress
        self._discovery, self._tally, self._owners = Discovery(api), Tally(), Owners()
        self._survey = Survey()
        self._read: dict[str, int] = {}  # How many objects of each resource.
        self._kinds_read: set[tuple[str, str]] = set()
        self._unread = {_DISCOVERY: self._discovery.failure} if self._discovery.failure else {}
        self._odd_objects: dict[str, str] = {}  # Why each could not be understood.
        self._is_aks = False

    def read_objects(self) -> None:
        for step, scanned in enumerate(SCANNED_KINDS, 1):
            if resource := self._discovery.resource_of(scanned):
                with self._reading(resource.name, may_be_absent=True):
                    self._list(scanned, resource, step)
        if not self._read:
            reason = next(iter(self._unread.values()), "not served")
            raise Unavailable(f"Nothing was scanned: no resource of {self._api.address} could be read ({reason}).")
        for source, name, use in self._survey.sightings(self._tally.objects_with(AddOn, SettingsUse, EtcdFlagUse)):
            self._add(source, name, [use])

    def _list(self, scanned: ScannedKind, resource: ApiResource, step: int) -> None:
        seen: set[str] = set()
        self._progress(resource.plural, step, _STEPS)
        for raw in self._api.items(resource.path, {"limit": scanned.page_size}, JSON if scanned.whole else METADATA):
            item = _decoded_object(raw)
            seen.add(name_of(scanned.kind, item["metadata"]))
            if scanned.kind == "Node" and "kubernetes.azure.com/cluster" in item["metadata"].get("labels", ()):
                self._is_aks = True  # Unlike EKS and GKE, AKS does not mark its version.
            if name := self._owners.reported_name(scanned.api_version, scanned.kind, item, self._kinds_read):
                self._survey.meet(resource.name, name, scanned.kind, item)
                self._add(resource.name, name, uses_of(scanned, item))
            if len(seen) % scanned.page_size == 0:
                self._progress(f"{resource.plural} ({len(seen):,})", step, _STEPS)
        self._read[resource.name] = len(seen)
        self._kinds_read.add((scanned.api_version, scanned.kind))

    def read_config_maps(self) -> None:
        for name in CONFIG_MAPS:
            source = f"ConfigMap kube-system/{name}"
            with self._reading(source, may_be_absent=True):
                config_map = _decoded_object(self._api.get(f"/api/v1/namespaces/kube-system/configmaps/{name}"))
                self._read[f"configmaps/{name}"] = 1
                for key, text in config_map.get("data", {}).items():
                    if "kubeconfig" not in key:
                        self._add(source, source, config_uses(text))

    def read_metrics(self) -> tuple[ServerGate, ...]:
        """Notes clients' calls and the resources that a scan cannot list, and returns the server's gates."""
        metrics = ServerMetrics(b"")
        with self._reading(SERVER_METRICS):
            metrics = ServerMetrics(self._api.get("/metrics", accept="text/plain"))
        self._add(SERVER_METRICS, API_CLIENTS, metrics.client_calls(self._discovery))
        for resource in self._discovery.listable:
            if not self._discovery.is_stable(resource) and metrics.may_have_users_objects(resource):
                self._unread[resource.name] = "served only as alpha or beta, which a scan does not call"
        return tuple(metrics.gates)

    def read_helm_releases(self) -> None:
        """Helm keeps releases in Secrets, or with `HELM_DRIVER=configmap` in ConfigMaps."""
        with self._reading(HELM_RELEASES):
            self._list_releases(HELM_RELEASES, "secrets", {"fieldSelector": "type=helm.sh/release.v1"})
        with self._reading(HELM_CONFIG_MAPS):
            self._list_releases(HELM_CONFIG_MAPS, "configmaps", {})

    def _list_releases(self, source: str, plural: str, query: dict[str, str]) -> None:
        seen = set()
        for raw in self._api.items(f"/api/v1/{plural}", {**_DEPLOYED_RELEASES, **query}):
            item = _decoded_object(raw)
            name = name_of("Helm release", item["metadata"], item["metadata"].get("labels", {}).get("name", ""))
            seen.add(name)
            self._add(source, name, release_uses(item.get("data", {}).get("release", ""), plural == "secrets"))
        self._read[source] = len(seen)

    def added_to(self, server: ClusterInventory) -> ClusterInventory:
        provider = server.provider or ("AKS" if self._is_aks else None)
        found = msgspec.structs.replace(
            server, provider=provider, read=self._read, surveyed=True, **self._tally.lists()
        )
        return msgspec.structs.replace(found, unused=tuple(self._unused_topics(found)), unread=self._gaps())

    @contextmanager
    def _reading(self, source: str, may_be_absent: bool = False) -> Iterator[None]:
        try:
            yield
        except NotRead as error:
            if not (may_be_absent and error.status == 404):
                self._unread[source] = str(error)

    def _add(self, source: str, name: str, uses: Iterable[Use]) -> None:
        try:
            self._tally.add(source, name, uses)
        except NotRead as error:
            self._odd_objects[name] = str(error)

    def _gaps(self) -> tuple[Unread, ...]:
        odd = list(self._odd_objects.items())
        if len(odd) > _ODD_OBJECTS_NAMED:
            odd[_ODD_OBJECTS_NAMED:] = [(f"{len(odd) - _ODD_OBJECTS_NAMED:,} other objects", "not understood")]
        return tuple(Unread(tidy(name), reason) for name, reason in (*self._unread.items(), *odd))

    def _unused_topics(self, found: ClusterInventory) -> Iterator[str]:
        """Reports hide the notes on an unused topic, so a topic counts only if it was seen to be absent."""
        if found.nodes and "nodes" in self._read and all(nodes.os == "linux" for nodes in found.nodes):
            yield "windows"
        # A kube-proxy that is started with --config takes its mode from that file.
        proxies = [use for use in found.settings if use.component == "kube-proxy"]
        is_mode_known = any(use.is_file or "config" not in use.names for use in proxies)
        if is_mode_known and all(use.name != "ipvs" for use in found.choices):
            yield "ipvs"
        if not any(self._read.get(name) or name in self._unread for name in (*_DRA, _DISCOVERY)):
            yield "dra"
        if "configmaps/kubeadm-config" not in self._read and "ConfigMap kube-system/kubeadm-config" not in self._unread:
            yield "kubeadm"


def _decoded_object(raw: bytes | msgspec.Raw) -> dict[str, Any]:
    item = decoded(raw, dict[str, Any])
    if not isinstance(item.get("metadata"), dict):
        raise NotRead("the answer was not understood")
    return item
