"""A real kube-apiserver and etcd on loopback. No controller or kubelet runs, so nodes and Pods are only objects."""

import json
import shutil
import ssl
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.ports import free_port

PROGRAMS = {name: shutil.which(name) or "" for name in ("etcd", "kube-apiserver", "kubectl")}
MISSING = [name for name, path in PROGRAMS.items() if not path]


class ApiServer:
    """Its kubeconfig's user may do anything. The token `nobody` is of a user with no role."""

    def __init__(self, folder: Path, port: int) -> None:
        self.folder, self.url = folder, f"https://127.0.0.1:{port}"
        self.authority = folder / "apiserver.crt"
        self.kubeconfig = self.config_for("admin", {"token": "admin"})

    def config_for(self, name: str, user: Mapping[str, object]) -> Path:
        cluster = {"server": self.url, "certificate-authority": str(self.authority)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": "test", "user": name}}],
            "current-context": name,
        }
        file = self.folder / f"{name}.kubeconfig"
        file.write_text(json.dumps(config))
        return file

    @property
    def command(self) -> list[str]:
        return [PROGRAMS["kubectl"], f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'cache'}"]

    def kubectl(self, *args: str | Path, stdin: str | None = None) -> str:
        done = subprocess.run([*self.command, *args], input=stdin, capture_output=True, text=True, env={})
        assert done.returncode == 0, done.stderr
        return done.stdout

    def client(self) -> httpx.Client:
        trust, headers = ssl.create_default_context(cafile=self.authority), {"Authorization": "Bearer admin"}
        return httpx.Client(base_url=self.url, verify=trust, headers=headers, trust_env=False, timeout=60)

    def is_ready(self) -> bool:
        with suppress(OSError, httpx.TransportError), self.client() as client:
            return all(client.get(path).is_success for path in ("/readyz", "/api/v1/namespaces/kube-system"))
        return False


@contextmanager
def _running(folder: Path, name: str, options: Mapping[str, object]) -> Iterator[subprocess.Popen[bytes]]:
    with (folder / f"{name}.log").open("wb") as log:
        flags = [f"--{flag}={value}" for flag, value in options.items()]
        process = subprocess.Popen([PROGRAMS[name], *flags], stdout=log, stderr=log, env={})
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def api_server(folder: Path) -> Iterator[ApiServer]:
    clients, peers, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    key, users = folder / "signing.key", folder / "tokens.csv"
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    key.write_bytes(ec.generate_private_key(ec.SECP256R1()).private_bytes(*form))
    users.write_text("admin,admin,1,system:masters\nnobody,nobody,2\n")
    etcd = {
        "data-dir": folder / "etcd",
        "unsafe-no-fsync": "true",
        "listen-client-urls": clients,
        "advertise-client-urls": clients,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    options = {
        "etcd-servers": clients,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",  # It refuses a loopback address.
        "secure-port": port,
        "cert-dir": folder,
        "token-auth-file": users,
        "authorization-mode": "RBAC",
        "disable-admission-plugins": "ServiceAccount",  # No controller makes the default accounts.
        "service-account-issuer": "test",
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-cluster-ip-range": "10.0.0.0/16",
        "runtime-config": "api/beta=true",
        "feature-gates": "LegacySidecarContainers=true",
    }
    with ExitStack() as stack:
        stack.enter_context(_running(folder, "etcd", etcd))
        process = stack.enter_context(_running(folder, "kube-apiserver", options))
        server, deadline = ApiServer(folder, port), time.monotonic() + 180
        while not server.is_ready():
            assert process.poll() is None, (folder / "kube-apiserver.log").read_text()[-2000:]
            assert time.monotonic() < deadline, "kube-apiserver is not ready"
            time.sleep(0.3)
        yield server
