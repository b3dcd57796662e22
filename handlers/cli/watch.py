"""`k8snotes watch`, `unwatch` and `undo`, for deploy pipelines."""

import asyncio
from datetime import UTC, datetime
from typing import Annotated

import typer

from bot.commands.context import Context
from bot.errors import BadInput
from bot.model.chosen import ChosenVersion
from bot.model.source import Freshness
from bot.model.subscription import Group
from bot.render.answer import Answer, notice
from bot.settings import load_settings
from handlers.cli.session import AsJson, checked_store, context_from, print_answer, print_json, warn
from handlers.cli.workspace import Channel, Team, check_ids, slack_client, watching_workspace, workspace_of


def watch(
    words: Annotated[
        list[str], typer.Argument(metavar="NAME VERSION [on aks] [eol DATE]...", help="Such as: eu 1.34.2 us 1.34.4")
    ],
    channel: Channel,
    team: Team = None,
    as_json: AsJson = False,
) -> None:
    """Record what a channel's clusters run, so that it is warned about them."""
    # Imported here, so that other commands start faster.
    from bot.commands import watches
    from bot.notifications.watches import parse_watch
    from bot.render.watches import watch_json

    check_ids(channel, team)
    request = parse_watch(" ".join(words))
    if not request.clusters:
        raise BadInput("Give a cluster's name and its version, as in: k8snotes watch prod 1.34.2 --channel C012AB3CD")
    if any(isinstance(group, Group) and not group.id for group in (request.page, request.ping)):
        raise BadInput("Here a user group goes by its id, as in: page S012AB3CD")

    async def run() -> None:
        settings = load_settings()
        async with checked_store(settings) as store:
            workspace = await workspace_of(store, settings, channel, team)
            slack = await slack_client(store, settings, workspace) if request.page or request.ping else None
            checked = await watches.with_known_groups(slack, request) if slack else request
            named = await watches.record(store, workspace, channel, checked, await context_from(store, settings))
        for assumed in watches.assumptions(request, named):
            warn(assumed)
        for each in named:
            if as_json:
                print_json(watch_json(each))
            else:
                print_answer(notice(f"Watching {ChosenVersion.of(each)} in {channel}."))

    asyncio.run(run())


def unwatch(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Clusters, or all.")],
    channel: Channel,
    team: Team = None,
) -> None:
    """End a channel's watches of those clusters."""
    from bot.commands import watches

    check_ids(channel, team)

    async def run() -> list[str]:
        async with checked_store(load_settings()) as store:
            workspace = team or await watching_workspace(store, channel)
            if workspace is None:
                raise BadInput(f"No cluster is watched in {channel}.")
            context = Context(None, Freshness(), datetime.now(UTC))
            return (await watches.unwatch(store, workspace, channel, [name.lower() for name in names], context)).names

    print_answer(notice(f"Stopped watching {', '.join(asyncio.run(run())) or 'nothing'} in {channel}."))


def undo(
    channel: Channel,
    team: Team = None,
    into: Annotated[
        str | None, typer.Option(metavar="ID", help="Move all that the channel has to this one, as after its deletion.")
    ] = None,
) -> None:
    """Bring back what a channel's last unwatch or unsubscribe removed, within seven days."""
    from bot.commands import channels
    from bot.commands.undo import undo as bring_back
    from bot.store import removals

    check_ids(channel, team)
    check_ids(into, None)

    async def run() -> Answer:
        async with checked_store(load_settings()) as store:
            teams = [owner for owner, name in await removals.places(store) if name == channel and team in (None, owner)]
            if not teams:
                raise BadInput(f"There is nothing to undo in {channel}.")
            if len(teams) > 1:
                raise BadInput(f"{' and '.join(teams)} each have something to undo in {channel}: give --team.")
            answer = await bring_back(store, teams[0], channel, user=None)
            if into:
                await channels.move(store, teams[0], channel, into)
            return answer

    print_answer(asyncio.run(run()))
