"""The versions that YAML pins: of images, charts, EKS add-ons and nodes. It also notes budgets and what they cover."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from bot.check.readers import limits
from bot.check.readers.add_ons import add_on_of, add_ons_of_workload, publisher_of, version_in
from bot.check.readers.budgets import Budget, LabelledWorkload, Requirement, requirements_of
from bot.check.readers.command_lines import CommandReader
from bot.check.readers.fields import pod_of
from bot.check.readers.templates import PLACEHOLDER
from bot.check.readers.tree import Mapping, Node, NotYaml, Scalar, TreeBuilder, mapping_at, mappings, scalars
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
_RELEASE_TAG = re.compile(r"(?:/|\?ref=)(?:controller-)?(v\d[\w.-]{0,30})(?:[/&]|$)")
_ARCHIVE = re.compile(r"(?P<name>.{1,63}?)-(?P<version>v?\d+\.\d+\.\d+[\w.+-]{0,30})\.tgz")
# An image of Amazon's is numbered by its kubelet and a date. Bottlerocket's have its own version and a commit.
_AMI_RELEASE = re.compile(r"1\.\d+(?:\.\d+)?-20\d\d\.?[01]\d\.?[0-3]\d")
_PARAMETER = re.compile(r"\{\{-? *\.?([\w.]+) *-?\}\}")  # Of an ApplicationSet's template.
_IMAGE_KEYS = (("image",), ("controller", "image"), ("global", "image"))  # Where charts take their main image.
_ONE_OF_SEVERAL = "an expression chooses among several"
_OWN_IMAGE = "the nodes have an image that their owner chooses, and may build"
_NO_NAME = "one with no fixed name"


def read_object_pins(root: Mapping, api_version: str, kind: str, commands: CommandReader) -> None:
    group, spec = api_version.partition("/")[0], mapping_at(root, "spec")
    if kind in WORKLOADS:
        _read_workload(root, kind, commands)
    elif kind == "PodDisruptionBudget":
        _read_budget(root, commands)
    elif group.endswith(".toolkit.fluxcd.io"):
        _read_flux(root, kind, commands)
    elif (group, kind) == ("helm.fluxcd.io", "HelmRelease"):  # Flux 1's.
        chart, tag = mapping_at(spec, "chart"), image_tag(spec.get("values"))
        read_chart(
            chart.get("name") or chart.get("path"), chart.get("version"), chart.text("repository"), commands, tag
        )
    elif group == "argoproj.io" and kind in ("Application", "ApplicationSet"):
        for source in _sources(spec) if kind == "Application" else _generated_sources(spec):
            _read_argo_source(source, commands)
    elif (group, kind) == ("helm.cattle.io", "HelmChart"):
        read_chart(
            spec.get("chart"), spec.get("version"), spec.text("repo"), commands, image_tag(spec.get("valuesContent"))
        )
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
        elif root.get("apiVersion") and project_of_chart(dependency.text("name")):  # A copy, or a wrapper.
            read_chart(dependency.get("name"), None, "file://", commands)
    if root.get("name") and root.get("version"):  # A chart's values may have a `kubeVersion` too.
        for allowed in scalars(root.get("kubeVersion")):
            if allowed.text:
                commands.add("kubeVersion", "kubeVersion", allowed.line, value=_version_or_range(allowed))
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
                    uncertainty = _OWN_IMAGE if _has_own_image(holder) else _ONE_OF_SEVERAL if choices[1:] else ""
                    commands.add("node image", system, choice.line, uncertainty, provider="eks")


def _has_own_image(group: Mapping) -> bool:
    """As eksctl, Terraform and Karpenter name one. The family then only says how it is booted."""
    terms = mappings(group.get("amiSelectorTerms"))
    has_id = group.text("ami").startswith("ami-") or group.text("ami_id") not in ("", "null")
    return has_id or any(not term.get("alias") for term in terms)


def image_tag(values: Node | None, settings: Sequence[Mapping] = ()) -> Scalar | None:
    """The tag that replaces a chart's own. `values` are trees or YAML text, and `settings` have a name and a value."""
    tags: list[Node | None] = []
    trees = mappings(values)
    for text in scalars(values):
        with suppress(NotYaml):
            trees += mappings(TreeBuilder().compose(text.text, text.line, text.spread))
    for keys in _IMAGE_KEYS:
        tags += [each.get("value") for each in reversed(settings) if each.text("name") == ".".join([*keys, "tag"])]
        tags += [_own_tag(mapping_at(tree, *keys)) for tree in reversed(trees)]
    return next((tag for tag in tags if isinstance(tag, Scalar) and tag.text not in ("", "null", "~")), None)


