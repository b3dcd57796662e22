"""Finding what the objects of a YAML or JSON document use."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from bot.upgrades.check import programs
from bot.upgrades.check.commands import GATE_NAME, Commands
from bot.upgrades.check.containers import read_container
from bot.upgrades.check.inventory import NO_PROGRAM, UNNAMED, Resource, Settings, setting_name
from bot.upgrades.check.programs import OTHER
from bot.upgrades.check.tree import Items, Mapping, Node, Scalar, scalars
from bot.upgrades.check.words import Words

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_API_VERSION = re.compile(r"(?:[a-z0-9.-]{1,253}/)?v\d[a-z0-9]{0,20}")
_KIND = re.compile(r"[A-Z][A-Za-z0-9]{0,62}")
_ARGUMENT_KEYS = {"extraArgs", "extra_args", "flags", "arguments", "args"}
_GATE_KEYS = {"featureGates", "feature-gates", "feature_gates"}
_IGNORED_KEYS = {"managedFields", "ownerReferences", "openAPIV3Schema", "description"}
_SCRIPT_KEYS = {"data", "stringData", "annotations"}
# Where a short name such as `scheduler` means Kubernetes' own: kubeadm, Cluster API, Talos and k0s.
_CLUSTER_KEYS = {"clusterConfiguration", "cluster"}
_KUBEADM_KEYS = {"apiServer", "controllerManager", "scheduler", "etcd", "networking", "kubernetesVersion", "dns"}
_KUBEADM_KEYS |= {"featureGates", "controlPlaneEndpoint", "clusterName", "certificatesDir", "imageRepository"}
_CLUSTER_GROUPS = ("kind.x-k8s.io/", "kind.sigs.k8s.io/", "k0s.k0sproject.io/")
_NESTED = "it is nested in another object, and may never be applied"


class _Scope(NamedTuple):
    kind: str = ""  # Of the object that the node stands in.
    owner: str = UNNAMED  # The program whose settings these are.
    cluster: bool = False  # The keys here name a cluster's components.
    top: bool = False  # An object here is applied, and not only held or referred to.
    prose: bool = False  # A script here may be only an example.
    listed: tuple[str, str] | None = None  # The API version and kind of a typed list's items.


class Objects:
    """Walks one document. It keeps its own stack, since documents nest in strings as well as in each other."""

    def __init__(self, commands: Commands, words: Words, embedded: Callable[[Scalar, str], None]) -> None:
        self._commands = commands
        self._inventory = commands.inventory
        self._words = words
        self._embedded = embedded
        self._pending: list[tuple[Node, str, _Scope]] = []

    def read(self, root: Node, owner: str, applied: bool) -> None:
        scope = _Scope(owner=owner, top=applied)
        if isinstance(root, Mapping):
            parts = list(_concatenated(root))
            self._pending += [(part, "", self._root_scope(part, scope)) for part in reversed(parts)]
        else:
            self._pending.append((root, "", scope))
        while self._pending:
            node, key, scope = self._pending.pop()
            if isinstance(node, Scalar):
                self._scalar(node, key, scope)
            elif isinstance(node, Mapping):
                self._mapping(node, key, scope)
            else:
                if not key and owner != OTHER:
                    read_container(Mapping([(Scalar("command", 0), node)]), owner, self._commands)
                self._pending += [(item, key or "-", scope) for item in reversed(node.items)]

    def _root_scope(self, root: Mapping, scope: _Scope) -> _Scope:
        """A fragment has no kind, so its keys are all that there is to go by."""
        keys = {key.text for key, _ in root.pairs}
        if "kind" in keys or scope.owner == OTHER:
            return scope
        if all(GATE_NAME.fullmatch(key) and root.text(key).lower() in ("true", "false") for key in keys):
            self._gates(root, scope.owner, self._commands)
        return scope._replace(cluster=keys <= _KUBEADM_KEYS)

    def _scalar(self, scalar: Scalar, key: str, scope: _Scope) -> None:
        text = scalar.text
        if key == _LAST_APPLIED:
            self._last_applied(scalar)
        elif "\n" in text.rstrip() or (text.startswith("{") and '"kind"' in text):
            if key not in ("command", "args", "expr"):
                self._embedded(scalar, "it stands in text that may never be run" if scope.prose else "")
            else:
                self._words.script(scalar, scope.kind)
        else:
            self._words.value(scalar, scope.kind, scope.owner)

    def _mapping(self, mapping: Mapping, parent: str, scope: _Scope) -> None:
        fields = {key.text: value for key, value in mapping.pairs}
        if "kind" in fields or "apiVersion" in fields or scope.listed:
            scope = self._object(mapping, parent, scope)
        is_container = "command" in fields or ("args" in fields and scope.owner in (UNNAMED, OTHER))
        if is_container or ("args" in fields and "image" in fields):
            is_container = True
            read_container(mapping, scope.owner, self._commands)
        inner = _Scope(scope.kind, scope.owner, prose=scope.prose or parent in _SCRIPT_KEYS)
        children: list[tuple[Node, str, _Scope]] = []
        for key, value in mapping.pairs:
            name = key.text
            if name in _IGNORED_KEYS or (name == "annotations" and "expr" in fields):
                continue
            self._words.key(key, parent, scope.kind, scope.owner)
            if name == "items" and scope.top:
                children.append((value, name, _Scope(top=True, listed=scope.listed)))
            elif name in _GATE_KEYS:
                self._gate_field(value, parent, scope)
            elif name in _ARGUMENT_KEYS and scope.owner and scope.owner != OTHER and not is_container:
                self._arguments(value, scope.owner)
            else:
                children.append((value, name, self._child_scope(name, value, scope.cluster, inner)))
        if "expr" in fields and ("alert" in fields or "record" in fields):
            self._inventory.rules += 1
        self._pending += reversed(children)

    def _child_scope(self, name: str, value: Node, cluster: bool, scope: _Scope) -> _Scope:
        if name in _CLUSTER_KEYS or (cluster and name == "spec"):
            return scope._replace(cluster=True, owner="kubeadm" if name == "clusterConfiguration" else scope.owner)
        component = programs.by_setting(name) or (programs.by_short_name(name) if cluster else None)
        if component is None:
            return scope._replace(owner=OTHER) if scope.owner == "kubeadm" else scope  # etcd has arguments too.
        if name.lower().endswith("gates"):
            self._gates(value, component, self._commands)
        elif name.lower().endswith(("arg", "args", "arguments", "flags", "opts")):
            self._arguments(value, component)
        return scope._replace(owner=component)

    def _object(self, mapping: Mapping, parent: str, scope: _Scope) -> _Scope:
        versions = [value for key, value in mapping.pairs if key.text == "apiVersion" and isinstance(value, Scalar)]
        kind = mapping.text("kind") or ("ExecCredential" if parent == "exec" else "")
        if scope.listed and not kind and mapping.pairs:
            versions, kind = [Scalar(scope.listed[0], mapping.pairs[0][0].line)], scope.listed[1]
        api_version = versions[0].text if versions else ""
        component = programs.by_object(api_version, kind)
        applied = scope.top or component or parent == "exec"
        if not kind or not (applied or (versions and mapping.get("metadata"))):
            return scope
        if kind.endswith("List") and mapping.get("items"):
            return _Scope(top=scope.top, listed=(api_version, kind[:-4]) if kind != "List" else None)
        for version in versions:
            place = self._commands.place(version.line)
            if not applied:
                place = place._replace(doubt=_NESTED)
            elif len({version.text for version in versions}) > 1:
                place = place._replace(doubt="the template chooses among several API versions")
            self._resource(Resource(version.text, kind, place))
        if component:
            place = self._commands.place(mapping.pairs[0][0].line)
            self._inventory.settings.append(Settings(component, _field_names(mapping), place, is_file=True))
            return _Scope(kind, component, cluster=component == "kubeadm")
        if api_version.startswith(_CLUSTER_GROUPS):
            return _Scope(kind, UNNAMED, cluster=True)
        return _Scope(kind, OTHER)

    def _resource(self, resource: Resource) -> None:
        if _API_VERSION.fullmatch(resource.api_version) and _KIND.fullmatch(resource.kind):
            self._inventory.resources.append(resource)
        else:
            self._inventory.untyped.append(resource.place)

    def _last_applied(self, annotation: Scalar) -> None:
        """The server converts an object to its own version, so only this shows what the manifest in Git says."""
        try:
            applied = json.loads(annotation.text, strict=False)
            api_version, kind = str(applied["apiVersion"]), str(applied["kind"])
        except (ValueError, KeyError, TypeError, RecursionError):
            return
        self._resource(Resource(api_version, kind, self._commands.place(annotation.line), last_applied=True))

    def _gate_field(self, value: Node, parent: str, scope: _Scope) -> None:
        commands = self._commands
        if scope.owner == OTHER:
            self._inventory.other_programs += 1
            return
        # Kubernetes' own files hold a mapping. Other forms are likely a chart's values, for a program of its own.
        if not scope.owner and (parent or not isinstance(value, Mapping)):
            commands = replace(commands, doubt=commands.doubt or NO_PROGRAM)
        self._gates(value, scope.owner, commands)

    def _gates(self, value: Node, component: str, commands: Commands) -> None:
        for name, setting in _named_values(value):
            commands.gate(name.text, setting.text, name.line, component)
        for text in scalars(value):
            commands.gates(text, component)

    def _arguments(self, value: Node, component: str) -> None:
        for name, setting in _named_values(value):
            self._commands.flag(name.text, name.line, setting, component)
            self._words.value(setting, "", component)
        for text in scalars(value):
            self._commands.passed_on(text, component)
            self._words.value(text, "", component)


def _named_values(node: Node) -> Iterator[tuple[Scalar, Scalar]]:
    """The entries of `a: 1`, or of `- {name: a, value: 1}` as kubeadm's v1beta4 has it."""
    if isinstance(node, Mapping):
        for key, value in node.pairs:
            for setting in scalars(value):
                yield key, setting
    elif isinstance(node, Items):
        for item in node.items:
            if isinstance(item, Mapping) and isinstance(name := item.get("name"), Scalar):
                yield name, next(iter(scalars(item.get("value"))), Scalar("", name.line))


def _field_names(mapping: Mapping) -> frozenset[str]:
    names: set[str] = set()
    pending: list[Node] = [mapping]
    while pending:
        node = pending.pop()
        if isinstance(node, Mapping):
            names.update(setting_name(key.text) for key, _ in node.pairs)
            pending += (value for _, value in node.pairs)
        elif isinstance(node, Items):
            pending += node.items
    return frozenset(names)


def _concatenated(root: Mapping) -> Iterator[Mapping]:
    """Splits objects that were joined with no `---` between them, as `cat *.yaml` does."""
    start, seen = 0, set[str]()
    for index, (key, _) in enumerate(root.pairs):
        if key.text in ("apiVersion", "kind"):
            if len(seen) == 2 and root.pairs[index - 1][0].text != key.text:
                yield Mapping(root.pairs[start:index])
                start, seen = index, set()
            seen.add(key.text)
    yield Mapping(root.pairs[start:])
