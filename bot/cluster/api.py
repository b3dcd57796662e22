"""Reading from an API server."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TypeVar
from urllib.parse import urlencode

import msgspec
import urllib3

from bot import __version__
from bot.cluster.kubeconfig import load_kube_context
from bot.cluster.login import Credentials, connect, impersonation_headers, log_in
from bot.errors import BadInput

JSON = "application/json"
METADATA = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

_TIMEOUT = urllib3.Timeout(connect=10, read=75)  # The server itself gives a request a minute.
_RETRIES = urllib3.Retry(
    total=10, connect=1, read=1, other=0, redirect=False, status_forcelist=(429, 502, 503, 504),
    backoff_factor=0.25, backoff_max=4, raise_on_status=False,
)  # fmt: skip
_MAX_EXPIRIES = 5  # A list is given up once its continue token has expired this often.
_MAX_OUTAGES = 3  # After this many requests in a row get no answer, the rest of a scan fails at once.
_REASONS = {401: "the credentials were refused", 403: "forbidden", 404: "not served", 429: "the server is too busy"}
_CAUSES: dict[type, str] = {
    urllib3.exceptions.SSLError: "TLS failed",
    urllib3.exceptions.ProxyError: "the proxy failed",
}

_T = TypeVar("_T")


class NotRead(Exception):
    """Something could not be read. The reason is in our own words, because the server's may quote an object."""

    def __init__(self, reason: str, status: int = 0, body: bytes = b"") -> None:
        super().__init__(reason)
        self.status, self.body = status, body


class _ListMeta(msgspec.Struct):
    token: str = msgspec.field(default="", name="continue")


class _Page(msgspec.Struct):
    items: list[msgspec.Raw] | None = None  # Decoded one at a time, which keeps a scan's memory small.
    metadata: _ListMeta = msgspec.field(default_factory=_ListMeta)


class Api:
    """A logged-in client of the API server that kubectl would use. It can only GET."""

    def __init__(self, context: str | None = None) -> None:
        self._context = load_kube_context(context)
        try:
            server = urllib3.util.parse_url(self._context.cluster.server)
        except ValueError:
            server = urllib3.util.Url()
        if server.scheme not in ("http", "https") or not server.netloc:
            raise BadInput("The kubeconfig's server is not an address such as https://example.com:6443.")
        self.address = server.netloc
        self._url = server.url.rstrip("/")
        self._outages = 0
        # Like kubectl, it sends no credentials without TLS.
        self._credentials = log_in(self._context) if server.scheme == "https" else Credentials()
        self._pool = connect(self._context.cluster, self._credentials.certificate)

    def get(self, path: str, query: Mapping[str, object] | None = None, accept: str = JSON) -> bytes:
        if self._outages >= _MAX_OUTAGES:
            raise NotRead("no answer")
        if self._credentials.expires <= time.time():
            self._credentials = log_in(self._context)
            self._pool = connect(self._context.cluster, self._credentials.certificate)
        url = self._url + path + (f"?{urlencode(query)}" if query else "")
        headers = impersonation_headers(self._context.user)
        headers.update({"Accept": accept, "Accept-Encoding": "gzip", "User-Agent": f"k8snotes/{__version__}"})
        if self._credentials.authorization:
            headers["Authorization"] = self._credentials.authorization
        try:
            reply = self._pool.request("GET", url, headers=headers, timeout=_TIMEOUT, retries=_RETRIES, redirect=False)
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            self._outages += 1
            raise NotRead(_CAUSES.get(type(getattr(error, "reason", error)), "no answer")) from None
        self._outages = self._outages + 1 if reply.status in _RETRIES.status_forcelist else 0
        if reply.status != 200:
            raise NotRead(_REASONS.get(reply.status, f"HTTP {reply.status}"), reply.status, reply.data)
        return reply.data

    def items(self, path: str, query: Mapping[str, object], accept: str = JSON) -> Iterator[msgspec.Raw]:
        """A list, page by page. An object may come twice, if the list has to start again."""
        token, expiries = "", 0
        while True:
            try:
                page = decoded(self.get(path, {**query, "continue": token} if token else query, accept), _Page)
            except NotRead as error:
                expiries += 1
                if error.status != 410 or expiries > _MAX_EXPIRIES:  # 410 means that the token has expired.
                    raise
                token = ""
                with suppress(NotRead):  # The refusal may hold a token that goes on from a newer snapshot.
                    token = decoded(error.body, _Page).metadata.token
                continue
            yield from page.items or ()
            if not (token := page.metadata.token):
                return


def decoded(body: bytes | msgspec.Raw, kind: type[_T]) -> _T:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise NotRead("the answer was not understood") from None
