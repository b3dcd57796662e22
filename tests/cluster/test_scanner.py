"""Against a real API server."""

import json
import re
import shlex
import sys

import msgspec
import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.cluster import kubeconfig
from bot.cluster.api import Api
from bot.cluster.resources import CONFIG_MAPS, SCANNED_KINDS, Discovery, resource_for
from bot.cluster.scanner import scan_cluster
from bot.commands.connect import install_commands
from bot.errors import Unavailable
from bot.model.inventory import ServerGate, Unread, parse_inventory
from tests.builders import note, release
from tests.cluster import objects as make
from tests.deploy.conftest import ROOT
from tests.slack import TEAM

BETA_ONLY = Unread("deviceclasses.resource.k8s.io", "served only as alpha or beta, which a scan does not call")


@pytest.fixture(scope="module")
def found(_furnished):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", str(_furnished.kubeconfig))
        return scan_cluster(Api(), helm=True)


def having(uses, **fields):
    return [name for use in uses if all(getattr(use, k) == v for k, v in fields.items()) for name in use.objects]


def test_nodes_are_grouped(found):
    assert (found.version, found.provider) == ("v1.33.4", None)
    assert {use.kubelet: use.count for use in found.nodes} == {"v1.30.2": 2, "v1.33.4": 1}


def test_uses_are_reported_on_the_owner(found):
    assert having(found.choices, name="nfs") == ["Database web/db", "Deployment web/files"]
    assert having(found.fields, kind="Pod", path="spec.volumes.nfs.path") == ["Database web/db", "Deployment web/files"]
    assert having(found.names, name="beta.kubernetes.io/os") == ["Deployment web/files"]
    assert having(found.fields, kind="Service", path="spec.externalIPs") == ["Service web/door"]
    assert having(found.grants, resource="pods/exec", verbs=("get",)) == ["Role web/shell"]


def test_what_the_server_fills_in_is_no_use(found):
    paths = {use.path for use in found.fields}
    assert "spec.serviceAccountName" in paths
    assert not {"spec.serviceAccount", "spec.dnsPolicy", "spec.clusterIP", "portRange"} & paths


def test_api_versions_are_those_of_users(found):
    early = {(u.api_version, u.evidence, *u.objects) for u in found.apis if "beta" in u.api_version}
    assert early == {
        ("admissionregistration.k8s.io/v1beta1", "managed", "ValidatingAdmissionPolicy limits"),
        ("admissionregistration.k8s.io/v1beta1", "called", "clients of the API server"),
        ("resource.k8s.io/v1beta1", "called", "clients of the API server"),
        ("policy/v1beta1", "applied", "PodDisruptionBudget web/budget"),
        ("batch/v1beta1", "helm", "Helm release web/chart"),
        ("autoscaling/v2beta2", "helm", "Helm release web/mapped"),
        ("kubelet.config.k8s.io/v1beta1", "file", "ConfigMap kube-system/kubelet-config"),
    }
    assert not having(found.apis, kind="FlowSchema")


def test_components_settings_are_read(found):
    assert {(use.component, use.name, use.value) for use in found.gates} == {
        ("kube-scheduler", "Dial", True),
        ("kubelet", "Knob", False),
    }
    assert {use.name for use in found.flags} == {"--feature-gates", "--bind-address"}
    assert having(found.choices, name="nftables") == ["ConfigMap kube-system/kube-proxy"]
    assert ServerGate("LegacySidecarContainers", "DEPRECATED", True) in found.server_gates


def test_metrics_add_ons_and_what_is_unused(found):
    assert [use.name for use in found.names if use.kind == "PrometheusRule"] == ["slow_seconds_count"]
    assert [(use.product, use.version) for use in found.add_ons] == [("istio", "1.24.2")]
    assert found.unused == ("windows", "ipvs", "dra", "kubeadm")
    assert found.unread == (BETA_ONLY,)


def test_a_scan_only_reads_and_calls_nothing_deprecated(kube):
    def calls():
        page = kube.kubectl("get", "--raw", "/metrics")
        counted = re.findall(r"^apiserver_request_total\{(.*)\} (\d+)", page, re.M)
        risky = r'version="v\d[ab]|resource="componentstatuses"|resource="endpoints".*LIST|resource="(pods|nodes)".*"P'
        return {labels: count for labels, count in counted if re.search(risky, labels) and "WATCH" not in labels}

    before = calls()
    scan_cluster(Api(), helm=True)
    assert calls() == before


