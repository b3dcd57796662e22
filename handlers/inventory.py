"""POST /inventory, where clusters report. It is served in Socket Mode too."""

import asyncio
import logging

from aiohttp import web
from aiohttp.http import HttpProcessingError

from bot.commands.connect import hashed
from bot.commands.receive import OlderScan, OtherCluster, TokenEnded, receive
from bot.commands.runtime import Runtime
from bot.errors import BadInput, Unavailable
from bot.model.chosen import ChosenVersion
from bot.model.inventory import MAX_BYTES, parse_inventory
from bot.store import inventories
from bot.store.connection import StoreError, describe

log = logging.getLogger(__name__)

_BODY_TIMEOUT = 30  # Seconds.
_WRONG_TOKEN = "That is not the token of a connected cluster."


async def take_inventory(runtime: Runtime, turn: asyncio.Lock, request: web.Request) -> web.Response:
    """`turn` is shared by all requests."""
    try:
        return _reply(200, await _take(runtime, turn, request))
    except TokenEnded:
        return _reply(401, _WRONG_TOKEN, {"WWW-Authenticate": "Bearer"})
    except web.HTTPRequestEntityTooLarge:
        return _reply(413, f"An inventory may be {MAX_BYTES:,} bytes.")
    except OlderScan as error:  # Nothing is wrong with the sender, so it need not try again.
        return _reply(200, str(error))
    except OtherCluster as error:
        return _reply(409, str(error))
    except BadInput as error:
        return _reply(400, str(error))
    except Unavailable as error:
        return _reply(503, str(error), {"Retry-After": "60"})
    except StoreError as error:
        log.warning("%s", describe(error))
        return _reply(503, "Redis cannot be reached, so nothing was stored.", {"Retry-After": "60"})


async def _take(runtime: Runtime, turn: asyncio.Lock, request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    token_hash = hashed(token.strip())
    owner = await inventories.token_owner(runtime.store, token_hash) if scheme.lower() == "bearer" else None
    if owner is None:
        raise TokenEnded
    if (request.content_length or 0) > MAX_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_BYTES, request.content_length or 0)
    try:
        async with asyncio.timeout(_BODY_TIMEOUT):
            body = await request.clone(client_max_size=MAX_BYTES).read()
    except (TimeoutError, ConnectionError, web.RequestPayloadError, HttpProcessingError):
        raise BadInput("The body did not arrive whole.") from None
    # One at a time. Otherwise each write to a channel would make all its other clusters merge their inventories again,
    # in so many threads that Slack's commands would hardly get to run.
    async with turn:
        watch = await receive(runtime.store, owner, parse_inventory(body), runtime.public_context(), token_hash)
    return f"Stored the inventory of {ChosenVersion.of(watch)}."


def _reply(status: int, text: str, headers: dict[str, str] | None = None) -> web.Response:
    body = f"{text}\n".encode(errors="replace")
    return web.Response(status=status, body=body, headers=headers, content_type="text/plain", charset="utf-8")
