"""Removing watches and subscriptions so that they can come back, and the `undo` that brings them back."""

import dataclasses
import re
from datetime import datetime

from msgspec.structs import replace

from bot.commands import channels
from bot.commands.command import Command
from bot.commands.context import Context
from bot.errors import BadInput
from bot.model.backup import UNDO_WITHIN, Removal, SavedChannel
from bot.notifications.backups import difference, fleet_of, restored_channel
from bot.notifications.watches import check_shared_names
from bot.render.answer import Answer, Aside, Button, Controls, Span, code, notice
from bot.render.digest import topic_names
from bot.render.thread import to_thread
from bot.store import backups, inventories, outbox, removals, subscriptions, watches
from bot.store.connection import Store
from bot.text import some

_REMOVAL_ID = re.compile(r"(?:\d{13})?", re.ASCII)
_NAMES_SHOWN = 10


async def remove(
    store: Store, read: backups.ChannelRecord, kept: SavedChannel, now: datetime, announcement: Answer | None
) -> Removal | None:
    """Leaves the channel with `kept`, and stores the rest for `undo` in the same step.

    Returns None, having changed nothing, if the channel has changed since it was read.
    """
    team, channel = kept.team, kept.channel
    # If Slack refuses the channel's posts and it now follows nothing, delivery stops. `undo` queues them again.
    abandoned = not (kept.watches or kept.subscriptions) and await outbox.paused(store, team, channel) is not None
    if abandoned:
        kept = replace(kept, outbox=())
    removal = Removal(now, difference(read.channel, kept), kept.page, kept.ping)
    packed = {}
    for cluster in removal.removed.clusters:
        if inventory := await inventories.load_packed(store, team, channel, cluster.name):
            packed[cluster.name] = inventory
    writes = backups.channel_writes(store, read.channel, kept)
    writes += removals.writes(store, team, channel, removals.StoredRemoval(removal, packed))
    threads = [to_thread(announcement)] if announcement else []
    if not await outbox.enqueue(store, team, channel, threads, guards=read.guards, writes=writes):
        return None
    if abandoned:
        await outbox.forget(store, team, channel)
    return removal


async def remove_deleted_channel(store: Store, team: str, channel: str, now: datetime) -> None:
    """Ends all that the channel had. The operator can still bring it back in another, with `undo --into`."""
    while True:
        read = await backups.load_without_inventories(store, team, channel)
        saved = read.channel
        if not (saved.subscriptions or saved.clusters) and fleet_of(saved).is_empty:
            break
        if await remove(store, read, SavedChannel(team, channel), now, None):
            break
    await outbox.commit(store, subscriptions.erasing(store, team, channel))
    await outbox.forget(store, team, channel)


def with_undo_button(answer: Answer, removal: Removal) -> Answer:
    """The button follows the answer's first line, which says what was removed."""
    hint = Aside([f"For {UNDO_WITHIN.days} days, ", code("undo"), " brings back the last thing removed here."])
    controls = Controls([Button("Undo", f"undo {removal.id}", "replace")])
    return dataclasses.replace(answer, blocks=[*answer.blocks[:1], controls, hint, *answer.blocks[1:]])


async def undo(store: Store, team: str, channel: str, user: str | None, removal_id: str = "") -> Answer:
    """Brings back the channel's last removal with its record of what was posted, so that nothing is repeated.

    Whatever has been set up again under the same name stays as it is.
    """
    while True:
        read = await backups.load_without_inventories(store, team, channel)
        stored = await removals.load(store, team, channel)
        if stored is None:
            raise BadInput(f"There is nothing to undo: nothing removed here in {UNDO_WITHIN.days} days is still gone.")
        if removal_id not in ("", stored.removal.id):
            raise BadInput("Something else has been removed here since, and only the last removal can be undone.")
        current, restored = read.channel, _restored(stored.removal, read.channel)
        _, shared_by_others = await watches.visible_watches(store, team, channel)
        check_shared_names(fleet_of(current), fleet_of(restored), shared_by_others)

        writes = backups.channel_writes(store, current, restored) + removals.writes(store, team, channel, None)
        for cluster in difference(restored, current).clusters:
            if inventory := stored.inventories.get(cluster.name):
                writes.append(inventories.inventory_write(store, team, channel, cluster.name, inventory))
        names = _names_added(current, restored)
        who = Span("Someone", "user", user) if user else "The command line"
        threads = [to_thread(notice(who, f" brought back {names}."))] if names else []
        if await outbox.enqueue(store, team, channel, threads, guards=read.guards, writes=writes):
            return notice(f"Brought back {names}." if names else "All of that has been set up again since, and stays.")


def _restored(removal: Removal, current: SavedChannel) -> SavedChannel:
    """The channel with the removal put back.

    `page` and `ping` are the Slack groups that a watch's warnings mention. If the channel's default has changed
    meanwhile, a watch that had the old default, or none, gets the new one.
    """
    returning = []
    for watch in removal.removed.watches:
        if current.page != removal.page and watch.page in (None, removal.page):
            watch = replace(watch, page=current.page)
        if current.ping != removal.ping and watch.ping in (None, removal.ping):
            watch = replace(watch, ping=current.ping)
        returning.append(watch)
    removed = replace(removal.removed, watches=tuple(returning))
    try:
        restored = restored_channel(removed, current, revived=())
    except BadInput as error:
        raise BadInput(f"Nothing was brought back, since {error}.") from None
    return replace(restored, outbox=current.outbox + removed.outbox)


def _names_added(before: SavedChannel, after: SavedChannel) -> str:
    """As in "prod and eu, and the subscription to Node"."""
    clusters = [watch.name for watch in after.watches if all(watch.name != each.name for each in before.watches)]
    clusters += [each.name for each in after.clusters if each not in before.clusters and each.name not in clusters]
    known = {each.topic.key for each in before.subscriptions}
    topics = [each.topic for each in after.subscriptions if each.topic.key not in known]
    parts = [some(clusters, _NAMES_SHOWN)] if clusters else []
    if topics:
        parts.append(f"the subscription to {topic_names(topics)}")
    return ", and ".join(parts)


async def _undo(rest: str, context: Context) -> Answer:
    caller = channels.editor_of(context)
    return await undo(caller.store, caller.team, caller.channel, caller.user, rest)


UNDO = Command(
    "undo",
    "undo",
    "Brings back what the last unwatch or unsubscribe removed here",
    _undo,
    fits=lambda rest, _: bool(_REMOVAL_ID.fullmatch(rest)),
)