def test_a_user_with_no_role_gets_no_inventory(kube, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(kube.config_for("nobody", {"token": "nobody"})))
    with pytest.raises(Unavailable, match=r"no resource .* \(forbidden\)"):
        scan_cluster(Api())


def test_what_is_forbidden_is_a_gap_and_never_unused(kube, monkeypatch):
    kube.kubectl("create", "serviceaccount", "narrow", "-n", "web")
    kube.kubectl("create", "clusterrole", "narrow", "--verb=list", "--resource=pods")
    kube.kubectl("create", "clusterrolebinding", "narrow", "--clusterrole=narrow", "--serviceaccount=web:narrow")
    token = kube.kubectl("create", "token", "narrow", "-n", "web")
    monkeypatch.setenv("KUBECONFIG", str(kube.config_for("narrow", {"token": token})))
    partial = scan_cluster(Api(), helm=True)
    assert having(partial.choices, name="nfs") == ["Database web/db", "ReplicaSet web/files-1"]
    assert {"nodes", "deployments.apps", "Helm releases"} < {each.resource for each in partial.unread}
    assert partial.unused == ()


def test_an_exec_plugin_logs_in(kube, monkeypatch, found):
    version = "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "admin"}})
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-c", f"print({credential!r})"]}
    monkeypatch.setenv("KUBECONFIG", str(kube.config_for("plugin", {"exec": plugin})))
    assert scan_cluster(Api()).nodes == found.nodes


def test_the_role_grants_only_what_is_read():
    roles = {each["kind"]: each for each in yaml.safe_load_all((ROOT / "deploy/scan/access.yaml").read_text())}
    *listing, identity, metrics = roles["ClusterRole"]["rules"]
    granted = {(*rule["apiGroups"], name, *rule["verbs"]) for rule in listing for name in rule["resources"]}
    assert granted == {(each.group, each.plural, "list") for each in map(resource_for, SCANNED_KINDS)}
    assert (identity["resourceNames"], identity["verbs"]) == (["kube-system"], ["get"])
    assert metrics == {"nonResourceURLs": ["/metrics"], "verbs": ["get"]}
    assert [rule["resourceNames"] for rule in roles["Role"]["rules"]] == [list(CONFIG_MAPS)]


def test_the_roles_plurals_are_the_servers(kube, found):
    served = {(kind, resource.name) for resource, kind in Discovery(Api()).kinds.items()}
    unknown = {each.kind for each in SCANNED_KINDS if (each.kind, resource_for(each).name) not in served}
    assert unknown <= {"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"}  # Alphas in 1.33.
    assert found.read["servicecidrs.networking.k8s.io"] == 1


def test_it_says_which_cluster_it_read_when_and_from_what(kube, found):
    assert found.cluster_id == kube.kubectl("get", "namespace", "kube-system", "-o", "jsonpath={.metadata.uid}")
    assert (found.scanned is not None, found.emulated_minor) == (True, None)
    assert {(use.source, *use.objects) for use in found.choices if use.name in ("nfs", "nftables")} == {
        ("pods", "Database web/db"),
        ("deployments.apps", "Deployment web/files"),
        ("ConfigMap kube-system/kube-proxy", "ConfigMap kube-system/kube-proxy"),
    }


def test_the_sender_installs_as_connect_says_and_its_account_is_enough(kube, monkeypatch, tmp_path, found):
    monkeypatch.chdir(ROOT)
    for command in install_commands("k8sn_test", "https://bot.example.com") * 2:  # Again, as for a new token.
        words = shlex.split(command)[1:]
        kube.kubectl(*words, *(["--validate=strict", "--warnings-as-errors"] if words[0] == "apply" else []))
    (tmp_path / "token").write_text(kube.kubectl("create", "token", "k8snotes-scan", "-n", "k8snotes-scan"))
    (tmp_path / "ca.crt").write_bytes(kube.authority.read_bytes())
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "none"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", kube.url.rpartition(":")[2])
    helm = Unread("Helm releases", "forbidden"), Unread("Helm releases in ConfigMaps", "forbidden")
    assert scan_cluster(Api(), helm=True).unread == (BETA_ONLY, *helm)

    kube.kubectl("apply", "-k", "deploy/scan-helm", "--validate=strict", "--warnings-as-errors")
    inside = scan_cluster(Api(), helm=True)
    assert (inside.unread, inside.gates, inside.server_gates) == (found.unread, found.gates, found.server_gates)
    assert inside.cluster_id == found.cluster_id
    cron_job = json.loads(kube.kubectl("get", "cronjob", "k8snotes-scan", "-n", "k8snotes-scan", "-o", "json"))
    (container,) = cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    assert container["args"] == ["scan", "--send", "$(K8SNOTES_URL)", "--helm"]


