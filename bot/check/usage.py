"""What a file or a cluster uses. A usage holds names, and no value that could be a secret."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from bot.check.readers import limits

COMPONENTS = (
    "kube-apiserver",
    "kube-controller-manager",
    "cloud-controller-manager",
    "kube-scheduler",
    "kube-proxy",
    "kubelet",
    "kubeadm",
    "kubectl",
)
WITH_SUBCOMMANDS = ("kubeadm", "kubectl")
WORKLOADS = ("Pod", "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController", "Job", "CronJob")
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
UNNAMED = ""  # The component of a flag or gate where the text names no program.
NO_PROGRAM = "the text does not say which program gets it"
SEPARATE_ETCD = "this etcd may not be upgraded with Kubernetes, or its installer may write its flags anew"
GUARDED = "the template may leave it out for this version"

UsageKind = Literal[
    "api",  # An object. The name is its API version and kind: `batch/v1 Job`.
    "patch target",  # The name is a version, as `v1beta1`. Its group or its kind may be left open.
    "enabled api",  # An API version in `--runtime-config`.
    "field",  # The name is a path, to which the items of a list add nothing: `spec.containers.image`.
    "name",  # A metric, a label, an annotation or a key that the catalog knows.
    "flag",
    "gate",
    "command line",  # A component's whole command line, which also shows what it leaves unset.
    "configuration file",  # The same, for its file.
    "admission plugin",
    "volume type",
    "proxy mode",
    "grant",  # What a role allows on one resource, which is the name: `pods/exec`.
    "pod namespace",  # The namespace of a workload, or "" if it names none.
    "enforcing namespace",  # One that enforces Pod Security. The value is the pinned minor's number, if any.
    "version",  # The name is `kubelet` or an add-on's id. The value is its version, or "" if that is not known.
    "runtime",  # The same, for a container runtime.
    "chart",  # A chart that installs a known add-on. The value is the chart's version or range, if it is given.
    "other add-on",  # A chart, an EKS add-on or a workload that nothing judges.
    "kubeVersion",  # The value is the range of Kubernetes versions that a chart allows.
    "node image",  # The name is the system's, as `Ubuntu 20.04.6 LTS`. The value is the kubelet's version, if known.
    "etcd flag",
    "budget",  # A disruption budget that allows no eviction. The name is a `BudgetLimit`.
]
PINS: tuple[UsageKind, ...] = ("version", "chart", "other add-on", "kubeVersion", "node image")
CHOICES: tuple[UsageKind, ...] = ("admission plugin", "volume type", "proxy mode")
SETTINGS: tuple[UsageKind, ...] = ("command line", "configuration file")


class FileLine(Struct, frozen=True, array_like=True, omit_defaults=True, tag=0, gc=False):
    file: str
    line: int
    # Further lines with the same field. A usage for each would take most of a large file's memory.
    repeats: list[int] | None = None


class ClusterObjects(Struct, frozen=True, array_like=True, tag=1):
    names: tuple[str, ...]  # Some or all of them, as `Deployment shop/docs`.
    count: int
    source: str = ""  # The resource whose listing showed them.


class Usage(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    kind: UsageKind
    name: str
    location: FileLine | ClusterObjects
    component: str = UNNAMED
    value: str | None = None  # A boolean, a version or a member of an enumeration. None if a variable supplies it.
    uncertainty: str = ""  # Why it may never reach Kubernetes. What is uncertain never counts as breaking.
    api_version: str = ""  # Of an object or a field. A patch may give none.
    object_kind: str = ""  # Of the object that it stands in.
    last_applied: bool = False  # The API version is that of the object's last-applied annotation.
    in_release: bool = False  # The object is in a release that Helm has stored.
    parent: str = ""  # The key above a name that is a key.
    subcommand: tuple[str, ...] = ()  # The first words after kubectl or kubeadm, for a flag.
    as_field: str = ""  # The key, where a tool such as kOps spells a flag as a field. The name is then a guess.
    group: str = ""  # The API group of a patch's target, or of a grant. The core group's name is empty.
    verbs: frozenset[str] = frozenset()  # Of a grant.
    settings: frozenset[str] = frozenset()  # What a command line or file sets, each as `setting_name` gives it.
    provider: str = ""  # The id of the one that runs a node.
    repository: str = ""  # Of a chart, as `publisher_of` gives it.
    privileged: bool = False  # Of a field: Pod Security's baseline refuses its Pod for other reasons.

    @property
    def enabled(self) -> bool | None:
        """Whether a gate is turned on, if that is known."""
        return None if self.value is None else self.value == "true"

    @property
    def origin(self) -> str:
        """Its file, or its first object. Usages of one origin belong together, as the rules of a role do."""
        if isinstance(self.location, FileLine):
            return self.location.file
        return self.location.names[0] if self.location.names else ""

    @property
    def line(self) -> int:
        """Zero in a cluster."""
        return self.location.line if isinstance(self.location, FileLine) else 0


class Condition(Struct, frozen=True, array_like=True, omit_defaults=True):
    """What a template tests. An `unknown version` is a test of the cluster's version that could not be read."""

    test: Literal["and", "or", "not", "version", "serves", "unknown version", "unknown"]
    value: str = ""  # A range of versions, or an API version with or without a kind.
    operands: tuple["Condition", ...] = ()


