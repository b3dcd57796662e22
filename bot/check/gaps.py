"""What a check read, what it did not, and what upstream's data cannot vouch for, as sentences."""

from collections import Counter
from collections.abc import Sequence

from bot.catalog.coverage import Part, gaps, reference_gaps, unread_guide
from bot.catalog.gates import gate_gaps
from bot.check.finding import Finding
from bot.check.upgrade import Upgrade
from bot.check.usage import (
    NO_PROGRAM,
    SETTINGS,
    UNNAMED,
    ClusterObjects,
    FileLine,
    Inventory,
    Usage,
    file_label,
    is_distinctive,
)
from bot.model.layout import FIRST_GATE_LIST, FIRST_REFERENCE
from bot.model.lifecycle import is_custom_api
from bot.model.projects import project_of_chart
from bot.model.reference import Reference
from bot.text import and_more, counted, listed, some

_NAMES_SHOWN = 10
_ADD_ONS_SHOWN = 20
_PLACES_SHOWN = 3
_KUSTOMIZE = "kustomize.config.k8s.io/"  # Its files only say where the objects are.
# Upstream publishes no page of flags that is read for these.
_UNLISTED = ("kubeadm", "kubectl", "cloud-controller-manager")
# These have a page on the fields of their configuration file.
_WITH_FIELDS = ("kubelet", "kube-proxy")
# The formats of files, which no API server serves and so no API spec lists.
_FILE_GROUPS = ("config.k8s.io", "kubeadm.k8s.io", "client.authentication.k8s.io", "audit.k8s.io")


def unjudged(inventory: Inventory, findings: list[Finding], unknown_gates: list[str], upgrade: Upgrade) -> list[str]:
    """What is in use, and what upstream's data can neither fault nor vouch for."""
    sentences, line = [], upgrade.target.line
    if unknown_gates:
        sentences.append(f"In no list or note for {line}, so not checked: {some(unknown_gates, 30)}.")
    judged = {finding.subject for finding in findings}
    used = {use.name for use in inventory.of("api") if _is_own_alpha(use.api_version)}
    has_spec = upgrade.spec is not None and upgrade.spec.minor == upgrade.target.minor
    if has_spec:  # The spec settles every alpha API but the formats of files.
        used = {name for name in used if not _is_served(name.partition(" ")[0])}
    if alphas := sorted(used - judged):
        sentences.append(f"An alpha API may go without a note, so see that {line} serves {some(alphas, 10)}.")
    return sentences + (unread_guide(upgrade.catalog) if inventory.of("api") else [])


def data_gaps(inventory: Inventory, upgrade: Upgrade) -> list[str]:
    """What is missing of the notes along the way, and of the lists and references that the inventory needs."""
    catalog, start, target = upgrade.catalog, upgrade.start, upgrade.target
    sentences = gaps(catalog, start, target)
    if inventory.count("gate"):
        sentences += gate_gaps(catalog, start.minor, target.minor)
    is_needed: dict[Part, bool] = {
        "API kinds": bool(inventory.count("api")),
        "flags": any(flag.component not in _UNLISTED for flag in inventory.of("flag")),
        "configuration fields": not _with_files(inventory).isdisjoint(_WITH_FIELDS),
        "metrics": _uses_metrics(inventory),
    }
    return sentences + reference_gaps(catalog, start, target, filter(is_needed.get, is_needed))


def _with_flags(inventory: Inventory) -> set[str]:
    """The components that are given a flag. `--feature-gates` is judged by its gates."""
    return {flag.component for flag in _surely_own(inventory.of("flag")) if flag.name != "--feature-gates"}


def _with_files(inventory: Inventory) -> set[str]:
    return {file.component for file in inventory.of("configuration file")}


def _uses_metrics(inventory: Inventory) -> bool:
    return bool(inventory.rules or inventory.queries) or any("_" in usage.name for usage in inventory.of("name"))


