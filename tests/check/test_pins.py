"""The add-ons that files pin. In the invented tables, external-dns 0.7.2 fails on 1.41, and chart 7.0.0 installs it."""

import pytest

from bot.check.readers.files import File
from bot.check.report import check
from bot.check.rules.charts import helm_allows
from bot.model.version import Version
from tests.builders import NOW
from tests.catalog.project_world import PROJECT_WORLD
from tests.check.inventories import read

OWN = "https://kubernetes-sigs.github.io/external-dns/"
IMAGE = "mirror.example.com/k8s/external-dns/external-dns"
BREAKS = ("breaks", "external-dns 0.7")


def checked(*texts, **named):
    """A file's name has a dot for its last underscore, and a slash for a double one."""
    files = {f"{number}.yaml": text for number, text in enumerate(texts)}
    files |= {".".join(name.replace("__", "/").rsplit("_", 1)): text for name, text in named.items()}
    contents = [File(name, text.encode()) for name, text in files.items()]
    return check(PROJECT_WORLD, Version(40, 3), Version(41), contents, NOW.date())


def found(*texts, **named):
    return [(finding.severity, finding.subject) for finding in checked(*texts, **named).findings]


def gaps(*texts, **named):
    return " ".join(checked(*texts, **named).not_checked)


def manifest(api_version, kind, spec, name="dns", labels="{}"):
    return f"apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, labels: {labels}}}\nspec: {spec}\n"


def deployment(image, **fields):
    return manifest(
        "apps/v1", "Deployment", f"{{template: {{spec: {{containers: [{{image: '{image}'}}]}}}}}}", **fields
    )


def helm_release(version="7.0.0", chart="external-dns", source="HelmRepository", values="{}"):
    spec = f"{{chart: {chart}, version: '{version}', sourceRef: {{kind: {source}, name: sigs}}}}"
    return manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", f"{{chart: {{spec: {spec}}}, values: {values}}}")


def _chart_reference(name, values="{}"):
    spec = f"{{chartRef: {{kind: OCIRepository, name: {name}}}, values: {values}}}"
    return manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec)


def helm_repository(url=OWN):
    return manifest("source.toolkit.fluxcd.io/v1", "HelmRepository", f"{{url: '{url}'}}", name="sigs")


def terraform_release(version, more=""):
    attributes = f'repository = "{OWN}"\nchart = "external-dns"\nversion = {version}\n{more}'
    return f'resource "helm_release" "dns" {{\n{attributes}}}\n'


