"""The manifests and the settings that a Terraform file holds.

HCL as the tree that YAML gives, so that one walk reads both. Nothing is evaluated.
"""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import NamedTuple

import hcl2
from lark import LarkError, Token, Tree

from bot.check.readers.outline import PLACEHOLDER
from bot.check.readers.text import too_deep
from bot.check.readers.tree import Items, Mapping, Node, Scalar

_Tree = Tree[Token]
_LITERALS = ("int_lit", "float_lit", "literal_value")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": ""}
_INTERPOLATION = re.compile(r"(?<!\$)\$\{[^{}]*+\}")
_DIRECTIVE = re.compile(r"(?<!%)%\{[^{}]*+\}")


class NotHcl(Exception):
    """Carries nothing, since the parser's own message quotes the input."""


class Block(NamedTuple):
    type: Scalar
    labels: list[str]
    attributes: Mapping
    blocks: list["Block"]


def parse_hcl(text: str) -> Block:
    """The file, as a block with no type."""
    try:
        return _block(Scalar("", 1), [], _parts(hcl2.parses_to_tree(text))[0])
    except LarkError:
        raise NotHcl from None
    except RecursionError:
        raise too_deep() from None


def _parts(tree: _Tree) -> list[_Tree]:
    return [child for child in tree.children if isinstance(child, Tree) and child.data != "new_line_or_comment"]


def _block(name: Scalar, labels: list[str], body: _Tree) -> Block:
    block = Block(name, labels, Mapping([]), [])
    for entry in _parts(body):
        first, *middle, last = _parts(entry)
        if entry.data == "attribute":
            block.attributes.pairs.append((_key(first), _value(last)))
        else:
            block.blocks.append(_block(_key(first), [_key(label).text for label in middle], last))
    return block


def _key(tree: _Tree) -> Scalar:
    while tree.data in ("object_elem_key", "expr_term"):
        tree = _parts(tree)[0]
    if tree.data == "string":
        return _string(tree)
    return Scalar(str(tree.children[0]) if isinstance(tree.children[0], Token) else PLACEHOLDER, tree.meta.line)


def _value(tree: _Tree) -> Node:
    parts = _parts(tree)
    if tree.data in ("expr_term", "for_tuple_expr", "for_object_expr"):
        return _value([part for part in parts if part.data != "for_cond"][-1])
    if tree.data in _LITERALS:
        return _key(tree)
    if tree.data == "string":
        return _string(tree)
    if tree.data in ("heredoc_template", "heredoc_template_trim"):
        return _heredoc(str(tree.children[0]), tree.meta.line)
    if tree.data == "object":
        return Mapping([(_key(key), _value(value)) for key, value in map(_parts, parts)])
    if tree.data == "tuple":
        return Items([_value(part) for part in parts])
    if tree.data == "conditional":
        return _either([_value(part) for part in parts[1:]], tree.meta.line)
    if tree.data == "function_call" and parts[-1].data == "arguments":
        return _call(_key(parts[0]).text, [_value(part) for part in _parts(parts[-1])], tree.meta.line)
    return Scalar(PLACEHOLDER, tree.meta.line)


def _call(function: str, arguments: list[Node], line: int) -> Node:
    """Most functions, such as `yamlencode`, `trimspace` and `concat`, pass on what matters here unchanged."""
    if function == "merge":
        return Mapping([pair for argument in arguments if isinstance(argument, Mapping) for pair in argument.pairs])
    if function == "join" and len(arguments) == 2 and isinstance(separator := arguments[0], Scalar):
        words = list(_leaves(arguments[1]))
        if words and "\n" not in separator.text:  # Each word stays on its line, as in a shell's continued command.
            gaps = (
                "\\\n" * (b.line - a.line - a.text.count("\n")) for a, b in zip(words[:1] + words, words, strict=False)
            )
            text = separator.text.join(gap + word.text for gap, word in zip(gaps, words, strict=True))
            return Scalar(text, words[0].line, spread=True)
        return arguments[1]
    if function in ("file", "templatefile", "filebase64"):
        return _either(arguments[1:], line)
    return _either(arguments, line)


