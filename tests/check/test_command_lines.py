import pytest

from tests.check.inventories import POD, flags, gates, read, resources


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("kubelet --old=1", 1),
        ("kubelet —old=“a b”", 1),
        ("`kubelet --old`", 1),
        ("```kubelet --old```", 1),
        ('kubelet --old="a: b"', 1),
        ("$ sudo -E /usr/local/bin/kubelet --old 1 # --gone", 1),
        ("root@node:~# kubelet --old", 1),
        ("root  812  2.1  1.0 ?  Ssl  10:01  1:02 /usr/bin/kubelet --old", 1),
        ("C:\\k\\kubelet.exe --old", 1),
        ("we run: kubelet --old", 1),
        ("hyperkube kubelet --old", 1),
        ("sudo /var/lib/rancher/bin/kubelet --old", 1),
        ("docker run --rm --name kubelet registry.k8s.io/kubelet:v1.20.0 --old", 1),
        ("#!/bin/sh\n# don't use --gone\nexec kubelet \\\n  --old\nfluentd --gone\n", 4),
        ("kubelet\n--old\n", 2),
        ("kubelet --old=$(hostname -i --gone)", 1),
        ("version=$(kubelet --old)", 1),
        ("> kubelet \\\n>   --old\n", 2),
        ("echo 'KUBELET_EXTRA_ARGS=--old' > /etc/default/kubelet", 1),
        ("write_files:\n- content: |\n    KUBELET_EXTRA_ARGS=--old\nmessage: kubelet --gone", 3),
        ("{{ if .Values.on }}\n- kubelet\n- --old\n{{ end }}", 3),
        ("kubelet --old | grep --gone && echo kubelet --gone", 1),
        (
            "[Unit]\nDescription=a: b\n[Service]\n; --gone\nExecStart=-/bin/kubelet \\\n#  --gone \\\n --old",
            7,
        ),
        ("[Service]\nExecStartPre=/bin/other --gone\nExecStart=/bin/bash -c 'exec kubelet --old'\nDelegate=true", 3),
        ('[Service]\nEnvironment="A=1" "KUBELET_EXTRA_ARGS=--old"\n', 2),
        ('[Service]\nEnvironment="OPTS=--old"\nExecStart=\nExecStart=/usr/bin/kubelet $OPTS\n', 2),
        ('KUBELET_KUBEADM_ARGS="--old=a"\nDOCKER_OPTS="--gone"', 1),
        ("export KUBELET_EXTRA_ARGS='\n --old'", 2),
        ("KUBELET_EXTRA_ARGS=--old=1", 1),
        ('KUBELET_ARGS+=" --old=1"', 1),
        ('sudo "${KUBELET_BIN}" --old=1', 1),
        ("    - --old=1\n    image: registry.k8s.io/kubelet:v1.34.0\n", 1),
        ("/etc/eks/bootstrap.sh prod --gone --kubelet-extra-args '--old=1'", 1),
        ("k3s server --gone --kubelet-arg=old=1", 1),
        ("kubelet-arg:\n  - old=1\n", 2),
        ("- kubelet\n- --old\n", 2),
        ("command:\n- kubelet\n- --old\n", 3),
        ("machine:\n  kubelet:\n    extraArgs:\n      old: 1\n", 4),
        ("kind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs:\n    old: '1'\n", 4),
        ("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  kubelet:\n    flags: [--old=1]", 5),
        (POD + "  - command: [/usr/bin/kubelet]\n    args: [--old]\n", 6),
        (POD + "  - image: example.com:5000/kubelet-amd64:v1@sha256:ab\n    args:\n    - --old\n", 7),
        (POD + "  - command:\n    - /bin/sh\n    - -c\n    - |\n      set -e\n      kubelet --old\n", 10),
        (POD + "  - command: [sh, -ec]\n    args:\n    - >-\n      exec kubelet\n      --old\n", 9),
        (POD + "  - command: [/go-runner, --gone=1, kubelet, --old]\n", 5),
        (POD + "  - command: [kubelet, $(MORE)]\n    env:\n    - {name: MORE, value: --old}\n", 7),
    ],
)
def test_a_components_flag_is_found_wherever_it_is_passed(text, line):
    assert flags(text) == [("kubelet", "--old", line)]


