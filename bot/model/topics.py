"""The parts of Kubernetes that notes are about: its programs, and the parts that many clusters do not use."""

import re
from typing import NamedTuple

CONTROL_PLANE = frozenset({"kube-apiserver", "kube-controller-manager", "kube-scheduler", "cloud-controller-manager"})
SERVERS = CONTROL_PLANE | {"kubelet", "kube-proxy"}
PROGRAMS = SERVERS | {"kubeadm", "kubectl"}
GATE_NAME = re.compile(r"\b[A-Z]+[a-z0-9]+[A-Z]\w+")  # Kinds and Go types have this shape too.

_OPENING = 160  # A text says what it is about within this many characters.
_WINDOWS = r"\b(?:windows|winkernel|hns)\b"
_DRA = r"\bdra\b|dynamic ?resource ?allocation|resource ?(?:claim|slice)"


class OptionalPart(NamedTuple):
    cues: tuple[str, ...]  # The pattern is slow, so it is tried only on a text that holds one of these.
    about: re.Pattern[str]
    also_about_more: re.Pattern[str]  # "On Linux and Windows" concerns a cluster without Windows too.


# A scan reports which of these a cluster does not use.
TOPICS = {
    "dra": OptionalPart(
        ("dra", "resource"), re.compile(rf"{_DRA}|resource\.k8s\.io"), re.compile(r"device plugin|feature gates")
    ),
    "ipvs": OptionalPart(("ipvs",), re.compile(r"\bipvs\b"), re.compile(r"iptables|nftables|winkernel|windows")),
    "kubeadm": OptionalPart(("kubeadm",), re.compile(r"^\W*(?:\w+:? ){0,3}kubeadm"), re.compile(r"non-kubeadm")),
    "windows": OptionalPart(
        ("win", "hns"), re.compile(_WINDOWS), re.compile(r"linux|unix|ipvs|iptables|nftables|non-windows")
    ),
}

_RARELY_USED = re.compile(
    rf"{_WINDOWS}|{_DRA}|partitionable|downgrad"
    r"|vsphere|vcenter|portworx|ceph|\brbd\b|gluster|cinder|openstack|flocker|quobyte|storageos|scaleio|fluentd"
)


def topics_of(lower_text: str) -> tuple[str, ...]:
    """The topics that a text opens with, unless it goes on to speak of something else."""
    opening = lower_text[:_OPENING]
    found = []
    for name, topic in TOPICS.items():
        for cue in topic.cues:
            if cue in opening and topic.about.search(opening) and not topic.also_about_more.search(lower_text):
                found.append(name)
                break
    return tuple(found)


def is_rarely_used(lower_text: str) -> bool:
    """Whether a text names something that few clusters use, such as Windows nodes or an in-tree storage driver."""
    return _RARELY_USED.search(lower_text) is not None
