"""Logging in to an API server as kubectl does: credentials, impersonation, TLS and proxies."""

import base64
import fcntl
import os
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from ipaddress import ip_address, ip_network
from math import inf
from typing import Any
from urllib.parse import quote, quote_plus, unquote
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import msgspec
import urllib3
from urllib3.contrib.socks import SOCKSProxyManager
from urllib3.util import Url, parse_url

from bot.cluster.kubeconfig import (
    ClusterEntry,
    KubeContext,
    LoginPlugin,
    UserEntry,
    format_kubeconfig,
    parse_kubeconfig,
    read_named_file,
)
from bot.errors import BadInput, Unavailable, clipped
from bot.text import decode

_TOKEN_FILE_SECONDS = 60  # A token's file is read again after this long, because the kubelet rotates it.
_OIDC_MARGIN_SECONDS = 10  # An ID token is renewed this long before it expires.
_OIDC_TIMEOUT_SECONDS = 30


@dataclass(frozen=True, repr=False)
class Credentials:
    authorization: str = ""  # The header's value.
    certificate: bytes = b""  # A client certificate and its key, as PEM.
    expires: float = inf


def log_in(context: KubeContext) -> Credentials:
    """Raises a Failure rather than go on anonymously."""
    user, folder = context.user, context.user_file.parent
    certificate = b""
    if user.client_certificate_data or user.client_certificate:
        certificate = user.client_certificate_data or read_named_file(folder / user.client_certificate)
        certificate += b"\n" + (user.client_key_data or read_named_file(folder / user.client_key))

    if user.token_file:
        token = decode(read_named_file(folder / user.token_file))
        return Credentials(_bearer(token), certificate, time.time() + _TOKEN_FILE_SECONDS)
    if user.token:
        return Credentials(_bearer(user.token), certificate)
    if user.username:
        return Credentials(_basic(user.username, user.password), certificate)
    if user.auth_provider:
        if user.auth_provider.name != "oidc":
            name = clipped(user.auth_provider.name)
            raise BadInput(f"kubectl no longer has the auth provider “{name}”. Use your provider's login plugin.")
        token = user.auth_provider.config.get("id-token", "")
        if _renew_at(token) <= time.time():
            token = _renew_oidc_token(context)
        return Credentials(_bearer(token), certificate, _renew_at(token))
    if user.plugin and not certificate:
        return _run_plugin(user.plugin, context)
    return Credentials(certificate=certificate)


def impersonation_headers(user: UserEntry) -> urllib3.HTTPHeaderDict:
    headers = urllib3.HTTPHeaderDict()
    if user.as_user:
        headers["Impersonate-User"] = user.as_user
    if user.as_uid:
        headers["Impersonate-Uid"] = user.as_uid
    for group in user.as_groups:
        headers.add("Impersonate-Group", group)
    for key, values in user.as_user_extra.items():
        for value in values:
            headers.add(f"Impersonate-Extra-{quote(key, safe='')}", value)
    return headers


def _bearer(token: str) -> str:
    return f"Bearer {token.strip()}"


