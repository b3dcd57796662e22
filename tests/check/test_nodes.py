"""Nodes, etcd and drains, in files and in inventories."""

import json
import re
from datetime import date

import pytest
from msgspec.structs import replace

from bot.check.readers.files import File
from bot.check.report import check
from bot.check.rules.add_ons import judge_project
from bot.check.upgrade import Upgrade
from bot.model.inventory import BudgetUse, ClusterInventory, EtcdFlagUse, FieldUse, NodeGroup, parse_inventory
from bot.model.projects import project_named
from bot.model.version import Version
from bot.render.cluster import finding_line
from bot.reports.cluster import judge_cluster
from tests.builders import NOW, catalog, change
from tests.cluster.objects import budget, workload
from tests.project_notes import PAGES, notes_catalog

_CORE = catalog(
    change(1, "Updated etcd to v3.5.9.", "1.33.0"),
    change(2, "Updated etcd to v3.6.1.", "1.34.0"),
    releases="1.31.0 1.32.0 1.35.0 1.36.0",
)
WORLD = replace(_CORE, project_notes=notes_catalog(PAGES).project_notes)


def checked(text, start, target, known=WORLD):
    return check(known, Version(start), Version(target), [File("input", text.encode())], NOW.date())


def judged(start, target, **fields):
    cluster = ClusterInventory(1, f"v1.{start}.0", **fields)
    return judge_cluster(cluster, Upgrade(WORLD, cluster.release, Version(target)), NOW)


def found(report):
    return [(finding.severity, finding.subject) for finding in report.findings]


def nodes(image, minor=34, name="Node n"):
    return (NodeGroup(f"v1.{minor}.0", "containerd://9.0.0", "linux", image, "6", count=1, objects=(name,)),)


@pytest.mark.parametrize(
    "image",
    ["CentOS Linux 7 (Core)", "Red Hat Enterprise Linux 8.10 (Ootpa)", "Ubuntu 20.04.6 LTS", "Amazon Linux 2"],
)
def test_cgroup_v1_is_inferred_and_so_only_for_review(image):
    (finding,) = judged(34, 35, nodes=nodes(image)).findings
    assert (finding.severity, finding.subject, finding.kind) == ("review", "cgroup v1", "nodes")
    assert "inferred" in finding.problem
    assert finding.verify == "stat -fc %T /sys/fs/cgroup"
    assert finding.verify in finding.advice
    assert found(judged(33, 34, nodes=nodes(image, 33))) == [("later", "cgroup v1")]


@pytest.mark.parametrize(
    "image", ["Ubuntu 22.04.4 LTS", "Amazon Linux 2023.6", "Rocky Linux 9.4", "Debian GNU/Linux 12", "Talos", ""]
)
def test_an_image_with_cgroup_v2_is_fine(image):
    assert found(judged(34, 35, nodes=nodes(image))) == []


def test_a_kubelet_that_already_runs_or_that_allows_v1_is_not_warned():
    assert found(judged(35, 36, nodes=nodes("Rocky Linux 8.9", 35))) == []
    allows = FieldUse("kubelet.config.k8s.io/v1beta1", "KubeletConfiguration", "failCgroupV1", "false")
    assert found(judged(34, 35, nodes=nodes("Rocky Linux 8.9"), fields=(allows,))) == [("later", "cgroup v1")]


def test_amazon_linux_2_ends_on_eks_only_and_not_on_fargate():
    al2 = nodes("Amazon Linux 2", 32)
    (finding,) = judged(32, 33, nodes=al2, provider="EKS").findings
    assert (finding.severity, finding.subject) == ("review", "Amazon Linux 2")
    assert "inferred from the name" in finding.problem
    assert found(judged(31, 32, nodes=nodes("Amazon Linux 2", 31), provider="EKS")) == [("later", "Amazon Linux 2")]
    assert found(judged(32, 33, nodes=al2)) == [("later", "cgroup v1")]
    assert found(judged(32, 33, nodes=nodes("Amazon Linux 2", 32, "Node fargate-ip-1"), provider="EKS")) == []


def test_an_image_that_its_owner_builds_outlives_eks_own():
    assert found(judged(33, 34, nodes=nodes("Amazon Linux 2", 33), provider="EKS")) == [("review", "Amazon Linux 2")]


def _local(value):
    return f"locals {{\nit = {value}\n}}\n"


def node_group(attribute):
    return f'resource "aws_eks_node_group" "a" {{\n{attribute}\n}}\n'


