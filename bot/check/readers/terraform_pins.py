"""The versions that Terraform pins: of Helm releases, node groups and EKS add-ons."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from bot.check.readers.command_lines import CommandReader
from bot.check.readers.pins import (
    image_tag,
    read_ami_release,
    read_chart,
    read_eks_add_on,
    read_node_image,
    read_node_version,
    read_proxy_mode,
)
from bot.check.readers.templates import PLACEHOLDER
from bot.check.readers.tree import Items, Mapping, Node, Scalar, mapping_at, mappings
from bot.model.projects import project_named

# The provider of each resource that is a group of nodes.
_NODE_GROUPS = {
    "aws_eks_node_group": "eks",
    "azurerm_kubernetes_cluster_node_pool": "aks",
    "google_container_node_pool": "gke",
}
_CLUSTERS = ("aws_eks_cluster", "azurerm_kubernetes_cluster", "google_container_cluster")
_VERSION_KEYS = ("kubernetes_version", "cluster_version", "orchestrator_version", "min_master_version")
_OF_CLUSTER = re.compile(r"(?:data\.)?\w+_cluster\.|module\.[\w-]+\.cluster_version")  # `aws_eks_cluster.a.version`.
_NODE_GROUP_MODULE = re.compile(r"eks.*node[-_]group")
_MOST_REFERENCES = 5  # In a row. Two local values may refer to each other.
_MOST_INSTANCES = 200  # Of one block. With more, what it pins is named as not judged.
_DEFAULT = "this is a default, which may be overridden"


class _Value(NamedTuple):
    """A value, and the reader of the file that it is written in. A finding goes where the version is written."""

    node: Node
    commands: CommandReader


class TerraformPins:
    """Reads the blocks once all files are known, since a variable may be set in any file of the folder."""

    def __init__(self) -> None:
        self._folders: dict[PurePath, _Folder] = {}

    def note(self, resource: str, tree: Mapping, commands: CommandReader) -> None:
        """Takes a `TerraformPart`."""
        self._folders.setdefault(PurePath(commands.file).parent, _Folder()).note(resource, tree, commands)

    def read(self) -> set[str]:
        """Returns the files whose variables could be followed."""
        for folder in self._folders.values():
            folder.read()
        return {file for folder in self._folders.values() for file in folder.followed}


class _Folder:
    """One Terraform module."""

    def __init__(self) -> None:
        self.followed: set[str] = set()
        self._blocks: list[tuple[str, Mapping, CommandReader]] = []
        self._defaults: dict[str, list[_Value]] = {}  # By reference, as `var.chart_version`.
        self._values: dict[str, list[_Value]] = {}  # The same. Each `.tfvars` file may set a variable.
        self._cluster_versions: set[str] = set()  # The references that give a control plane its version.

    def note(self, resource: str, tree: Mapping, commands: CommandReader) -> None:
        """Apart from variables, the tree has one key, which holds the block's body."""
        for key, value in tree.pairs:
            if resource == "variable":
                self._defaults[f"var.{key.text}"] = [_Value(value, replace(commands, uncertainty=_DEFAULT))]
            elif resource == "tfvars" and key.text == "inputs" and isinstance(value, Mapping):  # Terragrunt's.
                self._note_block("module", value, commands)
            elif resource == "tfvars":
                self._values.setdefault(f"var.{key.text}", []).append(_Value(value, commands))
            elif resource == "locals":
                for name, local in mapping_at(tree, key.text).pairs:
                    self._values[f"local.{name.text}"] = [_Value(local, commands)]
            elif isinstance(value, Mapping):
                self._note_block(resource, value, commands)

    def _note_block(self, resource: str, body: Mapping, commands: CommandReader) -> None:
        if body.text("count") == "0" or body.text("create") == "false":
            return
        is_module = resource == "module"
        if is_module and _NODE_GROUP_MODULE.search(body.text("source")):
            body = Mapping(_without(body, "version"))  # That is the module's own.
            resource = "aws_eks_node_group"
        elif is_module or resource in _CLUSTERS:
            version = _first(body, *_VERSION_KEYS, "version")
            if isinstance(version, Scalar) and version.reference:
                self._cluster_versions.add(version.reference)
        if is_module or "eks" in resource or resource in ("helm_release", *_NODE_GROUPS):
            self._blocks.append((resource, body, commands))

    def read(self) -> None:
        for reference, values in (self._defaults | self._values).items():
            for node, commands in values:
                self._read_images(Mapping([(Scalar(reference.partition(".")[2], 0), node)]), commands)
        for resource, body, commands in self._blocks:
            for _ in self._instances(body, commands):
                self._read_images(body, commands)
                if resource == "helm_release":
                    self._read_release(body, commands)
                elif resource == "aws_eks_addon":
                    self._read_add_on(body.get("addon_name"), body, commands)
                elif resource in _NODE_GROUPS:
                    self._read_node_group(body, _NODE_GROUPS[resource], commands)
                elif resource == "module":
                    self._read_module(body, commands)

    def _instances(self, body: Mapping, commands: CommandReader) -> Iterator[None]:
        """Sets `each.key` and `each.value` for every instance of a block, as far as they are written out."""
        entries = list(self._entries(body.get("for_each"), commands))
        if not 0 < len(entries) <= _MOST_INSTANCES:
            yield
            return
        for key, value in entries:
            self._values |= {"each.key": [_Value(key, value.commands)], "each.value": [value]}
            yield
            del self._values["each.key"], self._values["each.value"]

    def _entries(self, node: Node | None, commands: CommandReader) -> Iterator[tuple[Node, _Value]]:
        """Those of a map or a list. An item of a list is its own key."""
        for collection, its_commands in self._follow(node, commands):
            if isinstance(collection, Mapping):
                yield from ((key, _Value(value, its_commands)) for key, value in collection.pairs)
            elif isinstance(collection, Items):
                yield from ((item, _Value(item, its_commands)) for item in collection.items)

    def _follow(self, node: Node | None, commands: CommandReader, depth: int = 0) -> list[_Value]:
        """All that a node may stand for. A reference that leads nowhere stands for itself."""
        if node is None:
            return []
        if not isinstance(node, Scalar) or not node.reference or depth > _MOST_REFERENCES:
            return [_Value(node, commands)]
        prefix, name, *keys = node.reference.split(".")
        known = self._values.get(f"{prefix}.{name}") or self._defaults.get(f"{prefix}.{name}", [])
        found = [each for value in known for each in self._follow(*value, depth + 1)]
        for key in keys:
            inner = [(value.get(key), reader) for value, reader in found if isinstance(value, Mapping)]
            found = [each for value, reader in inner for each in self._follow(value, reader, depth + 1)]
        found = [each for each in found if each.node != Items([])]  # A variable with no default.
        if found:
            self.followed.add(commands.file)
        if PLACEHOLDER not in node.text:  # As the second argument of `try(var.version, "1.2.3")`.
            found.append(_Value(node, replace(commands, uncertainty=_DEFAULT)))
        return found or [_Value(node, commands)]

    def _text(self, node: Node | None, commands: CommandReader) -> Scalar | None:
        """A name or an address, on the line that refers to it."""
        texts = [value.text for value, _ in self._follow(node, commands) if isinstance(value, Scalar)]
        return Scalar(texts[0] if texts else PLACEHOLDER, node.line) if isinstance(node, Scalar) else None

    def _read_images(self, node: Node, commands: CommandReader) -> None:
        """Modules take a node group's `ami_type` at any depth."""
        for holder in mappings(node):
            for key, value in holder.pairs:
                if key.text == "ami_type":
                    for family, its_commands in self._follow(value, commands):
                        read_node_image(Mapping([(key, family), *_without(holder, key.text)]), its_commands)
                elif key.text.endswith("node_group_defaults"):
                    if not _every_group_has_an_image(holder.get(key.text.removesuffix("_defaults") + "s")):
                        self._read_images(value, commands)
                else:
                    self._read_images(value, commands)
            read_node_image(Mapping(_without(holder, "ami_type")), commands)

    def _read_release(self, release: Mapping, commands: CommandReader) -> None:
        chart, repository = (self._text(release.get(key), commands) for key in ("chart", "repository"))
        address = repository.text if repository else ""
        if chart and not address and chart.text.startswith((".", "/", PLACEHOLDER)):
            address = "file://"
        settings = [each for key, value in release.pairs if key.text == "set" for each in mappings(value)]
        if tags := self._follow(image_tag(release.get("values"), settings), commands):
            for tag, its_commands in tags:
                read_chart(chart, None, address, its_commands, tag)
        elif versions := self._follow(release.get("version"), commands):
            for version, its_commands in versions:
                read_chart(chart, version, address, its_commands)
        else:
            read_chart(chart, None, address, commands)

    def _read_add_on(self, name: Node | None, add_on: Mapping, commands: CommandReader) -> None:
        name = self._text(name, commands)
        for settings, its_commands in self._follow(add_on.get("configuration_values"), commands):
            read_proxy_mode(name, settings, its_commands)
        versions = self._follow(add_on.get("addon_version"), commands)
        for version, its_commands in versions:
            read_eks_add_on(name, version, its_commands)
        if not versions:
            read_eks_add_on(name, None, commands)

    def _read_node_group(self, group: Mapping, provider: str, commands: CommandReader) -> None:
        """One that sets no version, or that takes its cluster's, follows its control plane."""
        version = _first(group, *_VERSION_KEYS, "version")
        if version is None:
            for release, its_commands in self._follow(
                _first(group, "release_version", "ami_release_version"), commands
            ):
                read_ami_release(release, its_commands)
        elif not self._is_of_cluster(version):
            for value, its_commands in self._follow(version, commands):
                if not self._is_of_cluster(value):
                    read_node_version(value, provider, its_commands)

    def _is_of_cluster(self, version: Node) -> bool:
        reference = version.reference if isinstance(version, Scalar) else ""
        return reference in self._cluster_versions or bool(_OF_CLUSTER.match(reference))

    def _read_module(self, module: Mapping, commands: CommandReader) -> None:
        """The inputs of terraform-aws-modules/eks, which dropped `cluster_` from their names in version 21."""
        is_eks = "eks" in module.text("source") or module.get("eks_managed_node_groups")
        add_ons = _first(module, "cluster_addons", "eks_addons") or (module.get("addons") if is_eks else None)
        for name, entry in self._entries(add_ons, commands):
            for add_on, its_commands in self._follow(*entry):
                if isinstance(add_on, Mapping):
                    self._read_add_on(_first(add_on, "addon_name", "name") or name, add_on, its_commands)
        for kind in ("eks_managed_node_group", "self_managed_node_group"):
            shared = mapping_at(module, f"{kind}_defaults")
            for _, entry in self._entries(module.get(f"{kind}s"), commands):
                for group, its_commands in self._follow(*entry):
                    if isinstance(group, Mapping) and _first(group, *_VERSION_KEYS, "ami_release_version"):
                        self._read_node_group(group, "eks", its_commands)
                    else:
                        self._read_node_group(shared, "eks", commands)
        if "eks-blueprints-addons" in module.text("source"):
            self._read_blueprints(module, commands)

    def _read_blueprints(self, module: Mapping, commands: CommandReader) -> None:
        """`enable_cert_manager = true` installs a chart, and `cert_manager` has its settings."""
        for key, _ in module.pairs:
            name = key.text.removeprefix("enable_")
            if name != key.text and module.text(key.text) != "false":
                settings, project = mapping_at(module, name), project_named(name.replace("_", "-"))
                chart = project.chart.names[0] if project and project.chart else name.replace("_", "-")
                release = [*settings.pairs, (Scalar("chart", key.line), Scalar(chart, key.line))]
                if version := settings.get("chart_version"):
                    release.append((Scalar("version", key.line), version))
                self._read_release(Mapping(release), commands)


def _first(mapping: Mapping, *keys: str) -> Node | None:
    return next((mapping.get(key) for key in keys if mapping.get(key) and mapping.text(key) != "null"), None)


def _without(mapping: Mapping, key: str) -> list[tuple[Scalar, Node]]:
    return [pair for pair in mapping.pairs if pair[0].text != key]


def _every_group_has_an_image(groups: Node | None) -> bool:
    pairs = groups.pairs if isinstance(groups, Mapping) else []
    return bool(pairs) and all(isinstance(group, Mapping) and group.get("ami_type") for _, group in pairs)
