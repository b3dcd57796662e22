"""The versions that Terraform pins: of Helm releases, node groups and EKS add-ons."""

from pathlib import PurePath

from bot.check.readers.command_lines import CommandReader
from bot.check.readers.cross_file import TerraformValue
from bot.check.readers.pins import read_chart, read_eks_add_on, read_node_version, version_or_range
from bot.check.readers.tree import Mapping, Node, Scalar, mapping_at, mappings
from bot.check.usage import FileLine

# Each resource's provider, and the attributes that may give its kubelets' version.
_NODE_GROUPS = {
    "aws_eks_node_group": ("eks", "version", "release_version"),
    "azurerm_kubernetes_cluster_node_pool": ("aks", "orchestrator_version"),
    "google_container_node_pool": ("gke", "version"),
}


def read_block_pins(resource: str, tree: Mapping, commands: CommandReader) -> None:
    """Takes a `TerraformPart`. Apart from variables, its tree has one key, which holds the block's body."""
    body = mapping_at(tree, tree.pairs[0][0].text) if tree.pairs else tree
    if resource in ("variable", "tfvars"):
        _note_versions("var", tree, resource == "variable", commands)
    elif resource == "locals":
        _note_versions("local", body, False, commands)
    elif resource == "helm_release":
        settings = [each for key, value in body.pairs if key.text == "set" for each in mappings(value)]
        tag = next((each.get("value") for each in settings if each.text("name") == "image.tag"), None)
        read_chart(body.get("chart"), body.get("version"), body.text("repository"), commands, tag)
    elif resource == "aws_eks_addon":
        read_eks_add_on(body.get("addon_name"), body.get("addon_version"), body.get("configuration_values"), commands)
    elif resource in _NODE_GROUPS:
        provider, *keys = _NODE_GROUPS[resource]
        read_node_version(next(filter(None, map(body.get, keys)), None), provider, commands)
    elif resource == "module" and "eks" in body.text("source"):
        _read_eks_module(body, commands)


def _note_versions(reference: str, value: Node, is_default: bool, commands: CommandReader) -> None:
    if isinstance(value, Mapping):
        for key, inner in value.pairs:
            _note_versions(f"{reference}.{key.text}", inner, is_default, commands)
    elif isinstance(value, Scalar) and (version := version_or_range(value)):
        known = commands.cross_file.values.setdefault((PurePath(commands.file).parent, reference), [])
        known.append(TerraformValue(version, FileLine(commands.file, value.line), is_default))


def _read_eks_module(module: Mapping, commands: CommandReader) -> None:
    """terraform-aws-modules/eks dropped `cluster_` from the names of its inputs in version 21."""
    for name, add_on in mapping_at(module, "cluster_addons").pairs + mapping_at(module, "addons").pairs:
        if isinstance(add_on, Mapping):
            read_eks_add_on(name, add_on.get("addon_version"), add_on.get("configuration_values"), commands)
    for key in ("eks_managed_node_groups", "self_managed_node_groups"):
        for _, group in mapping_at(module, key).pairs:
            if isinstance(group, Mapping):
                version = group.get("kubernetes_version") or group.get("cluster_version")
                read_node_version(version or group.get("ami_release_version"), "eks", commands)
