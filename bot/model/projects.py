"""The table of projects: Kubernetes, the providers that host it, and the software that runs beside it.

To add a project, add a row. Syncing, `mirror`, `doctor`, `addon`, `check` and `scan` all read this table.
"""

import re
from collections.abc import Mapping
from datetime import date
from typing import Literal, NamedTuple

ProjectKind = Literal["kubernetes", "provider", "runtime", "node", "add-on"]
# `sources/support_tables.py` has a reader for each, and shows what it looks like.
PageFormat = Literal["table", "table by minor", "grid", "yaml", "list", "rst table"]


class SupportPage(NamedTuple):
    """Where a project says which Kubernetes minors its versions run on."""

    file: str  # Its name in the mirror, below `addons/ID/`. With `{line}`, each line of the calendar has its own page.
    path: str  # The branch and the path in the project's repository.
    format: PageFormat = "table"
    # These are patterns that find a Markdown table's columns by their headings, in any letter case.
    version_column: str = ""
    kubernetes_column: str = "kubernetes|k8s"
    expected_column: str = ""  # A wider range, which the project expects to work but does not test.
    end_of_life_column: str = ""
    chart_column: str = ""
    repository: str = ""  # Only if the page is not in the project's own.
    same_minor: bool = False  # Each version is for the Kubernetes minor of its own number, even where the table lags.
    licence: str = "Apache-2.0"


class NotesPage(NamedTuple):
    """Where a project says what to know before upgrading. `sources/project_notes.py` reads them all."""

    file: str  # Its name in the project's folder of the mirror. With `{line}`, each line has its own page.
    folder: str  # The branch and the folder that hold it in the project's repository, under the same last name.
    # A page is about one step, or has a heading for each release. In a changelog, every list item is a note.
    format: Literal["one step", "by release", "changelog", "asciidoc"]
    line: str = ""  # The line that a single step leads to or, with `{line}`, the first that has such a page.
    has_drafts: bool = False  # A line's page appears before its release, so it is read only once the calendar has it.
    repository: str = ""  # Only if the page is not in the project's own.
    licence: str = "Apache-2.0"
    title: str = ""  # The name to credit, if it is part of a larger work.


ANOTHER_PUBLISHER = "another publisher"  # Stands for the address of a chart that is not the project's own.


class Chart(NamedTuple):
    """A project's own Helm chart. Another publisher's chart of the same name has other numbers."""

    names: tuple[str, ...]
    repositories: tuple[str, ...]  # Without the scheme. With an `index_file`, the first one serves it.
    same_version: bool = False  # The chart carries the program's version.
    index_file: str = ""  # The name, below `charts/` in the mirror, of the index that gives the program's version.


class Retirement(NamedTuple):
    day: date  # The last day of the month in which maintenance ended.
    url: str
    advice: str


class Project(NamedTuple):
    id: str  # Inventories carry it, so it must never change.
    name: str  # As its makers write it. Watches store a provider's, so that must never change either.
    kind: ProjectKind = "add-on"
    aliases: tuple[str, ...] = ()  # What else people call it, in lower case.
    repository: str = ""  # On GitHub.
    calendar: str = ""  # Its page at endoflife.date, which is the source of its release lines.
    page: SupportPage | None = None  # Without one, its calendar may give the Kubernetes minors.
    word: Literal["supported", "tested", "recommended", "works"] = "supported"  # What it calls the pairs that it lists.
    upgrade_notes: str = ""  # Only if they are not on its releases page.
    notes: tuple[NotesPage, ...] = ()  # The pages from which its upgrade notes are read.
    retired: Retirement | None = None
    chart: Chart | None = None
    images: tuple[str, ...] = ()  # How the paths of the images that carry its version end, with a dash for each slash.
    other_images: tuple[str, ...] = ()  # Parts of the paths of look-alike images that are numbered differently.
    # A mirror may keep only the last part of an image's path. This is that part, and a word of the workload's name.
    short_image: tuple[str, str] | None = None
    labels: tuple[str, ...] = ()  # What its workloads have as `app.kubernetes.io/name`, besides its id.
    part_of: str = ""  # Their `app.kubernetes.io/part-of`, if all that have it carry the project's version as a label.
    picks_patch: bool = True  # Whether a provider lets a cluster choose its patch, and not only its minor.
    # A provider's own limit on how many minors nodes may trail the control plane by, and the page that states it.
    node_skew: tuple[int, str] | None = None

    @property
    def calendar_url(self) -> str:
        return f"https://endoflife.date/{self.calendar}"

    @property
    def upgrade_notes_url(self) -> str:
        return self.upgrade_notes or (self.repository and f"https://github.com/{self.repository}/releases")

    @property
    def page_repository(self) -> str:
        return (self.page.repository if self.page else "") or self.repository

    def notes_address(self, page: NotesPage) -> tuple[str, str]:
        """The repository of that page, and its branch and path."""
        return page.repository or self.repository, f"{page.folder}/{page.file.rpartition('/')[2]}"

    def notes_url(self, page: NotesPage, line: str = "", previous: str = "") -> str:
        repository, path = self.notes_address(page)
        return f"https://github.com/{repository}/blob/{path.format(line=line, previous=previous)}"

    def page_url(self, line: str = "") -> str:
        """Where people can read what it says of Kubernetes minors. Some projects have a page for each line."""
        if self.page and (line or "{line}" not in self.page.path):
            return f"https://github.com/{self.page_repository}/blob/{self.page.path.format(line=line)}"
        return self.calendar_url if self.calendar else ""


