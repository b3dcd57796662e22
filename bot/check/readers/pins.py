"""The versions that YAML pins: of images, charts, EKS add-ons and nodes. It also notes budgets and what they cover."""

import re

from bot.check.readers.add_ons import add_on_of, add_ons_of_workload, publisher_of, version_in
from bot.check.readers.budgets import Budget, LabelledWorkload
from bot.check.readers.command_lines import CommandReader
from bot.check.readers.fields import pod_of
from bot.check.readers.templates import PLACEHOLDER
from bot.check.readers.tree import Items, Mapping, Node, Scalar, mapping_at, mappings, scalars
from bot.check.usage import WORKLOADS
from bot.model.inventory import AddOn
from bot.model.projects import JUDGED_PROJECTS, project_named, project_of_chart

# Terraform, eksctl, Karpenter and CloudFormation name the family of an EKS node's image under these.
AMI_KEYS = {"ami_type", "amiType", "AmiType", "amiFamily", "alias"}
_AMI_FAMILIES = {
    re.compile(r"AL2(?:_\w+)?|AmazonLinux2|al2@[\w.-]+"): "Amazon Linux 2",
    re.compile("Ubuntu1804"): "Ubuntu 18.04",
    re.compile("Ubuntu(?:Pro)?2004"): "Ubuntu 20.04",
    re.compile(r"AL2023(?:_\w+)?|AmazonLinux2023|al2023@[\w.-]+"): "Amazon Linux 2023",
    re.compile(r"(?i:bottlerocket)(?:[_@][\w.-]+)?"): "Bottlerocket",
}
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,62}")
_VERSION_OR_RANGE = re.compile(r"[\dvxX*~^<>=!][\w.+*~^<>=!|, -]{0,99}", re.ASCII)
_PROXY_MODE = re.compile(r"""\bmode["']?\s*+:\s*+["']?([a-z]++)""")
_VERSION_IN_ADDRESS = re.compile(r"(?:/|\?ref=)(v\d[\w.-]{0,30})(?:[/&]|$)")
_OF_CLUSTER = re.compile(r"\w+_cluster\.|module\.[\w-]+\.cluster_version")  # As `aws_eks_cluster.main.version`.
_ONE_OF_SEVERAL = "an expression chooses among several images"


def read_object_pins(root: Mapping, api_version: str, kind: str, commands: CommandReader) -> None:
    group, spec = api_version.partition("/")[0], mapping_at(root, "spec")
    if kind in WORKLOADS:
        _read_workload(root, kind, commands)
    elif kind == "PodDisruptionBudget":
        _read_budget(root, commands)
    elif group.endswith(".toolkit.fluxcd.io"):
        _read_flux(root, kind, commands)
    elif group == "argoproj.io" and kind in ("Application", "ApplicationSet"):
        _read_application(spec if kind == "Application" else mapping_at(spec, "template", "spec"), commands)
    elif (group, kind) == ("helm.cattle.io", "HelmChart"):
        read_chart(spec.get("chart"), spec.get("version"), spec.text("repo"), commands)
    elif kind in ("Kustomization", "Component") and group in ("", "kustomize.config.k8s.io"):
        _read_kustomization(root, commands)
    elif (group, kind) == ("eksctl.io", "ClusterConfig"):
        _read_eksctl(root, commands)


def read_file_pins(root: Mapping, commands: CommandReader) -> None:
    """For a document with no kind: a chart's Chart.yaml or requirements.yaml, or a Kustomization that omits it."""
    for dependency in mappings(root.get("dependencies")):
        address = dependency.text("repository")
        if address and not address.startswith("file://"):
            read_chart(dependency.get("name"), dependency.get("version"), address, commands)
    if root.get("name") and root.get("version"):  # A chart's values may have a `kubeVersion` too.
        for allowed in scalars(root.get("kubeVersion")):
            if allowed.text:
                commands.add("kubeVersion", "kubeVersion", allowed.line, value=version_or_range(allowed))
    if root.get("helmCharts") or "kustomization." in commands.file.lower():
        _read_kustomization(root, commands)


def read_image(holder: Mapping, commands: CommandReader) -> None:
    """For an `image` outside a workload, as in a custom resource or a chart's values."""
    image = holder.get("image")
    if isinstance(image, Mapping) and isinstance(tag := image.get("tag"), Scalar) and tag.text:
        path = image.text("repository") or image.text("image") or image.text("name")
        _add_version(add_on_of(f"{image.text('registry')}/{path}:{tag.text}", "", {}), tag.line, commands)
    elif isinstance(image, Scalar) and ":" in image.text:
        _add_version(add_on_of(image.text, holder.text("name"), {}), image.line, commands)


