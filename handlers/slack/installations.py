"""What happens to an installation."""

import time

from slack_bolt.async_app import AsyncApp, AsyncBoltContext

from bot.commands.runtime import Runtime
from bot.commands.uninstalling import lose_workspaces, resume_reinstalled, uninstall
from bot.render.slack import Json
from bot.slack.workspaces import ManyWorkspaces
from handlers.slack.asker import installer_of


def register(app: AsyncApp, runtime: Runtime) -> None:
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
    async def lost(event: Json, context: AsyncBoltContext) -> None:
        if many and context.enterprise_id:
            await lose_workspaces(many, store, context.enterprise_id, event["team_ids"])
