"""Fetches upstream's files from their live addresses, a web mirror or a folder."""

import asyncio
import io
import logging
import os
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import formatdate, parsedate_to_datetime
from pathlib import Path
from typing import Protocol

import httpx

from bot.errors import BadInput, Unavailable
from bot.model.layout import minor_of
from bot.model.source import SourceState
from bot.sources.mirror_folder import is_checkout, mirror_folder
from bot.sources.polling import Wanted
from bot.sources.table import CHANGELOGS, SIZE_CAP, find_file, live_address

log = logging.getLogger(__name__)

_GITHUB_HOSTS = frozenset({"github.com", "api.github.com", "raw.githubusercontent.com"})

_CONCURRENCY = 4
_BACKOFF = (0.5, 2.0)  # The seconds to wait before each retry. The times below are in seconds too.
_LONGEST_WAIT = 30  # A longer `Retry-After` is kept for a later sync.
_LONGEST_RETRY_AFTER = 86_400
_FILE_DEADLINE = 120
_RATE_LIMIT_WAIT = 60  # The least to wait when GitHub says that no requests are left.
_FAILURES_IN_A_ROW = 8  # After these, the rest of that folder waits for the next sync.


def is_github(address: httpx.URL | str) -> bool:
    url = httpx.URL(address)
    return url.scheme == "https" and url.host in _GITHUB_HOSTS and url.port is None


class TokenHolder:
    """Adds the token to requests for GitHub. httpx drops it at a redirect to any other origin."""

    def __init__(self, token: str | None) -> None:
        self._token = (token or "").strip()
        self._accepted = False
        if not (self._token.isascii() and self._token.isprintable()):
            raise BadInput("GITHUB_TOKEN is not valid: it holds a character that no token has.")

    @asynccontextmanager
    async def stream(
        self, client: httpx.AsyncClient, url: httpx.URL, headers: dict[str, str]
    ) -> AsyncIterator[httpx.Response]:
        """GitHub refuses a bad token even for a public file, with a 401 or a 404. That is retried without it."""
        maybe_refused = False
        if self._token and is_github(url) and not url.userinfo:
            async with client.stream("GET", url, headers=headers | {"Authorization": f"Bearer {self._token}"}) as reply:
                self._accepted |= reply.status_code in (200, 304)
                maybe_refused = reply.status_code in (401, 404) and not self._accepted
                if not maybe_refused:
                    yield reply
                    return
        async with client.stream("GET", url, headers=headers) as reply:
            if maybe_refused and self._token and reply.status_code in (200, 304):
                log.warning("GitHub refuses GITHUB_TOKEN, so this sync goes on without it.")
                self._token = ""
            yield reply


class FetchError(Unavailable):
    """Its message never holds the address, which may hold a password."""

    def __init__(self, reason: str, *, absent: bool = False, retry_at: datetime | None = None) -> None:
        super().__init__(reason)
        self.absent = absent
        self.retry_at = retry_at


@dataclass(frozen=True, slots=True)
class Fetched:
    content: bytes | None  # None if it has not changed.
    etag: str | None = None
    modified: str | None = None


class Origin(Protocol):
    """Where files come from: upstream itself, or a mirror."""

    live: bool  # Upstream itself, which limits anonymous requests.

    async def fetch(self, name: str, known: SourceState, indexed: str = "") -> Fetched: ...

    def names(self) -> list[str]:
        """The files that can be seen without a listing."""


async def fetch_wanted(origin: Origin, wanted: Wanted, known: SourceState) -> Fetched:
    try:
        return await origin.fetch(wanted.name, known, wanted.indexed)
    except FetchError as error:
        if not (error.absent and origin.live and wanted.otherwise):
            raise
    return await origin.fetch(wanted.name, known, wanted.otherwise)


@asynccontextmanager
async def open_origin(
    mirror: str | None,
    transport: httpx.AsyncBaseTransport | None = None,
    github_token: str | None = None,
    retry: bool = True,
) -> AsyncIterator[Origin]:
    if folder := mirror_folder(mirror):
        yield _Folder(folder)
        return
    try:
        base = httpx.URL(mirror.rstrip("/")) if mirror else None
    except httpx.InvalidURL:
        raise BadInput("K8SNOTES_MIRROR is not a valid address.") from None
    if base and not 0 <= (base.port or 0) <= 65535:
        raise BadInput("K8SNOTES_MIRROR is not a valid address: its port is out of range.")
    async with httpx.AsyncClient(
        transport=transport,
        timeout=httpx.Timeout(30, connect=5),
        follow_redirects=True,
        headers={"User-Agent": "k8snotes"},
    ) as client:
        yield _Web(client, base, TokenHolder(github_token), retry)


class _Folder:
    live = False

    def __init__(self, root: Path) -> None:
        self._root = root
        self._checkout = is_checkout(root)

    def names(self) -> list[str]:
        path = CHANGELOGS.checkout if self._checkout else CHANGELOGS.name
        minors = (minor_of(file.name) for file in self._root.glob(path.format(minor="*")))
        return [CHANGELOGS.name.format(minor=minor) for minor in minors if minor]

    async def fetch(self, name: str, known: SourceState, indexed: str = "") -> Fetched:
        return await asyncio.to_thread(self._read, name)

    def _read(self, name: str) -> Fetched:
        # A checkout's other files are left unread: nothing in them says which minor they describe.
        found, cap = find_file(name) if self._checkout else None, _cap(name)
        path = found.fill(found.source.checkout) if found else ""
        try:
            with (self._root / (path or name)).open("rb") as file:
                content, written = file.read(cap + 1), os.fstat(file.fileno()).st_mtime
        except (FileNotFoundError, NotADirectoryError):
            reason = "it is not in the mirror" if self._root.is_dir() else "the mirror's folder does not exist"
            raise FetchError(reason, absent=True) from None
        except OSError as error:
            raise FetchError(f"it cannot be read ({error.strerror})") from None
        if len(content) > cap:
            raise _too_large(cap)
        return Fetched(content, modified=formatdate(written, usegmt=True))


