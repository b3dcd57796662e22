"""Finding the cluster and the user that kubectl would use: from kubeconfig files, or a Pod's service account.

The official Python client is not used, because it logs in differently. For example, it goes on anonymously when a
plugin fails, ignores `as`, and does not verify an OIDC issuer's certificate.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import Struct, field

from bot.errors import BadInput, Unavailable, clipped
from bot.text import decode, some

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")

_T = TypeVar("_T")


class _Dumper(yaml.SafeDumper):
    """Also quotes the strings that only kubectl would take for a number or a boolean: `012345678909`, `1e3`, `y`."""


_Dumper.add_implicit_resolver("!ambiguous", re.compile(r"[-+]?[\d.][\w.+-]*$|[yYnN]$"), None)


class ClusterEntry(Struct, rename="kebab", omit_defaults=True):
    server: str
    certificate_authority: str = ""
    certificate_authority_data: bytes = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: list[dict[str, Any]] = []


class _Variable(Struct):
    name: str
    value: str = ""


class LoginPlugin(Struct, rename="camel"):
    api_version: str
    command: str
    args: list[str] = []
    env: list[_Variable] = []
    install_hint: str = ""
    interactive_mode: str = "IfAvailable"
    provide_cluster_info: bool = False


class AuthProvider(Struct):
    name: str
    config: dict[str, str] = {}


class UserEntry(Struct, rename="kebab"):
    token: str = ""
    token_file: str = field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: str = ""
    client_certificate_data: bytes = b""
    client_key: str = ""
    client_key_data: bytes = b""
    plugin: LoginPlugin | None = field(default=None, name="exec")
    auth_provider: AuthProvider | None = None
    as_user: str = field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}


class _ContextEntry(Struct):
    cluster: str
    user: str = ""


class _File(Struct, rename="kebab"):
    current_context: str = ""
    contexts: list[dict[str, Any]] = []
    clusters: list[dict[str, Any]] = []
    users: list[dict[str, Any]] = []


@dataclass(frozen=True, repr=False)
class KubeContext:
    cluster: ClusterEntry
    user: UserEntry
    user_name: str = ""
    user_file: Path = Path()  # The kubeconfig that defines the user. The user's paths are relative to its folder.


def load_kube_context(name: str | None) -> KubeContext:
    """The context of that name, or else the current one of the first file that has one."""
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    files = {}
    for entry in filter(None, listed.split(os.pathsep)):
        path = Path(entry).expanduser().absolute()
        if path.exists() and (tree := parse_kubeconfig(read_named_file(path))):
            files[path] = _convert(tree, _File)
    for file in files.values():
        name = name or file.current_context
    if not name and os.environ.get("KUBERNETES_SERVICE_HOST"):
        return _from_service_account()
    if not files:
        raise Unavailable(f"No kubeconfig is at {listed}, so nothing was scanned. Set KUBECONFIG.")
    return _from_files(files, name)


def parse_kubeconfig(content: bytes) -> Any:
    try:
        return yaml.safe_load(decode(content))
    except (yaml.YAMLError, ValueError, RecursionError):
        # The parser's message quotes the file, and with it credentials.
        raise BadInput("The kubeconfig is not valid YAML. `kubectl config view` may say why.") from None


def format_kubeconfig(tree: Any) -> bytes:
    return str(yaml.dump(tree, Dumper=_Dumper, sort_keys=False)).encode()


def read_named_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Logging in needs {path}, which cannot be read: {error.strerror}.") from None


def _from_files(files: dict[Path, _File], name: str | None) -> KubeContext:
    """Where several files define a name, the first one counts."""
    contexts: dict[str, Any] = {}
    clusters: dict[str, tuple[Path, Any]] = {}
    users: dict[str, tuple[Path, Any]] = {}
    for path, file in files.items():
        for entry in file.contexts:
            contexts.setdefault(str(entry.get("name")), entry.get("context") or {})
        for entry in file.clusters:
            clusters.setdefault(str(entry.get("name")), (path, entry.get("cluster") or {}))
        for entry in file.users:
            users.setdefault(str(entry.get("name")), (path, entry.get("user") or {}))

    if not name or name not in contexts:
        problem = f"has no context “{clipped(name)}”" if name else "has no current context"
        raise BadInput(f"The kubeconfig {problem}. Give --context one of: {some(list(contexts), 20) or 'none'}.")
    context = _convert(contexts[name], _ContextEntry)
    if context.cluster not in clusters:
        raise BadInput(f"The kubeconfig has no cluster “{clipped(context.cluster)}”, which its context names.")
    cluster_file, cluster_tree = clusters[context.cluster]
    cluster = _convert(cluster_tree, ClusterEntry)
    if "://" not in cluster.server:
        cluster.server = f"https://{cluster.server}"
    if cluster.certificate_authority and not cluster.certificate_authority_data:
        cluster.certificate_authority_data = read_named_file(cluster_file.parent / cluster.certificate_authority)
    user_file, user_tree = users.get(context.user, (cluster_file, {}))
    return KubeContext(cluster, _convert(user_tree, UserEntry), context.user, user_file)


def _from_service_account() -> KubeContext:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = ClusterEntry(server, certificate_authority_data=read_named_file(SERVICE_ACCOUNT / "ca.crt"))
    return KubeContext(cluster, UserEntry(token_file=str(SERVICE_ACCOUNT / "token")))


def _convert(tree: Any, kind: type[_T]) -> _T:
    try:
        return msgspec.convert(_cleaned(tree), kind)
    except msgspec.ValidationError as error:  # Its message names a field and a type, but no value.
        raise BadInput(f"The kubeconfig cannot be used: {error}.") from None


def _cleaned(tree: Any) -> Any:
    """kubectl writes `env: null` for a list that is not set. Base64 data may be wrapped over several lines."""
    if not isinstance(tree, dict):
        return tree
    cleaned = {}
    for key, value in tree.items():
        if isinstance(value, str) and str(key).endswith("-data"):
            cleaned[key] = "".join(value.split())
        elif value is not None:
            cleaned[key] = _cleaned(value)
    return cleaned
