"""The HTTP routes. All but Slack's own are served in Socket Mode too."""

import asyncio
import logging
from functools import partial

from aiohttp import web
from aiohttp.http import HttpProcessingError
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp

from bot.commands.connect import hashed
from bot.commands.receive import OlderScan, OtherCluster, TokenEnded, receive
from bot.commands.runtime import Runtime
from bot.errors import BadInput, Unavailable
from bot.model.chosen import ChosenVersion
from bot.model.inventory import MAX_BYTES, parse_inventory
from bot.store import inventories
from bot.store.connection import StoreError, describe
from handlers.metrics import CONTENT_TYPE, scrape
from handlers.slack.oauth import oauth_routes
from handlers.slack.socket import SlackSocket

log = logging.getLogger(__name__)

_BODY_TIMEOUT = 30  # Seconds.
_WRONG_TOKEN = "That is not the token of a connected cluster."


def build_routes(runtime: Runtime, bolt: AsyncApp, socket: SlackSocket | None) -> web.Application:
    """With a `socket`, Slack sends nothing over HTTP."""

    async def events(request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            return web.Response(status=400, text="not a request from Slack\n")
        return await to_aiohttp_response(await bolt.async_dispatch(parsed))

    async def healthz(_: web.Request) -> web.Response:
        if socket and await socket.is_dead():
            return web.Response(status=503, text="the socket to Slack has been down for minutes\n")
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        problem = await _why_not_ready(runtime, socket)
        return web.Response(status=503 if problem else 200, text=f"{problem or 'ready'}\n")

    async def metrics(_: web.Request) -> web.Response:
        ready = await _why_not_ready(runtime, socket) is None
        return web.Response(body=await scrape(runtime, ready), headers={"Content-Type": CONTENT_TYPE})

    app = web.Application()
    app.add_routes([web.post("/inventory", partial(_take_inventory, runtime, asyncio.Lock()))])
    app.add_routes([web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", metrics)])
    app.add_routes(oauth_routes(runtime))
    if socket is None:
        app.add_routes([web.post("/slack/events", events)])
    return app


async def _why_not_ready(runtime: Runtime, socket: SlackSocket | None) -> str | None:
    # Redis is no condition: searches go on without it, and other commands explain themselves.
    if runtime.stopping.is_set():
        return "stopping"
    if runtime.loader.snapshot is None:
        return "no catalog is loaded yet"
    if socket and not await socket.is_connected():
        return "the socket to Slack is not connected"
    return None


async def _take_inventory(runtime: Runtime, turn: asyncio.Lock, request: web.Request) -> web.Response:
    """POST /inventory, where clusters report. `turn` is shared by all requests."""
    try:
        return _reply(200, await _store_inventory(runtime, turn, request))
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


async def _store_inventory(runtime: Runtime, turn: asyncio.Lock, request: web.Request) -> str:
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
