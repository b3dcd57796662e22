from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from bot.catalog.charts import program_of_chart
from bot.catalog.compatibility import answer_for, compatibility, life_of, versions_fitting
from bot.catalog.compatibility_text import advice
from bot.check.rules.add_ons import judge_project
from bot.check.upgrade import Upgrade
from bot.model.projects import JUDGED_PROJECTS, project_named, project_of_chart, project_of_image, project_of_labels
from bot.model.version import Version
from tests.builders import NOW, catalog
from tests.catalog.project_world import PROJECT_WORLD as WORLD

TODAY = NOW.date()


def decided(name, version, minor, start=None):
    found = compatibility(WORLD, project_named(name), version, minor, TODAY, start)
    return found.answer, found.move_to and str(found.move_to.version)


@pytest.mark.parametrize(
    ("name", "version", "minor", "expected"),
    [
        ("cert-manager", "v2.3.1", 42, ("supported", None)),
        ("cert-manager", "2.1.0", 41, ("untested", "2.3")),  # 2.2 fits too, but has ended.
        ("cert-manager", "2.2.0", 41, ("supported", "2.3")),
        ("cert-manager", "2.3.0", 44, ("untested", None)),
        ("cert-manager", "2.4.0", 44, ("unknown", None)),  # The table may only lag.
        ("cert-manager", "2.5.0", 42, ("unknown", None)),
        ("cert-manager", "latest", 42, ("unknown", None)),
        ("keda", "3.0.0", 42, ("untested", None)),  # It came out after 1.42, and left that out.
        ("kyverno", "3.0.0", 42, ("unknown", None)),
        ("cilium", "9.1.0", 42, ("untested", None)),  # Its calendar has a later line.
        ("cilium", "9.0.0", 41, ("unknown", "9.1")),
        ("argo-cd", "9.1.0", 40, ("untested", None)),  # A hole in a list.
        ("calico", "9.1.0", 25, ("incompatible", None)),
        ("karpenter", "2.0.4", 41, ("untested", "2.0.5")),
        ("karpenter", "2.0.9", 41, ("supported", None)),
        ("karpenter", "2.0", 41, ("supported", None)),
        ("containerd", "2.9.7-k3s1", 41, ("untested", "3.1")),
        ("containerd", "3.0.9", 41, ("untested", "3.1")),  # `2.9.8+` does not admit 3.0.
        ("containerd", "1.5.0", 41, ("untested", "3.1")),
        ("containerd", "3.1.0", 43, ("unknown", None)),
        ("containerd", "3.3.0", 42, ("unknown", None)),
        ("cluster-autoscaler", "1.42.1", 42, ("supported", None)),  # The table stops at 1.39.
        ("cluster-autoscaler", "1.40.1", 42, ("untested", "1.42")),
        ("cluster-autoscaler", "1.100.1", 100, ("unknown", None)),
        ("external-dns", "0.7.2", 41, ("incompatible", "0.8")),
        ("external-dns", "0.12.0", 42, ("supported", None)),
        ("external-dns", "7.0.0", 42, ("unknown", None)),  # That is a chart's version.
        ("metrics-server", "2.1.0", 40, ("incompatible", "2.0")),
        ("metrics-server", "2.1.0", 43, ("unknown", None)),
        ("ingress-nginx", "2.1.1", 42, ("untested", None)),  # A retired project's table will not catch up.
        ("ingress-nginx", "2.0.1", 41, ("untested", "2.1.1")),
        ("ingress-nginx", "2.0.1", 39, ("unknown", "2.0.4")),
        ("istio", "1.0.0", 42, ("unknown", "2.3")),  # Its open range is older than the ranges that stop short.
        ("velero", "1.30.0", 42, ("untested", None)),
        ("velero", "1.30.0", 43, ("unknown", None)),
        ("cert-manager", "2.3.0", 39, ("untested", None)),  # 2.2 lists it, but has ended.
        ("cluster-autoscaler", "1.42.0", 41, ("untested", "1.41")),
        ("velero", "1.30.0", 29, ("incompatible", None)),
        ("flux", "3.1.0", 42, ("unknown", None)),
    ],
)
def test_the_answer_and_the_version_to_move_to(name, version, minor, expected):
    assert decided(name, version, minor) == expected


def test_a_version_that_fits_both_minors_comes_before_one_that_is_maintained():
    assert decided("istio", "2.1.0", 41) == ("untested", "2.3")
    assert decided("istio", "2.1.0", 41, start=40) == ("untested", "2.2")
    assert decided("istio", "2.1.0", 42, start=40) == ("untested", "2.3")


@pytest.mark.parametrize(
    ("name", "version", "minor", "remark"),
    [
        ("istio", "2.1.0", 41, "That is past its end of life, as are all that are known to list both."),
        ("istio", "2.1.0", 42, "No later version lists both 1.40 and 1.42, so upgrade the two in step."),
        ("cert-manager", "2.3.0", 39, "Test it on 1.39, or go on to Kubernetes 1.40."),
        ("containerd", "2.9.4", 41, "That reaches its end of life on 2026-04-01."),
    ],
)
def test_advice_names_the_drawback_of_the_version_that_it_offers(name, version, minor, remark):
    assert advice(compatibility(WORLD, project_named(name), version, minor, TODAY, start=40)).endswith(remark)


def test_an_ended_version_gives_way_to_one_that_ends_soon():
    found = compatibility(WORLD, project_named("istio"), "2.1.0", 40, date(2026, 1, 7))
    assert found.move_to is None  # Both end on the next day, so nothing is gained.
    lines = [replace(line, end_of_life=TODAY + timedelta(days=9)) for line in WORLD.release_lines["istio"][:2]]
    world = replace(WORLD, release_lines={"istio": (*lines, *WORLD.release_lines["istio"][2:])})
    assert str(compatibility(world, project_named("istio"), "2.1.0", 40, TODAY).move_to.version) == "2.2"