def test_the_bots_own_manifests_are_valid(kube):
    assert "created" in kube.kubectl("apply", "-k", ROOT / "deploy/kubernetes", "--validate=strict")


def test_one_odd_object_is_a_gap_of_its_own(kube):
    odd = make.prometheus_rule("web/odd", "sum(", "fine_total > 1"), make.helm_release("web/odd", 7)
    text = "\n".join(map(json.dumps, odd))
    kube.kubectl("create", "-f", "-", stdin=text)
    try:
        scanned = scan_cluster(Api(), helm=True)
    finally:
        kube.kubectl("delete", "-f", "-", stdin=text)
    assert [each.resource for each in scanned.unread[1:]] == ["PrometheusRule web/odd", "Helm release web/odd"]
    assert having(scanned.names, name="fine_total") == ["PrometheusRule web/odd"]


async def test_the_command_judges_prints_and_stores(kube, site, upstream, store):
    from bot.store import inventories, watches

    upstream.changelog(33, *(release(f"1.33.{patch}", fixes=note(10 + patch, "Fixed it.")) for patch in (4, 0)))
    upstream.changelog(34, release("1.34.0", fixes=note(20, "Fixed more.")))
    site.env["KUBECONFIG"] = str(kube.kubeconfig)
    judged = await site.run("scan", "--json")
    assert judged.returncode == 1, judged.stderr
    report = json.loads(judged.stdout)
    assert (report["from"], report["to"], report["verdict"]) == ("1.33.4", "1.34.0", "blocked")
    assert [report["findings"][0][key] for key in ("subject", "objects")] == [
        "kubelet 1.30",
        ["Node aged-1", "Node aged-2"],
    ]
    shown = await site.run("scan", "--to", "1.34", "--ignore", "kubelet *")
    assert "Ignored: kubelet 1.30" in shown.stdout
    # The cluster sets gates, and this mirror has no list of them.
    assert (shown.returncode, "unverified: " in shown.stdout) == (3, True)

    printed = parse_inventory((await site.run("scan", "--inventory", REDIS_URL="redis://127.0.0.1:1")).stdout.encode())
    assert (await site.run("scan", "--watch", "Prod", "--channel", "C1", "--team", TEAM)).returncode == 0
    stored = await inventories.load_inventory(store, TEAM, "C1", "prod")
    assert msgspec.structs.replace(stored, scanned=printed.scanned) == printed
    assert str((await watches.load(store, TEAM, "C1")).fleet.watches[0].version) == "1.33.4"
    kube.kubectl("create", "serviceaccount", "services", "-n", "web")
    kube.kubectl("create", "clusterrole", "services", "--verb=list", "--resource=services")
    kube.kubectl("create", "clusterrolebinding", "services", "--clusterrole=services", "--serviceaccount=web:services")
    narrow = str(kube.config_for("services", {"token": "admin", "as": "system:serviceaccount:web:services"}))
    partial = await site.run("scan", "--json", KUBECONFIG=narrow)
    assert (partial.returncode, json.loads(partial.stdout)["verdict"]) == (3, "unverified")
    partial = await site.run("scan", "--inventory", KUBECONFIG=narrow)
    assert (partial.returncode, list(parse_inventory(partial.stdout.encode()).read)) == (3, ["services"])
    received = []

    async def take(request):
        received.append(parse_inventory(await request.read()))
        return web.Response(text="Stored.")

    async with RawTestServer(take) as bot:
        for config, status in ((narrow, 3), (str(kube.kubeconfig), 0)):
            url = str(bot.make_url("/"))
            sent = await site.run("scan", "--send", url, KUBECONFIG=config, K8SNOTES_CLUSTER_TOKEN="k8sn_test")
            assert (sent.returncode, sent.stdout.strip()) == (status, "Stored.")
    assert ["nodes" in each.read for each in received] == [False, True]
    nobody = await site.run("scan", KUBECONFIG=str(kube.config_for("nobody", {"token": "nobody"})))
    assert (nobody.returncode, nobody.stdout) == (3, "")