@pytest.mark.parametrize(
    "text",
    [
        "# kubelet --old",
        "journalctl -u kubelet --old",
        "sudo systemctl status kubelet --old",
        "kubelet-exporter --old --feature-gates=SomeGate=true",
        "agent --watch kubelet --old",
        "sudo agent --watch kubelet --old",
        "agent /var/lib/kubelet --old",
        POD + "  - command: [dumb-init, --, /agent, --root, /var/lib/kubelet, --old]\n",
        "apiVersion: example.com/v1\nkind: Database\nspec:\n  cluster:\n    proxy: {args: [--old]}\n",
        "replicas: 1\ncluster:\n  proxy: {extraArgs: [--old]}\n",
        "cluster:\n  replicas: 3\n  scheduler: {extraArgs: [--old]}\n",
        'KUBELET_EXPORTER_OPTS="--old"\nexporter $KUBELET_EXPORTER_OPTS',
        POD + "  - name: kubelet\n    image: example.com/csi-provisioner\n    args: [--feature-gates=Topology=true]\n",
        POD + "  - image: registry.k8s.io/kube-proxy\n    command: [iptables-wrapper, --old]\n",
        POD + "  - image: example.com/agent\n    args: [kubelet, --old]\n",
        POD + "  - image: example.com/agent\n    env: [{name: FEATURE_GATES, value: SomeGate=true}]\n",
        "apiVersion: config.cert-manager.io/v1alpha1\nkind: ControllerConfiguration\nfeatureGates: {Abc: true}",
        "apiVersion: example.com/v1\nkind: KubeletConfiguration\nfeatureGates: {SomeGate: true}",
        "replicas: 1\nscheduler:\n  extraArgs:\n    old: 1\n",
        "controller:\n  featureGates:\n    SomeGate: true\n",
        "kind: ClusterConfiguration\netcd:\n  local:\n    extraArgs: {old: 1}\n",
    ],
)
def test_other_programs_flags_and_gates_are_not_a_components(text):
    assert flags(text) == []
    assert gates(text) == []


@pytest.mark.parametrize("api", ["kyverno.io/v1", "constraints.gatekeeper.sh/v1beta1", "policies.kubewarden.io/v1"])
@pytest.mark.parametrize("rule", ["command: [kubelet, --old]", "script: kubelet --old", "kubeletExtraArgs: {old: 1}"])
def test_a_policy_only_speaks_of_a_flag(api, rule):
    policy = f"- apiVersion: {api}\n  kind: Rule\n  spec:\n    forbid:\n      {rule}\n"
    pod = "- {apiVersion: v1, kind: Pod, spec: {containers: [{command: [kubelet, --used]}]}}\n"
    text = f"apiVersion: v1\nkind: List\nitems:\n{policy}{pod}"
    assert [flag.name for flag in read(text).of("flag") if "policy" in flag.uncertainty] == ["--old"]
    assert flags(text) == [("kubelet", "--used", 9)]
    assert resources(text) == [(api, "Rule", 4), ("v1", "Pod", 9)]


def test_a_file_named_for_a_component_holds_its_flags():
    assert flags("--old=1\n", "args/kubelet") == [("kubelet", "--old", 1)]
    assert flags("--old=1\n") == [("", "--old", 1)]


def test_kubectl_keeps_its_subcommand_and_not_the_flags_that_it_passes_on():
    (flag,) = read("kubectl run web --replicas=2 -- server --port=1").of("flag")
    assert (flag.name, flag.subcommand[0]) == ("--replicas", "run")


KUBEADM = """\
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
featureGates: {OwnGate: true}
apiServer:
  extraArgs:
  - name: feature-gates
    value: ListGate=true
scheduler:
  extraArgs:
    feature-gates: "MapGate=false"
"""
IN_CONFIG_MAP = """\
apiVersion: v1
kind: ConfigMap
data:
  kubelet: |
    apiVersion: kubelet.config.k8s.io/v1beta1
    featureGates:
      SomeGate: false
    kind: KubeletConfiguration
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("kubelet --feature-gates Abc=t,kube:Def=0", [("kubelet", "Abc", True, 1), ("kubelet", "Def", False, 1)]),
        ('--feature-gates="Abc=True,\\\n Def=${X}"', [("", "Abc", True, 1), ("", "Def", None, 2)]),
        ("SomeGate=true,OtherGate=false", [("", "SomeGate", True, 1), ("", "OtherGate", False, 1)]),
        ("feature-gates=SomeGate=true", [("", "SomeGate", True, 1)]),
        ("cluster:\n  proxy:\n    extraArgs: {feature-gates: Abc=true}", [("kube-proxy", "Abc", True, 3)]),
        ("kube_feature_gates: [SomeGate=true]", [("", "SomeGate", True, 1)]),
        ("kube_kubeadm_apiserver_extra_args: {feature-gates: Abc=true}", [("kube-apiserver", "Abc", True, 1)]),
        ('kubelet --feature-gates="Abc=true --token=SGVsbG8= --key=V29ybA== --x="y"', [("kubelet", "Abc", True, 1)]),
        ("SomeGate: false", [("", "SomeGate", False, 1)]),
        ("featureGates:\n  SomeGate: 'false'\n  # Gone: true", [("", "SomeGate", False, 2)]),
        ("kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nfeatureGates: {Abc: true}", [("", "Abc", True, 3)]),
        ("KUBELET_FEATURE_GATES=SomeGate=true", [("kubelet", "SomeGate", True, 1)]),
        (IN_CONFIG_MAP, [("kubelet", "SomeGate", False, 7)]),
        (
            KUBEADM,
            [
                ("kubeadm", "OwnGate", True, 3),
                ("kube-apiserver", "ListGate", True, 7),
                ("kube-scheduler", "MapGate", False, 10),
            ],
        ),
    ],
)
def test_gates_keep_their_value_and_their_component(text, expected):
    assert gates(text) == expected
