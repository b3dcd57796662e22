"""The manifests and the settings that a Terraform file holds, in HCL or in JSON."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.check.readers.fields import FREE_FORM
from bot.check.readers.hcl import HclBlock, parse_hcl, parse_template
from bot.check.readers.tree import Items, Mapping, Node, Scalar

# Resources that hold a whole manifest, with the attribute that has it.
_MANIFESTS = {"kubernetes_manifest": "manifest", "kubectl_manifest": "yaml_body", "k8s_manifest": "content"}
# Resources of HashiCorp's provider that are tied to a version other than their group's v1.
_PINNED = {
    "certificate_signing_request": ("certificates.k8s.io/v1beta1", "CertificateSigningRequest"),
    "cron_job": ("batch/v1beta1", "CronJob"),
    "csi_driver": ("storage.k8s.io/v1beta1", "CSIDriver"),
    "horizontal_pod_autoscaler_v2beta2": ("autoscaling/v2beta2", "HorizontalPodAutoscaler"),
    "horizontal_pod_autoscaler_v2": ("autoscaling/v2", "HorizontalPodAutoscaler"),
    "ingress": ("extensions/v1beta1", "Ingress"),
    "pod_disruption_budget": ("policy/v1beta1", "PodDisruptionBudget"),
    "pod_security_policy": ("policy/v1beta1", "PodSecurityPolicy"),
    "pod_security_policy_v1beta1": ("policy/v1beta1", "PodSecurityPolicy"),
}
_AT_V1 = {
    "v1": "ConfigMap Endpoints Namespace PersistentVolume PersistentVolumeClaim Pod Secret Service ServiceAccount",
    "apps/v1": "DaemonSet Deployment StatefulSet",
    "batch/v1": "CronJob Job",
    "networking.k8s.io/v1": "Ingress IngressClass NetworkPolicy",
    "policy/v1": "PodDisruptionBudget",
    "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
    "storage.k8s.io/v1": "CSIDriver StorageClass",
}
_BY_LETTERS = {kind.lower(): (version, kind) for version, kinds in _AT_V1.items() for kind in kinds.split()}
_LISTS = {"container": "containers", "initContainer": "initContainers", "volume": "volumes", "rule": "rules"}
# How many labels follow each type of top-level block. In JSON, each label is one level of keys.
_LABELS = {"resource": 2, "data": 2, "ephemeral": 2, "module": 1, "provider": 1, "variable": 1, "output": 1}
_UNDERSCORE = re.compile(r"_([a-z])")


class TerraformPart(NamedTuple):
    tree: Node  # A manifest comes as a tree of its own, or as its text.
    renamed: bool = False  # The provider's schema names its fields, not Kubernetes'.
    manifest_line: int = 0  # Set if it has to hold an object.
    resource: str = ""  # Its type, or the type of any other block. Empty for a manifest.


def read_terraform(source: str | Mapping) -> Iterator[TerraformPart]:
    """Takes HCL text, or the tree of a `.tf.json` file."""
    for file in parse_hcl(source) if isinstance(source, str) else [_from_json(source)]:
        yield from _parts(file)


def _parts(file: HclBlock) -> Iterator[TerraformPart]:
    yield TerraformPart(file.attributes, resource="tfvars")
    for block in file.blocks:
        label = block.labels[0] if block.labels else ""
        resource = label if block.type.text == "resource" else ""
        if manifest := block.attributes.get(_MANIFESTS.get(resource, "")):
            yield TerraformPart(manifest, manifest_line=block.type.line)
        elif known := _kind(resource):
            line, (api_version, kind) = block.type.line, known
            head = [(Scalar("apiVersion", line), Scalar(api_version, line)), (Scalar("kind", line), Scalar(kind, line))]
            yield TerraformPart(Mapping([*head, *_mapping(block, camel=True).pairs]), renamed=True)
        elif block.type.text == "variable":
            default = block.attributes.get("default") or Items([])
            yield TerraformPart(Mapping([(Scalar(label, block.type.line), default)]), resource="variable")
        else:
            body = Mapping([(block.type, _mapping(block, camel=False))])
            yield TerraformPart(body, resource=resource or block.type.text)


def _kind(resource: str) -> tuple[str, str] | None:
    provider, _, name = resource.partition("_")
    if provider != "kubernetes":
        return None
    return _PINNED.get(name) or _BY_LETTERS.get(name.removesuffix("_v1").replace("_", ""))


def _mapping(block: HclBlock, camel: bool) -> Mapping:
    """With `camel`, keys are spelt as in a manifest."""
    pairs: list[tuple[Scalar, Node]] = [(_spelt(key, camel), value) for key, value in block.attributes.pairs]
    lists: dict[str, Items] = {}
    for inner in block.blocks:
        if inner.type.text == "dynamic" and inner.labels and inner.blocks:  # Its `content` is the block.
            inner = inner.blocks[0]._replace(type=Scalar(inner.labels[0], inner.type.line))
        key, value = _spelt(inner.type, camel), _mapping(inner, camel or inner.type.text == "exec")
        if not camel or key.text not in _LISTS:
            pairs.append((key, value))
        elif key.text in lists:
            lists[key.text].items.append(value)
        else:  # Repeated `container` blocks become one list, `containers`.
            lists[key.text] = Items([value])
            pairs.append((Scalar(_LISTS[key.text], key.line), lists[key.text]))
    return Mapping(pairs)


def _spelt(key: Scalar, camel: bool) -> Scalar:
    return Scalar(_UNDERSCORE.sub(lambda letter: letter[1].upper(), key.text), key.line) if camel else key


def _from_json(root: Mapping) -> HclBlock:
    """A `.tf.json` file as the blocks that it would have in HCL."""
    file = HclBlock(Scalar("", 1), [], Mapping([]), [])
    for key, value in root.pairs:
        for labels, body in _labelled(value, _LABELS.get(key.text, 0)):
            names = [label.text for label in labels]
            # Only a provider's schema says which objects are nested blocks. Elsewhere they can all be attributes.
            has_blocks = key.text == "provider" or (key.text == "resource" and _kind(names[0]) is not None)
            block_type = Scalar(key.text, labels[-1].line if labels else key.line)
            file.blocks.append(_json_block(block_type, names, body, has_blocks))
    return file


def _labelled(node: Node, count: int) -> Iterator[tuple[list[Scalar], Mapping]]:
    """The bodies that lie `count` keys deep, with those keys. A list may stand in for an object at any level."""
    if isinstance(node, Items):
        for item in node.items:
            yield from _labelled(item, count)
    elif isinstance(node, Mapping) and count == 0:
        yield [], node
    elif isinstance(node, Mapping):
        for key, value in node.pairs:
            for labels, body in _labelled(value, count - 1):
                yield [key, *labels], body


def _json_block(block_type: Scalar, labels: list[str], body: Mapping, has_blocks: bool) -> HclBlock:
    block = HclBlock(block_type, labels, Mapping([]), [])
    for key, value in body.pairs:
        may_be_block = has_blocks and _spelt(key, camel=True).text not in FREE_FORM
        nested = list(_labelled(value, 1 if key.text == "dynamic" else 0)) if may_be_block else []
        for inner_labels, inner in nested:
            block.blocks.append(_json_block(key, [label.text for label in inner_labels], inner, has_blocks))
        if not nested and key.text != "//":  # That key holds a comment.
            block.attributes.pairs.append((key, _json_value(value)))
    return block


def _json_value(node: Node) -> Node:
    if isinstance(node, Mapping):
        return Mapping([(key, _json_value(value)) for key, value in node.pairs])
    if isinstance(node, Items):
        return Items([_json_value(item) for item in node.items])
    return parse_template(node)