def _own_tag(image: Mapping) -> Node | None:
    """The tag of a fork or a private build says nothing of the project's version."""
    tag, repository = image.get("tag"), image.text("repository")
    is_foreign = repository and not add_on_of(repository, "", {})
    return Scalar(PLACEHOLDER, tag.line) if is_foreign and isinstance(tag, Scalar) and tag.text else tag


def read_chart(
    chart: Node | None,
    version: Node | None,
    address: str,
    commands: CommandReader,
    tag: Node | None = None,
    flux_source: str = "",
) -> None:
    """`chart` is a name, or ends with one: `jetstack/cert-manager`, `oci://quay.io/jetstack/charts/cert-manager`."""
    if not isinstance(chart, Scalar) or not chart.text:
        return
    folder, _, name = chart.text.rstrip("/").lower().rpartition("/")
    if archive := _ARCHIVE.fullmatch(name):
        name, version = archive["name"], Scalar(archive["version"], chart.line)
    project = project_of_chart(name)
    if project is None:
        commands.add("other add-on", _shown(name), chart.line)
    elif isinstance(tag, Scalar):
        _add_version(AddOn(project.id, version_in(tag.text)), tag.line, commands)
    else:
        line = version.line if isinstance(version, Scalar) else chart.line
        is_known = address == "file://" or PLACEHOLDER not in address + folder
        publisher = publisher_of(name, f"{address}/{folder}" if is_known else "")
        usage = commands.usage("chart", name, line, value=_version_or_range(version), repository=publisher)
        commands.cross_file.charts.append((usage, flux_source))
        limits.USAGES.enforce(len(commands.cross_file.charts))


def read_eks_add_on(name: Node | None, version: Node | None, commands: CommandReader) -> None:
    """EKS numbers an add-on as its project does, with a suffix: `v1.29.7-eksbuild.2`."""
    if not isinstance(name, Scalar):
        return
    project = project_named(name.text)
    if project is None or project.kind != "add-on":
        commands.add("other add-on", _shown(name.text), name.line)
    else:
        pinned = version if isinstance(version, Scalar) else Scalar("", name.line)
        _add_version(AddOn(project.id, version_in(pinned.text)), pinned.line, commands)


def read_proxy_mode(add_on: Node | None, settings: Node | None, commands: CommandReader) -> None:
    """From the settings of an EKS add-on, which are a tree or its text."""
    if not isinstance(add_on, Scalar) or add_on.text != "kube-proxy":
        return
    if isinstance(settings, Mapping):
        for mode in scalars(settings.get("mode")):
            commands.proxy_mode(mode)
    elif isinstance(settings, Scalar) and (found := _PROXY_MODE.search(settings.text)):
        commands.proxy_mode(Scalar(found[1], settings.line_at(found.start())))


def read_node_version(version: Node | None, provider: str, commands: CommandReader) -> None:
    choices = [choice for choice in scalars(version) if choice.text != "null"]
    for choice in choices:
        uncertainty = _ONE_OF_SEVERAL if choices[1:] else ""
        commands.add("version", "kubelet", choice.line, uncertainty, value=version_in(choice.text), provider=provider)


