"""Which workspace a command with `--channel` is about."""

from typing import TYPE_CHECKING

from bot.commands import channels
from bot.errors import BadInput
from bot.settings import Settings
from bot.store import installations
from bot.store import watches as stored
from bot.store.connection import Store

if TYPE_CHECKING:
    from slack_sdk.web.async_client import AsyncWebClient


async def watching_workspace(store: Store, channel: str) -> str | None:
    """Both sides of a Slack Connect channel may have installed the app."""
    teams = [team for team in await stored.teams(store) if (await stored.load(store, team, channel)).fleet.watches]
    if len(teams) > 1:
        raise BadInput(f"{' and '.join(teams)} each watch clusters in {channel}: give --team.")
    return next(iter(teams), None)


async def workspace_of(store: Store, settings: Settings, channel: str, given: str | None) -> str:
    """A pipeline needs no Slack token once the channel has a watch."""
    if given and settings.many_workspaces and await installations.find(store, given) is None:
        raise BadInput(
            f"The app is not installed in {given}, so nobody would be warned. `k8snotes doctor` lists where it is."
        )
    if team := given or await watching_workspace(store, channel):
        return team
    team = await _only_workspace(store, channel) if settings.many_workspaces else ""
    slack = await slack_client(store, settings, team)
    if slack is None:
        raise BadInput(
            f"{channel} has no watch yet, so its workspace is not known: set SLACK_BOT_TOKEN, or give --team."
        )
    team = team or str((await channels.ask(slack.auth_test()))["team_id"])
    await channels.check_access(slack, store, team, channel)
    return team


async def _only_workspace(store: Store, channel: str) -> str:
    """Guessing among several could show one workspace's cluster to another."""
    names = list(await installations.load_all(store))
    if len(names) != 1 or names[0].startswith("E"):  # An organisation's id starts with E, and it has many workspaces.
        raise BadInput(f"{channel} has no watch yet, so its workspace is not known: give --team.")
    return names[0]


async def slack_client(store: Store, settings: Settings, team: str) -> "AsyncWebClient | None":
    """With the workspace's token. None in a pipeline that has no Slack settings."""
    # The Slack SDK is slow to import, and most runs never get here.
    from bot.commands.runtime import web_client
    from bot.slack.workspaces import ManyWorkspaces

    if settings.many_workspaces:
        return await ManyWorkspaces(settings, store, web_client(settings)).client(team)
    return web_client(settings) if settings.slack_bot_token else None
