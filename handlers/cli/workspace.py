"""`--channel` and `--team`: which workspace a command is about."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from bot.errors import BadInput
from bot.settings import Settings
from bot.store import installations
from bot.store import watches as stored
from bot.store.connection import Store

if TYPE_CHECKING:
    from slack_sdk.web.async_client import AsyncWebClient

    from bot.slack.workspaces import ManyWorkspaces

Channel = Annotated[str, typer.Option("--channel", metavar="ID", help="The Slack channel's id, such as C012AB3CD.")]
Team = Annotated[str | None, typer.Option("--team", metavar="ID", help="The workspace's id, if Slack cannot be asked.")]
OnlyTeam = Annotated[str | None, typer.Option("--team", metavar="ID", help="Only this workspace.")]


def check_ids(channel: str | None, team: str | None) -> None:
    if channel is not None and not re.fullmatch(r"[CGD][A-Z0-9]{1,30}", channel):
        raise BadInput("--channel takes a channel's id, such as C012AB3CD, which Slack shows in the channel's details.")
    if team is not None and not re.fullmatch(r"[TE][A-Z0-9]{1,30}", team):
        raise BadInput("--team takes a workspace's id, such as T012AB3CD.")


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
    if settings.slack_bot_token is None and not settings.many_workspaces:
        raise BadInput(
            f"{channel} has no watch yet, so its workspace is not known: set SLACK_BOT_TOKEN, or give --team."
        )
    from slack_sdk.web.async_client import AsyncWebClient

    from bot.commands import channels
    from bot.slack.workspaces import ManyWorkspaces

    token = settings.slack_bot_token
    slack = AsyncWebClient(token.get_secret_value() if token else None, settings.slack_api_url)
    if token is None:
        return await _only_workspace(ManyWorkspaces(settings, store, slack), store, channel)
    team = str((await channels.ask(slack.auth_test()))["team_id"])
    await channels.check_access(slack, store, team, channel)
    return team


async def slack_client(store: Store, settings: Settings, team: str) -> "AsyncWebClient | None":
    """With the workspace's token. None in a pipeline that has no Slack settings."""
    from slack_sdk.web.async_client import AsyncWebClient

    from bot.slack.workspaces import ManyWorkspaces

    token = settings.slack_bot_token
    slack = AsyncWebClient(token.get_secret_value() if token else None, settings.slack_api_url)
    if settings.many_workspaces:
        return await ManyWorkspaces(settings, store, slack).client(team)
    return slack if token else None


async def _only_workspace(workspaces: "ManyWorkspaces", store: Store, channel: str) -> str:
    """Guessing among several could show one workspace's cluster to another."""
    from bot.commands import channels

    found = list((await workspaces.everyone()).values())
    if len(found) != 1 or found[0] is None or found[0].is_org_wide:
        raise BadInput(f"{channel} has no watch yet, so its workspace is not known: give --team.")
    await channels.check_access(await workspaces.client(found[0].id), store, found[0].id, channel)
    return found[0].id