def read_node_image(holder: Mapping, commands: CommandReader) -> None:
    for key, value in holder.pairs:
        choices = scalars(value) if key.text in AMI_KEYS else []
        for choice in choices:
            for pattern, system in _AMI_FAMILIES.items():
                # Any file may have an alias, and Karpenter's always has a version.
                if pattern.fullmatch(choice.text) and (key.text != "alias" or "@" in choice.text):
                    uncertainty = _ONE_OF_SEVERAL if len(choices) > 1 else ""
                    commands.add("node image", system, choice.line, uncertainty, provider="eks")


def read_chart(
    chart: Node | None,
    version: Node | None,
    address: str,
    commands: CommandReader,
    image_tag: Node | None = None,
    flux_source: str = "",
) -> None:
    """`chart` is a name, or ends with one: `jetstack/cert-manager`, `oci://quay.io/jetstack/charts/cert-manager`."""
    if not isinstance(chart, Scalar) or not chart.text:
        return
    folder, _, name = chart.text.rstrip("/").lower().rpartition("/")
    project = project_of_chart(name)
    if project is None:
        commands.add("other add-on", name if _NAME.fullmatch(name) else "a chart with no fixed name", chart.line)
    elif isinstance(image_tag, Scalar) and version_in(image_tag.text):  # It replaces the chart's own image.
        _add_version(AddOn(project.id, version_in(image_tag.text)), image_tag.line, commands)
    else:
        line = version.line if isinstance(version, Scalar) else chart.line
        publisher = publisher_of(name, f"{address}/{folder}" if PLACEHOLDER not in address + folder else "")
        usage = commands.usage("chart", name, line, value=version_or_range(version), repository=publisher)
        if flux_source:
            commands.cross_file.charts.append((usage, flux_source))
        elif isinstance(version, Scalar) and version.reference:
            commands.cross_file.variable_charts.append((usage, version.reference))
        else:
            commands.inventory.add(usage)


def read_eks_add_on(name: Node | None, version: Node | None, settings: Node | None, commands: CommandReader) -> None:
    """EKS numbers an add-on as its project does, with a suffix: `v1.29.7-eksbuild.2`."""
    if not isinstance(name, Scalar) or not _NAME.fullmatch(name.text):
        return
    project = project_named(name.text)
    if project is None or project.kind != "add-on":
        commands.add("other add-on", name.text, name.line)
        return
    pinned = version if isinstance(version, Scalar) else Scalar("", name.line)
    _add_version(AddOn(project.id, version_in(pinned.text)), pinned.line, commands)
    if project.id == "kube-proxy" and isinstance(settings, Mapping):
        for mode in scalars(settings.get("mode")):
            commands.proxy_mode(mode)
    elif project.id == "kube-proxy" and isinstance(settings, Scalar) and (found := _PROXY_MODE.search(settings.text)):
        commands.proxy_mode(Scalar(found[1], settings.line_at(found.start())))


def read_node_version(version: Node | None, provider: str, commands: CommandReader) -> None:
    """A node group that sets no version, or that takes its cluster's, follows its control plane."""
    if isinstance(version, Scalar) and version.text != "null" and not _OF_CLUSTER.match(version.reference):
        commands.add("version", "kubelet", version.line, value=version_in(version.text), provider=provider)


def _add_version(add_on: AddOn | None, line: int, commands: CommandReader) -> None:
    if add_on:
        commands.add("version", add_on.product, line, value=add_on.version)


def version_or_range(node: Node | None) -> str | None:
    text = node.text.strip() if isinstance(node, Scalar) else ""
    return text if _VERSION_OR_RANGE.fullmatch(text) and PLACEHOLDER not in text else None


def _texts(mapping: Mapping) -> dict[str, str]:
    return {key.text: value.text for key, value in mapping.pairs if isinstance(value, Scalar)}


def _read_workload(root: Mapping, kind: str, commands: CommandReader) -> None:
    metadata, spec = mapping_at(root, "metadata"), mapping_at(root, "spec")
    pod = pod_of(root, kind)
    name, pod_labels = metadata.text("name"), _texts(mapping_at(pod, "metadata", "labels"))
    replicas = int(spec.text("replicas")) if re.fullmatch(r"[0-9]{1,9}", spec.text("replicas")) else None
    commands.cross_file.workloads.add(metadata.text("namespace"), LabelledWorkload(name, pod_labels, replicas))

    labels = pod_labels | _texts(mapping_at(metadata, "labels"))
    containers = mappings(mapping_at(pod, "spec").get("containers"))
    images = [image for container in containers for image in scalars(container.get("image"))]
    for add_on, at in add_ons_of_workload(name, labels, [image.text for image in images]):
        usage = commands.usage("version", add_on.product, images[at].line, value=add_on.version)
        commands.cross_file.images.append(usage)


