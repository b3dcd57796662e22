"""Whom a note concerns: all operators, those who run their own control plane, or only Go developers."""

import re
from collections.abc import Sequence

from bot.analysis.phrases import has_any
from bot.analysis.text import NoteText
from bot.model.analysis import Audience, Chore
from bot.model.topics import CONTROL_PLANE

_DEVELOPER_PREFIX = re.compile(
    r"\W{0,3}(?:k8s\.io/[\w/-]+|(?:e2e|test|conformance)[\w ./-]{0,20}|ginkgo|code-generator|[\w-]+-gen|go api)[:\]]"
)
_LOGGING_MIGRATION = re.compile(r"^.{0,120}\bmigrat\w+ .{0,120}(?:structured|contextual) logging\W*$")
_PLUGIN_AUTHOR_CUES = ("plugin", "developers", "driver", "component-base")
_FOR_PLUGIN_AUTHORS = re.compile(
    r"\b(?:plugin|driver|library) (?:developers|authors|maintainers)|\bdevelopers of\b|out-of-tree (?:\w+ )?plugins"
    r"|custom (?:scheduler )?plugins?|^component-base/"
)
_OPENS_WITH_REMOVAL = re.compile(r"[^.]{0,80}\b(?:removed|deprecated)\b")
_DEVELOPER_CUES = (
    "client", "apimach", "-gen", "codegen", "component-b", "cli-r", "k8s.io/", "e2e", "test", "ginkgo", "agnhost",
    "kubemark", "hack/", "bazel", "local-up", "pkg/", "framework", "plugin", "go ", "struct", "()", "godoc",
    "function", "method", "interface", "package", "constant", "helper", "reflector",
)  # fmt: skip
_DEVELOPER_WORDS = re.compile(
    r"client-go|apimachinery|code-generat|codegen|component-base|cli-runtime|k8s\.io/(?:api|kubectl|utils|cri)"
    r"|\b(?:rest|typed|dynamic|metadata|generated) client|\breflector\b"
    r"|(?:deepcopy|conversion|defaulter|client|informer|lister|openapi|validation|register|applyconfiguration)-gen\b"
    r"|e2e[ ._/](?:test|framework|suite)|test/e2e|ginkgo|conformance (?:test|image|suite)|agnhost|kubemark"
    r"|(?:integration|unit) test|test (?:framework|image|suite)|\bfake ?client|local-up-cluster|\bpkg/"
    r"|(?:schedul\w+|plugin) framework|out-of-tree (?:scheduler )?plugins?|custom (?:scheduler )?plugins?"
    r"|\bgo (?:api|module|type|package|client|struct)|\bstruct\b|[a-z]\(\)|\bgodoc|\bhack/|bazel"
    r"|[a-z] (?:functions?|methods?|interfaces?|packages?|constants?) (?:is|are|was|were|has|have|now|from)\b"
)
_GO_NAME = re.compile(
    r"`New[A-Z]\w+`|[A-Z]\w+`? (?:function|method|interface|package|helper)s?\b"
    r"|\b(?:function|method|interface|helper)s? `?[A-Z]\w+[A-Z]"
)
_OPERATOR_WORDS = re.compile(
    r"cve-|kubeconfig|credential|\bauth|feature[- ]?gate|\bmetric|\bkubeadm|\bkubelet|kube-proxy|kube-apiserver"
    r"|controller-manager|(?<!/)kubectl|\bcel\b|\bgrpc|\bcsi\b|network interface|runtime interface|\bconfiguration"
)

_SETTING = re.compile(r"(?<![\w-])--[a-z]|\bflags?\b|config(?:uration)? (?:file|api)|component ?config")
# Users of a managed cluster notice its gates, APIs and admission rules, and they hold its credentials themselves.
_REACHES_MANAGED_USERS = re.compile(
    r"gate|feature flag|k8s\.io/v\d|admission"
    r"|(?<![\w-])kubeconfig|credential plugin|exec plugin|\bclients? (?:must|should|need|using)"
)


def find_audience(note: NoteText, components: Sequence[str], chore: Chore | None) -> Audience:
    if not chore and _is_for_developers(note):
        return "developers"
    if _is_for_self_hosted(note, components):
        return "self-hosted"
    return "operators"


def _is_for_developers(note: NoteText) -> bool:
    text = note.lower
    if _DEVELOPER_PREFIX.match(text) or "gogo" in text:
        return True
    if "logging" in text and _LOGGING_MIGRATION.search(text):
        return True
    if has_any(text, _PLUGIN_AUTHOR_CUES) and _FOR_PLUGIN_AUTHORS.search(text):
        # A removal is news for operators, whatever the note adds for those who write plugins.
        return not _OPENS_WITH_REMOVAL.match(text)
    if not has_any(text, _DEVELOPER_CUES) and "`New" not in note.change.text:
        return False
    if _OPERATOR_WORDS.search(text):
        return False
    return bool(_DEVELOPER_WORDS.search(text) or _GO_NAME.search(note.change.text))


def _is_for_self_hosted(note: NoteText, components: Sequence[str]) -> bool:
    """On a managed cluster, kubeadm and the settings of the control plane are the provider's."""
    if note.change.cves or not components:
        return False
    if components[0] == "kubeadm":
        return True
    if not set(components) <= CONTROL_PLANE | {"etcd"}:
        return False
    return bool(_SETTING.search(note.lower)) and not _REACHES_MANAGED_USERS.search(note.lower)