KUBERNETES = Project("kubernetes", "Kubernetes", "kubernetes", aliases=("k8s",), calendar="kubernetes")

_EKS_NOTES = NotesPage(
    "kubernetes-versions-standard.adoc", "mainline/latest/ug/versioning", "asciidoc",
    repository="awsdocs/amazon-eks-user-guide", licence="CC BY-SA 4.0", title="the Amazon EKS User Guide",
)  # fmt: skip
_CERT_MANAGER_NOTES = NotesPage(
    "upgrading/upgrading-{previous}-{line}.md", "master/content/docs/releases/upgrading", "one step", "1.14",
    repository="cert-manager/website",
)  # fmt: skip

PROJECTS = (
    KUBERNETES,
    Project(
        "eks", "EKS", "provider", calendar="amazon-eks", picks_patch=False,
        upgrade_notes="https://docs.aws.amazon.com/eks/latest/userguide/kubernetes-versions-standard.html",
        notes=(_EKS_NOTES, _EKS_NOTES._replace(file="kubernetes-versions-extended.adoc")),
    ),
    Project(
        "gke", "GKE", "provider", calendar="google-kubernetes-engine",
        upgrade_notes="https://docs.cloud.google.com/kubernetes-engine/docs/release-notes",
        node_skew=(2, "https://docs.cloud.google.com/kubernetes-engine/docs/concepts/cluster-upgrades"),
    ),
    Project("aks", "AKS", "provider", repository="Azure/AKS", calendar="azure-kubernetes-service"),
    Project(
        "containerd", "containerd", "runtime", repository="containerd/containerd", calendar="containerd",
        page=SupportPage("RELEASES.md", "main/RELEASES.md", "table by minor", version_column="containerd version"),
        notes=(
            NotesPage(
                "containerd-2.0.md", "main/docs", "one step", "2.0", licence="CC BY 4.0",
                title="containerd's documentation",
            ),
        ),
        word="recommended",
    ),
    Project(
        "etcd", "etcd", "node", repository="etcd-io/etcd", calendar="etcd",
        upgrade_notes="https://github.com/etcd-io/etcd/tree/main/CHANGELOG",
        notes=(NotesPage("CHANGELOG-{line}.md", "main/CHANGELOG", "changelog", "3.5", title="etcd's changelog"),),
    ),
    Project("amazon-linux", "Amazon Linux", "node", calendar="amazon-linux"),
    Project(
        "argo-cd", "Argo CD", aliases=("argocd",), repository="argoproj/argo-cd", calendar="argo-cd",
        page=SupportPage(
            "tested/{line}.md", "release-{line}/docs/operator-manual/tested-kubernetes-versions.md",
            version_column="argo cd version",
        ),
        word="tested",
        upgrade_notes="https://argo-cd.readthedocs.io/en/stable/operator-manual/upgrading/overview/",
        notes=(
            NotesPage(
                "upgrading/{previous}-{line}.md", "master/docs/operator-manual/upgrading", "one step", has_drafts=True
            ),
        ),
        chart=Chart(
            ("argo-cd",), ("argoproj.github.io/argo-helm", "ghcr.io/argoproj/argo-helm"), index_file="argo.yaml"
        ),
        images=("argocd", "argo-cd"),
        labels=("argocd-server", "argocd-repo-server", "argocd-application-controller"),
    ),
    Project(
        "calico", "Calico", aliases=("calico-node",), repository="projectcalico/calico", calendar="calico",
        page=SupportPage(
            "{line}/system-requirements.mdx",
            "main/calico_versioned_docs/version-{line}/_includes/partials/_system-requirements.mdx",
            "list", repository="tigera/docs",
        ),
        word="tested",
        upgrade_notes="https://docs.tigera.io/calico/latest/operations/upgrading/kubernetes-upgrade",
        chart=Chart(
            ("tigera-operator",),
            (
                "docs.tigera.io/calico/charts", "quay.io/calico/charts", "docs.projectcalico.org/charts",
                "projectcalico.docs.tigera.io/charts",
            ),
            same_version=True,
        ),
        images=("calico-node", "calico-typha", "calico-kube-controllers", "calico-apiserver", "calico-calico"),
        short_image=("node", "calico-node"),
        labels=("calico-node", "calico-typha", "calico-kube-controllers"),
    ),
    Project(
        "cert-manager", "cert-manager", aliases=("certmanager", "cert manager"),
        repository="cert-manager/cert-manager", calendar="cert-manager",
        page=SupportPage(
            "releases.md", "master/content/docs/releases/README.md", repository="cert-manager/website",
            version_column="^release$", kubernetes_column="(supported|compatible) kubernetes",
            end_of_life_column="end of life|eol",
        ),
        upgrade_notes="https://cert-manager.io/docs/installation/upgrade/",
        notes=(_CERT_MANAGER_NOTES, _CERT_MANAGER_NOTES._replace(file="upgrading/upgrading-1.12.md", line="1.13")),
        chart=Chart(("cert-manager",), ("charts.jetstack.io", "quay.io/jetstack/charts"), same_version=True),
        images=("cert-manager", "cert-manager-controller", "cert-manager-cainjector", "cert-manager-webhook"),
    ),
    Project(
        "cilium", "Cilium", repository="cilium/cilium", calendar="cilium",
        page=SupportPage(
            "{line}/compatibility.rst", "v{line}/Documentation/network/kubernetes/compatibility.rst", "rst table"
        ),
        word="tested",
        upgrade_notes="https://docs.cilium.io/en/stable/operations/upgrade/",
        chart=Chart(("cilium",), ("helm.cilium.io", "quay.io/cilium/charts"), same_version=True),
        images=(
            "cilium", "cilium-operator", "cilium-operator-generic", "cilium-operator-aws", "cilium-operator-azure",
            "cilium-operator-alibabacloud",
        ),
        short_image=("operator-generic", "cilium"),
        labels=("cilium-agent", "cilium-operator"),
    ),
    Project(
        "cluster-autoscaler", "cluster-autoscaler", aliases=("cluster autoscaler",), repository="kubernetes/autoscaler",
        page=SupportPage(
            "README.md", "master/cluster-autoscaler/README.md", "table by minor", version_column="ca version",
            same_minor=True,
        ),
        word="recommended",
        chart=Chart(("cluster-autoscaler",), ("kubernetes.github.io/autoscaler",), index_file="autoscaler.yaml"),
        images=("cluster-autoscaler", "cluster-autoscaler-amd64", "cluster-autoscaler-arm64"),
        labels=("aws-cluster-autoscaler", "azure-cluster-autoscaler", "gce-cluster-autoscaler"),
    ),
    Project("contour", "Contour", repository="projectcontour/contour", calendar="contour", images=("contour",)),
    Project(
        "external-dns", "external-dns", aliases=("externaldns", "external dns"),
        repository="kubernetes-sigs/external-dns",
        page=SupportPage("README.md", "master/README.md", "grid", version_column="external-?dns"),
        word="works",
        chart=Chart(("external-dns",), ("kubernetes-sigs.github.io/external-dns",), index_file="external-dns.yaml"),
        images=("external-dns",),
    ),
    Project(
        "external-secrets", "external-secrets", aliases=("eso", "external-secrets-operator", "external secrets"),
        repository="external-secrets/external-secrets",
        page=SupportPage(
            "stability-support.md", "main/docs/introduction/stability-support.md", version_column="eso version",
            end_of_life_column="end of life",
        ),
        word="tested",
        chart=Chart(
            ("external-secrets",), ("charts.external-secrets.io", "ghcr.io/external-secrets/charts"),
            index_file="external-secrets.yaml",
        ),
        images=("external-secrets",),
        other_images=("-kubernetes-external-secrets",),
    ),
    # Flux's controllers have versions of their own, so only their labels give Flux's.
    Project("flux", "Flux", aliases=("fluxcd", "flux2"), repository="fluxcd/flux2", calendar="flux", part_of="flux"),
    Project(
        "gatekeeper", "Gatekeeper", aliases=("opa-gatekeeper",), repository="open-policy-agent/gatekeeper",
        calendar="gatekeeper",
        chart=Chart(("gatekeeper",), ("open-policy-agent.github.io/gatekeeper/charts",), same_version=True),
        images=("openpolicyagent-gatekeeper", "open-policy-agent-gatekeeper"),
        short_image=("gatekeeper", "gatekeeper-controller-manager"),
    ),
    Project(
        "ingress-nginx", "ingress-nginx", aliases=("ingress nginx",), repository="kubernetes/ingress-nginx",
        page=SupportPage("README.md", "main/README.md", version_column="ingress-nginx version", chart_column="chart"),
        word="tested",
        retired=Retirement(
            date(2026, 3, 31), "https://www.kubernetes.io/blog/2025/11/11/ingress-nginx-retirement/",
            "Move to Gateway API or another ingress controller.",
        ),
        chart=Chart(("ingress-nginx",), ("kubernetes.github.io/ingress-nginx",)),
        images=("ingress-nginx-controller", "ingress-nginx-controller-chroot", "nginx-ingress-controller"),
        short_image=("controller", "ingress-nginx"),
    ),
    Project(
        "istio", "Istio", aliases=("istiod",), repository="istio/istio", calendar="istio",
        upgrade_notes="https://istio.io/latest/docs/setup/upgrade/",
        chart=Chart(
            ("istiod",),
            (
                "blob.istio.io/istio-release/charts", "ghcr.io/istio/release/charts",
                "istio-release.storage.googleapis.com/charts", "gcr.io/istio-release/charts",
            ),
            same_version=True,
        ),
        images=(
            "istio-pilot", "istio-release-pilot", "registry.istio.io-release-pilot", "istio-testing-pilot", "istiod",
        ),
        short_image=("pilot", "istiod"),
        labels=("istiod",),
    ),
    Project(
        "karpenter", "Karpenter", repository="aws/karpenter-provider-aws", calendar="karpenter",
        page=SupportPage("compatibility.yaml", "main/hack/docs/compatibilitymatrix_gen/compatibility.yaml", "yaml"),
        upgrade_notes="https://karpenter.sh/docs/upgrading/upgrade-guide/",
        notes=(NotesPage("upgrade-guide.md", "main/website/content/en/docs/upgrading", "by release"),),
        chart=Chart(("karpenter",), ("public.ecr.aws/karpenter", "charts.karpenter.sh"), same_version=True),
        images=("karpenter", "karpenter-controller"),
        other_images=("-aks-karpenter",),
        short_image=("controller", "karpenter"),
    ),
    Project(
        "keda", "KEDA", repository="kedacore/keda", calendar="keda",
        chart=Chart(("keda",), ("kedacore.github.io/charts",), index_file="keda.yaml"),
        images=("keda", "keda-operator", "keda-metrics-apiserver", "keda-admission-webhooks"),
        labels=("keda-operator",),
    ),
    Project(
        "kyverno", "Kyverno", repository="kyverno/kyverno", calendar="kyverno",
        chart=Chart(("kyverno",), ("kyverno.github.io/kyverno", "ghcr.io/kyverno/charts")),
        images=("kyverno",),
    ),
    Project(
        "longhorn", "Longhorn", repository="longhorn/longhorn", calendar="longhorn",
        chart=Chart(("longhorn",), ("charts.longhorn.io",), same_version=True),
        images=("longhorn-manager",),
    ),
    Project(
        "metallb", "MetalLB", repository="metallb/metallb", calendar="metallb",
        chart=Chart(("metallb",), ("metallb.github.io/metallb", "quay.io/metallb/chart"), same_version=True),
        images=("metallb-controller", "metallb-speaker"),
        short_image=("controller", "metallb"),
    ),
    Project(
        "metrics-server", "metrics-server", aliases=("metrics server",), repository="kubernetes-sigs/metrics-server",
        page=SupportPage("README.md", "master/README.md", version_column="metrics server"),
        chart=Chart(
            ("metrics-server",), ("kubernetes-sigs.github.io/metrics-server",), index_file="metrics-server.yaml"
        ),
        images=("metrics-server", "metrics-server-amd64", "metrics-server-arm64"),
    ),
    Project(
        "traefik", "Traefik", repository="traefik/traefik", calendar="traefik",
        chart=Chart(("traefik",), ("traefik.github.io/charts", "ghcr.io/traefik/helm", "helm.traefik.io/traefik")),
        images=("traefik",),
    ),
    Project(
        "velero", "Velero", repository="vmware-tanzu/velero",
        page=SupportPage(
            "README.md", "main/README.md", version_column="velero version", kubernetes_column="tested on",
            expected_column="expected",
        ),
        word="tested",
        chart=Chart(("velero",), ("vmware-tanzu.github.io/helm-charts",)),
        images=("velero",),
    ),
    Project("kube-proxy", "kube-proxy", images=("kube-proxy", "kube-proxy-amd64", "kube-proxy-arm64")),
)  # fmt: skip