def missing_sources(inventory: Inventory, upgrade: Upgrade) -> list[str]:
    """Names the missing sources that upstream publishes for the target, and that something in use needs.

    Any of these makes the verdict unverified. A minor from before upstream published such a source lacks nothing.
    """
    catalog, target = upgrade.catalog, upgrade.target
    missing = []
    if target.minor not in catalog.notes_up_to:
        missing.append("release notes")
    has_gate_list = any(gate_list.minor == target.minor for gate_list in catalog.gate_lists)
    if inventory.of("gate") and target.minor >= FIRST_GATE_LIST and not has_gate_list:
        missing.append("feature gate list")
    if target.minor >= FIRST_REFERENCE:
        missing += _missing_references(inventory, catalog.references.get(target.minor) or Reference(target.minor))
    elif inventory.of("api") and unread_guide(catalog):
        missing.append("deprecation guide")
    return [f"The {listed(missing)} of {target.line} could not be read."] if missing else []


def _missing_references(inventory: Inventory, reference: Reference) -> list[str]:
    missing = []
    if reference.api is None and any(_is_served(usage.api_version) for usage in inventory.of("api", "enabled api")):
        missing.append("API spec")
    for component in sorted(_with_flags(inventory) - {*_UNLISTED, *reference.flags}):
        if component != UNNAMED:
            missing.append(f"{component} flag reference")
        elif not reference.flags:
            missing.append("flag references")
    for component in _WITH_FIELDS:
        if component in _with_files(inventory) and component not in reference.configs:
            missing.append(f"{component} configuration reference")
    if reference.metrics is None and _uses_metrics(inventory):
        missing.append("metrics reference")
    return missing


def _is_served(api_version: str) -> bool:
    """Whether it is one of Kubernetes' own APIs, and neither a custom resource's nor the format of a file."""
    return not is_custom_api(api_version) and not api_version.partition("/")[0].endswith(_FILE_GROUPS)


def _is_own_alpha(api_version: str) -> bool:
    """kube-proxy's file is left out: it has been alpha from the start."""
    return "alpha" in api_version and not is_custom_api(api_version) and not api_version.startswith("kubeproxy.")


def recognised(inventory: Inventory) -> list[str]:
    """Counts such as "3 objects" and "2 kubelet flags"."""
    objects = [use for use in inventory.of("api") if not use.last_applied]
    objects = [use for use in objects if not use.api_version.startswith(_KUSTOMIZE)]
    counts = Counter({"object": len(objects)})
    counts.update(f"{settings.component} configuration" for settings in inventory.of("configuration file"))
    counts.update(f"{flag.component} flag".strip() for flag in _surely_own(inventory.of("flag")))
    counts["feature gate"] = inventory.count("gate")
    counts["etcd flag"] = inventory.count("etcd flag")
    counts["add-on"] = len(_add_ons(inventory))
    counts["node setting"] = inventory.count("node image") + sum(
        use.name == "kubelet" for use in inventory.of("version")
    )
    counts["kubeVersion"] = inventory.count("kubeVersion")
    counts["Prometheus rule"] = inventory.rules
    found = [counted(count, noun) for noun, count in counts.items() if count]
    if inventory.queries:
        found.append(counted(inventory.queries, "dashboard query", "dashboard queries"))
    if found:
        return found
    names = sum(is_distinctive(usage.name) for usage in inventory.of("name"))
    return [f"{counted(names, 'name')} from the notes"] if names else []


def _surely_own(flags: list[Usage]) -> list[Usage]:
    """Any tool's file may have `args`, and those alone must not make a folder pass for checked."""
    return [flag for flag in flags if flag.uncertainty != NO_PROGRAM]


def unchecked(inventory: Inventory, findings: list[Finding]) -> list[str]:
    """The parts of the input that could not be read."""
    sentences = []
    if inventory.scanned:
        sentences.append(
            f"Not valid YAML, so only scanned for identifiers: {_listed(inventory.scanned)}. "
            "If it is a chart, check the output of helm template."
        )
    if inventory.unparsed:
        sentences.append(f"Not valid HCL, so only scanned for identifiers: {_listed(inventory.unparsed)}.")
    if unrecognised := _unrecognised(inventory, findings):
        sentences.append(f"Nothing was recognised, and so nothing checked, in {_listed(unrecognised)}.")
    if inventory.binary:
        sentences.append(f"Binary, so not read: {_listed(inventory.binary)}.")
    if inventory.untyped:
        places = [f"{place.file}:{place.line}" for place in inventory.untyped]
        sentences.append(f"No API version and kind could be read for the object at {_listed(places)}.")
    flags = _surely_own(inventory.of("flag"))
    if unnamed := sum(flag.component == UNNAMED and flag.name != "--feature-gates" for flag in flags):
        sentences.append(f"No program is named for {counted(unnamed, 'flag')}. Put its name first to be sure.")
    return sentences


