"""Nodes' images that an upgrade leaves behind, and disruption budgets that stall the draining of nodes."""

import re
from collections.abc import Iterator
from datetime import date

from bot.catalog.compatibility import life_of
from bot.catalog.compatibility_text import life_sentence
from bot.check.finding import Finding, Severity
from bot.check.upgrade import Upgrade
from bot.check.usage import ClusterObjects, Inventory, Usage
from bot.model.inventory import BudgetLimit
from bot.model.projects import project_named
from bot.model.version import minor_name, parse_version

SHOW_NODES = "kubectl get nodes -o wide"  # With their kubelets, images and runtimes.

_CGROUP_V1_REFUSED = 35
_CGROUP_V1_NOTE = "https://github.com/kubernetes/kubernetes/pull/134298"
_SHOW_CGROUP_VERSION = "stat -fc %T /sys/fs/cgroup"
# Systems that boot with cgroup v1 unless they are told otherwise, as a node's `osImage` names them.
_CGROUP_V1_SYSTEM = re.compile(
    r"""(?:CentOS(?:[ ]Linux|[ ]Stream)?|Red[ ]Hat[ ]Enterprise[ ]Linux|Rocky[ ]Linux|AlmaLinux|Oracle[ ]Linux)
        (?:[ ]Server)?[ ][78](?!\d)
      | Amazon[ ]Linux[ ]2(?!\d)
      | Ubuntu[ ](?:(?:1[468]|20)\.(?:04|10)|21\.04)
      | Debian[ ]GNU/Linux[ ](?:9|10)(?!\d)
      | SUSE[ ]Linux[ ]Enterprise[ ]Server[ ](?:12|15[ ]SP[1-5](?!\d))""",
    re.X,
)

_AL2 = re.compile(r"Amazon Linux 2(?!\d)")
_EKS_WITHOUT_AL2 = 33
_AL2_NOTICE = "https://docs.aws.amazon.com/eks/latest/userguide/eks-ami-deprecation-faqs.html"

_BUDGETS = "https://kubernetes.io/docs/tasks/run-application/configure-pdb/"
_SHOW_BUDGETS = "kubectl get poddisruptionbudgets --all-namespaces"
_BUDGET_WORDS: dict[BudgetLimit, tuple[str, str]] = {
    "none unavailable": ("Its maxUnavailable is 0", "Raise it to 1 or more."),
    "all required": ("It needs every Pod that it covers", "Add a replica, or use maxUnavailable: 1 instead."),
    "none to spare": ("It had no healthy Pod to spare when it was scanned", "See why with kubectl describe pdb."),
    "overlapping": ("Another budget covers the same Pods", "Leave each Pod with one budget."),
}


def judge_node_images(inventory: Inventory, upgrade: Upgrade, today: date) -> Iterator[Finding]:
    allows_v1 = any(field.name == "failCgroupV1" and field.value == "false" for field in inventory.of("field"))
    for image in inventory.of("node image"):
        kubelet = parse_version(image.value or "")
        runs = kubelet.version.minor if kubelet else 0
        is_al2_on_eks = image.provider == "eks" and bool(_AL2.match(image.name))
        if is_al2_on_eks:
            yield _amazon_linux_2(image, upgrade, today).at(image)
        system = _CGROUP_V1_SYSTEM.match(image.name)
        # A kubelet that refuses cgroup v1 and still runs shows that the node is fine.
        if system and runs < _CGROUP_V1_REFUSED:
            finding = _cgroup_v1(system[0], allows_v1, upgrade)
            if finding.severity != "later" or not is_al2_on_eks:  # Those nodes have to go sooner anyway.
                yield finding.at(image)


def _cgroup_v1(system: str, allows_v1: bool, upgrade: Upgrade) -> Finding:
    severity: Severity = "review" if upgrade.target.minor >= _CGROUP_V1_REFUSED and not allows_v1 else "later"
    problem = (
        f"From {minor_name(_CGROUP_V1_REFUSED)} the kubelet does not start on cgroup v1, unless failCgroupV1 is false. "
        f"That these nodes run it is inferred from the name of their image, {system}."
    )
    advice = f"Run {_SHOW_CGROUP_VERSION} on one: if it prints tmpfs, move them to an image with cgroup v2."
    finding = Finding(severity, "cgroup v1", _CGROUP_V1_REFUSED, problem, advice, _CGROUP_V1_NOTE)
    return finding._replace(kind="nodes", verify=_SHOW_CGROUP_VERSION)


def _amazon_linux_2(image: Usage, upgrade: Upgrade, today: date) -> Finding:
    """A file asks EKS for its image. A node only names its system, which its owner may build."""
    project = project_named("amazon-linux")
    assert project
    life, has_no_image = life_of(upgrade.catalog, project, "2", today), upgrade.target.minor >= _EKS_WITHOUT_AL2
    severity: Severity = "review" if has_no_image or life.ended else "later"
    problem = f"It has no EKS image (AL2) from {minor_name(_EKS_WITHOUT_AL2)} on. "
    if isinstance(image.location, ClusterObjects):
        problem += "That these nodes need one is inferred from the name of their image. "
    elif has_no_image:
        severity = "breaks"
    problem += life_sentence(project, life)
    advice = "Move these nodes to AL2023 or Bottlerocket."
    finding = Finding(severity, "Amazon Linux 2", _EKS_WITHOUT_AL2, problem.strip(), advice, _AL2_NOTICE)
    return finding._replace(source="upgrade notes", kind="nodes", project=project.id, verify=SHOW_NODES)


def judge_budgets(budgets: list[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    """It is for review, since an operator may guard a database's primary so, and move it when a node is drained."""
    first_hop = min(upgrade.start.minor + 1, upgrade.target.minor)
    for limit, (reason, advice) in _BUDGET_WORDS.items():
        problem = f"{reason}, so it allows no eviction, and the drain of a node with one of its Pods stalls."
        finding = Finding("review", "PodDisruptionBudget", first_hop, problem, advice, _BUDGETS)
        finding = finding._replace(source="documentation", verify=_SHOW_BUDGETS)
        yield from (finding.at(budget) for budget in budgets if budget.name == limit)
