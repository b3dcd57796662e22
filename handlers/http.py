"""The HTTP routes."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from msgspec import json
from slack_bolt import BoltResponse
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltRequest

from bot.commands.runtime import Runtime
from handlers.inventory import take_inventory
from handlers.metrics import CONTENT_TYPE, scrape
from handlers.slack.oauth import oauth_routes


def build_routes(runtime: Runtime, bolt: AsyncApp, connected: Callable[[], Awaitable[bool]] | None) -> web.Application:
    """`connected` tells of the socket in Socket Mode, where Slack sends nothing over HTTP."""

    async def events(request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, TypeError, AttributeError, KeyError, LookupError, RecursionError):
            return web.Response(status=400, text="not a request from Slack\n")
        return await to_aiohttp_response(await _dispatch(bolt, parsed))

    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        obstacle = await _obstacle(runtime, connected)
        return web.Response(status=503 if obstacle else 200, text=f"{obstacle or 'ready'}\n")

    async def metrics(_: web.Request) -> web.Response:
        ready = await _obstacle(runtime, connected) is None
        return web.Response(body=await scrape(runtime, ready), headers={"Content-Type": CONTENT_TYPE})

    async def inventory(request: web.Request) -> web.Response:
        return await take_inventory(runtime, request)

    app = web.Application()
    app.add_routes([web.post("/inventory", inventory)])
    app.add_routes([web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", metrics)])
    app.add_routes(oauth_routes(runtime))
    if connected is None:
        app.add_routes([web.post("/slack/events", events)])
    return app


class _Ack(AsyncAck):
    def __init__(self) -> None:
        self.response = None
        self.given: asyncio.Future[BoltResponse] = asyncio.Future()

    async def __call__(self, *args: Any, **options: Any) -> BoltResponse:
        if args and isinstance(args[0], dict) and "blocks" in args[0]:  # Bolt's encoder takes ten times as long.
            response = self.response = BoltResponse(status=200, body=json.encode(args[0]).decode())
        else:
            response = await super().__call__(*args, **options)
        if not self.given.done():
            self.given.set_result(response)
        return response


async def _dispatch(bolt: AsyncApp, request: AsyncBoltRequest) -> BoltResponse:
    """Ends with the ack. Bolt itself only looks for one every 10 ms, which is several times what a search takes."""
    request.context["ack"] = ack = _Ack()
    dispatching = asyncio.create_task(bolt.async_dispatch(request))
    await asyncio.wait((ack.given, dispatching), return_when=asyncio.FIRST_COMPLETED)
    return (dispatching if dispatching.done() else ack.given).result()


async def _obstacle(runtime: Runtime, connected: Callable[[], Awaitable[bool]] | None) -> str | None:
    # Redis is no condition: searches go on without it, and other commands explain themselves.
    if runtime.stopping.is_set():
        return "stopping"
    if runtime.loader.snapshot is None:
        return "no catalog is loaded yet"
    if connected and not await connected():
        return "the socket to Slack is not connected"
    return None
