"""What a real server does only under load, and kubeconfigs as people have them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.cluster.api import Api, NotRead
from bot.cluster.resources import Discovery, ScannedKind
from bot.cluster.scanner import scan_cluster
from bot.cluster.server_metrics import ServerMetrics
from bot.errors import BadInput, Unavailable
from tests.servers import free_port

NODES_SERVED = 200, {"resources": [{"name": "nodes", "kind": "Node", "verbs": ["list"]}]}


def kubeconfig(name, server, user=None, **cluster):
    return json.dumps(
        {
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": {"server": server} | cluster}],
            "users": [{"name": name, "user": user or {"token": "hunter2"}}],
        }
    )


@pytest.fixture
def server(tmp_path, monkeypatch, _own_environment):
    """Gives its `replies` in turn, and notes what was `asked`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            status, body = server.replies.pop(0) if server.replies else (404, {})
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            """Quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        server.config = tmp_path / "config"
        server.config.write_text(kubeconfig("local", server.url))
        monkeypatch.setenv("KUBECONFIG", str(server.config))
        for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def page(items, token=""):
    return 200, {"items": items, "metadata": {"continue": token}}


def listed(server):
    items = [json.loads(bytes(item)) for item in Api().items("/things", {"limit": 1})]
    return items, [parse_qs(urlsplit(path).query).get("continue", [""])[0] for path in server.asked]


def test_a_429_is_retried(server):
    server.replies += page([1], "a="), (429, {}), page([2])
    assert listed(server) == ([1, 2], ["", "a=", "a="])


def test_an_expired_token_is_replaced_by_the_one_offered(server):
    server.replies += page([1], "a"), (410, {"metadata": {"continue": "b"}}), page([2])
    assert listed(server) == ([1, 2], ["", "a", "b"])


def test_with_none_offered_the_list_starts_again_but_not_for_ever(server):
    server.replies += page([1], "a"), (410, {}), page([1], "c"), page([2])
    assert listed(server) == ([1, 1, 2], ["", "a", "", "c"])
    server.replies += [page([1], "a"), (410, {})] * 9
    with pytest.raises(NotRead):
        listed(server)


@pytest.mark.parametrize(
    ("version", "labels", "provider"),
    [
        ("v1.33.4-eks-e386d34", {}, "EKS"),
        ("v1.33.4-gke.1036000", {}, "GKE"),
        ("v1.33.4", {"kubernetes.azure.com/cluster": "x"}, "AKS"),
        ("v1.33.4+k3s1", {}, None),
    ],
)
def test_the_provider_is_what_the_server_says(server, version, labels, provider):
    nodes = page([{"metadata": {"name": "n", "labels": labels}}])
    server.replies += (200, {"gitVersion": version}), (200, {"groups": []}), NODES_SERVED, nodes
    assert scan_cluster(Api()).provider == provider


@pytest.mark.parametrize(
    ("emulation", "effective"), [("31", "1.31.0"), ("32+", "1.32.0"), ("33", "1.33.4"), ("", "1.33.4")]
)
def test_an_upgrade_starts_from_the_emulated_minor(server, emulation, effective):
    version = {"gitVersion": "v1.33.4", "emulationMinor": emulation}
    server.replies += (200, version), (200, {"groups": []}), NODES_SERVED, page([])
    found = scan_cluster(Api())
    assert (str(found.release), str(found.effective_release)) == ("1.33.4", effective)


def test_without_discovery_each_kind_is_still_tried_and_named(server):
    server.replies += (200, {"gitVersion": "v1.33.4"}), (403, {}), (403, {}), page([]), (403, {})
    found = scan_cluster(Api())
    assert found.read == {"nodes": 0}
    assert [each.resource for each in found.unread[:2]] == ["the list of APIs", "deployments.apps"]


def test_only_clients_calls_to_old_apis_count(server):
    plurals = "kites", "tops", "balls"  # Tops have no stable version, and balls have no removal planned.
    listings = [[{"name": name, "kind": name} for name in names] for names in ((), plurals, ("kites", "balls"))]
    groups = {"groups": [{"versions": [{"groupVersion": "g/v1beta1"}, {"groupVersion": "g/v1"}]}]}
    server.replies += [(200, groups), *((200, {"resources": listing}) for listing in listings)]
    line = 'apiserver_requested_deprecated_apis{{group="g",removed_release="{}",resource="{}",version="v1beta1"}} 1\n'
    metrics = ServerMetrics("".join(map(line.format, ("1.40", "1.40", ""), plurals)).encode())
    assert [(use.kind, use.due) for use in metrics.client_calls(Discovery(Api()))] == [("kites", 40)]


def test_the_first_files_context_counts(server, tmp_path, monkeypatch):
    (tmp_path / "empty").touch()
    (tmp_path / "other").write_text(kubeconfig("other", "http://127.0.0.1:1"))
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path / 'empty'}:{server.config}:{tmp_path / 'other'}")
    assert Api().address in server.url
    assert Api("other").address == "127.0.0.1:1"
    with pytest.raises(BadInput, match="one of: local, other"):
        Api("third")


def test_a_kubeconfigs_proxy_is_used(server):
    server.config.write_text(kubeconfig("far", "http://127.0.0.1:1", **{"proxy-url": server.url}))
    server.replies.append((200, 1))
    assert (Api().get("/version"), server.asked) == (b"1", ["http://127.0.0.1:1/version"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_kubeconfig_saved_on_windows_is_read(server, encoding):
    server.config.write_text(kubeconfig("local", server.url) + "\r\n", encoding)
    assert Api().address in server.url


@pytest.mark.parametrize(
    "text",
    ["token: hunter2: [", "[hunter2]", kubeconfig("a", "x").replace('"clusters"', '"c"'), "contexts: [hunter2]"],
)
def test_a_broken_kubeconfig_is_not_quoted(server, text):
    server.config.write_text(text)
    with pytest.raises(BadInput) as raised:
        Api()
    assert "hunter2" not in str(raised.value)


def test_no_kubeconfig_and_no_server_are_said(server):
    server.config.write_text(kubeconfig("gone", f"http://127.0.0.1:{free_port()}"))
    with pytest.raises(Unavailable, match="no answer"):
        scan_cluster(Api())
    server.config.unlink()
    with pytest.raises(Unavailable, match="No kubeconfig"):
        Api()


def test_a_plural_is_the_one_that_the_server_gives():
    listing = {"groups": [], "resources": [{"name": "podlings", "kind": "Pod", "verbs": ["list"]}]}
    discovery = Discovery(SimpleNamespace(get=lambda path: json.dumps(listing).encode()))
    assert discovery.resource_of(ScannedKind("v1", "Pod")).path == "/api/v1/podlings"
