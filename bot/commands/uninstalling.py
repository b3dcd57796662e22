"""What follows when a workspace or an organisation takes the bot's access away."""

from collections.abc import Iterable

from bot.commands import channels
from bot.slack.workspaces import ManyWorkspaces
from bot.store import installations
from bot.store.connection import Store


async def uninstall(workspaces: ManyWorkspaces, store: Store, name: str, when: float, *, keep_data: bool) -> None:
    """Slack may send the event late, or twice, so an installation made since then stays."""
    installation = (await workspaces.everyone()).get(name)
    if installation and int(installation.installed) > when:
        return
    await workspaces.remove(name)
    if not keep_data:
        covered = [team for team, org in (await installations.organisations(store)).items() if org == name]
        await lose_workspaces(workspaces, store, name, covered)
        await _forget_unless_served(store, name)


async def lose_workspaces(workspaces: ManyWorkspaces, store: Store, org: str, teams: Iterable[str]) -> None:
    for team in teams:
        await workspaces.uncover(org, team)
        await _forget_unless_served(store, team)


async def _forget_unless_served(store: Store, team: str) -> None:
    """A workspace's own installation also ends when its organisation's replaces it."""
    if await installations.find(store, team) is None:
        await channels.forget(store, team)
