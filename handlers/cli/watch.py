"""`k8snotes watches`, `watch`, `unwatch` and `undo`, for scripts and deploy pipelines."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from bot.commands import channels
from bot.commands import watches as commands
from bot.commands.undo import undo as bring_back
from bot.errors import BadInput
from bot.model.chosen import ChosenVersion
from bot.model.subscription import Group
from bot.notifications.watches import parse_watch
from bot.render.answer import notice
from bot.render.watches import watch_json
from bot.settings import load_settings
from bot.store import removals
from handlers.cli.options import Channel, Team, channel_option
from handlers.cli.session import AsJson, checked_store, context_from, print_answer, print_either, run_lookup, warn
from handlers.cli.workspace import slack_client, watching_workspace, workspace_of


def watches(
    channel: Channel,
    pattern: Annotated[str, typer.Argument(metavar="[NAME]", help="A cluster, or a pattern such as 'eks-*'.")] = "",
    team: Team = None,
    as_json: AsJson = False,
) -> None:
    """What a channel's clusters run, and which are ready to upgrade."""
    run_lookup(commands.WATCHES, pattern, as_json, channel=channel, team=team)


async def watch(
    words: Annotated[
        list[str], typer.Argument(metavar="NAME VERSION [on aks] [eol DATE]...", help="Such as: eu 1.34.2 us 1.34.4")
    ],
    channel: Channel,
    team: Team = None,
    as_json: AsJson = False,
) -> None:
    """Record what a channel's clusters run, so that it is warned about them."""
    request = parse_watch(" ".join(words))
    if not request.clusters:
        raise BadInput("Give a cluster's name and its version, as in: k8snotes watch prod 1.34.2 --channel C012AB3CD")
    if any(isinstance(group, Group) and not group.id for group in (request.page, request.ping)):
        raise BadInput("Here a user group goes by its id, as in: page S012AB3CD")
    settings = load_settings()
    async with checked_store(settings.data) as store:
        workspace = await workspace_of(store, settings, channel, team)
        if (request.page or request.ping) and (slack := await slack_client(store, settings, workspace)):
            request = await commands.with_known_groups(slack, request)
        named = await commands.record(store, workspace, channel, request, await context_from(store, settings.data))
    for assumed in commands.assumptions(request, named):
        warn(assumed)
    for each in named:
        print_either(notice(f"Watching {ChosenVersion.of(each)} in {channel}."), watch_json(each), as_json)


async def unwatch(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Clusters, or all.")],
    channel: Channel,
    team: Team = None,
) -> None:
    """End a channel's watches of those clusters."""
    now = datetime.now(UTC)
    async with checked_store(load_settings().data) as store:
        workspace = team or await watching_workspace(store, channel)
        if workspace is None:
            raise BadInput(f"No cluster is watched in {channel}.")
        ended, _ = await commands.unwatch(store, workspace, channel, None, [name.lower() for name in names], now)
    print_answer(notice(f"Stopped watching {', '.join(ended) or 'nothing'} in {channel}."))


async def undo(
    channel: Channel,
    team: Team = None,
    into: Annotated[
        str | None, channel_option("Move all that the channel has to this one, as after its deletion.")
    ] = None,
) -> None:
    """Bring back what a channel's last unwatch or unsubscribe removed, within seven days."""
    async with checked_store(load_settings().data) as store:
        teams = [owner for owner, name in await removals.places(store) if name == channel and team in (None, owner)]
        if not teams:
            raise BadInput(f"There is nothing to undo in {channel}.")
        if len(teams) > 1:
            raise BadInput(f"{' and '.join(teams)} each have something to undo in {channel}: give --team.")
        answer = await bring_back(store, teams[0], channel, user=None)
        if into:
            await channels.move(store, teams[0], channel, into)
    print_answer(answer)
