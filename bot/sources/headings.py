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
_STORIES = re.compile(r"major themes|what.s new|release themes|known issues|existing behavior|^warning:|^introduction")
_KINDS = {
    "api change": "api-change",
    "api changes": "api-change",
    "changes to api resources": "api-change",
    "bug fixes": "bug",
    "bug or regression": "bug",
    "dependencies": "dependency",
    "dependency": "dependency",
    "external dependencies": "dependency",
    "design": "design",
    "documentation": "documentation",
    "experimental features": "feature",
    "failing test": "failing-test",
    "feature": "feature",
    "features": "feature",
    "new alpha features": "feature",
    "new features": "feature",
    "notable features": "feature",
    "other (cleanup or flake)": "cleanup",
    "regression": "regression",
}
# Older headings name a SIG by its subject, or name one that has since joined SIG Cloud Provider.
_SIGS_BY_SUBJECT = {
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
_SUBJECTS = {sig: re.compile(f"(?:sig )?(?:{subjects})") for sig, subjects in _SIGS_BY_SUBJECT.items()}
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


def tells_a_story(headings: tuple[str, ...]) -> bool:
    """Whether a heading is the title of one prose note, such as a major theme or a known issue."""
    titles = [heading.lower() for heading in headings]
    return (
        not titles
        or any(_STORIES.search(title) for title in titles[:-1])
        or any(t.startswith("warning:") for t in titles)
    )


def names_a_group(label: str) -> bool:
    """Whether a bullet names a SIG or a component, under which unrelated notes are filed."""
    return label.lower() in _COMPONENTS or _sig(label.lower()) is not None


@lru_cache(maxsize=1024)
def labels_under(headings: tuple[str, ...]) -> Note:
    """A note with no text, which holds the labels that these headings give."""
    titles = [heading.lower() for heading in headings]
    deprecation = any(_DEPRECATION.fullmatch(title) for title in titles)
    kinds = ["deprecation"] if deprecation else [_KINDS[title] for title in titles if title in _KINDS][-1:]
    return Note(
        text="",
        sigs=_sigs(titles),
        kinds=tuple(kinds),
        areas=tuple(_COMPONENTS[title] for title in titles if title in _COMPONENTS),
        # 1.11 files its deprecations and graduations under "Before Upgrading", a level apart.
        urgent=any(_URGENT.search(title) for title in titles) and not deprecation and not _is_news(titles),
        deprecation=deprecation,
        known_issue=any("known issues" in title for title in titles),
    )


def _is_news(titles: list[str]) -> bool:
    return titles[-1].startswith(("graduated to", "new alpha"))


def _sigs(titles: list[str]) -> tuple[str, ...]:
    """The innermost SIG, since hand-written headings are often a level off (1.7 has all features under "Kubefed")."""
    named = [sig for title in titles[1:] or titles if (sig := _sig(title))]
    return tuple(dict.fromkeys(named[-2:] if named[-1:] == ["cloud-provider"] else named[-1:]))


def _sig(title: str) -> str | None:
    words = title.replace("-", " ")
    return parse_sig(title) or next((sig for sig, subjects in _SUBJECTS.items() if subjects.fullmatch(words)), None)