_EKSCTL = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmanagedNodeGroups: [{%s}]\n"
_MODULE = 'module "eks" {\nsource = "x/eks/aws"\neks_managed_node_groups = {a = {%s}}\n}\n'
_OLD_DEFAULTS = _MODULE.replace("source", 'eks_managed_node_group_defaults = {ami_type = "AL2_x86_64"}\nsource')
_GROUPS_BY_REFERENCE = 'module "eks" {\nsource = "../.."\neks_managed_node_groups = local.it\n}\n'
_GROUP_MODULE = 'module "a" {\nsource = "x/eks/aws//modules/eks-managed-node-group"\n%s\n}\n'
_CLUSTER = 'resource "aws_eks_cluster" "a" {\nversion = local.it\n}\n'
_NODE_CLASS = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nspec: {amiSelectorTerms: [{alias: %s}]}\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (node_group('ami_type = "AL2_x86_64"'), [("breaks", "Amazon Linux 2")]),
        (node_group('ami_type = var.old ? "AL2_x86_64" : "AL2023_x86_64_STANDARD"'), [("review", "Amazon Linux 2")]),
        (node_group('ami_type = "AL2023_x86_64_STANDARD"'), []),
        (_MODULE % 'ami_type = "AL2_ARM_64"', [("breaks", "Amazon Linux 2")]),
        (_EKSCTL % "amiFamily: AmazonLinux2", [("breaks", "Amazon Linux 2")]),
        (_NODE_CLASS % "al2@latest", [("breaks", "Amazon Linux 2")]),
        (_NODE_CLASS % "al2023@latest", []),
        (node_group('version = "1.29"'), [("breaks", "kubelet 1.29")]),
        (node_group('version = "1.30"'), []),
        (_MODULE % 'cluster_version = "1.29"', [("breaks", "kubelet 1.29")]),
        (_EKSCTL % "releaseVersion: 1.29.3-20240531", [("breaks", "kubelet 1.29")]),
        # Bottlerocket's releases have numbers of their own.
        (_EKSCTL % "releaseVersion: 1.20.3-5d9ac849", []),
        (_MODULE % 'ami_release_version = "1.42.0-5d9ac849"', []),
        (node_group('release_version = "1.26.1-943d9a41"'), []),
        (_EKSCTL % "amiFamily: AmazonLinux2, ami: ami-0123", [("review", "Amazon Linux 2")]),
        (_OLD_DEFAULTS % 'ami_type = "BOTTLEROCKET_x86_64"', []),
        (_OLD_DEFAULTS % "min_size = 1", [("breaks", "Amazon Linux 2")]),
        (_local('"AL2_x86_64"') + node_group("ami_type = local.it"), [("breaks", "Amazon Linux 2")]),
        ('variable "ami_type" {\ndefault = "AL2_x86_64"\n}\n', [("review", "Amazon Linux 2")]),
        (_local('"1.29"') + node_group("version = local.it"), [("breaks", "kubelet 1.29")]),
        (_local('"1.29"') + node_group("version = local.it") + _CLUSTER, []),
        (_local("local.it") + node_group("version = local.it"), []),
        (_local('{a = {cluster_version = "1.29"}}') + _GROUPS_BY_REFERENCE, [("breaks", "kubelet 1.29")]),
        (_GROUP_MODULE % 'cluster_version = "1.29"', [("breaks", "kubelet 1.29")]),
        (_GROUP_MODULE % 'version = "1.2.0"', []),
        (node_group('count = 0\nversion = "1.29"'), []),
    ],
)
def test_files_pin_nodes_images_and_versions(text, expected):
    assert found(checked(text, 32, 33)) == expected


@pytest.mark.parametrize(
    ("version", "is_gap"),
    [("aws_eks_cluster.main.version", False), ("module.eks.cluster_version", False), ("var.v", True)],
)
def test_nodes_that_follow_their_control_plane_are_no_gap(version, is_gap):
    report = checked(node_group(f'ami_type = "BOTTLEROCKET_x86_64"\nversion = {version}'), 32, 33)
    assert any("skew" in sentence for sentence in report.not_checked) is is_gap


@pytest.mark.parametrize(("target", "advice"), [(34, "1.31 or later first"), (35, "1.32 first"), (36, "on the way")])
def test_nodes_are_never_told_to_overtake_the_control_plane(target, advice):
    assert checked(node_group('version = "1.30"'), 32, target).findings[0].advice.endswith(f" {advice}.")


