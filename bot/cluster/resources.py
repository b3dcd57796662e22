"""What a scan lists, and what the API server calls it. The sender's role in deploy/ grants just this.

Only stable versions are called, because a call to a deprecated one would itself show up as a client's. So v1
Endpoints, which is deprecated too, is left out.
"""

from typing import NamedTuple

import msgspec

from bot.check.usage import plural_of
from bot.cluster.api import Api, NotRead, decoded
from bot.model.lifecycle import is_custom_api

CONFIG_MAPS = ("kubeadm-config", "kubelet-config", "kube-proxy", "kube-proxy-config")  # In kube-system.


class ScannedKind(NamedTuple):
    api_version: str
    kind: str
    whole: bool = False  # Otherwise only its metadata is read, for the API versions that its writers use.
    page_size: int = 500


def _metadata_of(api_version: str, *kinds: str) -> list[ScannedKind]:
    return [ScannedKind(api_version, kind) for kind in kinds]


# An owner comes before what it makes, so that a Pod can be reported under its workload's name.
# Budgets and webhooks come after the workloads and Services that they refer to.
SCANNED_KINDS = (
    ScannedKind("v1", "Node", whole=True),
    ScannedKind("apps/v1", "Deployment", whole=True),
    ScannedKind("apps/v1", "StatefulSet", whole=True),
    ScannedKind("apps/v1", "DaemonSet", whole=True),
    ScannedKind("batch/v1", "CronJob", whole=True),
    ScannedKind("batch/v1", "Job", whole=True),
    ScannedKind("apps/v1", "ReplicaSet", whole=True),
    ScannedKind("v1", "ReplicationController", whole=True),
    ScannedKind("v1", "Pod", whole=True),
    ScannedKind("v1", "Service", whole=True),
    ScannedKind("v1", "PersistentVolume", whole=True),
    ScannedKind("networking.k8s.io/v1", "Ingress", whole=True),
    ScannedKind("rbac.authorization.k8s.io/v1", "ClusterRole", whole=True),
    ScannedKind("rbac.authorization.k8s.io/v1", "Role", whole=True),
    ScannedKind("monitoring.coreos.com/v1", "PrometheusRule", whole=True, page_size=100),
    ScannedKind("policy/v1", "PodDisruptionBudget", whole=True),
    ScannedKind("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", whole=True),
    ScannedKind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", whole=True),
    ScannedKind("storage.k8s.io/v1", "StorageClass", whole=True),
    # Its last-applied annotation holds the whole schema.
    ScannedKind("apiextensions.k8s.io/v1", "CustomResourceDefinition", page_size=50),
    *_metadata_of(
        "admissionregistration.k8s.io/v1",
        *("MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"),
        *("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"),
    ),
    *_metadata_of("apiregistration.k8s.io/v1", "APIService"),
    *_metadata_of("autoscaling/v2", "HorizontalPodAutoscaler"),
    *_metadata_of("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", "PriorityLevelConfiguration"),
    *_metadata_of("networking.k8s.io/v1", "IngressClass", "NetworkPolicy", "ServiceCIDR"),
    *_metadata_of("node.k8s.io/v1", "RuntimeClass"),
    *_metadata_of("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "RoleBinding"),
    *_metadata_of("resource.k8s.io/v1", "DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice"),
    *_metadata_of("scheduling.k8s.io/v1", "PriorityClass"),
    *_metadata_of("storage.k8s.io/v1", "CSIDriver", "CSIStorageCapacity", "VolumeAttributesClass"),
)


class ApiResource(NamedTuple):
    group: str  # Empty for the core group.
    version: str
    plural: str

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}".lstrip("/")

    @property
    def name(self) -> str:
        """As kubectl and the API server's metrics have it: `pods`, `deployments.apps`."""
        return f"{self.plural}.{self.group}".rstrip(".")

    @property
    def path(self) -> str:
        return f"/{'apis' if self.group else 'api'}/{self.api_version}/{self.plural}"


class _GroupVersion(msgspec.Struct, rename="camel"):
    group_version: str


class _Group(msgspec.Struct):
    versions: list[_GroupVersion]


class _GroupList(msgspec.Struct):
    groups: list[_Group]


class _Served(msgspec.Struct):
    name: str
    kind: str
    verbs: list[str] | None = None


class _ServedList(msgspec.Struct):
    resources: list[_Served] | None = None


class Discovery:
    """What the API server serves. Asking this does not count as a call to any API version."""

    def __init__(self, api: Api) -> None:
        self.kinds: dict[ApiResource, str] = {}
        self.listable: list[ApiResource] = []
        self.failure = ""  # Why some or all of it could not be read.
        try:
            groups = decoded(api.get("/apis"), _GroupList).groups
        except NotRead as error:
            groups, self.failure = [], str(error)
        self._read(api, "v1")
        wanted = {each.api_version for each in SCANNED_KINDS}
        for group in groups:
            for version in group.versions:
                # Resource metrics come from add-ons' own servers, which may be down.
                is_add_ons = is_custom_api(version.group_version) or "metrics.k8s.io/" in version.group_version
                if version.group_version in wanted or not is_add_ons:
                    self._read(api, version.group_version)

    def _read(self, api: Api, api_version: str) -> None:
        group, _, version = api_version.rpartition("/")
        try:
            served = decoded(api.get(f"/{'apis' if group else 'api'}/{api_version}"), _ServedList).resources or []
        except NotRead as error:
            served, self.failure = [], str(error)
        for each in served:
            resource = ApiResource(group, version, each.name)
            self.kinds[resource] = each.kind
            if "list" in (each.verbs or ()):
                self.listable.append(resource)

    def resource_of(self, scanned: ScannedKind) -> ApiResource | None:
        """None if it is not served. Asking for it anyway would look forbidden, because RBAC comes before routing."""
        for resource in self.listable:
            if (resource.api_version, self.kinds[resource]) == (scanned.api_version, scanned.kind):
                return resource  # A guessed plural that was wrong would pass for a kind that is not served.
        return resource_for(scanned) if self.failure else None  # If in doubt, it is tried.

    def is_stable(self, resource: ApiResource) -> bool:
        """Whether the server also has it in a version that is neither alpha nor beta."""
        return any(other.name == resource.name and other.version[1:].isdigit() for other in self.kinds)


def resource_for(scanned: ScannedKind) -> ApiResource:
    group, _, version = scanned.api_version.rpartition("/")
    return ApiResource(group, version, plural_of(scanned.kind))
