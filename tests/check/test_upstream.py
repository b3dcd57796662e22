"""Against real upstream data."""

from pathlib import Path

import pytest

from bot.check.readers.files import File
from bot.check.report import check
from bot.model.version import Version

HEALTHY = [File(path.name, path.read_bytes()) for path in sorted(Path(__file__).with_name("healthy").iterdir())]


def found(catalog, text, minor, severity):
    report = check(catalog, Version(minor - 1), Version(minor), [File("input", text.encode())])
    return [verdict.subject for verdict in report.findings if verdict.severity == severity]


@pytest.mark.parametrize(("start", "target"), [(33, 34), (34, 35), (35, 36), (20, 36)])
def test_current_configuration_does_not_break(real_catalog, start, target):
    report = check(real_catalog, Version(start), Version(target), HEALTHY)
    assert [finding for finding in report.findings if finding.severity == "breaks"] == []


def test_every_removed_api_breaks_from_its_minor_on(real_catalog):
    assert len(real_catalog.api_removals) >= 50
    for removal in real_catalog.api_removals:
        text = f"apiVersion: {removal.api_version}\nkind: {removal.kind or 'Any'}"
        assert len(found(real_catalog, text, removal.removed_in, "breaks")) == 1
        assert len(found(real_catalog, text, removal.removed_in - 1, "later")) == 1


def test_no_listed_gate_breaks_at_its_default(real_catalog):
    for listed in real_catalog.gate_lists:
        defaults = {
            name: spec.default for name, specs in listed.gates.items() for spec in specs if spec.minor <= listed.minor
        }
        text = ",".join(f"{name}={default}" for name, default in defaults.items())
        assert found(real_catalog, f"--feature-gates={text}", listed.minor, "breaks") == []


@pytest.mark.parametrize(
    ("text", "minor", "severity", "subject"),
    [
        ("kubelet --network-plugin=cni", 24, "breaks", "--network-plugin"),
        ("kube-apiserver --insecure-port=0", 24, "breaks", "--insecure-port"),
        ("KUBELET_KUBEADM_ARGS=--container-runtime=remote", 27, "breaks", "--container-runtime"),
        ("kubectl version --short", 28, "breaks", "--short"),
        ("apiServer:\n  extraArgs: {cloud-provider: aws}", 33, "breaks", "--cloud-provider"),
        ("kind: ClusterConfiguration\nfeatureGates: {EtcdLearnerMode: true}", 33, "breaks", "EtcdLearnerMode"),
        ("BoundServiceAccountTokenVolume=false", 22, "breaks", "BoundServiceAccountTokenVolume"),
        ("nodeSelector: has(node-role.kubernetes.io/master)", 24, "review", "node-role.kubernetes.io/master"),
        ("expr: etcd_db_total_size_in_bytes > 1", 26, "review", "etcd_db_total_size_in_bytes"),
        ("kind: KubeletConfiguration", 35, "review", "failCgroupV1"),
    ],
)
def test_known_outages_are_foreseen(real_catalog, text, minor, severity, subject):
    assert subject in found(real_catalog, text, minor, severity)
    assert subject not in found(real_catalog, text, minor - 1, "breaks")
