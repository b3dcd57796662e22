import pytest
from msgspec.structs import replace

from bot.check.verdict import EXIT_STATUS, decide_verdict
from tests.check.test_references import CATALOG, CONFIG, pod, report, rule
from tests.references import world


@pytest.mark.parametrize(
    ("blockers", "unverified", "verdict", "status"),
    [
        ([], [], "ready", 0),
        ([], ["The nodes were not read."], "unverified", 3),
        (["SomeGate"], [], "blocked", 1),
        (["SomeGate"], ["The nodes were not read."], "blocked", 1),
    ],
)
def test_a_blocker_outweighs_what_was_not_read(blockers, unverified, verdict, status):
    assert decide_verdict(blockers, unverified) == verdict
    assert EXIT_STATUS[verdict] == status


@pytest.mark.parametrize(
    ("text", "source"),
    [
        (pod("{}"), "API spec"),
        ("kubelet --config=a", "kubelet flag reference"),
        (CONFIG, "kubelet configuration reference"),
        (rule("up"), "metrics reference"),
    ],
)
def test_a_missing_reference_matters_only_to_what_needs_it(text, source):
    assert report(text, 41).verdict == "ready"
    assert report(text, 41, world(minors=(40,))).unverified == [f"The {source} of 1.41 could not be read."]


def test_the_arguments_of_some_other_tool_need_no_reference():
    hooks = "repos:\n- repo: local\n  hooks: [{id: k8snotes, args: [--from, '1.40']}]"
    assert report(f"{rule('up')}\n---\n{hooks}", 41, world(minors=(40,))).unverified == [
        "The metrics reference of 1.41 could not be read."
    ]
    assert report("--config=a", 41, world(minors=(40,))).unverified == [
        "The flag references of 1.41 could not be read."
    ]


def test_a_gate_needs_the_gate_list_of_the_target():
    unlisted = replace(CATALOG, gate_lists=())
    assert report("featureGates: {Any: true}", 41, unlisted).verdict == "unverified"
    assert report(pod("{}"), 41, unlisted).verdict == "ready"


@pytest.mark.parametrize(
    "text",
    [
        '{"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "code": 403}',
        "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [../base]",
    ],
)
def test_a_document_that_stands_in_for_the_objects_is_no_pass(text):
    assert report(text, 41).is_empty
