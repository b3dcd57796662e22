"""Infers a change's traits from its wording."""

import re

from bot.model.change import Change
from bot.model.traits import Traits

_COMPONENT = re.compile(r"\b(kubelet|kubeadm|kubectl|kube-(?:apiserver|proxy|scheduler|controller-manager))\b")


def infer_traits(change: Change) -> Traits:
    text = change.text.lower()
    return Traits(components=tuple(dict.fromkeys(_COMPONENT.findall(text))), regression="regression" in text)
