"""Which of Kubernetes' programs a note is about."""

import re

from bot.analysis.phrases import has_any
from bot.model.change import Change
from bot.model.topics import PROGRAMS

CONFIG_GROUPS = {"kubeadm": "kubeadm.k8s.io", "kube-scheduler": "kubescheduler.config.k8s.io"}

_SPELLINGS = {
    "kubelet": r"kubelet(?:s|configuration)?",
    "kubeadm": r"kubeadm?",
    "kubectl": r"kubectl",
    "kube-proxy": r"kube[- ]?proxy(?:configuration)?",
    "kube-apiserver": r"(?:kube[- ])?api[- ]?servers?",
    "cloud-controller-manager": r"(?:kube-)?cloud[- ]controller[- ]managers?|ccm",
    "kube-controller-manager": r"(?:kube[- ])?controller[- ]manager|kcm",
    "kube-scheduler": r"(?:kube[- ]?)?scheduler(?:configuration)?",
    "etcd": r"etcd",
    "coredns": r"coredns",
    "client-go": r"client-go",
}
_NAMES = tuple(_SPELLINGS)
# Not part of a flag, a metric, a path or an API group. The lookahead only makes the search quicker.
_COMPONENT = re.compile(
    r"(?=[kacse])(?<![\w./-])(?:" + "|".join(f"({spelling})" for spelling in _SPELLINGS.values()) + r")(?![\w/-]|\.\w)",
    re.I,
)
_CUES = ("kube", "server", "manager", "ccm", "kcm", "scheduler", "etcd", "coredns", "client-go")
_PREFIX = re.compile(r"[\W\d]{0,4}(?:for )?`?([\w -]{3,30})`?(?::|\])", re.I)
_AREAS = {name: name for name in _NAMES} | {"apiserver": "kube-apiserver", "ipvs": "kube-proxy"}


def find_components(change: Change, lowered: str) -> tuple[str, ...]:
    """Those that the text names, in order. Upstream's areas follow the files touched, so they only stand in."""
    named = named_components(lowered) if has_any(lowered, _CUES) else ()
    return named or labelled_components(change)


def named_components(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_name(match) for match in _COMPONENT.finditer(text)))


def labelled_components(change: Change) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_AREAS[area] for area in change.areas if area in _AREAS))


def prefix_component(text: str) -> str | None:
    """The component in an opening such as `kubeadm:` or `[kubelet]`."""
    prefix = _PREFIX.match(text)
    component = _COMPONENT.match(prefix[1]) if prefix else None
    return _name(component) if component else None


def respell_components(text: str) -> str:
    """Names each program as its binary is named: "API server" becomes kube-apiserver."""
    if not has_any(text.lower(), _CUES):
        return text
    return _COMPONENT.sub(lambda match: name if (name := _name(match)) in PROGRAMS else match[0], text)


def _name(match: re.Match[str]) -> str:
    return _NAMES[(match.lastindex or 1) - 1]