def _basic(name: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()


# Login plugins


class _PluginStatus(msgspec.Struct, rename="camel"):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None


class _PluginOutput(msgspec.Struct):
    status: _PluginStatus


def _run_plugin(plugin: LoginPlugin, context: KubeContext) -> Credentials:
    """The plugin shares our standard error and our terminal, so that it can prompt."""
    subject = f"Nothing was scanned: the login plugin {plugin.command}"
    is_interactive = plugin.interactive_mode != "Never" and sys.stdin is not None and sys.stdin.isatty()
    if plugin.interactive_mode == "Always" and not is_interactive:
        raise Unavailable(f"{subject} needs a terminal.")
    spec: dict[str, Any] = {"interactive": is_interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(context.cluster)
    request = {"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}
    environment = os.environ | {variable.name: variable.value for variable in plugin.env}
    environment["KUBERNETES_EXEC_INFO"] = msgspec.json.encode(request).decode()
    # A bare name is looked up in PATH.
    command = context.user_file.parent / plugin.command if os.sep in plugin.command else plugin.command
    stdin = None if is_interactive else subprocess.DEVNULL
    try:
        done = subprocess.run([command, *plugin.args], env=environment, stdin=stdin, stdout=subprocess.PIPE, check=True)
        status = msgspec.json.decode(done.stdout, type=_PluginOutput).status
    except OSError as error:
        raise Unavailable(f"{subject} cannot be run ({error.strerror}). {plugin.install_hint}".strip()) from None
    except subprocess.CalledProcessError as error:
        raise Unavailable(f"{subject} failed with exit status {error.returncode}.") from None
    except (msgspec.DecodeError, UnicodeError):
        raise Unavailable(f"{subject} did not print an ExecCredential.") from None

    has_certificate = status.client_certificate_data and status.client_key_data
    if not (status.token or has_certificate):
        raise Unavailable(f"{subject} gave neither a token nor a certificate with its key.")
    return Credentials(
        _bearer(status.token) if status.token else "",
        f"{status.client_certificate_data}\n{status.client_key_data}".encode() if has_certificate else b"",
        status.expiration_timestamp.timestamp() if status.expiration_timestamp else inf,
    )


def _cluster_info(cluster: ClusterEntry) -> dict[str, Any]:
    info: dict[str, Any] = msgspec.to_builtins(cluster)
    info.pop("certificate-authority", None)
    for extension in info.pop("extensions", ()):
        if extension.get("name") == "client.authentication.k8s.io/exec":
            info["config"] = extension.get("extension")
    return info


# OIDC


def _renew_at(id_token: str) -> float:
    """The time at which an ID token has to be renewed. One that cannot be read has to be renewed now."""
    try:
        claims = msgspec.json.decode(base64.urlsafe_b64decode(id_token.split(".")[1] + "=="))
        return float(claims["exp"]) - _OIDC_MARGIN_SECONDS
    except (ValueError, LookupError, TypeError, msgspec.DecodeError):
        return 0


def _renew_oidc_token(context: KubeContext) -> str:
    """A refresh token may work only once, so kubectl would be logged out if the new one were not saved."""
    try:
        file = context.user_file.open("r+b")
    except OSError as error:
        problem = f"a new one could not be saved in {context.user_file} ({error.strerror})"
        raise Unavailable(f"Nothing was scanned: the OIDC token has expired, and {problem}.") from None
    with file:
        fcntl.flock(file, fcntl.LOCK_EX)
        tree = parse_kubeconfig(file.read())
        user = next(entry["user"] for entry in tree["users"] if str(entry.get("name")) == context.user_name)
        config = user["auth-provider"].get("config") or {}
        if _renew_at(config.get("id-token") or "") <= time.time():  # Another scan may have renewed it meanwhile.
            config |= _ask_issuer(config, context)
            file.seek(0)
            file.write(format_kubeconfig(tree))
            file.truncate()
        return str(config["id-token"])


def _ask_issuer(config: dict[str, str], context: KubeContext) -> dict[str, str]:
    """Spends the refresh token, and returns the new tokens under their kubeconfig keys."""
    subject = "Nothing was scanned: the OIDC token has expired, and"
    if not (config.get("refresh-token") and config.get("idp-issuer-url")):
        raise Unavailable(f"{subject} the kubeconfig has no refresh token or no issuer. Log in again.")
    client, secret = config.get("client-id") or "", config.get("client-secret") or ""
    grant = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"]}
    options: dict[str, Any] = {"timeout": _OIDC_TIMEOUT_SECONDS, "retries": False}
    try:
        authority = base64.b64decode(config.get("idp-certificate-authority-data") or "")
        if not authority and config.get("idp-certificate-authority"):
            authority = read_named_file(context.user_file.parent / config["idp-certificate-authority"])
        issuer = ClusterEntry(config["idp-issuer-url"].rstrip("/"), certificate_authority_data=authority)
        with connect(issuer) as pool:
            discovery = pool.request("GET", f"{issuer.server}/.well-known/openid-configuration", **options)
            endpoint = discovery.json()["token_endpoint"]
            # Some issuers take the client's secret in a header, and others only in the form.
            options["encode_multipart"] = False
            headers = {"Authorization": _basic(quote_plus(client), quote_plus(secret))}
            reply = pool.request("POST", endpoint, fields=grant, headers=headers, **options)
            if reply.status != 200:
                grant |= {"client_id": client} | ({"client_secret": secret} if secret else {})
                reply = pool.request("POST", endpoint, fields=grant, **options)
        if reply.status != 200:
            raise Unavailable(f"{subject} the issuer refused to renew it (HTTP {reply.status}). Log in again.")
        tokens = reply.json()
        return {"id-token": tokens["id_token"], "refresh-token": tokens.get("refresh_token") or grant["refresh_token"]}
    except urllib3.exceptions.SSLError:
        raise Unavailable(f"{subject} the issuer's certificate is not trusted.") from None
    except (urllib3.exceptions.HTTPError, ValueError, LookupError, TypeError):
        raise Unavailable(f"{subject} the issuer gave no new one.") from None


# TLS and proxies


def connect(cluster: ClusterEntry, certificate: bytes = b"") -> urllib3.PoolManager:
    options: dict[str, Any] = {"ssl_context": _tls_context(cluster, certificate)}
    if cluster.insecure_skip_tls_verify:
        options["cert_reqs"] = ssl.CERT_NONE
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    if cluster.tls_server_name:
        options["server_hostname"] = cluster.tls_server_name
    address = cluster.proxy_url or proxy_from_environment(parse_url(cluster.server))
    if not address:
        return urllib3.PoolManager(**options)
    try:
        proxy = parse_url(address if "://" in address else f"http://{address}")
        name, _, password = map(unquote, (proxy.auth or "").partition(":"))
        proxy = proxy._replace(auth=None)
        if proxy.scheme in ("socks5", "socks5h"):  # With either, kubectl lets the proxy resolve the server's name.
            return SOCKSProxyManager(proxy._replace(scheme="socks5h").url, name or None, password or None, **options)
        headers = {"Proxy-Authorization": _basic(name, password)} if name else {}
        return urllib3.ProxyManager(proxy.url, proxy_headers=headers, **options)
    except (ValueError, urllib3.exceptions.HTTPError):
        raise BadInput("The proxy cannot be used. Give an http://, https:// or socks5:// address.") from None


def proxy_from_environment(server: Url) -> str:
    """HTTPS_PROXY or HTTP_PROXY, unless the server is on loopback or NO_PROXY has its name or its network."""
    proxies = getproxies_environment()
    exceptions = proxies.get("no", "").replace("*.", ".")
    if server.host == "localhost" or proxy_bypass_environment(server.netloc or "", {"no": exceptions}):
        return ""
    for network in ("127.0.0.0/8", "::1", *exceptions.split(",")):
        with suppress(ValueError):  # The server or the exception is a name.
            if ip_address((server.host or "").strip("[]")) in ip_network(network.strip(), strict=False):
                return ""
    return proxies.get(server.scheme or "", "")


def _tls_context(cluster: ClusterEntry, certificate: bytes) -> ssl.SSLContext:
    # `ssl.create_default_context` is stricter than kubectl from Python 3.13 on, and refuses older clusters.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # The kubeconfig's authority may be an intermediate one.
    try:
        if cluster.insecure_skip_tls_verify:
            tls.check_hostname = False
            tls.verify_mode = ssl.CERT_NONE
        elif cluster.certificate_authority_data:
            tls.load_verify_locations(
                cadata=decode(cluster.certificate_authority_data).encode("ascii", "ignore").decode()
            )
        else:
            tls.load_default_certs()
        if certificate:
            with tempfile.NamedTemporaryFile(buffering=0) as file:  # `ssl` reads a key only from a file.
                file.write(certificate)
                tls.load_cert_chain(file.name, password="")
    except (ssl.SSLError, ValueError):
        raise BadInput("A certificate or a key for logging in is not valid PEM, or they do not match.") from None
    return tls