def test_every_version_that_is_offered_is_supported():
    offered = 0
    for project in JUDGED_PROJECTS:
        for minor in range(18, 45):
            for each in versions_fitting(WORLD, project, [minor, minor + 1], TODAY):
                first_patch = str(each.version) if str(each.version) != each.version.line else f"{each.version}.0"
                assert {answer_for(WORLD, project, first_patch, side) for side in (minor, minor + 1)} == {"supported"}
                offered += 1
    assert offered > 50


def test_with_nothing_read_nothing_is_supported():
    assert {answer_for(catalog(), project, "1.40.0", 40) for project in JUDGED_PROJECTS} == {"unknown"}


@pytest.mark.parametrize(
    ("name", "version", "end", "ended"),
    [
        ("external-secrets", "3.0.2", "2026-02-01", True),  # From its table, as it has no calendar.
        ("flux", "2.0.0", "None", True),  # Older than a line that has ended.
        ("flux", "3.2.0", "None", False),
        ("ingress-nginx", "", "2026-03-31", True),
    ],
)
def test_the_end_of_life(name, version, end, ended):
    life = life_of(WORLD, project_named(name), version, TODAY)
    assert (str(life.end_of_life), life.ended) == (end, ended)


@pytest.mark.parametrize(
    ("name", "version", "expected"),
    [
        ("cert-manager", "2.3.0", []),
        ("cert-manager", "2.1.0", ["review"]),
        ("external-dns", "0.7.2", ["breaks"]),
        ("containerd", "2.9.8", ["later"]),
        ("containerd", "3.2.0", ["gap"]),  # Newer than the row for 1.41, which is no reason to go back.
        ("flux", "3.0.0", ["gap", "review"]),
        ("ingress-nginx", "2.1.1", ["review"]),
        ("ingress-nginx", "", ["gap", "review"]),
    ],
)
def test_what_an_upgrade_is_told(name, version, expected):
    outcomes = judge_project(project_named(name), version, Upgrade(WORLD, Version(40), Version(41)), TODAY)
    assert ["gap" if isinstance(each, str) else each.severity for each in outcomes] == expected
    assert all(each.url and each.advice for each in outcomes if not isinstance(each, str))


@pytest.mark.parametrize(
    ("chart", "version", "repository", "expected"),
    [
        ("external-dns", "7.0.0", "https://kubernetes-sigs.github.io/external-dns/", "0.7.2"),
        ("external-dns", "7.1.x", "https://kubernetes-sigs.github.io/external-dns", "0.8.1"),
        ("external-dns", "~7.1.0", "https://kubernetes-sigs.github.io/external-dns", "0.8.1"),
        ("external-dns", "7.1.9", "https://kubernetes-sigs.github.io/external-dns", ""),
        ("external-dns", ">=7.0.0", "https://kubernetes-sigs.github.io/external-dns", ""),
        ("external-dns", "7.0.0", "https://charts.example.com/others", ""),
        ("cert-manager", "v2.3.1", "oci://mirror.example.com/quay.io/jetstack/charts", "2.3.1"),
        ("istiod", "2.1.0", "https://blob.istio.io/istio-release/charts", "2.1.0"),
        ("istiod", "2.1.0", "oci://ghcr.io/istio/release/charts", "2.1.0"),
        ("tigera-operator", "v9.1.0", "oci://quay.io/calico/charts", "9.1.0"),
        ("ingress-nginx", "5.1.1", "https://kubernetes.github.io/ingress-nginx", "2.1.1"),
        ("ingress-nginx", "5.0.2", "https://kubernetes.github.io/ingress-nginx", "2.0"),
        ("velero", "1.30.0", "https://vmware-tanzu.github.io/helm-charts", ""),
    ],
)
def test_a_charts_version_becomes_the_programs_or_is_not_judged(chart, version, repository, expected):
    program = program_of_chart(WORLD, project_of_chart(chart), version, repository)
    assert (program.version, "was not judged" in program.remark) == (expected, not expected)


def test_a_chart_from_an_unnamed_repository_is_uncertain():
    program = program_of_chart(WORLD, project_of_chart("istiod"), "2.1.0")
    assert program == ("2.1.0", "the chart was taken to be Istio's own")


@pytest.mark.parametrize(
    ("repository", "expected"),
    [
        ("mirror.example.com/jetstack/cert-manager-controller", "cert-manager"),
        ("quay.io/cilium/operator-generic", "cilium"),
        ("mirror.example.com/k8s/ingress-nginx/controller", "ingress-nginx"),
        ("docker.io/rancher/mirrored-calico-node", "calico"),
        ("registry.istio.io/release/pilot", "istio"),
        ("quay.io/calico/calico", "calico"),
        ("quay.io/cilium/cilium-envoy", None),
        ("quay.io/argoprojlabs/argocd-image-updater", None),
        ("nginx/nginx-ingress", None),
        ("ghcr.io/external-secrets/kubernetes-external-secrets", None),
        ("ghcr.io/fluxcd/source-controller", None),
    ],
)
def test_only_an_image_that_carries_the_projects_version_is_known(repository, expected):
    project = project_of_image(repository, "main")
    assert (project and project.id) == expected


def test_standard_labels_name_a_project():
    assert project_of_labels({"app.kubernetes.io/name": "argocd-server"}).id == "argo-cd"
    assert project_of_labels({"app.kubernetes.io/part-of": "flux"}).id == "flux"
    assert project_of_labels({"app.kubernetes.io/name": "argocd-redis", "app.kubernetes.io/part-of": "argocd"}) is None