def _read_budget(root: Mapping, commands: CommandReader) -> None:
    spec = mapping_at(root, "spec")
    selector = mapping_at(spec, "selector")
    labels = {} if selector.get("matchExpressions") else _texts(mapping_at(selector, "matchLabels"))
    namespace = mapping_at(root, "metadata").text("namespace")
    budget = Budget(namespace, labels, spec.text("minAvailable"), spec.text("maxUnavailable"))
    for amount in scalars(spec.get("maxUnavailable") or spec.get("minAvailable")):
        commands.cross_file.budgets.append((commands.usage("budget", "", amount.line), budget))


def _read_flux(root: Mapping, kind: str, commands: CommandReader) -> None:
    spec = mapping_at(root, "spec")
    if kind == "HelmRepository" and PLACEHOLDER not in spec.text("url"):
        name = mapping_at(root, "metadata").text("name")
        commands.cross_file.repositories.setdefault(name, set()).add(spec.text("url"))
    elif kind == "OCIRepository":
        reference = mapping_at(spec, "ref")
        read_chart(spec.get("url"), reference.get("semver") or reference.get("tag"), "", commands)
    elif kind in ("HelmRelease", "HelmChart"):
        chart = mapping_at(spec, "chart", "spec") if kind == "HelmRelease" else spec
        source, tag = mapping_at(chart, "sourceRef"), mapping_at(spec, "values", "image").get("tag")
        # Flux ignores the version of a chart that comes from Git or a bucket.
        version = chart.get("version") if source.text("kind") in ("HelmRepository", "") else None
        chart_name, metadata = chart.get("chart"), mapping_at(root, "metadata")
        if chart_name is None and version and project_of_chart(metadata.text("name")):  # A patch omits the chart.
            chart_name = metadata.get("name")
        read_chart(chart_name, version, "", commands, tag, source.text("name"))


def _read_application(spec: Mapping, commands: CommandReader) -> None:
    for source in mappings(spec.get("sources")) + mappings(spec.get("source")):
        version, tag = source.get("targetRevision"), mapping_at(source, "helm", "valuesObject", "image").get("tag")
        for parameter in mappings(mapping_at(source, "helm").get("parameters")):
            if parameter.text("name") == "image.tag":
                tag = parameter.get("value")
        address = source.text("repoURL")
        if source.get("chart"):
            # Argo CD writes the address of an OCI registry without a scheme.
            read_chart(source.get("chart"), version, address if "://" in address else f"oci://{address}", commands, tag)
        elif address.startswith("oci://"):
            read_chart(source.get("repoURL"), version, "", commands, tag)


def _read_kustomization(root: Mapping, commands: CommandReader) -> None:
    for chart in mappings(root.get("helmCharts")):
        tag = mapping_at(chart, "valuesInline", "image").get("tag")
        read_chart(chart.get("name"), chart.get("version"), chart.text("repo"), commands, tag)
    for image in mappings(root.get("images")):
        for tag in scalars(image.get("newTag")):
            names = image.text("newName"), image.text("name").partition(":")[0]
            found = (add_on_of(f"{name}:{tag.text}", "", {}) for name in names)
            if add_on := next(filter(None, found), None):
                _add_version(add_on, tag.line, commands)
                commands.cross_file.retagged.add(add_on.product)
    resources = root.get("resources")
    for address in scalars(resources) if isinstance(resources, Items) else ():
        _add_version(_released_manifest(address.text), address.line, commands)


def _released_manifest(address: str) -> AddOn | None:
    """As in `https://github.com/cert-manager/cert-manager/releases/download/v1.18.2/cert-manager.yaml`."""
    if version := _VERSION_IN_ADDRESS.search(address):
        for project in JUDGED_PROJECTS:
            if project.kind == "add-on" and f".com/{project.repository}/" in address:
                return AddOn(project.id, version_in(version[1]))
    return None


def _read_eksctl(root: Mapping, commands: CommandReader) -> None:
    for add_on in mappings(root.get("addons")):
        read_eks_add_on(add_on.get("name"), add_on.get("version"), add_on.get("configurationValues"), commands)
    for group in mappings(root.get("managedNodeGroups")):
        read_node_version(group.get("releaseVersion"), "eks", commands)
