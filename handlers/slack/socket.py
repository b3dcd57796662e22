"""Socket Mode: a connection to Slack that mends itself, and says when it cannot."""

import asyncio
import logging
import time

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode.aiohttp import SocketModeClient

log = logging.getLogger(__name__)

_ATTEMPT_SECONDS = 10
_DEAD_AFTER_SECONDS = 120  # Slack replaces each connection every few hours, which takes a second or two.


class SlackSocket(SocketModeClient):
    """The SDK's own client retries one address for ever, though addresses expire, and its handshake may hang."""

    def __init__(self, app: AsyncApp, app_token: str) -> None:
        super().__init__(app_token, app.logger, app.client, ping_interval=_ATTEMPT_SECONDS)
        self._last_connected = time.monotonic()

    async def connect(self) -> None:
        while not self.closed:
            try:
                # When the SDK reconnects, it has just asked for an address.
                self.wss_uri = self.wss_uri or await self.issue_new_wss_url()
                # After a failure the SDK waits for one `ping_interval`, so this ends before it tries the address again.
                async with asyncio.timeout(self.ping_interval):
                    await super().connect()  # type: ignore[no-untyped-call]
                return
            except TimeoutError:
                log.warning("The socket to Slack did not connect; trying a new address")
            except (SlackApiError, aiohttp.ClientError, OSError) as error:
                log.warning("Slack gave no address for its socket (%s); trying again", type(error).__name__)
                await asyncio.sleep(self.ping_interval)
            self.wss_uri = None

    async def is_connected(self) -> bool:
        """The SDK asks this after each ping, which keeps the time of the last connection current."""
        connected = await super().is_connected()
        if connected:
            self._last_connected = time.monotonic()
        return connected

    async def is_dead(self) -> bool:
        """Whether it has been down for so long that a restart is worth trying."""
        return not await self.is_connected() and time.monotonic() - self._last_connected > _DEAD_AFTER_SECONDS


class SocketHandler(AsyncSocketModeHandler):
    """Bolt's handler, on our client."""

    client: SlackSocket

    def __init__(self, app: AsyncApp, app_token: str) -> None:
        self.app = app
        self.app_token = app_token
        self.client = SlackSocket(app, app_token)
        self.client.socket_mode_request_listeners.append(self.handle)  # type: ignore[arg-type]
