"""The table of projects: Kubernetes, the providers that host it, and the software that runs beside it.

To add a project, add a row. Syncing, `mirror`, `doctor` and `scan` all read this table.
"""

from typing import Literal, NamedTuple

ProjectKind = Literal["kubernetes", "provider", "runtime", "add-on"]


class Project(NamedTuple):
    id: str  # Inventories carry it, so it must never change.
    name: str  # As its makers write it. Watches store a provider's, so that must never change either.
    kind: ProjectKind
    aliases: tuple[str, ...] = ()  # What else people call it, in lower case.
    calendar: str = ""  # Its page at endoflife.date, which is the source of its release lines.
    images: tuple[str, ...] = ()  # How the path of its main image ends, with a dash for each slash.
    other_images: tuple[str, ...] = ()  # Parts of the paths of look-alike images that are numbered differently.
    # A mirror may keep only the last part of an image's path. This is that part, and a word of the workload's name.
    short_image: tuple[str, str] | None = None
    picks_patch: bool = True  # Whether a provider lets a cluster choose its patch, and not only its minor.
    # A provider's own limit on how many minors nodes may trail the control plane by, and the page that states it.
    node_skew: tuple[int, str] | None = None

    @property
    def calendar_url(self) -> str:
        return f"https://endoflife.date/{self.calendar}"


KUBERNETES = Project("kubernetes", "Kubernetes", "kubernetes", aliases=("k8s",), calendar="kubernetes")

PROJECTS = (
    KUBERNETES,
    Project("eks", "EKS", "provider", calendar="amazon-eks", picks_patch=False),
    Project(
        "gke",
        "GKE",
        "provider",
        calendar="google-kubernetes-engine",
        node_skew=(2, "https://docs.cloud.google.com/kubernetes-engine/docs/concepts/cluster-upgrades"),
    ),
    Project("aks", "AKS", "provider", calendar="azure-kubernetes-service"),
    Project("containerd", "containerd", "runtime", calendar="containerd"),
    Project(
        "istio",
        "Istio",
        "add-on",
        aliases=("istiod",),
        calendar="istio",
        images=("istio-pilot", "istio-release-pilot", "istio-testing-pilot", "istiod"),
        short_image=("pilot", "istiod"),
    ),
    Project(
        "karpenter",
        "Karpenter",
        "add-on",
        calendar="karpenter",
        images=("karpenter", "karpenter-controller"),
        other_images=("-aks-karpenter",),
        short_image=("controller", "karpenter"),
    ),
    Project("keda", "KEDA", "add-on", calendar="keda", images=("keda", "keda-operator")),
    Project("kyverno", "Kyverno", "add-on", calendar="kyverno", images=("kyverno",)),
    Project("kube-proxy", "kube-proxy", "add-on", images=("kube-proxy", "kube-proxy-amd64", "kube-proxy-arm64")),
)

PROVIDERS = tuple(project.name for project in PROJECTS if project.kind == "provider")


def project_named(word: str) -> Project | None:
    """Finds a project by its id, its name or an alias, in any letter case."""
    word = word.lower()
    for project in PROJECTS:
        if word in (project.id, project.name.lower(), *project.aliases):
            return project
    return None


def project_of_image(repository: str, workload: str) -> Project | None:
    """Finds the project whose image this is. `repository` has no tag, and may be a mirror's."""
    repository = repository.lower().removesuffix("-fips")
    # Mirrors add folders before an image's path, or join its parts with dashes or underscores.
    path = "-" + repository.replace("/", "-").replace("_", "-")
    for project in PROJECTS:
        if any(part in path for part in project.other_images):
            continue
        if any(path.endswith(f"-{ending}") for ending in project.images):
            return project
        if project.short_image:
            last_part, word = project.short_image
            if repository.rpartition("/")[2] == last_part and word in workload:
                return project
    return None