class _TemporaryFailure(Exception):
    def __init__(self, reason: str, *, whole_host: bool = False, wait: float | None = None) -> None:
        super().__init__(reason)
        self.whole_host = whole_host
        self.wait = wait


class _Web:
    def __init__(self, client: httpx.AsyncClient, base: httpx.URL | None, token: TokenHolder, retry: bool) -> None:
        self._backoff = _BACKOFF if retry else ()
        self.live = base is None
        self._client = client
        self._base = base
        self._token = token
        self._slots = asyncio.Semaphore(_CONCURRENCY)
        self._quiet_until: dict[str, float] = {}
        self._given_up: dict[str, FetchError] = {}  # So that a host that is down costs one wait, not one for each file.
        self._failures: Counter[str] = Counter()

    def names(self) -> list[str]:
        return []

    async def fetch(self, name: str, known: SourceState, indexed: str = "") -> Fetched:
        base = self._base
        url = base.copy_with(path=f"{base.path.rstrip('/')}/{name}") if base else httpx.URL(live_address(name, indexed))
        host, clock = url.host, asyncio.get_running_loop().time
        backoff, folder = list(self._backoff), name.partition("/")[0]
        async with self._slots:
            while not (error := self._given_up.get(host) or self._given_up.get(folder)):
                await asyncio.sleep(self._quiet_until.get(host, 0) - clock())
                try:
                    fetched = await self._get(url, known, _cap(name))
                    self._failures[folder] = 0
                    return fetched
                except _TemporaryFailure as failure:
                    if not backoff or (failure.wait or 0) > _LONGEST_WAIT:
                        raise self._give_up(host, folder, failure) from None
                    if failure.wait:
                        self._quiet_until[host] = clock() + failure.wait
                    await asyncio.sleep(backoff.pop(0))
        raise error

    def _give_up(self, host: str, folder: str, failure: _TemporaryFailure) -> FetchError:
        retry_at = datetime.now(UTC) + timedelta(seconds=failure.wait) if failure.wait else None
        error = FetchError(str(failure), retry_at=retry_at)
        self._failures[folder] += 1
        if failure.whole_host:
            self._given_up[host] = error
        elif self._failures[folder] >= _FAILURES_IN_A_ROW:
            self._given_up[folder] = FetchError(
                f"it was not asked for, since the files before it failed ({failure})", retry_at=retry_at
            )
        return error

    async def _get(self, url: httpx.URL, known: SourceState, cap: int) -> Fetched:
        conditions = {"If-None-Match": known.etag, "If-Modified-Since": None if known.etag else known.modified}
        headers = {name: value for name, value in conditions.items() if value and value.isascii()}
        try:
            async with asyncio.timeout(_FILE_DEADLINE), self._token.stream(self._client, url, headers) as response:
                if response.status_code == 304 and headers:
                    return Fetched(None, known.etag, known.modified)
                _check_status(response, self.live)
                content = io.BytesIO()
                async for chunk in response.aiter_bytes():
                    content.write(chunk)
                    if content.tell() > cap:
                        raise _too_large(cap)
                return Fetched(content.getvalue(), response.headers.get("ETag"), response.headers.get("Last-Modified"))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            raise _TemporaryFailure("its host cannot be reached", whole_host=True) from None
        except (httpx.TimeoutException, TimeoutError):
            raise _TemporaryFailure("it timed out") from None
        except httpx.TransportError:
            raise _TemporaryFailure("the connection broke off") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise FetchError(f"the reply cannot be used ({type(error).__name__})") from None


def _cap(name: str) -> int:
    file = find_file(name)
    return file.source.cap if file else SIZE_CAP


def _too_large(cap: int) -> FetchError:
    return FetchError(f"it is over the limit of {cap >> 20} MB")


def _check_status(response: httpx.Response, live: bool) -> None:
    status = response.status_code
    wait = _retry_after_seconds(response.headers.get("Retry-After", ""))
    if response.headers.get("X-RateLimit-Remaining") == "0" and not wait:  # GitHub's way, with a 403 or a 429.
        reset = response.headers.get("X-RateLimit-Reset", "")
        until_reset = int(reset) - time.time() if reset.isdecimal() and len(reset) < 12 else 0
        wait = min(max(until_reset, _RATE_LIMIT_WAIT), _LONGEST_RETRY_AFTER)
    if status in (408, 429) or status >= 500 or (status == 403 and wait):
        raise _TemporaryFailure(f"HTTP {status}", whole_host=status in (403, 429), wait=wait)
    if status != 200:
        # A mirror in an S3 bucket answers 403 for a file that it does not have.
        raise FetchError(f"HTTP {status}", absent=status in (404, 410) or (status == 403 and not live))


def _retry_after_seconds(retry_after: str) -> float | None:
    with suppress(ValueError, TypeError, OverflowError):
        if retry_after.isdecimal():
            return min(int(retry_after), _LONGEST_RETRY_AFTER)
        wait = parsedate_to_datetime(retry_after) - datetime.now(UTC)
        return min(max(wait.total_seconds(), 0), _LONGEST_RETRY_AFTER)
    return None
