"""Events about channels, installations and the App Home tab. Slack may resend one, so each is safe to repeat."""

import logging
import re
import time
from datetime import UTC, datetime

from slack_bolt.async_app import AsyncApp, AsyncBoltContext

from bot.commands import channels
from bot.commands.home import publish_home
from bot.commands.running import run_command
from bot.commands.runtime import Runtime
from bot.commands.undo import remove_deleted_channel
from bot.commands.uninstalling import lose_workspaces, resume_reinstalled, uninstall
from bot.render.slack import Json
from bot.slack.workspaces import ManyWorkspaces
from bot.store import outbox
from handlers.slack.asker import installer_of, workspace_of
from handlers.slack.replies import context_of

log = logging.getLogger(__name__)


def register(app: AsyncApp, runtime: Runtime) -> None:
    _follow_channels(app, runtime)
    _follow_installations(app, runtime)

    @app.event("app_home_opened")
    async def home_opened(body: Json, event: Json, context: AsyncBoltContext) -> None:
        if event.get("tab", "home") != "home":
            return
        asked = await context_of(runtime, context, body)
        help_ = await run_command("help", asked)
        assert help_
        try:
            await publish_home(asked, help_)
        except channels.Refusal as refusal:
            log.warning("Slack refused the Home tab (%s)", refusal.error)


def _follow_channels(app: AsyncApp, runtime: Runtime) -> None:
    store = runtime.store

    async def place(context: AsyncBoltContext, body: Json) -> tuple[str, str]:
        channel = body["event"]["channel"]
        return await workspace_of(runtime, context, body, channel), channel

    @app.event(re.compile("^(channel|group)_left$"))
    async def removed(body: Json, context: AsyncBoltContext) -> None:
        await channels.pause(store, *await place(context, body), "not_in_channel")

    @app.event("member_joined_channel")
    async def joined(body: Json, event: Json, context: AsyncBoltContext) -> None:
        if event.get("user") == context.bot_user_id:
            await outbox.resume(store, *await place(context, body))

    @app.event("member_left_channel")
    async def left(body: Json, event: Json, context: AsyncBoltContext) -> None:
        if event.get("user") == context.bot_user_id:
            await channels.pause(store, *await place(context, body), "not_in_channel")

    @app.event(re.compile("^(channel|group)_deleted$"))
    async def deleted(body: Json, event: Json, context: AsyncBoltContext) -> None:
        if event.get("channel"):  # None would mean the whole workspace.
            team, channel = await place(context, body)
            await remove_deleted_channel(store, team, channel, datetime.now(UTC))
            log.info("Channel %s was deleted; `k8snotes undo --into` can bring back what it had", channel)

    @app.event("channel_id_changed")
    async def renumbered(body: Json, event: Json, context: AsyncBoltContext) -> None:
        old, new = event["old_channel_id"], event["new_channel_id"]
        team = await workspace_of(runtime, context, body, old)
        await workspace_of(runtime, context, {"context_team_id": team}, new)  # Keeps it under the same workspace.
        await channels.move(store, team, old, new)


def _follow_installations(app: AsyncApp, runtime: Runtime) -> None:
    store = runtime.store
    many = runtime.workspaces if isinstance(runtime.workspaces, ManyWorkspaces) else None

    async def lost_access(body: Json, context: AsyncBoltContext) -> None:
        name = installer_of(context) if many else context.team_id or installer_of(context)
        await uninstall(runtime.workspaces, store, name, body.get("event_time", time.time()))

    app.event("app_uninstalled")(lost_access)

    @app.event("tokens_revoked")
    async def revoked(body: Json, event: Json, context: AsyncBoltContext) -> None:
        if event.get("tokens", {}).get("bot"):  # The others are people's own tokens, which the bot does not use.
            await lost_access(body, context)

    @app.event("team_access_granted")
    async def granted(event: Json, context: AsyncBoltContext) -> None:
        if many and context.enterprise_id:
            await many.cover(context.enterprise_id, event["team_ids"])
            await resume_reinstalled(many, store)

    @app.event("team_access_revoked")
    async def lost(body: Json, event: Json, context: AsyncBoltContext) -> None:
        if many and context.enterprise_id:
            when = body.get("event_time", time.time())
            await lose_workspaces(many, store, context.enterprise_id, event["team_ids"], when)