def read_ami_release(release: Node | None, commands: CommandReader) -> None:
    if isinstance(release, Scalar) and _AMI_RELEASE.fullmatch(release.text):
        read_node_version(release, "eks", commands)


def _shown(name: str) -> str:
    return name if _NAME.fullmatch(name) else _NO_NAME


def _add_version(add_on: AddOn | None, line: int, commands: CommandReader) -> None:
    if add_on:
        commands.add("version", add_on.product, line, value=add_on.version)


def _version_or_range(node: Node | None) -> str | None:
    text = node.text.partition("@sha")[0].strip() if isinstance(node, Scalar) else ""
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
    selector = spec.get("selector")
    requirements = None
    if isinstance(selector, Mapping):
        requirements = requirements_of(_texts(mapping_at(selector, "matchLabels")))
        for each in mappings(selector.get("matchExpressions")):
            values = [value.text for value in scalars(each.get("values"))]
            requirements.append(Requirement(each.text("key"), each.text("operator"), values))
    namespace = mapping_at(root, "metadata").text("namespace")
    budget = Budget(namespace, requirements, spec.text("minAvailable"), spec.text("maxUnavailable"))
    for key in ("maxUnavailable", "minAvailable"):
        for amount in scalars(spec.get(key)) if spec.text(key) not in ("", "null") else ():
            commands.cross_file.budgets.append((commands.usage("budget", "", amount.line), budget))


def _read_flux(root: Mapping, kind: str, commands: CommandReader) -> None:
    spec, metadata = mapping_at(root, "spec"), mapping_at(root, "metadata")
    if kind in ("OCIRepository", "HelmChart"):
        commands.cross_file.chart_sources.add(_shown(metadata.text("name")))
    if kind == "HelmRepository" and PLACEHOLDER not in spec.text("url"):
        commands.cross_file.repositories.setdefault(metadata.text("name"), set()).add(spec.text("url"))
    elif kind == "OCIRepository":
        reference = mapping_at(spec, "ref")
        read_chart(spec.get("url"), reference.get("semver") or reference.get("tag"), "", commands)
    elif kind == "Kustomization":
        _read_kustomization(spec, commands)
    elif isinstance(source_name := mapping_at(spec, "chartRef").get("name"), Scalar):
        project, tag = project_of_chart(source_name.text), image_tag(spec.get("values"))
        if project and tag:
            _retag(AddOn(project.id, version_in(tag.text)), tag.line, commands)
        else:
            usage = commands.usage("other add-on", _shown(source_name.text), source_name.line)
            commands.cross_file.chart_references.append(usage)
    elif kind in ("HelmRelease", "HelmChart"):
        chart = mapping_at(spec, "chart", "spec") if kind == "HelmRelease" else spec
        source = mapping_at(chart, "sourceRef")
        # Flux ignores the version of a chart that comes from Git or a bucket.
        version = chart.get("version") if source.text("kind") in ("HelmRepository", "") else None
        chart_name = chart.get("chart")
        if chart_name is None and version and project_of_chart(metadata.text("name")):  # A patch omits the chart.
            chart_name = metadata.get("name")
        read_chart(chart_name, version, "", commands, image_tag(spec.get("values")), source.text("name"))


def _sources(application: Mapping) -> list[Mapping]:
    """Argo CD ignores `source` if there are `sources`."""
    return mappings(application.get("sources")) or mappings(application.get("source"))


def _generated_sources(application_set: Mapping) -> Iterator[Mapping]:
    """The template's sources, once for each set of parameters that changes them. Generators may be merged."""
    parameter_sets = list(_parameter_sets(application_set.get("generators")))
    first_given = {name: value for each in reversed(parameter_sets) for name, value in each.items()}
    for source in _sources(mapping_at(application_set, "template", "spec")):
        names = {key: found[1] for key, text in _texts(source).items() if (found := _PARAMETER.fullmatch(text))}
        for parameters in [each for each in parameter_sets if not each.keys().isdisjoint(names.values())] or [{}]:
            filled = {key: parameters.get(name) or first_given.get(name) for key, name in names.items()}
            yield Mapping([(key, filled.get(key.text) or value) for key, value in source.pairs])


