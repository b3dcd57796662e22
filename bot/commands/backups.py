"""Backing up and restoring subscriptions, watches and how far their delivery has got."""

import asyncio
from datetime import UTC, datetime

from msgspec.structs import replace

from bot.commands.channels import move
from bot.errors import Unavailable
from bot.model.backup import FORMAT, SCHEMA, VERSION, Backup, SavedChannel
from bot.model.catalog import Catalog
from bot.model.installation import KEPT_AFTER_UNINSTALL
from bot.model.ledger import Ledger
from bot.model.packing import pack, unpack
from bot.notifications.backups import check_shared_names, restored_channel, restored_ledger
from bot.store import backups, installations, outbox
from bot.store.catalogs import RedisCatalogs
from bot.store.connection import Store

_ATTEMPTS = 20


async def back_up(store: Store) -> Backup:
    former = await outbox.former_ids(store)
    channels = [
        replace((await backups.load(store, *place)).channel, former_ids=former.get(place, ()))
        for place in await backups.places(store)
    ]
    ledger = unpack(await RedisCatalogs(store).read_ledger(), Ledger)  # Last, so that no position is ahead of it.
    uninstalled = await installations.uninstalled(store)
    return Backup(FORMAT, VERSION, datetime.now(UTC), tuple(channels), ledger, SCHEMA, uninstalled)


async def restore(store: Store, backup: Backup) -> int:
    """Adds the backup to the store in one step, and returns how many of its channels that changed."""
    catalogs, attempts = RedisCatalogs(store), 0
    while attempts < _ATTEMPTS:
        async with catalogs.try_lease() as is_our_turn:  # A running sync would overwrite the ledger.
            if not is_our_turn:
                await asyncio.sleep(0.05)
                continue
            attempts += 1
            if (changed := await _attempt(store, backup, catalogs)) is not None:
                await _follow_moves(store, backup)
                await _mark_uninstalled(store, backup)
                return changed
    raise Unavailable("The channels kept changing, so nothing was imported. Stop the bot, and try again.")


async def _attempt(store: Store, backup: Backup, catalogs: RedisCatalogs) -> int | None:
    packed = await catalogs.read_packed()
    catalog = unpack(packed.catalog, Catalog) if packed else None
    if packed and catalog is None:
        raise Unavailable("Another version of k8snotes stored the notes. Run `k8snotes sync`, then import again.")
    current = unpack(await catalogs.read_ledger(), Ledger)
    ledger = restored_ledger(backup, current, catalog, datetime.now(UTC))
    known = current.landed | current.cves if current else {}
    revived = [name for name in ledger.landed | ledger.cves if name not in known] if ledger else []

    saved: dict[tuple[str, str], list[SavedChannel]] = {}
    for each in backup.channels:
        saved.setdefault(await _place_of(store, each), []).append(each)
    changes = []
    for place in sorted({*saved, *await backups.places(store)}):
        read = await backups.load(store, *place)
        channel = read.channel
        for each in saved.get(place, [SavedChannel(*place)]):
            channel = restored_channel(each, channel, revived)
        changes.append((read, channel))
    check_shared_names([channel for _, channel in changes])
    if not await backups.save(store, changes, catalogs.lease, pack(ledger) if ledger != current else None):
        return None
    return sum(after != read.channel and (after.team, after.channel) in saved for read, after in changes)


async def _place_of(store: Store, saved: SavedChannel) -> tuple[str, str]:
    """Where the store has that channel: under a later id, or under an earlier one if it missed the change."""
    for name in (saved.channel, *saved.former_ids) if saved.former_ids else ():
        channel = await outbox.current_id(store, saved.team, name)
        if (await backups.load(store, saved.team, channel)).channel != SavedChannel(saved.team, channel):
            return saved.team, channel
    return saved.team, await outbox.current_id(store, saved.team, saved.channel)


async def _follow_moves(store: Store, backup: Backup) -> None:
    """Teaches the store the changes of id that only the backup knows of."""
    for saved in backup.channels:
        for former in saved.former_ids:
            if await outbox.current_id(store, saved.team, former) == former:
                await move(store, saved.team, former, await outbox.current_id(store, saved.team, saved.channel))


async def _mark_uninstalled(store: Store, backup: Backup) -> None:
    """Each keeps its date, unless that would have the bot erase at once what was just imported."""
    now = datetime.now(UTC)
    for team, since in backup.uninstalled.items():
        if await installations.find(store, team) is None:
            await installations.mark_uninstalled(store, team, since if now - since < KEPT_AFTER_UNINSTALL else now)