class Branch(Struct, frozen=True, array_like=True):
    """Lines that a template renders only for some versions. It may share the first and the last with other text."""

    first: int
    last: int
    first_whole: int
    last_whole: int
    condition: Condition

    @property
    def whole_lines(self) -> range:
        return range(self.first_whole, self.last_whole + 1)


@dataclass(slots=True)
class Inventory:
    """All that was found in some files or in a cluster, and the files that could not be read in full."""

    usages: dict[UsageKind, list[Usage]] = field(default_factory=dict)
    total: int = 0  # Of the usages.
    other_programs: int = 0  # Command lines and gate lists of programs that are not Kubernetes' own.
    rules: int = 0  # Prometheus rules.
    queries: int = 0  # Those of dashboards.
    branches: dict[str, list[Branch]] = field(default_factory=dict)  # By file.
    ignored: dict[str, list[str]] = field(default_factory=dict)  # By file, the subjects that its comments ignore.
    binary: list[str] = field(default_factory=list)  # Files of a folder that hold no text.
    scanned: list[str] = field(default_factory=list)  # Files that are not valid YAML.
    unparsed: list[str] = field(default_factory=list)  # Terraform files that are not valid HCL.
    unread: list[str] = field(default_factory=list)  # Those of these three that may configure Kubernetes.
    unrecognised: list[str] = field(default_factory=list)  # Files with nothing to check.
    untyped: list[FileLine] = field(default_factory=list)  # Objects whose API version or kind cannot be read.

    def add(self, usage: Usage) -> None:
        self.total += 1
        limits.USAGES.enforce(self.total)
        self.usages.setdefault(usage.kind, []).append(usage)

    def of(self, *kinds: UsageKind) -> list[Usage]:
        return [usage for kind in kinds for usage in self.usages.get(kind, ())]

    def count(self, *kinds: UsageKind) -> int:
        return sum(len(self.usages.get(kind, ())) for kind in kinds)


def api_usage(api_version: str, kind: str, location: FileLine | ClusterObjects, uncertainty: str = "") -> Usage:
    name = f"{api_version} {kind}"
    return Usage("api", name, location, uncertainty=uncertainty, api_version=api_version, object_kind=kind)


def is_distinctive(name: str) -> bool:
    """A metric or a label is Kubernetes' wherever it stands, whereas any file may have a key like one of its fields."""
    return "/" in name or "_" in name


def setting_name(name: str) -> str:
    """The same for a flag and its field: `--fail-cgroupv1` and `failCgroupV1`."""
    return name.rpartition(".")[2].replace("-", "").lower()


def choice_name(name: str) -> str:
    """The same for a volume type and its provisioner: `azureFile` and `kubernetes.io/azure-file`."""
    return name.rpartition("/")[2].replace("-", "").lower()


def plural_of(kind: str) -> str:
    """A kind as paths and RBAC rules name it: `ingresses`, `networkpolicies`."""
    name = kind.lower()
    if name.endswith("parameters"):
        return name
    if name.endswith("y"):
        return f"{name[:-1]}ies"
    return f"{name}es" if name.endswith("s") else f"{name}s"


def file_label(file: str) -> str:
    """A file's name for a message. It stays on one line, so that no name can pass for a line of the report."""
    if file == "-":
        return "standard input"
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in file)