def unread(inventory: Inventory) -> list[str]:
    """The files whose Kubernetes configuration was not checked, or only in part."""
    return list(dict.fromkeys(inventory.unread + [place.file for place in inventory.untyped]))


def _unrecognised(inventory: Inventory, findings: list[Finding]) -> list[str]:
    with_findings = {finding.file for finding in findings}
    return [file for file in inventory.unrecognised if file not in with_findings]


def caveats(inventory: Inventory) -> list[str]:
    """What no check covers, however well the input was read."""
    sentences = _other_add_ons(inventory.of("other add-on"))
    if unlisted := sorted(_with_flags(inventory).intersection(_UNLISTED)):
        sentences.append(
            f"No list of flags is read for {listed(unlisted)}, so a removed one is found only if a note names it."
        )
    if inventory.other_programs or any(flag.uncertainty == NO_PROGRAM for flag in inventory.of("flag")):
        sentences.append("The flags and gates of programs other than Kubernetes' own were not checked.")
    reading_a_file = {usage.component for usage in inventory.of(*SETTINGS) if "config" in usage.settings}
    for component in sorted(reading_a_file - _with_files(inventory) - {"kubectl"}):
        sentences.append(f"The file that {component} reads with --config was not given, so it was not checked.")
    if any(use.api_version.startswith(_KUSTOMIZE) for use in inventory.of("api")):
        sentences.append("What a Kustomization refers to was not followed. Check the output of kustomize build.")
    if custom := {use.object_kind for use in inventory.of("api") if is_custom_api(use.api_version)}:
        sentences.append(f"The versions of custom resources ({counted(len(custom), 'kind')}) were not checked.")
    return sentences


def _add_ons(inventory: Inventory) -> set[str]:
    """One that is pinned by its chart and by its image counts once."""
    names = {use.name for use in inventory.of("version", "other add-on")} - {"kubelet"}
    charts = (project_of_chart(use.name) for use in inventory.of("chart"))
    return names | {project.id for project in charts if project}


def _other_add_ons(others: list[Usage]) -> list[str]:
    """Files name a chart, and a cluster names some of the workloads."""
    names, unnamed = {use.name for use in others if use.name}, 0
    for objects in (use.location for use in others if isinstance(use.location, ClusterObjects)):
        names.update(objects.names)
        unnamed += max(objects.count - len(objects.names), 0)
    if not names:
        return []
    shown = sorted(names)[:_ADD_ONS_SHOWN]
    more = and_more(len(names) - len(shown) + unnamed)
    return [f"Not judged, as no table of their Kubernetes versions is known: {', '.join(shown)}{more}."]


def beyond_files(inventory: Inventory) -> str:
    """Which of add-ons, nodes and the provider a check of files did not cover."""
    has_nodes = inventory.count("node image") or any(use.name == "kubelet" for use in inventory.of("version"))
    add_ons = "add-ons that are not pinned here" if _add_ons(inventory) else "add-ons"
    nodes = "what the nodes really run" if has_nodes else "nodes"
    return f"Not covered: {add_ons}, {nodes}, and the provider's own changes."


def with_places(sentence: str, usages: list[Usage]) -> str:
    """Adds the files and lines that the sentence is about."""
    places = [f"{file_label(use.origin)}:{use.line}" for use in usages if isinstance(use.location, FileLine)]
    return f"{sentence.removesuffix('.')} ({some(places, _PLACES_SHOWN)})." if places else sentence


def _listed(names: Sequence[str]) -> str:
    return some([file_label(name) for name in names], _NAMES_SHOWN)
