"""The version skew policy: how far each program's minor may be from the API server's."""

from typing import NamedTuple

from bot.model.projects import Project

SKEW_POLICY = "https://kubernetes.io/releases/version-skew-policy/"
SKEWED_PROGRAMS = ("kubelet", "kube-proxy", "kubectl", "kube-controller-manager", "kube-scheduler")

_ON_NODES = ("kubelet", "kube-proxy")
_NODE_SKEW = 3
_NODE_SKEW_SINCE = 25  # An older kubelet or kube-proxy may trail by one minor less.


class SkewLimit(NamedTuple):
    behind: int  # In minors.
    ahead: int
    url: str = SKEW_POLICY
    provider: str = ""  # Set where the limit is a provider's own.

    def allows(self, lag: int) -> bool:
        """`lag` is the API server's minor less the program's, so it is negative for a newer program."""
        return -self.ahead <= lag <= self.behind


def skew_limit(program: str, minor: int | None = None, provider: Project | None = None) -> SkewLimit:
    """The limit for a program of that minor, or of a current one."""
    if program not in _ON_NODES:
        return SkewLimit(behind=1, ahead=1 if program == "kubectl" else 0)
    if program == "kubelet" and provider and provider.node_skew:
        behind, url = provider.node_skew
        return SkewLimit(behind, 0, url, provider.name)
    return SkewLimit(_NODE_SKEW if minor is None or minor >= _NODE_SKEW_SINCE else _NODE_SKEW - 1, 0)


def oldest_allowed(program: str, server: int, provider: Project | None = None) -> int:
    """The program's oldest minor that an API server of this minor supports."""
    return server - skew_limit(program, server - _NODE_SKEW, provider).behind
