"""The App Home tab."""

import logging

from slack_bolt.async_app import AsyncApp, AsyncBoltContext

from bot.commands.channels import Refusal
from bot.commands.home import publish_home
from bot.commands.running import run_command
from bot.commands.runtime import Runtime
from bot.render.slack import Json
from handlers.slack.replies import context_of

log = logging.getLogger(__name__)


def register(app: AsyncApp, runtime: Runtime) -> None:
    @app.event("app_home_opened")
    async def opened(body: Json, event: Json, context: AsyncBoltContext) -> None:
        if event.get("tab", "home") != "home":
            return
        asked = await context_of(runtime, context, body)
        help_ = await run_command("help", asked)
        assert help_
        try:
            await publish_home(asked, help_)
        except Refusal as refusal:
            log.warning("Slack refused the Home tab (%s)", refusal.error)