_SOURCE = f"{{repoURL: '{OWN}', chart: external-dns, targetRevision: 7.0.0}}"
_GIT = "https://github.com/kubernetes-sigs/external-dns.git"
_ARGO = "argoproj.io/v1alpha1"
_EKS_BUILD = 'addon_version = "v0.7.2-eksbuild.1"'
_TEMPLATE = "{spec: {source: {repoURL: '{{repo}}', chart: '{{ .name }}', targetRevision: '{{.values.version}}'}}}"
_LIST = f"{{list: {{elements: [{{name: external-dns, repo: '{OWN}', values: {{version: 7.0.0}}}}]}}}}"
_FORMS = {
    "an image": deployment(f"{IMAGE}:v0.7.2"),
    "a digest and a label": deployment(f"{IMAGE}@sha256:00", labels="{app.kubernetes.io/version: 0.7.2}"),
    "labels alone": deployment(
        "own:9", labels="{app.kubernetes.io/name: external-dns, app.kubernetes.io/version: 0.7.2}"
    ),
    "a chart's values": f"kind: ''\nimage: {{repository: {IMAGE}, tag: v0.7.2}}\n",
    "Flux": f"{helm_release()}---\n{helm_repository()}",
    "Flux, with the image's tag set": helm_release("7.1.1", values="{image: {tag: v0.7.2}}"),
    "an OCIRepository": manifest(
        "source.toolkit.fluxcd.io/v1", "OCIRepository", f"{{url: 'oci://{OWN[8:]}external-dns', ref: {{tag: 7.0.0}}}}"
    ),
    "an Application": manifest(_ARGO, "Application", f"{{source: {_SOURCE}}}"),
    "an Application's sources": manifest(_ARGO, "Application", f"{{sources: [{{ref: values}}, {_SOURCE}]}}"),
    "an ApplicationSet": manifest(_ARGO, "ApplicationSet", f"{{template: {{spec: {{source: {_SOURCE}}}}}}}"),
    "an ApplicationSet's generators": manifest(
        _ARGO, "ApplicationSet", f"{{generators: [{{matrix: {{generators: [{_LIST}]}}}}], template: {_TEMPLATE}}}"
    ),
    "an Application's images": manifest(
        _ARGO, "Application", f"{{source: {{kustomize: {{images: ['a={IMAGE}:v0.7.2']}}}}}}"
    ),
    "an Application in the project's Git": manifest(
        _ARGO, "Application", f"{{source: {{repoURL: '{_GIT}', path: kustomize, targetRevision: v0.7.2}}}}"
    ),
    "Flux 1": manifest(
        "helm.fluxcd.io/v1", "HelmRelease", f"{{chart: {{repository: '{OWN}', name: external-dns, version: 7.0.0}}}}"
    ),
    "Flux's Kustomization": manifest(
        "kustomize.toolkit.fluxcd.io/v1", "Kustomization", f"{{images: [{{name: {IMAGE}, newTag: v0.7.2}}]}}"
    ),
    "a repository named after the project": helm_release().replace("sigs", "external-dns"),
    "a range within a line": terraform_release('">= 7.0.0, < 7.1.0"'),
    "a version and a digest": terraform_release('"7.0.0@sha256:00"'),
    "an archive": f'resource "helm_release" "a" {{\nchart = "{OWN}external-dns-7.0.0.tgz"\n}}\n',
    "a version in a string": terraform_release('"v${local.dns}"') + 'locals {\ndns = "7.0.0"\n}\n',
    "for_each": 'resource "aws_eks_addon" "a" {\nfor_each = {external-dns = {v = "v0.7.2"}}\n'
    "addon_name = each.key\naddon_version = each.value.v\n}\n",
    "for_each over a list": 'locals {\nall = [{name = "external-dns", v = "v0.7.2"}]\n}\n'
    'resource "aws_eks_addon" "a" {\nfor_each = {for a in local.all : a.name => a}\n'
    "addon_name = each.value.name\naddon_version = each.value.v\n}\n",
    "a copy of the EKS module": f'module "a" {{\ncluster_addons = {{external-dns = {{{_EKS_BUILD}}}}}\n}}\n',
    "k3s": manifest("helm.cattle.io/v1", "HelmChart", f"{{repo: '{OWN}', chart: external-dns, version: 7.0.0}}"),
    "Kustomize's charts": f"helmCharts:\n- {{name: external-dns, repo: '{OWN}', version: 7.0.0}}\n",
    "a dependency": f"dependencies:\n- {{name: external-dns, repository: '{OWN}', version: ~7.0.0}}\n",
    "helm_release": terraform_release('"7.0.0"'),
    "helm_release, with the tag set": terraform_release('"7.1.1"', 'set {\nname = "image.tag"\nvalue = "v0.7.2"\n}\n'),
    "an EKS add-on": f'resource "aws_eks_addon" "a" {{\naddon_name = "external-dns"\n{_EKS_BUILD}\n}}\n',
    "the EKS module": f'module "a" {{\nsource = "x/eks/aws"\naddons = {{external-dns = {{{_EKS_BUILD}}}}}\n}}\n',
    "eksctl": "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\naddons: [{name: external-dns, version: v0.7.2}]\n",
}  # fmt: skip


@pytest.mark.parametrize("form", _FORMS)
def test_each_way_of_pinning_gives_the_same_finding(form):
    (finding,) = checked(input_txt=_FORMS[form]).findings
    assert (finding.severity, finding.subject, finding.kind) == (*BREAKS, "addon")
    assert "Move to external-dns 0.8" in finding.advice
    assert finding.verify.startswith("kubectl get")


def test_a_charts_version_is_not_taken_for_the_programs():
    assert found(helm_release("7.1.1"), helm_repository()) == []
    assert checked(helm_release(), helm_repository()).findings[0].problem.startswith("Chart 7.0.0 installs it.")