PROVIDERS = tuple(project.name for project in PROJECTS if project.kind == "provider")
# Those whose versions are judged by what they publish. Kubernetes' skew policy covers kube-proxy.
JUDGED_PROJECTS = tuple(
    project
    for project in PROJECTS
    if project.kind not in ("kubernetes", "provider") and (project.page or project.calendar)
)
_BY_NAME = {name: project for project in PROJECTS for name in (project.id, project.name.lower(), *project.aliases)}


def project_named(word: str) -> Project | None:
    """Finds a project by its id, its name or an alias, in any letter case."""
    return _BY_NAME.get(word.lower())


def project_of_image(repository: str, workload: str) -> Project | None:
    """Finds the project whose image this is. `repository` has no tag, and may be a mirror's."""
    repository = repository.lower().removesuffix("-fips")
    # Mirrors add folders before an image's path, or join its parts with dashes or underscores.
    path = "-" + repository.replace("/", "-").replace("_", "-")
    last_part = repository.rpartition("/")[2]
    if not path.endswith(_EVERY_ENDING) and last_part not in _SHORT_IMAGES:  # Most images are no add-on's.
        return None
    for project, endings in _IMAGE_ENDINGS:
        is_short = project.short_image and project.short_image[0] == last_part and project.short_image[1] in workload
        is_own = any(path.endswith(ending) and _is_own(project, ending, last_part, workload) for ending in endings)
        if (is_own or is_short) and not any(part in path for part in project.other_images):
            return project
    return None


