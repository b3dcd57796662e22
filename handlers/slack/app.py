"""The Bolt app, with every listener."""

import asyncio
import logging
import os
from typing import Any

from slack_bolt.async_app import AsyncApp
from slack_bolt.listener.async_listener_start_handler import AsyncListenerStartHandler
from slack_sdk.web.async_client import AsyncWebClient

from bot.commands.runtime import Runtime
from handlers.slack import check, commands, conversation, events, subscriptions
from handlers.slack.asker import Authorize

log = logging.getLogger(__name__)

_NOT_INSTALLED = (
    "k8snotes has no token for this workspace, so nothing was checked. "
    "Its Redis may be away; if this lasts, install it again at its address /slack/install."
)
# Bolt tries listeners in order, and `commands` gets most of the requests.
_FEATURES = (commands, check, conversation, events, subscriptions)


class Listeners(AsyncListenerStartHandler):
    """Tracks the listeners that are running, so that a shutdown can wait for them."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    async def handle(self, request: object, response: object) -> None:
        if task := asyncio.current_task():
            self._running.add(task)
            task.add_done_callback(self._running.discard)

    async def ended(self) -> None:
        await asyncio.sleep(0)  # Bolt acknowledges an event before its listener has started.
        while self._running:
            await asyncio.wait(self._running)


def build_app(runtime: Runtime, listeners: Listeners) -> AsyncApp:
    # Bolt would take these as a wish for its own OAuth, with installations in files, or for one workspace.
    hidden = {name: os.environ.pop(name) for name in ("SLACK_CLIENT_ID", "SLACK_BOT_TOKEN") if name in os.environ}
    secret = runtime.settings.slack_signing_secret
    app = AsyncApp(
        name="k8snotes",
        client=AsyncWebClient(base_url=runtime.slack.base_url, timeout=runtime.slack.timeout, retry_handlers=[]),
        authorize=Authorize(runtime),  # type: ignore[arg-type]  # Bolt takes None, though its hints omit that.
        user_facing_authorize_error_message=_NOT_INSTALLED,
        signing_secret=secret.get_secret_value() if secret else "",
        request_verification_enabled=runtime.settings.slack_app_token is None,  # Nothing on a socket is signed.
        # These serve workflow steps and assistants, and would run for every request.
        attaching_function_token_enabled=False,
        attaching_conversation_kwargs_enabled=False,
        logger=logging.getLogger("slack_bolt"),
    )
    os.environ.update(hidden)
    app.listener_runner.listener_start_handler = listeners

    @app.error
    async def log_error(error: Exception) -> None:
        log.error("A listener failed", exc_info=error)

    for feature in _FEATURES:
        feature.register(app, runtime)
    return app