@pytest.mark.parametrize(
    ("texts", "why"),
    [
        ((helm_release(), helm_repository("oci://registry.example.com/bitnami")), "not from the project's own"),
        ((helm_release(">=7.0.0"), helm_repository()), "not pinned"),
        ((helm_release("${VERSION}"), helm_repository()), "not pinned"),
        ((helm_release(source="GitRepository"),), "not pinned"),
        ((helm_release("6.6.6"), helm_repository()), "what chart 6.6.6 installs"),
        ((helm_release(chart="frobnicator"),), "is known: frobnicator"),
        ((deployment(f"{IMAGE}:latest"),), "No version of external-dns"),
        ((helm_release(values="{image: {repository: corp/fork, tag: 0.7.0}}"),), "No version of external-dns"),
        ((_chart_reference("external-dns"),), "external-dns was not judged"),
        ((_chart_reference("frobnicator"),), "is known: frobnicator"),
        (("apiVersion: v2\ndependencies: [{name: external-dns, version: 7.0.0}]",), "not from the project's own"),
        (('resource "aws_eks_addon" "a" {\naddon_name = var.name\n}\n',), "one with no fixed name"),
        (('module "a" {\nsource = "a/eks-blueprints-addons/aws"\nenable_external_dns = true\n}\n',), "not pinned"),
    ],
)
def test_what_cannot_be_judged_is_named(texts, why):
    assert found(*texts) == []
    assert why in gaps(*texts)


def test_a_chart_of_an_unknown_publisher_never_breaks():
    assert found(helm_release()) == [("review", BREAKS[1])]


def test_a_chart_from_a_mirror_is_judged_for_review():
    assert found(helm_release(), helm_repository("oci://example.com/charts-mirror")) == [("review", BREAKS[1])]


@pytest.mark.parametrize(
    "text",
    [
        helm_release(values="{global: {image: {tag: v0.8.0}}}") + f"---\n{helm_repository()}",
        _FORMS["an Application"].replace("7.0.0", '7.0.0, helm: {values: "image:\\n  tag: v0.8.0"}'),
        terraform_release('"7.0.0"', 'values = [yamlencode({image = {tag = "v0.8.0"}})]\n'),
        terraform_release('"7.0.0"', "values = [<<-END\nimage:\n  tag: v0.8.0\nEND\n]\n"),
        terraform_release('"7.0.0"', 'set = [{name = "image.tag", value = var.tag}]\n'),
    ],
)
def test_an_images_tag_outweighs_the_charts_version(text):
    assert found(text) == []


def test_a_release_may_retag_the_chart_that_it_refers_to():
    assert found(_FORMS["an OCIRepository"], _chart_reference("dns")) == [BREAKS]
    assert "is known: dns" not in gaps(_FORMS["an OCIRepository"], _chart_reference("dns"))
    retagged = _chart_reference("external-dns", "{image: {tag: v0.8.0}}")
    assert found(_FORMS["an OCIRepository"], retagged) == [("review", BREAKS[1])]


@pytest.mark.parametrize(
    ("name", "is_own"),
    [("kubernetes-sigs-external-dns", True), ("mirrored_external-dns", True), ("game-external-dns", False)],
)
def test_a_name_that_only_ends_like_an_add_ons_is_another_program(name, is_own):
    assert found(deployment(f"example.com/{name}:0.7.2")) == ([BREAKS] if is_own else [])


def test_a_label_with_the_charts_version_is_not_taken_for_the_programs():
    labels = "{app.kubernetes.io/version: 3.2.6, helm.sh/chart: kyverno-3.2.6}"
    assert [use.value for use in read(deployment("kyverno/kyverno@sha256:00", labels=labels)).of("version")] == [""]


def test_a_retired_project_is_retired_at_any_version():
    assert found(helm_release("*", "ingress-nginx")) == [("review", "ingress-nginx")]


def test_a_patch_names_its_chart_only_by_the_releases_name():
    patch = manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "{chart: {spec: {version: 7.0.0}}}", "external-dns")
    assert found(patch) == [("review", BREAKS[1])]
    assert "dns" not in gaps(patch.replace("external-dns", "dns"))


