"""Walks a YAML or JSON document, and records what its objects use."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from bot.check.readers import limits, programs
from bot.check.readers.command_lines import (
    API_VERSION,
    GATE_NAME,
    KIND,
    CommandReader,
    program_of_image,
    read_container,
)
from bot.check.readers.components import KOPS_GROUPS, field_names, read_arguments, read_etcd, read_gates, read_kops
from bot.check.readers.fields import FieldReader
from bot.check.readers.kinds import (
    read_grants,
    read_namespace,
    read_patch_target,
    read_provisioner,
    read_relabelling,
    read_release,
    read_volume,
)
from bot.check.readers.names import NameReader
from bot.check.readers.outline import IGNORED_KEYS
from bot.check.readers.pins import AMI_KEYS, read_file_pins, read_image, read_node_image, read_object_pins
from bot.check.readers.programs import OTHER
from bot.check.readers.text import clean, decode
from bot.check.readers.tree import Items, Mapping, Node, Scalar, mappings, scalars
from bot.check.usage import LAST_APPLIED, UNNAMED, WORKLOADS
from bot.model.lifecycle import is_custom_api

_ARGUMENT_KEYS = {"extraArgs", "extra_args", "flags", "arguments", "args"}
_GATE_KEYS = {"featureGates", "feature-gates", "feature_gates", "kube_feature_gates"}
# Lists of metrics that a collector leaves out.
_DROPS_METRICS = re.compile(
    r"(?:exclude|ignore|drop|disable)d?[_-]?metrics?(?:[_-]?names)?|metrics?[_-]?(?:deny|block|black)[_-]?list",
    re.I,
)
_QUERY_KEYS = {"expr", "expression", "query", "promql", "metricsQuery"}
# Keys of a patch, an encoded file or a metric filter, whose other keys do not mean what they seem to.
_INDIRECT_KEYS = {"action", "op", "encoding", "exclude"}
# Keys whose text is run, or written to a node, as in cloud-init, Cluster API, Ansible and CI pipelines.
_RUN_KEY = re.compile(
    r"contents?|inline|script|run|shell|(?:run|boot)?cmd|\w{0,30}user_?[dD]ata\w{0,10}|\w{0,30}[cC]ommands?"
    r"|args|bootstrap_extra_args|-"
)
# In the files of Talos, kubeadm, kind and k0s, a short name such as `scheduler` means Kubernetes' own.
_TALOS_KEYS = {"version", "debug", "persist", "machine", "cluster"}
_KUBEADM_KEYS = {"apiServer", "controllerManager", "scheduler", "etcd", "networking", "kubernetesVersion", "dns"}
_KUBEADM_KEYS |= {"featureGates", "controlPlaneEndpoint", "clusterName", "certificatesDir", "imageRepository"}
_CLUSTER_GROUPS = ("kind.x-k8s.io/", "kind.sigs.k8s.io/", "k0s.k0sproject.io/")
# Keys whose meaning depends on where they stand, so they are never remembered as ordinary.
_CONTEXTUAL_KEYS = _ARGUMENT_KEYS | {"clusterConfiguration", "items", "annotations", "tolerations", "status"}
# Keys that show a fragment to be a Helm chart's values.
_CHART_KEYS = {"image", "replicaCount", "resources", "nodeSelector", "tolerations", "serviceAccount", "global", "rbac"}
_WORKLOAD_KEYS = _CHART_KEYS | {"enabled", "replicas"}
_POLICY_GROUP = re.compile(r"(?:^|\.)(?:kyverno\.io|gatekeeper\.sh|kubewarden\.io)/")
_NESTED = "it is nested in another object, and may never be applied"
_SEVERAL_VERSIONS = "the template chooses among several API versions"
_IN_TEXT = "it stands in text that may never be run"
_IN_POLICY = "it stands in a policy, which may only match or forbid it"


class _Scope(NamedTuple):
    """What is known about a node from the keys and objects around it."""

    kind: str = ""  # Of the object that the node stands in.
    owner: str = UNNAMED  # The program whose settings these are.
    cluster: bool = False  # The keys here name a cluster's components.
    top: bool = False  # An object here is applied, and not only held or referred to.
    listed: tuple[str, str] | None = None  # The API version and kind of a typed list's items.


class ObjectReader:
    """Walks one document. It keeps its own stack, since documents nest in strings as well as in each other."""

    def __init__(
        self,
        commands: CommandReader,
        names: NameReader,
        embedded: Callable[[Scalar, str], None],
        ordinary: set[str],
        fields: FieldReader | None,
    ) -> None:
        self._fields = fields
        self._ordinary = ordinary  # Keys that need no reading. Most are such, and they repeat.
        self._commands = commands
        self._inventory = commands.inventory
        self._names = names
        self._embedded = embedded
        self._pending: list[tuple[Node, str, _Scope]] = []

    def read(self, root: Node, owner: str, applied: bool) -> None:
        scope = _Scope(owner=owner, top=applied)
        if isinstance(root, Mapping):
            for part in _concatenated(root):
                if applied and not part.get("kind"):
                    read_file_pins(part, self._commands)
                self._mapping(part, "", self._root_scope(part, scope))
                self._walk()
        else:
            if isinstance(root, Items) and owner != OTHER:  # It may be a command, one word to an item.
                read_container(Mapping([(Scalar("command", 0), root)]), owner, self._commands)
            self._pending.append((root, "-", scope))
            self._walk()

    def _walk(self) -> None:
        while self._pending:
            node, key, scope = self._pending.pop()
            if isinstance(node, Scalar):
                self._scalar(node, key, scope)
            elif isinstance(node, Mapping):
                self._mapping(node, key, scope)
            else:
                self._pending += [(item, key, scope) for item in reversed(node.items)]

    def _root_scope(self, root: Mapping, scope: _Scope) -> _Scope:
        """A fragment has no kind, so its keys are all that there is to go by."""
        keys = {key.text for key, _ in root.pairs}
        if keys <= _TALOS_KEYS and not _is_workload(root.get("cluster")):
            return scope._replace(cluster=True)
        if scope.owner == OTHER or "kind" in keys:
            return scope
        if keys & _CHART_KEYS and keys.isdisjoint(("command", "args")):
            self._commands = self._commands.maybe_foreign()
            if scope.owner == UNNAMED and program_of_image(root) == OTHER:  # A chart's values name its program.
                return scope._replace(owner=OTHER)
        if all(GATE_NAME.fullmatch(key) and root.text(key).lower() in ("true", "false") for key in keys):
            read_gates(root, scope.owner, self._commands)
        return scope._replace(cluster=keys <= _KUBEADM_KEYS)

    def _scalar(self, scalar: Scalar, key: str, scope: _Scope) -> None:
        text = scalar.text
        if key == LAST_APPLIED:
            self._last_applied(scalar)
        elif key in _QUERY_KEYS:
            self._names.query(scalar, scope.kind)
        elif _may_hold_file_or_script(text):
            # A container's command line has been read already, but for the documents that it holds.
            if key not in ("command", "args", "-") or "apiVersion" in text or (key == "-" and ":\n" in text):
                self._embedded(scalar, self._commands.uncertainty if _RUN_KEY.fullmatch(key) else _IN_TEXT)
            else:
                self._names.script(scalar, scope.kind)
        elif "/" in text or "_" in text:
            self._names.value(scalar, scope.kind, scope.owner)

    def _mapping(self, mapping: Mapping, parent: str, scope: _Scope) -> None:
        keys = {key.text for key, _ in mapping.pairs}
        if "kind" in keys or "apiVersion" in keys or scope.listed:
            scope = self._object(mapping, parent, scope)
            if self._commands.uncertainty != _IN_POLICY and _POLICY_GROUP.search(mapping.text("apiVersion")):
                self._policy(mapping, scope.kind)
                return
        if not keys.isdisjoint(_INDIRECT_KEYS) and self._indirect(mapping, scope):
            return
        if "cluster" in keys and keys <= _TALOS_KEYS and "patch" in parent.lower():  # A patch for Talos.
            scope = scope._replace(cluster=True)
        self._known_parts(mapping, keys, parent, scope)
        self._children(mapping, keys, parent, scope)

    def _indirect(self, mapping: Mapping, scope: _Scope) -> bool:
        """Reads a mapping that does not use the names in it as they stand. Returns whether it is one."""
        if content := _decoded_content(mapping):
            self._embedded(content, self._commands.uncertainty)
            return True
        if patch := _patch_as_tree(mapping):
            of_talos = isinstance(patch, Mapping) and bool(patch.get("cluster"))
            self._pending.append((patch, "value", _Scope(scope.kind, OTHER, cluster=of_talos)))
            return True
        if mapping.text("op") in ("remove", "test") and mapping.get("path"):
            return True
        excluded = mapping.get("exclude")
        if isinstance(excluded, Mapping) and excluded.get("metric_names"):  # OpenTelemetry's filter.
            self._pending += [(value, key.text, scope) for key, value in mapping.pairs if value is not excluded]
            return True
        return read_relabelling(mapping, scope.kind, self._names)

    def _known_parts(self, mapping: Mapping, keys: set[str], parent: str, scope: _Scope) -> None:
        """Reads a container, an image, a query, a volume or the target of a patch."""
        if "command" in keys or ("args" in keys and (scope.owner in (UNNAMED, OTHER) or "image" in keys)):
            # Deep in a fragment, as in a chart's values, arguments with no program are seldom a component's.
            sure = scope.owner or parent in ("", "-", "containers")
            read_container(mapping, scope.owner, self._commands if sure else self._commands.maybe_foreign())
        # Outside an object, a plain image may be Docker Compose's or a CI job's, and never run in a cluster.
        is_deployed = "image" in keys and (
            scope.kind or parent == "containers" or type(mapping.get("image")) is Mapping
        )
        if is_deployed and scope.kind not in WORKLOADS:
            read_image(mapping, self._commands)
        if not (keys.isdisjoint(AMI_KEYS) or self._commands.is_hcl):
            read_node_image(mapping, self._commands)
        if "expr" in keys and ("alert" in keys or "record" in keys):
            self._inventory.rules += 1
        elif "expr" in keys and parent == "targets":  # A panel of a Grafana dashboard.
            self._inventory.queries += 1
        if "provisioner" in keys or "storageProvisioner" in keys:
            read_provisioner(mapping, self._commands)
        if parent in ("target", "select") and "version" in keys:
            read_patch_target(mapping, self._commands)
        if parent == "volumes" or (parent == "spec" and scope.kind == "PersistentVolume"):
            read_volume(mapping, self._commands)

    def _children(self, mapping: Mapping, keys: set[str], parent: str, scope: _Scope) -> None:
        """Reads the keys that may mean something, and queues the values that are left to walk."""
        inner = scope
        if scope.top or scope.cluster or scope.listed:
            inner = _Scope(scope.kind, scope.owner)
        ordinary = () if scope.cluster or scope.owner == "kubeadm" else self._ordinary
        children: list[tuple[Node, str, _Scope]] = []
        for key, value in mapping.pairs:
            if key.text not in ordinary:
                if below := self._field(key, value, keys, parent, scope, inner):
                    children.append((value, key.text, below))
            elif type(value) is not Scalar:
                children.append((value, key.text, inner))
            else:
                self._scalar(value, key.text, inner)
        self._pending += reversed(children)

    def _policy(self, policy: Mapping, kind: str) -> None:
        """An admission policy names objects and flags in order to match them, so all in it is uncertain."""
        within = ObjectReader(
            replace(self._commands, uncertainty=_IN_POLICY), self._names, self._embedded, self._ordinary, self._fields
        )
        within._pending = [(value, key.text, _Scope(kind, OTHER)) for key, value in reversed(policy.pairs)]
        within._walk()

    def _field(
        self, key: Scalar, value: Node, siblings: set[str], parent: str, scope: _Scope, inner: _Scope
    ) -> _Scope | None:
        """Reads a field whose name may mean something. Returns the scope of its value, unless that is done with."""
        name = key.text
        if name in IGNORED_KEYS or (name == "annotations" and "expr" in siblings) or _DROPS_METRICS.fullmatch(name):
            return None
        if name == "status" and "kind" in siblings:  # The cluster writes it.
            return None
        # Many tools name their arguments as kubeadm does, and its notes are not about theirs.
        is_borrowed = name in _ARGUMENT_KEYS and not scope.kind.endswith("Configuration")
        noted = not is_borrowed and self._names.key(key, parent, scope.kind, scope.owner)
        if name == "tolerations" and _tolerates_old_and_new(value):
            return None
        if name == "items" and scope.top:
            return _Scope(top=True, listed=scope.listed)
        if name == "etcd" and scope.cluster and isinstance(value, Mapping):
            read_etcd(value, self._commands)
        if name in _GATE_KEYS:
            self._gate_field(name, value, parent, scope.owner)
            return None
        # A container's arguments have been read already, and those of a scheduler's plugin are no flags.
        of_another = name == "args" and (parent == "pluginConfig" or not siblings.isdisjoint(("command", "image")))
        if name in _ARGUMENT_KEYS and scope.owner not in (UNNAMED, OTHER) and not of_another:
            read_arguments(value, scope.owner, self._commands, self._names)
            return None
        if name == "extraArgs" and scope.owner == UNNAMED and not parent:  # Cut from kubeadm's file, or a chart's.
            read_arguments(value, UNNAMED, self._commands.maybe_foreign(), self._names)
            return None
        if not (noted or name in _CONTEXTUAL_KEYS or programs.by_setting(name)):
            self._ordinary.add(name)
        return self._child_scope(name, value, scope.cluster, inner)

    def _child_scope(self, name: str, value: Node, cluster: bool, scope: _Scope) -> _Scope | None:
        """Follows a key that names a component, such as `kubeletExtraArgs` or kubeadm's `apiServer`."""
        if name == "clusterConfiguration" or (cluster and name in ("spec", "cluster")):
            return scope._replace(cluster=True, owner="kubeadm" if name == "clusterConfiguration" else scope.owner)
        component = programs.by_setting(name) or (programs.by_short_name(name) if cluster else None)
        if component is None:
            return scope._replace(owner=OTHER) if scope.owner == "kubeadm" else scope  # etcd has arguments too.
        if name.lower().endswith("gates"):
            read_gates(value, component, self._commands)
        elif name.lower().endswith(("arg", "args", "arguments", "flags", "opts")):
            read_arguments(value, component, self._commands, self._names)
        else:
            return scope._replace(owner=component)
        return None

    def _object(self, mapping: Mapping, parent: str, scope: _Scope) -> _Scope:
        """Records an object, unless it only refers to one. Returns the scope of its fields."""
        # The branches of a template may each give an API version.
        versions = [value for key, value in mapping.pairs if key.text == "apiVersion" and isinstance(value, Scalar)]
        kind = mapping.text("kind") or ("ExecCredential" if parent == "exec" else "")
        if scope.listed and not kind and mapping.pairs:
            versions, kind = [Scalar(scope.listed[0], mapping.pairs[0][0].line)], scope.listed[1]
        api_version = versions[0].text if versions else ""
        component = programs.by_object(api_version, kind)
        applied = scope.top or component or parent == "exec"
        # A file held in a string may have no metadata, as an audit policy has none. A reference has a name.
        is_whole = mapping.get("metadata") or (not parent and not mapping.get("name"))
        if not kind or not (applied or (versions and is_whole)):
            return scope
        if (api_version, kind) == ("v1", "Status"):  # The API server's error, in place of what was asked for.
            return scope
        if kind.endswith("List") and mapping.get("items"):
            return _Scope(top=scope.top, listed=(api_version, kind[:-4]) if kind != "List" else None)
        uncertainty = ""
        if not applied:
            uncertainty = _NESTED
        elif len({version.text for version in versions}) > 1:
            uncertainty = _SEVERAL_VERSIONS
        for version in versions:
            self._commands.api(version.text, kind, version.line, uncertainty)
        self._contents(mapping, api_version, kind, uncertainty)
        if component and kind.endswith("Configuration"):  # Its group also has a credential provider's file.
            line, names = mapping.pairs[0][0].line, field_names(mapping)
            self._commands.add("configuration file", component, line, component=component, settings=names)
            for mode in scalars(mapping.get("mode")):
                self._commands.proxy_mode(mode)
            return _Scope(kind, component, cluster=component == "kubeadm")
        if api_version.startswith(_CLUSTER_GROUPS):
            return _Scope(kind, UNNAMED, cluster=True)
        return _Scope(kind, OTHER)

    def _contents(self, mapping: Mapping, api_version: str, kind: str, uncertainty: str) -> None:
        """Reads an object's fields, and what only its kind has."""
        commands = replace(self._commands, uncertainty=uncertainty) if uncertainty else self._commands
        if api_version.startswith(KOPS_GROUPS):
            read_kops(mapping, self._commands)
        elif kind in ("Role", "ClusterRole") and not is_custom_api(api_version):
            read_grants(mapping, commands)
        elif kind in ("Secret", "ConfigMap"):
            read_release(mapping, kind, commands)
        read_object_pins(mapping, api_version, kind, commands)
        is_built_in = API_VERSION.fullmatch(api_version) and not is_custom_api(api_version)
        if is_built_in:
            read_namespace(mapping, kind, commands)
        if self._fields and KIND.fullmatch(kind) and (is_built_in or programs.by_object(api_version, kind)):
            self._fields.read(mapping, api_version, kind, commands.uncertainty, commands.guarded)

    def _last_applied(self, annotation: Scalar) -> None:
        """The server converts an object to its own version, so only this shows what the manifest in Git says."""
        try:
            applied = json.loads(annotation.text, strict=False)
            api_version, kind = str(applied["apiVersion"]), str(applied["kind"])
        except (ValueError, KeyError, TypeError, RecursionError):
            return
        self._commands.api(api_version, kind, annotation.line, last_applied=True)

    def _gate_field(self, name: str, value: Node, parent: str, owner: str) -> None:
        if owner == OTHER:
            self._inventory.other_programs += 1
        else:
            # Kubernetes' own files hold a mapping. Other forms are likely a chart's values, for a program of its own.
            sure = not parent and (isinstance(value, Mapping) or name in ("feature-gates", "kube_feature_gates"))
            read_gates(value, owner, self._commands if sure else self._commands.maybe_foreign())


