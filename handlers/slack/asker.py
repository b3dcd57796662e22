"""Who is asking: through which installation, from which workspace, and whether from another organisation."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace
from slack_bolt.async_app import AsyncBoltContext
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.authorization.async_authorize import AsyncAuthorize

from bot.commands.runtime import Runtime
from bot.model.installation import Installation
from bot.slack.outsiders import is_outsider
from bot.slack.workspaces import ManyWorkspaces
from bot.store import installations, subscriptions, watches
from bot.store.connection import Store, StoreError


async def from_outside(runtime: Runtime, bolt: AsyncBoltContext, body: Mapping[str, Any]) -> bool:
    """Slack offers an app's slash command only where it is installed, but anyone can mention it or press a button."""
    event, user = body.get("event", {}), body.get("user")
    home = user.get("team_id") if isinstance(user, dict) else event.get("user_team") or event.get("team")
    if home is None and not body.get("is_ext_shared_channel"):  # A message with a file names no workspace.
        return False
    installation: Installation = bolt["installation"]
    if not installation.id:  # Slack has not yet said who the bot is.
        installation = replace(installation, id=bolt.team_id or "", enterprise=bolt.enterprise_id)
    if installation.is_org_wide and home:
        with suppress(StoreError):
            if (theirs := await runtime.workspaces.find(home)) and theirs.id == installation.id:
                return False
    slack = await runtime.workspaces.client(installation.id)
    return await is_outsider(slack, installation, bolt.user_id or "", home)


async def workspace_of(runtime: Runtime, bolt: AsyncBoltContext, body: Mapping[str, Any], channel: str) -> str:
    """Under which a channel's data is kept. Never call it for an outsider, whose own workspace Slack may name."""
    org, workspaces = bolt.enterprise_id, runtime.workspaces
    if not (org and bolt.is_enterprise_install and isinstance(workspaces, ManyWorkspaces)):
        return bolt.team_id or org or ""
    # An organisation's requests name the person's workspace, which need not be the same for all in a channel.
    # In a channel shared outside, an event's `team_id` may be the other side's.
    named = None if body.get("is_ext_shared_channel") else bolt.team_id or body.get("team_id")
    team: str = body.get("context_team_id") or named or org
    with suppress(StoreError):
        if team != org and await workspaces.find(team) is None:
            await workspaces.cover(org, [team])
        if channel:
            return await _workspace_with_data(runtime.store, org, channel, team)
    return team


async def _workspace_with_data(store: Store, org: str, channel: str, team: str) -> str:
    """A channel may have data from before its organisation installed the app, or from an import."""
    if pinned := await installations.pinned(store, org, channel):
        return pinned
    ours = {org} | {each for each, owner in (await installations.organisations(store)).items() if owner == org}
    holders = [each for each, name in await subscriptions.channels(store) if name == channel and each in ours]
    for each in sorted(ours.intersection(await watches.teams(store))):
        if (await watches.load(store, each, channel)).fleet.watches:
            holders.append(each)
    return await installations.pin_channel(store, org, channel, team if team in holders else next(iter(holders), team))


class Authorize(AsyncAuthorize):
    """Bolt's own would call `auth.test` within each request's three seconds."""

    def __init__(self, runtime: Runtime) -> None:
        self._workspaces = runtime.workspaces

    async def __call__(self, *, context: AsyncBoltContext, **_: Any) -> AuthorizeResult | None:
        installation = None
        with suppress(StoreError):
            installation = await self._workspaces.find(installer_of(context))
        if installation is None:
            return None
        context["installation"] = installation
        return AuthorizeResult(
            enterprise_id=context.enterprise_id,
            team_id=context.team_id,
            bot_token=installation.token,
            bot_id=installation.bot_id,
            bot_user_id=installation.bot_user,
        )


def installer_of(bolt: AsyncBoltContext) -> str:
    """The id of the workspace or organisation whose installation Slack says that the request is for."""
    return (bolt.enterprise_id if bolt.is_enterprise_install else bolt.team_id) or bolt.enterprise_id or ""
