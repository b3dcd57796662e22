"""What a cluster uses, in upstream's terms. It holds names and enumerations, and nothing from the catalog."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from bot.errors import BadInput
from bot.model.version import Version, parse_version

MAX_BYTES = 1_000_000
MAX_TEXT = 400  # An object's kind, namespace and name fit.

API_SERVER = "API server"  # Stands for the object of what only its metrics show.
API_CLIENTS = "clients of the API server"
HELM_RELEASES = "Helm releases"  # Among the resources, whether read or not, only if they were asked for.
HELM_CONFIG_MAPS = "Helm releases in ConfigMaps"  # Likewise. HELM_RELEASES are those in Secrets.
SERVER_METRICS = "the API server's metrics"  # The source of `server_gates`, and of calls to old APIs.

_Text = Annotated[str, Meta(max_length=MAX_TEXT)]

# What shows that an API version is in use: an object's last-applied annotation or managed fields, the API server's
# count of calls, a Helm release's manifest, a component's configuration file, or `--runtime-config`.
Evidence = Literal["applied", "managed", "called", "helm", "file", "switched"]
# Why a disruption budget allows no eviction. The last may pass, as it comes of Pods that are not healthy.
BudgetLimit = Literal["none unavailable", "all required", "overlapping", "none to spare"]


class Use(Struct, frozen=True, kw_only=True, omit_defaults=True):
    count: Annotated[int, Meta(ge=0, le=10**9)] = 0  # Of the objects that have it.
    objects: tuple[_Text, ...] = ()  # Some or all of them, as `Deployment shop/docs`.
    # The resource that showed it, by the name that `unread` would give it: `deployments.apps`, `Helm releases`,
    # `ConfigMap kube-system/kube-proxy`. A use that two resources show is listed twice. Older senders leave it empty.
    source: _Text = ""
    # Only the bot sets this, on a use that it keeps from an earlier scan: when a scan last showed it.
    last_seen: Annotated[datetime, Meta(tz=True)] | None = None


class ApiUse(Use, frozen=True):
    api_version: _Text
    kind: _Text
    evidence: Evidence
    due: Annotated[int, Meta(ge=0, le=999)] | None = None  # The minor in which the API server says that it will go.


class FieldUse(Use, frozen=True):
    """A workload's Pod template counts as a Pod."""

    api_version: _Text
    kind: _Text
    path: _Text
    value: _Text | None = None


class NameUse(Use, frozen=True):
    """A metric, or the key of a label or an annotation."""

    name: _Text
    kind: _Text


class ChoiceUse(Use, frozen=True):
    name: _Text
    topic: Literal["admission plugin", "volume type", "proxy mode"]


class GrantUse(Use, frozen=True):
    group: _Text
    resource: _Text
    verbs: tuple[_Text, ...]


class FlagUse(Use, frozen=True):
    component: _Text
    name: _Text
    value: _Text | None = None


class GateUse(Use, frozen=True):
    component: _Text
    name: _Text
    value: bool | None = None


class SettingsUse(Use, frozen=True):
    """A whole command line or configuration file, which also shows what is left at its default."""

    component: _Text
    names: tuple[_Text, ...]
    is_file: bool


class NodeGroup(Use, frozen=True):
    kubelet: _Text
    runtime: _Text  # As `containerd://2.0.5`.
    os: _Text
    os_image: _Text
    kernel: _Text

    @property
    def is_virtual(self) -> bool:
        """A virtual kubelet reports a version that is no kubelet's, such as `v1.19.10-vk-azure-aci-1.4.8`."""
        return "-vk-" in f"{self.kubelet}-"


class AddOn(Use, frozen=True):
    product: _Text  # The id of its `Project`.
    version: _Text  # Empty if the image does not say.


class OtherAddOn(Use, frozen=True):
    """A DaemonSet, a workload of a system namespace or the backend of a webhook, which is no known add-on."""


class BudgetUse(Use, frozen=True):
    """A disruption budget that allows no eviction."""

    limit: BudgetLimit


class EtcdFlagUse(Use, frozen=True):
    name: _Text
    in_kubeadm_config: bool  # Otherwise a Pod has it, and its installer may write that Pod anew.


class ServerGate(Struct, frozen=True, array_like=True):
    """A gate as the API server runs with it, whether or not anybody set it."""

    name: _Text
    stage: _Text
    enabled: bool


class Unread(Struct, frozen=True):
    resource: _Text
    reason: _Text


class ClusterInventory(Struct, frozen=True, omit_defaults=True):
    """A later sender may add fields, which are ignored. Any other change needs a new `format`."""

    format: Literal[1]
    version: _Text
    provider: Literal["EKS", "GKE", "AKS"] | None = None
    nodes: tuple[NodeGroup, ...] = ()
    add_ons: tuple[AddOn, ...] = ()
    apis: tuple[ApiUse, ...] = ()
    fields: tuple[FieldUse, ...] = ()
    names: tuple[NameUse, ...] = ()
    choices: tuple[ChoiceUse, ...] = ()
    grants: tuple[GrantUse, ...] = ()
    flags: tuple[FlagUse, ...] = ()
    gates: tuple[GateUse, ...] = ()
    settings: tuple[SettingsUse, ...] = ()
    server_gates: tuple[ServerGate, ...] = ()
    unused: tuple[_Text, ...] = ()  # Of windows, ipvs, dra and kubeadm, those that were seen not to be used.
    read: dict[_Text, Annotated[int, Meta(ge=0, le=10**9)]] = {}  # How many objects of each resource.
    unread: tuple[Unread, ...] = ()
    # Older senders leave out both of these.
    cluster_id: _Text = ""  # The UID of the namespace kube-system.
    scanned: Annotated[datetime, Meta(tz=True)] | None = None  # When the scan began.
    # Set if the server emulates an older minor than its `version`, as in GKE's two-step upgrades.
    emulated_minor: Annotated[int, Meta(ge=0, le=999)] | None = None
    # Older senders look for none of these three, and so leave out `surveyed`.
    other_add_ons: tuple[OtherAddOn, ...] = ()
    budgets: tuple[BudgetUse, ...] = ()
    etcd_flags: tuple[EtcdFlagUse, ...] = ()
    surveyed: bool = False

    def __post_init__(self) -> None:
        typed = parse_version(self.version)
        if typed is None or typed.bare:
            raise ValueError("`version` is not a Kubernetes release")

    @property
    def release(self) -> Version:
        return Version.parse(self.version)

    @property
    def effective_release(self) -> Version:
        """The release whose APIs and gates are in force, where an upgrade starts. Bugs and CVEs go by `release`."""
        return self.release if self.emulated_minor is None else Version(self.emulated_minor)


def parse_inventory(body: bytes) -> ClusterInventory:
    try:
        return msgspec.json.decode(body, type=ClusterInventory)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"That is not an inventory that this k8snotes can read: {str(error)[:200]}.") from None