def _either(nodes: list[Node], line: int) -> Node:
    told = [node for node in nodes if not isinstance(node, Scalar) or node.text not in ("", "null", PLACEHOLDER)]
    if len(told) > 1:
        return Items([item for node in told for item in (node.items if isinstance(node, Items) else [node])])
    return told[0] if told else Scalar(PLACEHOLDER, line)


def _leaves(node: Node) -> Iterator[Scalar]:
    if isinstance(node, Scalar):
        yield node
    for item in node.items if isinstance(node, Items) else ():
        yield from _leaves(item)


def _string(tree: _Tree) -> Scalar:
    text = ""
    for part in _parts(tree):
        piece = part.children[0]
        if isinstance(piece, Token):
            text += _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), piece)
        elif piece.data == "interpolation":
            text += PLACEHOLDER
    return Scalar(text, tree.meta.line)


def _heredoc(token: str, line: int) -> Scalar:
    body = token.partition("\n")[2].rstrip().rpartition("\n")[0]
    body = _INTERPOLATION.sub(lambda found: PLACEHOLDER + "\n" * found[0].count("\n"), body)
    body = _DIRECTIVE.sub(lambda found: "\n" * found[0].count("\n"), body)
    return Scalar(dedent(body) + "\n", line + 1, spread=True)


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
_UNDERSCORE = re.compile(r"_([a-z])")


def read_terraform(text: str) -> Iterator[tuple[Node, bool]]:
    """Trees, each with whether the provider's schema names its fields, not Kubernetes'. Raises NotHcl.

    A manifest comes as a tree of its own, or as its text.
    """
    file = parse_hcl(text)
    yield file.attributes, False
    for block in file.blocks:
        label = block.labels[0] if block.labels else ""
        resource = label if block.type.text == "resource" else ""
        if manifest := block.attributes.get(_MANIFESTS.get(resource, "")):
            yield manifest, False
        elif known := _kind(resource):
            names = ("apiVersion", "kind")
            head = [(Scalar(n, block.type.line), Scalar(v, block.type.line)) for n, v in zip(names, known, strict=True)]
            yield Mapping([*head, *_mapping(block, camel=True).pairs]), True
        elif block.type.text == "variable":
            yield Mapping([(Scalar(label, block.type.line), block.attributes.get("default") or Items([]))]), False
        else:
            yield Mapping([(block.type, _mapping(block, camel=False))]), False


def _kind(resource: str) -> tuple[str, str] | None:
    provider, _, name = resource.partition("_")
    if provider != "kubernetes":
        return None
    return _PINNED.get(name) or _BY_LETTERS.get(name.removesuffix("_v1").replace("_", ""))


def _mapping(block: Block, camel: bool) -> Mapping:
    """With `camel`, keys are spelt as in a manifest."""
    pairs: list[tuple[Scalar, Node]] = [(_spelt(key, camel), value) for key, value in block.attributes.pairs]
    lists: dict[str, Items] = {}
    for inner in block.blocks:
        if inner.type.text == "dynamic" and inner.labels and inner.blocks:
            inner = inner.blocks[0]._replace(type=Scalar(inner.labels[0], inner.type.line))
        key, value = _spelt(inner.type, camel), _mapping(inner, camel or inner.type.text == "exec")
        if not camel or key.text not in _LISTS:
            pairs.append((key, value))
        elif lists.setdefault(key.text, Items([value])).items[0] is value:
            pairs.append((Scalar(_LISTS[key.text], key.line), lists[key.text]))
        else:
            lists[key.text].items.append(value)
    return Mapping(pairs)


def _spelt(key: Scalar, camel: bool) -> Scalar:
    return Scalar(_UNDERSCORE.sub(lambda letter: letter[1].upper(), key.text), key.line) if camel else key
