"""The HTTP routes."""

from collections.abc import Awaitable, Callable

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp

from bot.services.runtime import Runtime
from handlers.metrics import CONTENT_TYPE, scrape


def build_routes(runtime: Runtime, bolt: AsyncApp, connected: Callable[[], Awaitable[bool]] | None) -> web.Application:
    """`connected` tells of the socket in Socket Mode, where Slack sends nothing over HTTP."""

    async def events(request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, TypeError, AttributeError, KeyError, LookupError, RecursionError):
            return web.Response(status=400, text="not a request from Slack\n")
        return await to_aiohttp_response(await bolt.async_dispatch(parsed))

    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        obstacle = await _obstacle(runtime, connected)
        return web.Response(status=503 if obstacle else 200, text=f"{obstacle or 'ready'}\n")

    async def metrics(_: web.Request) -> web.Response:
        ready = await _obstacle(runtime, connected) is None
        return web.Response(body=await scrape(runtime, ready), headers={"Content-Type": CONTENT_TYPE})

    app = web.Application()
    app.add_routes([web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", metrics)])
    if connected is None:
        app.add_routes([web.post("/slack/events", events)])
    return app


async def _obstacle(runtime: Runtime, connected: Callable[[], Awaitable[bool]] | None) -> str | None:
    # Redis is no condition: searches go on without it, and other commands explain themselves.
    if runtime.stopping.is_set():
        return "stopping"
    if runtime.library.snapshot is None:
        return "no catalog is loaded yet"
    if connected and not await connected():
        return "the socket to Slack is not connected"
    return None