def _parameter_sets(generators: Node | None) -> Iterator[dict[str, Node]]:
    for generator in mappings(generators):
        for settings in [value for _, value in generator.pairs if isinstance(value, Mapping)]:
            yield from _parameter_sets(settings.get("generators"))
            for holder in [settings, *mappings(settings.get("elements"))]:
                own = {} if holder is settings else {key.text: value for key, value in holder.pairs}
                yield own | {f"values.{key.text}": value for key, value in mapping_at(holder, "values").pairs}


def _read_argo_source(source: Mapping, commands: CommandReader) -> None:
    helm, address, version = mapping_at(source, "helm"), source.text("repoURL"), source.get("targetRevision")
    tag = image_tag(helm.get("valuesObject") or helm.get("values"), mappings(helm.get("parameters")))
    if source.get("chart"):
        # Argo CD writes the address of an OCI registry without a scheme.
        address = address if "://" in address else f"oci://{address}"
        read_chart(source.get("chart"), version, "" if "{{" in address else address, commands, tag)
    elif address.startswith("oci://"):
        read_chart(source.get("repoURL"), version, "", commands, tag)
    elif isinstance(version, Scalar) and source.get("path"):
        in_git = f"{address.removesuffix('.git')}/{source.text('path')}?ref={version.text}"
        _add_version(_released_manifest(in_git), version.line, commands)
    for image in scalars(mapping_at(source, "kustomize").get("images")):  # As `old=new:tag`.
        _retag(add_on_of(image.text.rpartition("=")[2], "", {}), image.line, commands)


def _read_kustomization(root: Mapping, commands: CommandReader) -> None:
    for chart in mappings(root.get("helmCharts")):
        tag = image_tag(chart.get("valuesInline"))
        read_chart(chart.get("name"), chart.get("version"), chart.text("repo"), commands, tag)
    for image in mappings(root.get("images")):
        for tag in scalars(image.get("newTag") or image.get("digest")):
            names = image.text("newName"), image.text("name")
            add_on = next(filter(None, (add_on_of(name, "", {}) for name in names)), None)
            _retag(add_on and AddOn(add_on.product, version_in(tag.text)), tag.line, commands)
    for key in ("resources", "bases"):
        for address in scalars(root.get(key)):
            _add_version(_released_manifest(address.text), address.line, commands)


def _retag(add_on: AddOn | None, line: int, commands: CommandReader) -> None:
    if add_on:
        _add_version(add_on, line, commands)
        commands.cross_file.retagged.add(add_on.product)


def _released_manifest(address: str) -> AddOn | None:
    """As in `https://github.com/cert-manager/cert-manager/releases/download/v1.18.2/cert-manager.yaml`."""
    for project in JUDGED_PROJECTS:
        if project.kind == "add-on" and f".com/{project.repository}/" in address.replace(".git/", "/"):
            tag = _RELEASE_TAG.search(address)
            if tag or project.id in address:  # One repository may hold several programs.
                return AddOn(project.id, version_in(tag[1]) if tag else "")
    return None


def _read_eksctl(root: Mapping, commands: CommandReader) -> None:
    for add_on in mappings(root.get("addons")):
        read_eks_add_on(add_on.get("name"), add_on.get("version"), commands)
        read_proxy_mode(add_on.get("name"), add_on.get("configurationValues"), commands)
    for group in mappings(root.get("managedNodeGroups")):
        read_ami_release(group.get("releaseVersion"), commands)
    for version in scalars(mapping_at(root, "karpenter").get("version")):
        _add_version(AddOn("karpenter", version_in(version.text)), version.line, commands)
