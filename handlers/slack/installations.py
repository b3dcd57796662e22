"""What happens to an installation."""

import logging
import time

from slack_bolt.async_app import AsyncApp, AsyncBoltContext

from bot.commands import channels
from bot.commands.runtime import Runtime
from bot.commands.uninstalling import lose_workspaces, uninstall
from bot.render.slack import Json
from bot.slack.workspaces import ManyWorkspaces
from handlers.slack.asker import installer_of

log = logging.getLogger(__name__)


def register(app: AsyncApp, runtime: Runtime) -> None:
    store = runtime.store
    many = runtime.workspaces if isinstance(runtime.workspaces, ManyWorkspaces) else None

    @app.event("app_uninstalled")
    async def uninstalled(body: Json, context: AsyncBoltContext) -> None:
        if many:
            await uninstall(many, store, installer_of(context), body.get("event_time", time.time()), keep_data=False)
        else:
            await channels.forget(store, context.team_id or installer_of(context))

    @app.event("tokens_revoked")
    async def revoked(body: Json, event: Json, context: AsyncBoltContext) -> None:
        if not event.get("tokens", {}).get("bot"):
            return
        name = installer_of(context)
        log.warning("The token of %s was revoked, which also takes the bot out of its channels", name)
        if many:
            await uninstall(many, store, name, body.get("event_time", time.time()), keep_data=True)

    @app.event("team_access_granted")
    async def granted(event: Json, context: AsyncBoltContext) -> None:
        if many and context.enterprise_id:
            await many.cover(context.enterprise_id, event["team_ids"])

    @app.event("team_access_revoked")
    async def lost(event: Json, context: AsyncBoltContext) -> None:
        if many and context.enterprise_id:
            await lose_workspaces(many, store, context.enterprise_id, event["team_ids"])