_KUBEADM = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\netcd: {local: {%s}}\n"
_KITES = "extraArgs: [{name: enable-kites, value: 'true'}, {name: name, value: a}]"


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        (_KUBEADM % _KITES, "breaks"),
        (_KUBEADM % "extraArgs: {enable-kites: 'true'}", "breaks"),
        (_KUBEADM % f"imageTag: 3.5.9-0, {_KITES}", "review"),
        ("/usr/bin/etcd --name=a -enable-kites=true", "review"),
    ],
)
def test_a_flag_that_etcd_loses_counts_only_in_the_hop_that_brings_it(text, severity):
    (finding,) = checked(text, 33, 35).findings
    assert (finding.severity, finding.subject, finding.minor) == (severity, "etcd --enable-kites", 34)
    assert found(checked(text, 34, 35)) == []


def test_etcds_flags_are_a_gap_without_its_notes():
    report = checked(_KUBEADM % _KITES, 33, 34, _CORE)
    assert found(report) == []
    assert any("its flags were not checked" in sentence for sentence in report.not_checked)


def test_an_etcd_pods_flag_breaks_only_if_kubeadm_will_write_it_again():
    in_pod, configured = EtcdFlagUse("--relay", False), EtcdFlagUse("--relay", True)
    assert found(judged(33, 34, etcd_flags=(in_pod,))) == [("review", "etcd --relay")]
    assert found(judged(33, 34, etcd_flags=(in_pod, configured))) == [("breaks", "etcd --relay")]


@pytest.mark.parametrize(
    ("spec", "replicas", "stalls"),
    [
        ({"maxUnavailable": 0}, None, True),
        ({"maxUnavailable": "0%"}, 3, True),
        ({"maxUnavailable": 1}, 1, False),
        ({"minAvailable": "100%"}, None, True),
        ({"minAvailable": 1}, 1, True),
        ({"minAvailable": 1}, 2, False),
        ({"minAvailable": 1}, 0, False),
        ({"minAvailable": 1}, None, False),  # An autoscaler may set the replicas.
        ({"minAvailable": "75%"}, 3, True),
        ({"minAvailable": "75%"}, 4, False),
    ],
)
def test_a_budget_that_allows_no_eviction_stalls_drains(spec, replicas, stalls):
    objects = budget("web/shop", **spec), workload("web/shop", replicas=replicas), workload("other/shop", replicas=9)
    report = checked("\n---\n".join(map(json.dumps, objects)), 33, 34)
    assert found(report) == ([("review", "PodDisruptionBudget")] if stalls else [])


def _expression(operator, *values):
    return {"matchExpressions": [{"key": "app", "operator": operator, "values": values}]}


@pytest.mark.parametrize(
    ("selector", "stalls"),
    [
        *((each, True) for each in ({}, _expression("In", "cart", "shop"), _expression("Exists"))),
        *((each, False) for each in (None, _expression("NotIn", "shop"), _expression("DoesNotExist"))),
    ],
)
def test_a_budget_selects_pods_as_kubernetes_does(selector, stalls):
    in_two_clusters = [workload("web/shop", replicas=2)] * 2
    objects = budget("web/shop", minAvailable=2, selector=selector), *in_two_clusters
    assert bool(found(checked("\n---\n".join(map(json.dumps, objects)), 33, 34))) is stalls


def test_a_budgets_kind_is_named_once():
    stuck = BudgetUse("none unavailable", count=1, objects=("PodDisruptionBudget web/shop",))
    (finding,) = judged(33, 34, budgets=(stuck,)).findings
    assert repr(finding_line(finding)).count("PodDisruptionBudget") == 1


def test_a_runtime_is_told_to_move_to_a_version_that_is_maintained(real_catalog):
    upgrade = Upgrade(real_catalog, Version(33), Version(35))
    (finding,) = judge_project(project_named("containerd"), "2.0.6", upgrade, date(2026, 8, 1))
    assert re.match(r"Move to containerd 2\.[23]", finding.advice)


def test_a_scan_says_which_of_add_ons_nodes_and_the_provider_it_did_not_cover():
    sentence = "Not covered: add-ons that k8snotes does not know, the nodes' own settings, and GKE's own changes."
    assert sentence in judged(33, 34, nodes=nodes("COS", 33), provider="GKE", surveyed=True).caveats


def test_an_older_senders_inventory_is_judged_and_says_what_it_lacks():
    node = {"kubelet": "v1.34.0", "runtime": "", "os": "linux", "os_image": "CentOS Linux 7", "kernel": "3"}
    sent = {"format": 1, "version": "v1.34.0", "nodes": [node | {"runtime": "containerd://9.0.0"}]}
    cluster = parse_inventory(json.dumps(sent).encode())
    judgement = judge_cluster(cluster, Upgrade(WORLD, cluster.release, Version(35)), NOW)
    assert found(judgement) == [("review", "cgroup v1")]
    assert any("most add-ons, disruption budgets and etcd's flags (an older" in each for each in judgement.caveats)
