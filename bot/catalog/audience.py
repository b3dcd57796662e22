"""Whom a change concerns: operators, only Go developers and test authors, or hardly anyone."""

import re
from collections.abc import Sequence
from typing import Literal

from bot.catalog.components import CONTROL_PLANE
from bot.model.change import Change

_GO = re.compile(
    r"(?:built|build|builds|compiled) (?:kubernetes )?(?:with|using) go|(?:updat|upgrad|bump)\w* (?:[\w-]+ ){0,3}go(?:lang)?"
    r" (?:version |toolchain )?(?:to |from )?(?:go)?v?\d|(?:updat|upgrad|bump)\w* (?:[\w-]+ ){0,3}go1\.\d"
)
_DEPENDENCY = re.compile(
    r"(?:[\w -]{0,30}: )?(?:updat|upgrad|bump)\w* .{0,90}?(?:\bto |\bversion |[:@ ]v(?=\d))(?:[\w-]+[ :-]){0,2}v?\d+\.\d"
    r"|(?:[\w./-]+ ){1,4}(?:is |was |has been )?(?:updated|upgraded|bumped) to (?:version |use )?v?\d+\.\d"
    r"|(?:cluster[- ]autoscaler|coredns|etcd) (?:version )?v?\d+\.\d"
)
_MAX_CHORE = 220  # A longer note goes on to say what the update changes.

_LIBRARIES = (
    r"client-go|apimachinery|code-generat|codegen|component-base|cli-runtime|k8s\.io/(?:api|apiserver|kubectl|utils|cri)"
    r"|(?:deepcopy|conversion|defaulter|client|informer|lister|openapi|validation|register|applyconfiguration)-gen\b"
    r"|e2e[ ._/](?:test|framework|suite)|test/e2e|ginkgo|conformance (?:test|image|suite)|agnhost|kubemark|\bhack/|bazel"
    r"|(?:integration|unit) test|test (?:framework|image|suite)|\bfake ?client|scheduler_perf|local-up-cluster|\bpkg/"
    r"|(?:schedul\w+|plugin) framework|out-of-tree (?:scheduler )?plugins?|custom (?:scheduler )?plugins?"
    r"|\bgo (?:api|module|type|package|client|struct)|golang api|\bstructs?\b|\w\(\)|\bgodoc|\bmakefile"
    r"|[a-z] (?:functions?|methods?|interfaces?|packages?|constants?) (?:is|are|was|were|has|have|now|from|in (?:the )?k8s)"
)
_DEVELOPER = re.compile(_LIBRARIES)
_DEVELOPER_CUES = re.compile(
    r"client|apimach|-gen|codegen|component-b|cli-r|k8s\.io/|e2e|test|ginkgo|agnhost|kubemark|hack/|bazel|_perf|local-up"
    r"|pkg/|framework|plugin|go |golang|struct|\(\)|godoc|makefile|function|method|interface|package|constant"
)
_GO_NAME = re.compile(
    r"`(?:[a-z]+\d?\.[A-Z]\w+|New[A-Z]\w+)`|[A-Z]\w+`? (?:function|method|interface|package|helper)s?\b"
    r"|\b(?:function|method|interface|helper)s? `?[A-Z]\w+[A-Z]"
)
_OPERATOR = re.compile(
    r"cve-|kubeconfig|credential|\bauth|feature[- ]?gate|\bmetric|\bkubeadm|\bkubelet|kube-proxy|kube-apiserver"
    r"|controller-manager|(?<!/)kubectl|\bcel\b|\bgrpc|\bcsi\b|network interface|runtime interface|configuration"
)
_DEVELOPER_PREFIX = re.compile(
    r"\W{0,3}(?:k8s\.io/[\w/-]+|(?:e2e|test|conformance)[\w ./-]{0,20}|ginkgo|code-generator|[\w-]+-gen|go api)[:\]]"
)
_SETTING = re.compile(
    r"(?<![\w-])--[a-z]|\bflags?\b|feature[- ]?gate|config(?:uration)? (?:file|api)|component ?config"
)
_INSTALLER = re.compile(
    r"kube-up|\bcluster/(?:gce|addons)|hyperkube|\bjuju\b|\bcharm\b|\bsalt\b|hack/|\bgce\b(?![ -]p)|\bgci\b|compilation"
)


def find_chore(change: Change, text: str) -> Literal["go", "dependency"] | None:
    """`text` is the change's plain text in lower case, without backticks, here and below."""
    if len(text) > _MAX_CHORE or change.urgent or "." not in text:
        return None
    if "go" in text and _GO.search(text):
        return "go"
    return "dependency" if _DEPENDENCY.match(text) else None


def is_developer_only(change: Change, text: str) -> bool:
    if _DEVELOPER_PREFIX.match(text) or "gogo" in text:
        return True
    said = _DEVELOPER_CUES.search(text) and _DEVELOPER.search(text)
    return bool(said or (("`" in change.text or said is None) and _GO_NAME.search(change.text))) and not (
        _OPERATOR.search(text)
    )


def is_for_installers(text: str) -> bool:
    """Whether it is about the cluster scripts in Kubernetes' own repository."""
    return _INSTALLER.search(text) is not None


def is_self_hosted_only(change: Change, text: str, components: Sequence[str]) -> bool:
    """kubeadm, and the settings of control-plane components, are the provider's on a managed cluster."""
    if change.cves or not components:
        return False
    if components[0] == "kubeadm":
        return True
    return set(components) <= CONTROL_PLANE | {"etcd"} and "gate" not in text and _SETTING.search(text) is not None
