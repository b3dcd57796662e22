import json

import pytest

from bot.check.readers import hcl
from bot.errors import BadInput
from tests.check.inventories import flags, read, resources

MANIFESTS = """\
resource "kubernetes_manifest" "one" {
  manifest = {
    "apiVersion" = "a.k8s.io/v1beta1"
    kind         = "One"
  }
}
resource "kubectl_manifest" "two" {
  yaml_body = <<-YAML
    apiVersion: a.k8s.io/v1beta1
    kind: Two
    %{ if var.named }
    metadata: {name: ${var.name}}
    %{ endif }
  YAML
}
resource "kubectl_manifest" "three" {
  yaml_body = yamlencode(merge(local.base, { apiVersion = "a.k8s.io/v1beta1", kind = "Three" }))
}
# resource "kubernetes_ingress" "gone" {}
resource "kubernetes_cron_job" "four" {}
resource "kubernetes_cron_job_v1" "five" {}
provider "kubernetes" {
  exec {
    api_version = "client.authentication.k8s.io/v1alpha1"
  }
}
"""


@pytest.mark.parametrize("text", [MANIFESTS, MANIFESTS.replace("\n", "\r\n"), MANIFESTS.encode("utf-16")])
def test_manifests_are_read_in_each_form(text):
    assert resources(text) == [
        ("a.k8s.io/v1beta1", "One", 3),
        ("a.k8s.io/v1beta1", "Two", 9),
        ("a.k8s.io/v1beta1", "Three", 17),
        ("batch/v1beta1", "CronJob", 20),
        ("batch/v1", "CronJob", 21),
        ("client.authentication.k8s.io/v1alpha1", "ExecCredential", 24),
    ]
    assert not read(text).scanned


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ('module "a" {\n  bootstrap_extra_args = "--kubelet-extra-args \'--old=${var.x}\'"\n}', 2),
        ('module "a" {\n  groups = { b = { kubelet_extra_args = var.x ? "--old" : null } }\n}', 2),
        ('locals {\n  kubelet_extra_args = join(" ", [\n    "",\n    "--old=1",\n  ])\n}', 4),
        ('locals {\n  kubelet_extra_args = concat(var.more, ["--old=1"])\n}', 2),
        ('variable "kubelet_extra_args" {\n  description = "As kubelet --other"\n  default = "--old"\n}', 3),
        ('resource "a" "b" {\n  user_data = base64encode(<<EOT\n#!/bin/sh\nkubelet --old\nEOT\n  )\n}', 4),
        ('kubelet_extra_args = "--old"', 1),
    ],
)
def test_flags_are_read_wherever_a_module_takes_them(body, line):
    assert flags(body, "main.tf") == [("kubelet", "--old", line)]


def test_the_providers_own_blocks_are_read_as_a_manifest_is():
    inventory = read(
        'resource "kubernetes_role" "a" {\n  rule {\n    api_groups = [""]\n    resources = ["pods/exec"]\n'
        '    verbs = ["get"]\n  }\n}\n'
        'resource "kubernetes_pod_v1" "b" {\n  spec {\n    dynamic "volume" {\n      content {\n'
        "        git_repo {}\n      }\n    }\n  }\n}\n"
    )
    assert [(grant.name, grant.verbs) for grant in inventory.of("grant")] == [("pods/exec", {"get"})]
    assert [choice.name for choice in inventory.of("volume type")] == ["gitRepo"]
    assert inventory.of("field") == []


def test_a_file_that_is_not_hcl_is_scanned_and_said_to_be():
    inventory = read('module "a" {\n  KUBELET_EXTRA_ARGS="--old"\n', "main.tf")
    assert inventory.unparsed == ["main.tf"]
    assert [flag.name for flag in inventory.of("flag")] == ["--old"]


def test_deep_hcl_is_refused():
    with pytest.raises(BadInput, match="nests deeper"):
        read("a = " + "[" * 1000 + "]" * 1000, "main.tf")


def test_a_file_read_in_pieces_gives_the_same(monkeypatch):
    text = """
resource "kubectl_manifest" "a" {
  yaml_body = <<EOT
{"apiVersion": "batch/v1beta1", "kind": "CronJob"
}
EOT
}
/* } */
locals { # }
  a = "} ${lookup({ b = "}" }, "b")} $${c}"
  kubelet_extra_args = "--old"
}
resource "kubernetes_ingress" "b" {}
"""
    whole = read(text, "main.tf")
    monkeypatch.setattr(hcl, "_PIECE_TOKENS", 1)
    assert [(usage.name, usage.line) for usage in whole.of("flag")] == [("--old", 11)]
    assert len(whole.of("api")) == 2
    assert read(text, "main.tf") == whole


JOB = {"apiVersion": "batch/v1beta1", "kind": "CronJob"}


@pytest.mark.parametrize("name", ["main.tf.json", "-"])
@pytest.mark.parametrize(
    "resource",
    [
        {"kubernetes_manifest": {"a": {"manifest": JOB}}},
        [{"kubernetes_manifest": [{"a": [{"manifest": JOB, "//": "A comment."}]}]}],
        {"kubectl_manifest": {"a": {"yaml_body": "apiVersion: batch/v1beta1\nkind: CronJob\nspec: ${var.spec}\n"}}},
        {"kubectl_manifest": {"a": {"yaml_body": '${yamlencode({apiVersion = "batch/v1beta1", kind = "CronJob"})}'}}},
        {"kubernetes_cron_job": {"a": {"metadata": [{"name": "a"}]}}},
    ],
)
def test_terraform_in_json_is_read_as_in_hcl(resource, name):
    inventory = read("\n" + json.dumps({"resource": resource}), name)
    assert [(api.name, api.line, api.uncertainty) for api in inventory.of("api")] == [("batch/v1beta1 CronJob", 2, "")]
    assert not inventory.scanned


def test_nested_blocks_and_variables_are_read_in_json():
    pod = {"spec": {"dynamic": {"volume": {"for_each": "${var.a}", "content": {"git_repo": {}}}}}}
    file = {"resource": {"kubernetes_pod_v1": {"a": pod}}, "variable": {"kubelet_extra_args": {"default": "--old"}}}
    inventory = read(json.dumps(file), "main.tf.json")
    assert [usage.name for usage in inventory.of("volume type", "flag")] == ["gitRepo", "--old"]


@pytest.mark.parametrize(
    "value",
    [
        'yamldecode(file("${path.module}/web.yaml"))',
        'yamldecode(templatefile("web.yaml", { name = "web" }))',
        "merge(local.base, { metadata = {} })",
        "each.value",
    ],
)
def test_a_manifest_that_comes_from_elsewhere_is_named_as_unread(value):
    text = f'resource "kubernetes_manifest" "web" {{\n  manifest = {value}\n}}\n{MANIFESTS}'
    assert [place.line for place in read(text).untyped] == [1]
