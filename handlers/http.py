"""The HTTP routes."""

import asyncio
from functools import partial

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp

from bot.commands.runtime import Runtime
from handlers.inventory import take_inventory
from handlers.metrics import CONTENT_TYPE, scrape
from handlers.slack.oauth import oauth_routes
from handlers.slack.socket import SlackSocket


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
    app.add_routes([web.post("/inventory", partial(take_inventory, runtime, asyncio.Lock()))])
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
