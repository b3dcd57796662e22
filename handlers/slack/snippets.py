"""The files attached to a message, and downloading them from Slack."""

import asyncio
import ssl
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache

import httpx
from slack_sdk.web.async_client import AsyncWebClient

from bot.check.readers.files import File
from bot.commands.check_dialog import Snippet
from bot.errors import BadInput, Unavailable
from bot.render.slack import Json
from bot.sync.subprocesses import TOO_BUSY

_SNIPPET_MIB = 4  # Slack's own snippets end at 1 MB; an uploaded file may be larger.
_MOST_SNIPPETS = 10  # Slack's limit for one message.
_DOWNLOAD_SECONDS = 20
_MOST_REDIRECTS = 5
_SLACK_DOMAINS = (".slack.com", ".slack-gov.com")

_bytes_held: Counter[object] = Counter()  # By check. All together may hold as much as the largest message.


def snippets_of(message: Json) -> tuple[Snippet, ...]:
    files = [
        file
        for file in message.get("files") or ()
        if file.get("url_private") and not file.get("mimetype", "").startswith(("image/", "video/", "audio/"))
    ]
    return tuple(Snippet((file.get("name") or "snippet")[:60], file["url_private"]) for file in files[:_MOST_SNIPPETS])


@asynccontextmanager
async def downloaded(snippets: Sequence[Snippet], slack: AsyncWebClient) -> AsyncIterator[list[File]]:
    """The files count against the limit for all users from their first byte until the block ends."""
    check = object()
    try:
        yield [File(snippet.name, await _download(snippet, slack, check)) for snippet in snippets]
    finally:
        del _bytes_held[check]


async def _download(snippet: Snippet, slack: AsyncWebClient, check: object) -> bytes:
    """Each request carries the bot's token, so it goes to Slack alone. Enterprise Grid redirects between its hosts."""
    url = httpx.URL(snippet.url)
    if not _is_at_slack(url, slack):
        raise BadInput(f"{snippet.name} is not stored in Slack, so it was not checked. Post it as a snippet.")
    headers = {"Authorization": f"Bearer {slack.token}"}
    try:
        async with asyncio.timeout(_DOWNLOAD_SECONDS), httpx.AsyncClient(timeout=None, verify=_tls()) as client:
            for _ in range(_MOST_REDIRECTS + 1):
                async with client.stream("GET", url, headers=headers, follow_redirects=False) as response:
                    if response.next_request is None:
                        return await _read(snippet, response, check)
                    url = response.next_request.url
                if not _is_at_slack(url, slack):
                    raise Unavailable(f"Slack sent the bot outside Slack for {snippet.name}, so it was not checked.")
            raise httpx.TooManyRedirects("Slack keeps redirecting.")
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
        raise Unavailable(f"{snippet.name} could not be fetched from Slack, so it was not checked.") from None


def _is_at_slack(url: httpx.URL, slack: AsyncWebClient) -> bool:
    api = httpx.URL(slack.base_url)  # SLACK_API_URL may name a proxy.
    if (url.scheme, url.netloc) == (api.scheme, api.netloc):
        return True
    return url.scheme == "https" and url.host.endswith(_SLACK_DOMAINS)


async def _read(snippet: Snippet, response: httpx.Response, check: object) -> bytes:
    if response.status_code == 429 or response.is_server_error:
        response.raise_for_status()
    is_sign_in_page = response.headers.get("content-type", "").startswith("text/html")
    if response.status_code != 200 or is_sign_in_page:
        raise Unavailable(
            f"Slack did not let the bot read {snippet.name}, so it was not checked. The bot must be in the "
            "channel and have the scope files:read. Or paste the text into /k8snotes check."
        )
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > _SNIPPET_MIB * 2**20:
            raise BadInput(f"{snippet.name} is over {_SNIPPET_MIB} MiB. Use k8snotes check in a terminal.")
        _bytes_held[check] += len(chunk)
        if _bytes_held.total() > _MOST_SNIPPETS * _SNIPPET_MIB * 2**20:
            raise Unavailable(TOO_BUSY)
    return bytes(content)


@cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates for each download would hold up everyone's acks."""
    return httpx.create_ssl_context()
