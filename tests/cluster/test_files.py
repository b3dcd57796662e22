import pytest

from bot.cluster.files import container_uses, role_uses
from bot.model.inventory import GateUse, SettingsUse

GATES = "--feature-gates=Dial=true, Knob=false"
SCRIPT = f"# Start it.\nmkdir --parents /x\nexec kube-proxy --v=2 \\\n '{GATES}' 1>>/var/log/kube-proxy.log 2>&1"


@pytest.mark.parametrize(
    "container",
    [
        {"image": "example.com/kube-proxy-amd64:v1.33.1", "args": ["--v", "2", GATES]},
        {"image": "example.com/hardened:v1", "command": ["kube-proxy"], "args": ["--v=2", GATES]},
        {
            "image": "example.com/kube-proxy:v1",
            "command": ["/go-runner", "--log-file=x", "/bin/kube-proxy", "--v=2", GATES],
        },
        {"image": "example.com/kube-proxy:v1", "command": ["/bin/sh", "-ec", SCRIPT]},
        {"image": "example.com/kube-proxy:v1", "command": ["bash", "-c"], "args": [SCRIPT]},
    ],
)
def test_a_component_is_read_however_it_is_started(container):
    uses = container_uses(container)
    gates = {(use.component, use.name, use.value) for use in uses if isinstance(use, GateUse)}
    assert gates == {("kube-proxy", "Dial", True), ("kube-proxy", "Knob", False)}
    assert [use.names for use in uses if isinstance(use, SettingsUse)] == [("featuregates", "v")]


def test_another_programs_gates_are_its_own():
    assert container_uses({"image": "example.com/operator:1", "args": [GATES]}) == ()


def test_extensions_counts_only_where_the_role_names_no_other_group():
    both = {"apiGroups": ["extensions", "apps"], "resources": ["deployments"], "verbs": ["get"]}
    alone = {"apiGroups": ["extensions"], "resources": ["ingresses"], "verbs": ["get"]}
    granted = {(use.group, use.resource) for use in role_uses({"rules": [both, alone]}, "Role")}
    assert granted == {("apps", "deployments"), ("extensions", "ingresses")}
