"""Reads what only some kinds of object have: roles, namespaces, volumes, releases, patches and relabelling rules."""

import re
from itertools import product

from bot.check.readers import limits
from bot.check.readers.command_lines import API_VERSION, KIND, CommandReader
from bot.check.readers.fields import NO_VOLUME_TYPE
from bot.check.readers.helm import released_kinds
from bot.check.readers.names import NameReader
from bot.check.readers.promql import spelled_out
from bot.check.readers.tree import Items, Mapping, Scalar, mapping_at, scalars
from bot.check.usage import WORKLOADS, FileLine

IN_TREE_PROVISIONER = re.compile(r"kubernetes\.io/(?!no-provisioner)[a-z-]{1,40}")
_RBAC_NAME = re.compile(r"[a-z0-9.*/:-]{0,253}")
_ENFORCE = "pod-security.kubernetes.io/enforce"
_ENFORCED_VERSION = re.compile(r"latest|v1\.(\d{1,3})")


def read_grants(role: Mapping, commands: CommandReader) -> None:
    """Records each resource that a rule names, with the verbs that all of the role's rules allow on it."""
    verbs: dict[tuple[str, str], set[str]] = {}
    lines: dict[tuple[str, str], int] = {}
    rules, count = role.get("rules"), 0
    for rule in rules.items if isinstance(rules, Items) else ():
        if not isinstance(rule, Mapping):
            continue
        groups, resources, allowed = (_names(rule, key) for key in ("apiGroups", "resources", "verbs"))
        count += len(groups) * len(resources) * (len(allowed) or 1)
        limits.GRANTS.enforce(count)
        for group, resource in product(groups, resources):
            verbs.setdefault((group.text, resource.text), set()).update(verb.text for verb in allowed)
            lines.setdefault((group.text, resource.text), resource.line)
    for (group_name, name), line in lines.items():
        # Rules with wildcards add their verbs: `*` and `*/exec` both cover `pods/exec`.
        covering = product((group_name, "*"), (name, "*", f"*/{name.partition('/')[2]}"))
        all_verbs = frozenset().union(*(verbs.get(each, ()) for each in covering))
        commands.add("grant", name, line, group=group_name, verbs=all_verbs)


def _names(rule: Mapping, key: str) -> list[Scalar]:
    return [name for name in scalars(rule.get(key)) if _RBAC_NAME.fullmatch(name.text)]


def read_namespace(root: Mapping, kind: str, commands: CommandReader) -> None:
    """Records the namespace of a workload, or that a Namespace enforces Pod Security."""
    metadata, line = root.get("metadata"), root.pairs[0][0].line
    if not isinstance(metadata, Mapping):
        metadata = Mapping([])
    labels, name = metadata.get("labels"), metadata.text("name")
    if kind in WORKLOADS:
        commands.add("pod namespace", metadata.text("namespace"), line)
    elif kind == "Namespace" and name and isinstance(labels, Mapping) and not commands.uncertainty:
        version = _ENFORCED_VERSION.fullmatch(labels.text(f"{_ENFORCE}-version") or "latest")
        if version and labels.text(_ENFORCE) in ("baseline", "restricted"):
            commands.add("enforcing namespace", name, line, value=version[1])


def read_volume(volume: Mapping, commands: CommandReader) -> None:
    """A volume's type is the name of the field that describes it."""
    for key, value in volume.pairs:
        if isinstance(value, Mapping) and key.text.isalnum() and key.text not in NO_VOLUME_TYPE:
            commands.add("volume type", key.text, key.line)


def read_provisioner(storage_class: Mapping, commands: CommandReader) -> None:
    """A provisioner that is built in makes volumes of the type that it is named for."""
    for name in scalars(storage_class.get("provisioner") or storage_class.get("storageProvisioner")):
        if IN_TREE_PROVISIONER.fullmatch(name.text):
            commands.add("volume type", name.text, name.line)


def read_release(holder: Mapping, kind: str, commands: CommandReader) -> None:
    """Of the revisions that Helm keeps, only the deployed one is read back by an upgrade."""
    labels = mapping_at(holder, "metadata", "labels")
    is_release = labels.text("owner") == "helm" or holder.text("type") == "helm.sh/release.v1"
    if not is_release or labels.text("status") not in ("deployed", ""):
        return
    encoded = mapping_at(holder, "data").get("release")
    for stored in scalars(encoded or mapping_at(holder, "stringData").get("release")):
        try:
            for api_version, its_kind in released_kinds(stored.text, in_secret=kind == "Secret" and bool(encoded)):
                commands.api(api_version, its_kind, stored.line, in_release=True)
        except ValueError:
            commands.inventory.untyped.append(FileLine(commands.file, stored.line))


def read_patch_target(target: Mapping, commands: CommandReader) -> None:
    """Kustomize and Flux choose objects by a group, a version and a kind. Each may be a pattern, or be left out."""
    for version in scalars(target.get("version")):
        group = target.text("group").replace("\\.", ".")
        if API_VERSION.fullmatch(f"{group}/{version.text}".lstrip("/")):
            for kind in KIND.findall(target.text("kind")) or [""]:  # As in `Job|CronJob`.
                commands.add("patch target", version.text, version.line, group=group, object_kind=kind)


def read_relabelling(rule: Mapping, kind: str, names: NameReader) -> bool:
    """Returns whether the rule drops or keeps metrics by name. Only a metric that is kept counts as used."""
    action, pattern = rule.text("action").lower(), rule.get("regex")
    labels = scalars(rule.get("sourceLabels") or rule.get("source_labels"))
    if action == "drop_metrics" or (action == "drop" and rule.get("if")):  # VictoriaMetrics' forms.
        return True
    if action not in ("drop", "keep") or all(label.text != "__name__" for label in labels):
        return False
    for each in scalars(pattern) if action == "keep" else ():
        names.metrics(spelled_out(each.text.strip()), each, kind)
    return True
