"""Starting and stopping the bot."""

import asyncio
import ctypes
import logging
import platform
import signal
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from aiohttp import web
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.commands.channels import REFUSED_TOKEN, Refusal, ask
from bot.commands.runtime import Runtime, WatchReader, web_client
from bot.errors import BadInput, Unavailable
from bot.settings import Settings
from bot.slack.sender import deliver
from bot.slack.workspaces import ManyWorkspaces, OneWorkspace
from bot.store.connection import StoreError, open_store
from bot.sync.loader import CatalogLoader
from handlers.http import build_routes
from handlers.jobs import run_jobs
from handlers.slack.app import Listeners, build_app
from handlers.slack.socket import SocketHandler

log = logging.getLogger(__name__)

_DRAIN = 22  # Seconds. Heroku and Kubernetes kill at 30.
_LAST_REFRESH = 5
_EVERY_ADDRESS = "::"
# The numbers of glibc's `mallopt` options.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


@asynccontextmanager
async def open_runtime(settings: Settings) -> AsyncIterator[Runtime]:
    if settings.slack_bot_token is None and not settings.many_workspaces:
        raise BadInput(
            "SLACK_BOT_TOKEN is not set: `k8snotes manifest` prints the Slack app that gives you one. "
            "To serve many workspaces, set both SLACK_CLIENT_ID and SLACK_CLIENT_SECRET instead."
        )
    if not (settings.slack_app_token or settings.slack_signing_secret):
        raise BadInput("Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP.")
    async with open_store(settings.data) as store:
        runtime = Runtime(
            settings, store, CatalogLoader(store, settings.data.data_dir), web_client(settings), WatchReader(store)
        )
        try:
            yield runtime
        finally:
            if isinstance(runtime.workspaces, ManyWorkspaces):
                await runtime.workspaces.finish(_LAST_REFRESH)


async def serve(settings: Settings) -> None:
    """Runs until SIGTERM or SIGINT, then finishes what is in flight."""
    async with open_runtime(settings) as runtime:
        with _stopped_by_signals(runtime.stopping):
            await _check_tokens(runtime)
            with suppress(StoreError):  # Redis may come up after us.
                await runtime.store.check_schema()
                if isinstance(runtime.workspaces, ManyWorkspaces):
                    await runtime.workspaces.reseal()
            if not runtime.stopping.is_set():
                await _run(runtime)


@contextmanager
def _stopped_by_signals(stopping: asyncio.Event) -> Iterator[None]:
    """Heroku may send SIGTERM twice, and asyncio's own handlers would let a late one kill the exiting process."""
    loop, numbers = asyncio.get_running_loop(), (signal.SIGTERM, signal.SIGINT)
    for number in numbers:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)


async def _check_tokens(runtime: Runtime) -> None:
    """A token that Slack refuses ends the start; Slack being out of reach does not."""
    if isinstance(runtime.workspaces, OneWorkspace):
        identity = await _confirmed("SLACK_BOT_TOKEN", runtime.slack.auth_test())
        if identity is None:
            return
        runtime.workspaces.introduce(identity)
    token = runtime.settings.slack_app_token
    if token and not runtime.stopping.is_set():
        await _confirmed("SLACK_APP_TOKEN", runtime.slack.apps_connections_open(app_token=token.get_secret_value()))


async def _confirmed(token_name: str, call: Awaitable[AsyncSlackResponse]) -> AsyncSlackResponse | None:
    try:
        return await ask(call)
    except Refusal as refusal:
        if refusal.error in REFUSED_TOKEN:
            mend = "copy it again from the app's settings"
            raise BadInput(f"Slack refuses {token_name} ({refusal.error}): {mend}.") from None
        log.warning("Slack did not confirm %s (%s); going on", token_name, refusal.error)
        return None


async def _run(runtime: Runtime) -> None:
    settings, listeners = runtime.settings, Listeners()
    bolt = build_app(runtime, listeners)
    token = settings.slack_app_token
    socket = SocketHandler(bolt, token.get_secret_value()) if token else None
    routes = build_routes(runtime, bolt, socket.client if socket else None)
    runner = web.AppRunner(routes, access_log=None, shutdown_timeout=4)
    await runner.setup()
    try:
        await _listen(runner, settings)
        workers = [
            asyncio.create_task(run_jobs(runtime)),
            asyncio.create_task(deliver(runtime.store, runtime.slack, runtime.stopping, runtime.workspaces)),
        ]
        connecting = asyncio.create_task(socket.client.connect()) if socket else None
        log.info("Serving on port %d, with %s", settings.port, "Socket Mode" if socket else "signed HTTP")
        # A worker only ends by itself when the process is stopping, or by a fault, which must stop it too.
        await asyncio.wait(workers, return_when=asyncio.FIRST_COMPLETED)
        runtime.stopping.set()
        log.info("Stopping")
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN):
                if connecting:
                    connecting.cancel()
                await runner.cleanup()
                with suppress(TimeoutError):
                    await asyncio.wait_for(listeners.ended(), 4)  # Acks go out on the socket, so it closes after them.
                if socket:
                    await asyncio.sleep(0.05)
                    await socket.client.disconnect()  # type: ignore[no-untyped-call]
                await asyncio.gather(listeners.ended(), asyncio.wait(workers))
        for worker in workers:
            if worker.done():
                worker.result()
            worker.cancel()
        await asyncio.wait(workers, timeout=1)
    finally:
        if socket:
            await socket.close_async()  # type: ignore[no-untyped-call]


async def _listen(runner: web.AppRunner, settings: Settings) -> None:
    # With no host, asyncio listens on IPv4 and on IPv6, or on whichever the machine has. "::" would be IPv6 alone.
    host = None if settings.host == _EVERY_ADDRESS else settings.host
    try:
        await web.TCPSite(runner, host, settings.port, backlog=1024).start()
    except OSError as error:
        reason = str(error.strerror).rpartition(": ")[2]
        raise Unavailable(
            f"Cannot listen on {host or '*'}:{settings.port} ({reason}): set PORT or K8SNOTES_HOST."
        ) from None


def give_back_large_blocks() -> None:
    """Frees the buffers of past syncs. By default glibc soon moves large blocks to its heap, which seldom shrinks."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        # Both are above the 256 KiB that asyncio allocates for each read of a socket.
        mallopt(_M_MMAP_THRESHOLD, 300 << 10)
        mallopt(_M_TRIM_THRESHOLD, 1 << 20)
        mallopt(_M_ARENA_MAX, 1)  # Or each thread that loads a catalog keeps a heap of its own.