def test_a_chart_in_the_same_repository_is_no_add_on():
    assert not read("dependencies:\n- {name: common, repository: 'file://../common'}\n").of("other add-on")


def test_a_kustomizations_tag_outweighs_the_manifests():
    def with_tag(tag):
        return found(deployment(f"{IMAGE}:v0.7.2"), kustomization_yaml=f"kind: Kustomization\nimages: [{tag}]\n")

    assert with_tag(f"{{name: {IMAGE}, newTag: v0.8.0}}") == [("review", BREAKS[1])]
    assert with_tag("{name: web, newTag: v0.8.0}") == [BREAKS]


def test_a_released_manifest_is_a_pin():
    address = "https://github.com/cert-manager/cert-manager/releases/download/v2.1.0/cert-manager.yaml"
    assert found(kustomization_yaml=f"kind: Kustomization\nresources: [{address}]\n") == [
        ("review", "cert-manager 2.1")
    ]


_VARIABLE = 'variable "dns" {\ndefault = "7.0.0"\n}\n'


@pytest.mark.parametrize(
    ("reference", "files", "expected"),
    [
        ("local.charts.dns", {"more_tf": 'locals {\ncharts = {dns = "7.0.0"}\n}\n'}, [("breaks", "more.tf", 2)]),
        ("var.dns", {"more_tf": _VARIABLE}, [("review", "more.tf", 2)]),
        ("local.dns", {"more_tf": _VARIABLE + "locals {\ndns = var.dns\n}\n"}, [("review", "more.tf", 2)]),
        ('try(var.dns, "7.0.0")', {}, [("review", "main.tf", 4)]),
        ("var.dns", {"more_tf": _VARIABLE, "prod_tfvars": 'dns = "7.1.1"\n'}, []),
        ("var.dns", {"a_tfvars": 'dns = "7.1.1"\n', "b_tfvars": 'dns = "7.0.0"\n'}, [("breaks", "b.tfvars", 1)]),
    ],
)
def test_terraform_gives_a_charts_version_through_a_variable(reference, files, expected):
    report = checked(main_tf=terraform_release(reference), **files)
    assert [(finding.severity, finding.file, finding.line) for finding in report.findings] == expected
    assert "not judged" not in " ".join(report.not_checked)


def test_another_modules_variable_does_not_count():
    files = {"main_tf": terraform_release("var.dns"), "other__main_tf": _VARIABLE}
    assert found(**files) == []
    assert "external-dns was not judged (main.tf:4)" in gaps(**files)


def test_a_password_in_a_repositorys_address_is_not_kept():
    text = _FORMS["an Application"].replace("https://", "https://user:hunter2@")
    assert found(text) == [BREAKS]
    assert "hunter2" not in repr(read(text))


def test_a_chart_that_helm_would_refuse_breaks():
    chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\nkubeVersion: '{}'\n"
    assert found(Chart_yaml=chart.format(">=1.30.0-0 <1.41.0-0")) == [("breaks", "kubeVersion")]
    assert found(Chart_yaml=chart.format(">=1.30.0-0")) == []
    assert "kubeVersion could not be read" in gaps(Chart_yaml=chart.format(">= soon"))


@pytest.mark.parametrize(
    ("constraint", "allowed"),
    [
        *((each, True) for each in ("<=1.41", "1.41.x", "~1.41.0", "^1.20", "1.39 - 1.41", "<1.30 || >=1.41", "*")),
        *((each, False) for each in ("<1.41.2", ">1.41", "~1.40.0", ">= 1.30, != 1.41.2", "1.30 - 1.40", "<1.41.2-0")),
        *((each, None) for each in ("", "new", ">=1.30 ||")),
    ],
)
def test_helms_ranges(constraint, allowed):
    assert helm_allows(constraint, Version(41, 2)) is allowed


def test_a_report_says_which_of_add_ons_nodes_and_the_provider_it_did_not_cover():
    assert "Not covered: add-ons, nodes, and the provider" in gaps(deployment("web:1"))
    assert "Not covered: add-ons that are not pinned here, nodes, and the provider" in gaps(helm_release())
