"""Whom a change concerns: operators, only Go developers and test authors, or hardly anyone."""

import re
from collections.abc import Sequence
from typing import Literal

from bot.analysis.components import CONTROL_PLANE
from bot.model.change import Change

_GO = re.compile(
    r"(?:built|build|builds|compiled) (?:kubernetes )?(?:with|using) go"
    r"|(?:updat|upgrad|bump)\w* (?:[\w-]+ ){0,3}go(?:1\.\d|(?:lang)? (?:version |toolchain )?(?:to |from )?(?:go)?v?\d)"
)
_DEPENDENCY = re.compile(
    r"(?:[\w -]{0,30}: )?(?:updat|upgrad|bump)\w* .{0,90}?"
    r"(?:\bto |\bversion |[:@ ]v(?=\d))(?:[\w-]+[ :-]){0,2}v?\d+\.\d"
    r"|(?:[\w./-]+ ){1,4}(?:is |are |was |has been )?(?:updated|upgraded|bumped) to (?:version |use )?v?\d+\.\d"
    r"|(?:cluster[- ]autoscaler|coredns|etcd) (?:version )?v?\d+\.\d"
)
_MAX_CHORE = 220  # A longer note goes on to say what the update changes.

_DEVELOPER = re.compile(
    r"client-go|apimachinery|code-generat|codegen|component-base|cli-runtime|k8s\.io/(?:api|kubectl|utils|cri)"
    r"|\b(?:rest|typed|dynamic|metadata|generated) client|\breflector\b|go\d[\d.+]* to build|supported go version"
    r"|(?:deepcopy|conversion|defaulter|client|informer|lister|openapi|validation|register|applyconfiguration)-gen\b"
    r"|e2e[ ._/](?:test|framework|suite)|test/e2e|ginkgo|conformance (?:test|image|suite)|agnhost|kubemark"
    r"|(?:integration|unit) test|test (?:framework|image|suite)|\bfake ?client|scheduler_perf|local-up-cluster|\bpkg/"
    r"|(?:schedul\w+|plugin) framework|out-of-tree (?:scheduler )?plugins?|custom (?:scheduler )?plugins?"
    r"|\bgo (?:api|module|type|package|client|struct)|golang api|\bstruct\b|[a-z]\(\)|\bgodoc|\bmakefile"
    r"|\bhack/|bazel"
    r"|[a-z] (?:functions?|methods?|interfaces?|packages?|constants?) (?:is|are|was|were|has|have|now|from)\b"
)
_DEVELOPER_CUES = (
    "client", "apimach", "-gen", "codegen", "component-b", "cli-r", "k8s.io/", "e2e", "test", "ginkgo", "agnhost",
    "kubemark", "hack/", "bazel", "_perf", "local-up", "pkg/", "framework", "plugin", "go ", "golang", "struct", "()",
    "godoc", "makefile", "function", "method", "interface", "package", "constant", "helper", "reflector", "to build",
)  # fmt: skip
_GO_NAME = re.compile(
    r"`New[A-Z]\w+`|[A-Z]\w+`? (?:function|method|interface|package|helper)s?\b"
    r"|\b(?:function|method|interface|helper)s? `?[A-Z]\w+[A-Z]"
)
_OPERATOR = re.compile(
    r"cve-|kubeconfig|credential|\bauth|feature[- ]?gate|\bmetric|\bkubeadm|\bkubelet|kube-proxy|kube-apiserver"
    r"|controller-manager|(?<!/)kubectl|\bcel\b|\bgrpc|\bcsi\b|network interface|runtime interface|\bconfiguration"
)
_DEVELOPER_PREFIX = re.compile(
    r"\W{0,3}(?:k8s\.io/[\w/-]+|(?:e2e|test|conformance)[\w ./-]{0,20}|ginkgo|code-generator|[\w-]+-gen|go api)[:\]]"
)
_LOGGING_PORT = re.compile(r"^[^\n]{0,120}\bmigrat\w+ [^\n]{0,120}(?:structured|contextual) logging\W*$")
_FOR_AUTHORS = re.compile(
    r"\b(?:plugin|driver|library) (?:developers|authors|maintainers)|\bdevelopers of\b|out-of-tree (?:\w+ )?plugins"
    r"|custom (?:scheduler )?plugins?|drivers that call|^component-base/"
)
_LOSS = re.compile(r"[^.]{0,80}\b(?:removed|deprecated)\b")  # Its news is for operators, whatever it adds for authors.
_SETTING = re.compile(r"(?<![\w-])--[a-z]|\bflags?\b|config(?:uration)? (?:file|api)|component ?config")
_SEEN_BY_USERS = re.compile(r"gate|feature flag|k8s\.io/v\d|admission")  # A provider passes these on.
_HELD_BY_USERS = re.compile(r"(?<![\w-])kubeconfig|credential plugin|exec plugin|\bclients? (?:must|should|need|using)")
_INSTALLER = re.compile(
    r"kube-up|\bcluster/(?:gce|addons|kube-)|hyperkube|\bjuju\b|\bcharm\b|\bsalt\b|hack/|compilation"
    r"|^.{0,60}\bgc[ei]\b(?![ -]p)|build(?:ing)? kubernetes|local-up-cluster|\bci images"
    r"|^.{0,40}\b(?:fixtures?|(?:example|sample)[ -]api ?server|upgrade tests?)\b"
)


def find_chore(change: Change, text: str) -> Literal["go", "dependency"] | None:
    """`text` is the change's plain text in lower case, without backticks, here and below."""
    if len(text) > _MAX_CHORE or change.urgent or "." not in text or "no longer" in text:
        return None
    if "go" in text and _GO.search(text):
        return "go"
    return "dependency" if _DEPENDENCY.match(text) else None


def is_developer_only(change: Change, text: str) -> bool:
    if _DEVELOPER_PREFIX.match(text) or "gogo" in text or ("logging" in text and _LOGGING_PORT.search(text)):
        return True
    if any(cue in text for cue in ("plugin", "developers", "driver", "component-base")) and _FOR_AUTHORS.search(text):
        return not _LOSS.match(text)
    if not any(cue in text for cue in _DEVELOPER_CUES) and "`New" not in change.text:
        return False
    return bool(_DEVELOPER.search(text) or _GO_NAME.search(change.text)) and not _OPERATOR.search(text)


def is_for_installers(text: str) -> bool:
    """Whether it is about the cluster scripts, samples or fixtures in Kubernetes' own repository."""
    return _INSTALLER.search(text) is not None


def is_self_hosted_only(change: Change, text: str, components: Sequence[str]) -> bool:
    """kubeadm, and the settings of control-plane components, are the provider's on a managed cluster."""
    if change.cves or not components:
        return False
    if components[0] == "kubeadm":
        return True
    return (
        set(components) <= CONTROL_PLANE | {"etcd"}
        and not (_SEEN_BY_USERS.search(text) or _HELD_BY_USERS.search(text))
        and _SETTING.search(text) is not None
    )
