"""The special interest groups, under the names of their `sig/` labels."""

import re
from functools import lru_cache

TITLES = {
    "api-machinery": "API Machinery",
    "apps": "Apps",
    "architecture": "Architecture",
    "auth": "Auth",
    "autoscaling": "Autoscaling",
    "cli": "CLI",
    "cloud-provider": "Cloud Provider",
    "cluster-lifecycle": "Cluster Lifecycle",
    "contributor-experience": "Contributor Experience",
    "docs": "Docs",
    "etcd": "etcd",
    "instrumentation": "Instrumentation",
    "k8s-infra": "K8s Infra",
    "multicluster": "Multicluster",
    "network": "Network",
    "node": "Node",
    "release": "Release",
    "scalability": "Scalability",
    "scheduling": "Scheduling",
    "security": "Security",
    "storage": "Storage",
    "testing": "Testing",
    "ui": "UI",
    "windows": "Windows",
}
_BY_LETTERS = {sig.replace("-", ""): sig for sig in TITLES}


@lru_cache(maxsize=256)  # Every note names a few of the same thirty.
def parse_sig(text: str) -> str | None:
    """The label for `node`, `sig-node`, `sig/node`, `SIG Node` or `apimachinery`; None if there is no such SIG."""
    return _BY_LETTERS.get(re.sub(r"[\W_]", "", text.lower()).removeprefix("sig"))


def sig_title(sig: str) -> str:
    return TITLES.get(sig) or sig.replace("-", " ").title()