def _is_own(project: Project, ending: str, last_part: str, workload: str) -> bool:
    """`mirrored-metrics-server` and `jetstack-cert-manager-webhook` are copies, and `game-metrics-server` is not."""
    before = re.split("[-_.]", last_part[: 1 - len(ending)].rstrip("-_"))[-1]
    if not before or before in _MIRROR_WORDS or workload in (project.id, ending[1:]):
        return True
    own_names = " ".join([project.repository, *(project.chart.repositories if project.chart else ())])
    return before.removesuffix("io") in re.split("[-/. ]", own_names)


def project_of_labels(labels: Mapping[str, str]) -> Project | None:
    """Finds the add-on that a workload's standard labels name."""
    name, part_of = labels.get("app.kubernetes.io/name", ""), labels.get("app.kubernetes.io/part-of", "")
    return _BY_NAME_LABEL.get(name) or _BY_PART_OF_LABEL.get(part_of)


def project_of_chart(name: str) -> Project | None:
    """Finds the project that a chart of this name installs, whoever publishes the chart."""
    for project in PROJECTS:
        if project.chart and name.lower() in project.chart.names:
            return project
    return None


# What may stand before an image's own name, once a mirror has joined the parts of its path.
_MIRROR_WORDS = {"mirror", "mirrored", "hardened", "io", "library", "k8s", "kubernetes", "sigs", "autoscaling", "eks"}
_MIRROR_WORDS |= {"bitnami", "bitnamilegacy", "chainguard", "rancher", "quay", "ghcr", "gcr", "dockerhub", "upstream"}
# A scan looks up every workload, so these are worked out once.
_ADD_ONS = [project for project in PROJECTS if project.kind == "add-on"]
_IMAGE_ENDINGS = [(project, tuple(f"-{ending}" for ending in project.images)) for project in _ADD_ONS]
_EVERY_ENDING = tuple(ending for _, endings in _IMAGE_ENDINGS for ending in endings)
_SHORT_IMAGES = {project.short_image[0] for project in _ADD_ONS if project.short_image}
_BY_NAME_LABEL = {name: project for project in _ADD_ONS for name in (project.id, *project.labels)}
_BY_PART_OF_LABEL = {project.part_of: project for project in _ADD_ONS if project.part_of}
