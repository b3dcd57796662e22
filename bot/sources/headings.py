"""What a changelog's headings say of the notes under them."""

import re
from functools import lru_cache

from bot.model.change import Note
from bot.model.sig import parse_sig

_DOWNLOADS = re.compile(
    r"downloads?(?: for .*)?|(?:client|server|node) binaries|source code|previous releases included.*"
)
_DEPENDENCIES = re.compile(r"dependencies|detailed go dependency changes|external dependenc.*")
_URGENT = re.compile(r"urgent upgrade|action required|before upgrading|no, really|^warning:")
_DEPRECATION = re.compile(
    r"(?:\w+ )?deprecations?(?: and removals| of .*)?|(?:removed and )?deprecated(?:/changed)? metrics"
)
_PROSE = re.compile(r"major themes|what.s new|release themes|known issues|existing behavior|^warning:|^introduction")
_TITLES_BY_KIND = {
    "api-change": "api changes?|changes to api resources",
    "bug": "bug fixes|bug or regression",
    "cleanup": r"other \(cleanup or flake\)",
    "dependency": "dependency|(?:external )?dependencies",
    "design": "design",
    "documentation": "documentation",
    "failing-test": "failing test",
    "feature": "feature|(?:new |new alpha |notable |experimental )?features",
    "regression": "regression",
}
# Older headings name a SIG by its subject, or name one that has since joined SIG Cloud Provider.
_TITLES_BY_SIG = {
    "cloud-provider": "aws|azure|gce|gcp|gke|openstack|vsphere|vmware|ibm ?cloud|cloud providers?(?: \\w+)?",
    "multicluster": "(?:cluster )?federation|kubefed|multi cluster.*",
    "cluster-lifecycle": "lifecycle|kubeadm",
    "node": "node components|kubelet",
    "network": "networking|kube proxy|kube dns",
    "storage": "volumes|volume plugins",
    "cli": "kubectl(?: \\(cli\\))?|cli \\w+",
    "scheduling": "(?:kube )?scheduler",
    "autoscaling": "(?:application|cluster) autoscal(?:ing|er)",
    "apps": "application deployment|workloads api.*",
}
_COMPONENTS = {
    "api server": "apiserver",
    "client-go": "client-go",
    "controller manager": "kube-controller-manager",
    "kube-apiserver": "apiserver",
    "kube-controller-manager": "kube-controller-manager",
    "kube-proxy": "kube-proxy",
    "kube-scheduler": "kube-scheduler",
    "kubeadm": "kubeadm",
    "kubectl": "kubectl",
    "kubectl (cli)": "kubectl",
    "kubelet": "kubelet",
}


def lists_downloads(headings: tuple[str, ...]) -> bool:
    return any(_DOWNLOADS.fullmatch(heading.lower()) for heading in headings[-2:])


def lists_dependencies(headings: tuple[str, ...]) -> bool:
    return any(_DEPENDENCIES.fullmatch(heading.lower()) for heading in headings[-2:])


def is_title_of_prose(headings: tuple[str, ...]) -> bool:
    """Whether a heading is the title of one prose note, such as a major theme or a known issue."""
    titles = [heading.lower() for heading in headings]
    is_warning = any(title.startswith("warning:") for title in titles)
    return not titles or is_warning or any(_PROSE.search(title) for title in titles[:-1])


def names_a_group(label: str) -> bool:
    """Whether a bullet names a SIG or a component, under which unrelated notes are filed."""
    return label.lower() in _COMPONENTS or _sig(label.lower()) is not None


@lru_cache(maxsize=1024)
def labels_under(headings: tuple[str, ...]) -> Note:
    """A note with no text, which holds the labels that these headings give."""
    titles = [heading.lower() for heading in headings]
    deprecation = any(_DEPRECATION.fullmatch(title) for title in titles)
    kinds = [kind for title in titles if (kind := _look_up(title, _TITLES_BY_KIND))]
    # 1.11 files its deprecations and graduations under "Before Upgrading", though they need no action.
    urgent = any(map(_URGENT.search, titles)) and not titles[-1].startswith(("graduated to", "new alpha"))
    return Note(
        text="",
        sigs=_sigs(titles),
        kinds=("deprecation",) if deprecation else tuple(kinds[-1:]),
        areas=tuple(_COMPONENTS[title] for title in titles if title in _COMPONENTS),
        urgent=urgent and not deprecation,
        deprecation=deprecation,
        known_issue=any("known issues" in title for title in titles),
    )


def _sigs(titles: list[str]) -> tuple[str, ...]:
    """The innermost SIG, since hand-written headings are often a level off (1.7 has all features under "Kubefed")."""
    named = [sig for title in titles[1:] or titles if (sig := _sig(title))]
    depth = 2 if named[-1:] == ["cloud-provider"] else 1  # "AWS" under "Storage" belongs to both SIGs.
    return tuple(dict.fromkeys(named[-depth:]))


def _sig(title: str) -> str | None:
    return parse_sig(title) or _look_up(title.replace("-", " ").removeprefix("sig "), _TITLES_BY_SIG)


def _look_up(title: str, patterns: dict[str, str]) -> str | None:
    return next((label for label, pattern in patterns.items() if re.fullmatch(pattern, title)), None)