def _may_hold_file_or_script(text: str) -> bool:
    return "\n" in text or '":' in text or "apiVersion" in text or ("--" in text and "kube" in text.lower())


def _tolerates_old_and_new(tolerations: Node) -> bool:
    """Charts tolerate a taint under its old name and its new one, or every taint, so as to suit any cluster."""
    keys = {each.text("key") for each in mappings(tolerations)}
    roles = {key for key in keys if key.startswith("node-role.kubernetes.io/")}
    return "" in keys or len(roles) > 1


def _is_workload(node: Node | None) -> bool:
    """A chart's `cluster` is a database's or the like, with a scheduler or a proxy of its own."""
    return isinstance(node, Mapping) and any(key.text in _WORKLOAD_KEYS for key, _ in node.pairs)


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


def _patch_as_tree(operation: Mapping) -> Node | None:
    """What an operation of RFC 6902 sets, under the keys of its path, as Talos, Kustomize and Cluster API take it."""
    node, path = operation.get("value"), operation.get("path")
    if node is None or not isinstance(path, Scalar) or operation.text("op") not in ("add", "replace"):
        return None
    steps = path.text.split("/")[1:]
    limits.DEPTH.enforce(len(steps))
    for step in reversed(steps):
        if step == "-" or step.isdigit():
            node = Items([node])
        else:
            node = Mapping([(Scalar(step.replace("~1", "/").replace("~0", "~"), path.line), node)])
    return node


def _decoded_content(file: Mapping) -> Scalar | None:
    """The text of a file that cloud-init or Cluster API writes to a node, if it is given in base64."""
    content = file.get("content")
    if not isinstance(content, Scalar) or file.text("encoding").lower() not in ("base64", "b64"):
        return None
    try:
        text = decode(base64.b64decode(content.text))
    except ValueError:
        return None
    return Scalar(clean(text), content.line) if text else None
