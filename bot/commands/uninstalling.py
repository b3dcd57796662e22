"""Which workspaces may install the app, and what happens to a workspace's data once it has lost the app.

Slack also sends `app_uninstalled` when a leaked token is replaced, and may send it late. So the event erases nothing:
posting stops, and the data is kept for 30 days in case the app is installed again.
"""

import logging
from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from bot.commands import channels
from bot.model.installation import KEPT_AFTER_UNINSTALL, Installation
from bot.notifications.attempts import TOKEN_ENDED
from bot.slack.workspaces import ManyWorkspaces, Workspaces
from bot.store import backups, installations
from bot.store.connection import Store

log = logging.getLogger(__name__)


async def may_install(store: Store, installation: Installation, allowed: Collection[str]) -> bool:
    """Admits those that the operator lists, and those that the store already knows.

    With no list, a new deployment also admits its first workspace, which is its operator's own.
    """
    if any(name in allowed for name in ("*", installation.id, installation.enterprise)):
        return True
    known = {team for team, _ in await backups.places(store)}
    known.update(await installations.load_all(store), await installations.uninstalled(store))
    if installation.id in known or await installations.find(store, installation.id):
        return True
    if allowed or known:
        return False
    return await installations.claim_first(store, installation.id)


async def uninstall(workspaces: Workspaces, store: Store, name: str, when: float) -> None:
    """Follows Slack's word that a workspace or an organisation ended the bot's access at that Unix time."""
    if await _is_stale(workspaces, store, name, when):
        log.info("Ignored Slack's event that %s removed the app: the bot has a later token", name)
        return
    teams = [name]
    if isinstance(workspaces, ManyWorkspaces):
        await workspaces.remove(name)
        teams += [team for team, org in (await installations.organisations(store)).items() if org == name]
    await _stop_serving(store, teams)


async def lose_workspaces(
    workspaces: ManyWorkspaces, store: Store, org: str, teams: Collection[str], when: float
) -> None:
    """An organisation took some of its workspaces out of its installation at that Unix time."""
    if await _is_stale(workspaces, store, org, when):
        log.info("Ignored Slack's event that %s took workspaces from the app: the bot has a later token", org)
        return
    for team in teams:
        await workspaces.uncover(org, team)
    await _stop_serving(store, teams)


async def resume_reinstalled(workspaces: Workspaces, store: Store) -> dict[str, datetime]:
    """Resumes the workspaces that have the app again. Returns when each that surely lacks it was uninstalled."""
    still_gone = {}
    for team, since in (await installations.uninstalled(store)).items():
        installed = await _is_installed(workspaces, store, team)
        if installed:
            await installations.clear_uninstalled(store, team)
            log.info("%s has the app again, with all that it had set up", team)
        elif installed is not None:
            still_gone[team] = since
    return still_gone


async def review_uninstalled(workspaces: Workspaces, store: Store, now: datetime) -> None:
    """Resumes those that are back, and erases those that have stayed away."""
    for team, since in (await resume_reinstalled(workspaces, store)).items():
        if now - since >= KEPT_AFTER_UNINSTALL:
            await erase(store, team)
            log.warning("Erased the data of %s, which removed the app on %s", team, since.date())


async def erase(store: Store, team: str) -> None:
    """Drops a workspace's token and all its data. Safe to repeat."""
    await installations.remove(store, team)
    if org := (await installations.organisations(store)).get(team):
        await installations.uncover(store, team)
        await installations.unpin_channels(store, org, team)
    await channels.forget(store, team)
    await installations.clear_uninstalled(store, team)  # Last, so that an interrupted erasure is finished later.


async def _stop_serving(store: Store, teams: Iterable[str]) -> None:
    now = datetime.now(UTC)
    for team in teams:
        # A workspace's own installation also ends when its organisation's replaces it.
        if await installations.find(store, team) is None:
            await installations.mark_uninstalled(store, team, now)
            log.warning(
                "%s removed the app. Its data is kept for %d days; `k8snotes erase --team %s` erases it now",
                *(team, KEPT_AFTER_UNINSTALL.days, team),
            )


async def _is_stale(workspaces: Workspaces, store: Store, name: str, when: float) -> bool:
    if isinstance(workspaces, ManyWorkspaces):
        installation = (await workspaces.everyone()).get(name)
        return installation is not None and int(installation.installed) > when
    # Nothing records when SLACK_BOT_TOKEN was issued, but one that still works is not the one that ended.
    return bool(await _is_installed(workspaces, store, name))


async def _is_installed(workspaces: Workspaces, store: Store, team: str) -> bool | None:
    """None if Slack does not say."""
    if isinstance(workspaces, ManyWorkspaces):
        return await installations.find(store, team) is not None
    try:
        identity = await channels.ask((await workspaces.client(team)).auth_test())
    except channels.Refusal as refusal:
        return False if refusal.error in TOKEN_ENDED else None
    # An organisation's token serves workspaces that its answer does not name.
    return identity.get("team_id") == team or bool(identity.get("is_enterprise_install"))
