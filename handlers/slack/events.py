"""What happens to channels. Each reaction is safe to repeat, as Slack may resend an event."""

import logging
import re
from datetime import UTC, datetime

from slack_bolt.async_app import AsyncApp, AsyncBoltContext

from bot.commands import channels
from bot.commands.runtime import Runtime
from bot.commands.undo import remove_deleted_channel
from bot.render.slack import Json
from bot.store import outbox
from handlers.slack.asker import workspace_of

log = logging.getLogger(__name__)


def register(app: AsyncApp, runtime: Runtime) -> None:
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
