"""Logging in as kubectl does. One local TLS server plays the API server and the OIDC issuer."""

import base64
import json
import select
import socket
import socketserver
import ssl
import sys
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from urllib.parse import parse_qs

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from urllib3.util import parse_url

from bot.cluster.api import Api, NotRead
from bot.cluster.kubeconfig import format_kubeconfig
from bot.cluster.login import proxy_from_environment
from bot.errors import BadInput, Unavailable
from tests.cluster.test_api import kubeconfig
from tests.servers import free_port

PEM = serialization.Encoding.PEM


class Certificate:
    def __init__(self, name, issuer=None, is_authority=False):
        self.key, self.name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
        issuer, now, day = issuer or self, datetime.now(UTC), timedelta(days=1)
        hosts = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1")), x509.DNSName("api.test")])
        builder = x509.CertificateBuilder(issuer.name, self.name, self.key.public_key(), 1, now - day, now + day)
        builder = builder.add_extension(x509.BasicConstraints(is_authority, None), True).add_extension(hosts, False)
        self.pem = builder.sign(issuer.key, hashes.SHA256()).public_bytes(PEM).decode()
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        self.key_pem = self.key.private_bytes(PEM, *plain).decode()


ROOT = Certificate("root", is_authority=True)
INTERMEDIATE = Certificate("intermediate", ROOT, is_authority=True)
SERVER, CLIENT = Certificate("server", INTERMEDIATE), Certificate("client", ROOT)


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def id_token(seconds_left):
    claims = json.dumps({"exp": int(time.time()) + seconds_left}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


@contextmanager
def serving(server):
    server.daemon_threads = True
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server(tmp_path, monkeypatch, _own_environment):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/.well-known"):
                return self.reply(200, {"token_endpoint": f"{server.url}/token"})
            server.requests.append(self.headers)
            return self.reply(200, (self.connection.getpeercert() or {}).get("subject"))

        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            if form["refresh_token"] != [f"refresh-{server.renewals}"] or form.get("client_id") != ["cli"]:
                return self.reply(400, {"error": "invalid_grant"})
            server.renewals += 1
            return self.reply(200, {"id_token": id_token(3600), "refresh_token": f"refresh-{server.renewals}"})

        def reply(self, status, body):
            content = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            """Quiet."""

    def configure(user=None, url=None, **cluster):
        cluster = {"certificate-authority-data": encoded(INTERMEDIATE.pem)} | cluster
        server.config.write_text(kubeconfig("local", url or server.url, user, **cluster))

    (tmp_path / "server.pem").write_text(SERVER.pem + SERVER.key_pem)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem")
    tls.load_verify_locations(cadata=ROOT.pem)
    tls.verify_mode = ssl.CERT_OPTIONAL
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.url, server.config = f"https://127.0.0.1:{server.server_port}", tmp_path / "config"
    server.requests, server.renewals, server.configure = [], 0, configure
    monkeypatch.setenv("KUBECONFIG", str(server.config))
    for name in ("https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with serving(server):
        yield server


@pytest.fixture
def proxy(server):
    """Speaks HTTP CONNECT and SOCKS5, notes each login and host, and always leads to `server`."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            greeting = client.recv(4096)
            if greeting.startswith(b"CONNECT"):
                proxy.heard += greeting
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                for answer in b"\5\2", b"\1\0":
                    client.sendall(answer)
                    proxy.heard += client.recv(4096)
                client.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(server.server_address) as onward:
                while (ready := select.select([client, onward], [], [], 5)[0]) and (data := ready[0].recv(65536)):
                    (onward if ready[0] is client else client).sendall(data)

    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)) as proxy:
        proxy.heard, proxy.address = b"", f"127.0.0.1:{proxy.server_address[1]}"
        yield proxy


def plugin(folder, status, exit_status=0, **more):
    """A login plugin beside the kubeconfig. It prompts, and notes in `runs` what it was told."""
    script = folder / "invented-login"
    script.write_text(
        f'#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> {folder}/runs\necho "$PROMPT" >&2\n'
        f"printf %s '{json.dumps({'status': status})}'\nexit {exit_status}\n"
    )
    script.chmod(0o700)
    entry = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./invented-login", "args": None}
    return {"exec": entry | {"env": [{"name": "PROMPT", "value": "Touch your key"}]} | more}


def oidc(server, **more):
    config = {"client-id": "cli", "id-token": id_token(-5), "refresh-token": "refresh-0", "idp-issuer-url": server.url}
    config["idp-certificate-authority-data"] = encoded(INTERMEDIATE.pem)
    return {"auth-provider": {"name": "oidc", "config": config | more}}


def test_an_intermediate_authority_is_trusted_and_a_stranger_is_not(server):
    server.configure()
    Api().get("/")
    assert server.requests[0]["Authorization"] == "Bearer hunter2"
    server.configure(**{"certificate-authority-data": encoded(Certificate("other", is_authority=True).pem)})
    with pytest.raises(NotRead, match="TLS failed"):
        Api().get("/")
    server.configure(**{"certificate-authority-data": None, "insecure-skip-tls-verify": True})
    assert Api().get("/") == b"null"


def test_as_and_its_groups_are_honoured(server):
    server.configure({"token": "t", "as": "ada", "as-groups": ["a", "b"], "as-user-extra": {"x/y": ["z"]}})
    Api().get("/")
    (headers,) = server.requests
    assert (headers["Impersonate-User"], headers.get_all("Impersonate-Group")) == ("ada", ["a", "b"])
    assert headers["Impersonate-Extra-x%2Fy"] == "z"


def test_files_are_found_beside_the_kubeconfig(server, tmp_path):
    for name, text in ("crt", CLIENT.pem), ("key", CLIENT.key_pem), ("token", "t\r\n"), ("ca", INTERMEDIATE.pem):
        (tmp_path / name).write_text(text)
    user = {"client-certificate": "crt", "client-key": "key", "tokenFile": "token"}
    server.configure(user, **{"certificate-authority-data": None, "certificate-authority": "ca"})
    assert b"client" in Api().get("/")
    assert server.requests[0]["Authorization"] == "Bearer t"
    (tmp_path / "key").write_text("hunter2")
    with pytest.raises(BadInput, match="not valid PEM"):
        Api()


@pytest.mark.parametrize(("seconds_left", "runs"), [(60, 1), (-1, 3)])
def test_a_plugin_prompts_and_runs_once_until_its_token_expires(server, tmp_path, capfd, seconds_left, runs):
    expires = (datetime.now(UTC) + timedelta(seconds=seconds_left)).isoformat()
    server.configure(plugin(tmp_path, {"token": "t", "expirationTimestamp": expires}, provideClusterInfo=True))
    api = Api()
    api.get("/")
    api.get("/")
    told = [json.loads(line) for line in (tmp_path / "runs").read_text().splitlines()]
    assert [each["spec"]["cluster"]["server"] for each in told] == [server.url] * runs
    assert [headers["Authorization"] for headers in server.requests] == ["Bearer t"] * 2
    assert "Touch your key" in capfd.readouterr().err


def test_a_plugin_may_give_a_certificate(server, tmp_path):
    server.configure(plugin(tmp_path, {"clientCertificateData": CLIENT.pem, "clientKeyData": CLIENT.key_pem}))
    assert b"client" in Api().get("/")


@pytest.mark.parametrize(
    ("status", "options", "cause"),
    [
        ({"token": "t"}, {"exit_status": 7}, "exit status 7"),
        ({}, {}, "neither a token"),
        ("hunter2", {}, "did not print an ExecCredential"),
        ({}, {"command": "./invented-absent", "installHint": "Ask the platform team."}, "Ask the platform team"),
        ({"token": "t"}, {"interactiveMode": "Always"}, "needs a terminal"),
    ],
)
def test_a_failing_plugin_stops_the_scan(server, tmp_path, monkeypatch, status, options, cause):
    monkeypatch.setattr(sys, "stdin", None)
    server.configure(plugin(tmp_path, status, **options))
    with pytest.raises(Unavailable, match=cause):
        Api()


def test_a_renewed_oidc_token_is_saved_where_the_user_is_defined(server, tmp_path, monkeypatch):
    server.configure(oidc(server))
    server.config.chmod(0o600)
    first = tmp_path / "first"
    first.write_text("current-context: local\n")
    monkeypatch.setenv("KUBECONFIG", f"{first}:{server.config}")
    Api().get("/")
    Api().get("/")
    saved = yaml.safe_load(server.config.read_text())["users"][0]["user"]["auth-provider"]["config"]
    assert (saved["refresh-token"], server.renewals) == ("refresh-1", 1)
    assert [headers["Authorization"] for headers in server.requests] == [f"Bearer {saved['id-token']}"] * 2
    assert (first.read_text(), server.config.stat().st_mode & 0o777) == ("current-context: local\n", 0o600)


def test_saving_keeps_strings_that_kubectl_would_take_for_numbers():
    saved = format_kubeconfig({"account": "012345678909", "answer": "y", "port": 80, "name": "prod"})
    assert saved == b"account: '012345678909'\nanswer: 'y'\nport: 80\nname: prod\n"


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"refresh-token": "spent"}, "refused to renew"),
        ({"refresh-token": None}, "no refresh token"),
        ({"idp-certificate-authority-data": None}, "not trusted"),
    ],
)
def test_a_failed_renewal_stops_the_scan_and_changes_nothing(server, config, cause):
    server.configure(oidc(server, **config))
    before = server.config.read_text()
    with pytest.raises(Unavailable, match=cause):
        Api()
    assert (server.config.read_text(), server.renewals) == (before, 0)


@pytest.mark.parametrize(("scheme", "login"), [("http", encoded("ada:p@ss").encode()), ("socks5", b"\3ada\4p@ss")])
def test_a_proxy_takes_a_login_and_resolves_the_name(server, proxy, scheme, login):
    options = {"proxy-url": f"{scheme}://ada:p%40ss@{proxy.address}", "tls-server-name": "api.test"}
    server.configure(url=f"https://localhost:{server.server_port}", **options)
    assert Api().get("/") == b"null"
    assert login in proxy.heard
    assert b"localhost" in proxy.heard


def test_loopback_bypasses_the_environments_proxy(server, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{free_port()}")
    server.configure()
    assert Api().get("/") == b"null"


@pytest.mark.parametrize(
    ("host", "is_proxied"),
    [("a.example", True), ("a.corp.example:6443", False), ("192.0.2.9", False), ("[::1]", False), ("192.0.3.9", True)],
)
def test_no_proxy_takes_names_and_networks(server, monkeypatch, host, is_proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", "*.corp.example, 192.0.2.0/24")
    assert bool(proxy_from_environment(parse_url(f"https://{host}"))) is is_proxied
