"""Storing an inventory, whether a cluster sent it or a pipeline gave it."""

from datetime import datetime

import msgspec
from msgspec.structs import replace

from bot.commands.context import Context
from bot.errors import BadInput, Failure
from bot.model.connection import ClusterConnection
from bot.model.inventory import MAX_BYTES, ClusterInventory
from bot.model.version import TypedVersion
from bot.model.watch import Fleet, Watch
from bot.notifications.warnings import WarningPlanner
from bot.notifications.watches import Cluster, WatchRequest, check_shared_names, find_watch, with_request
from bot.reports.scan_sources import merge_inventories, with_inventory
from bot.store import inventories, outbox, watches
from bot.store.connection import Store

_MAX_STORED_BYTES = 3 * MAX_BYTES  # What is kept from earlier scans must not grow for ever.


class TokenEnded(Failure):
    """It was revoked while the inventory was on its way."""


class OtherCluster(BadInput):
    """The token belongs to a cluster other than the one that was scanned."""


class OlderScan(BadInput):
    """A later scan of the cluster is stored already."""


async def receive(
    store: Store, owner: tuple[str, str, str], sent: ClusterInventory, context: Context, token_hash: str = ""
) -> Watch:
    """Stores the inventory and sets the watch's version, in one step. A pipeline has no token."""
    team, channel, name = owner
    # A clock that runs ahead must not make every later scan look older.
    scanned = min(sent.scanned or context.now, context.now)
    planner = WarningPlanner(context.catalog, context.snapshot.ledger, context.now)
    while True:
        watched = await watches.load(store, team, channel)
        connected = await inventories.load(store, team, channel)
        stored = await inventories.load_inventory(store, team, channel, name)
        connection = connected.connections.get(name, ClusterConnection())
        if token_hash:
            connection = _bound(connection, token_hash, sent, name)
        # This takes tens of milliseconds. In a thread, it would slow each read and write of the loop meanwhile.
        inventory = _combined(stored, connection.scanned, sent, scanned, name)
        fleet = _with_scan(watched.fleet, name, stored, inventory, context)
        if fleet.shared:
            check_shared_names(watched.fleet, fleet, (await watches.visible_watches(store, team, channel))[1])
        watch = find_watch(fleet, name)

        connections = connected.connections | {name: _awaiting_verdict(connection, scanned)}
        writes = watches.writes(store, fleet, planner.logs_after(watched.fleet, fleet, watched.logs))
        writes += inventories.writes(store, connected, connections)
        writes.append(inventories.inventory_write(store, team, channel, name, inventory))
        guards = watches.guards_for(store, watched) + inventories.guards_for(store, connected)
        if await outbox.commit(store, writes, guards):
            return watch


def _bound(connection: ClusterConnection, token_hash: str, sent: ClusterInventory, name: str) -> ClusterConnection:
    """Binds the token to the first cluster that uses it and says which it is."""
    if connection.token_hash != token_hash:
        raise TokenEnded
    if _are_different_clusters(connection.cluster_id, sent.cluster_id):
        raise OtherCluster(
            f"This token belongs to another cluster, {name}: the UID of kube-system differs. "
            "Give this cluster its own token with /k8snotes connect NAME. "
            "If it was rebuilt, connect it again under its old name."
        )
    return replace(connection, cluster_id=connection.cluster_id or sent.cluster_id)


def _are_different_clusters(one_id: str, other_id: str) -> bool:
    """An older sender gives no id, and is taken at its word."""
    return bool(one_id and other_id and one_id != other_id)


def _combined(
    stored: ClusterInventory | None, stored_at: datetime | None, sent: ClusterInventory, sent_at: datetime, name: str
) -> ClusterInventory:
    if stored is None or stored_at is None or _are_different_clusters(stored.cluster_id, sent.cluster_id):
        return sent
    if sent_at < stored_at:
        raise OlderScan(f"Ignored this scan of {name}, since a later one is stored.")
    merged = merge_inventories(stored, stored_at, sent, sent_at)
    if len(msgspec.json.encode(merged)) > _MAX_STORED_BYTES:
        raise BadInput("Too much is kept from earlier scans. Send a scan that reads all that they did.")
    return merged


def _with_scan(
    fleet: Fleet, name: str, stored: ClusterInventory | None, inventory: ClusterInventory, context: Context
) -> Fleet:
    cluster = Cluster(name, TypedVersion(inventory.release, False, inventory.provider))
    # A provider that a scan showed goes when a scan no longer shows it. One that a person gave stays.
    if stored and stored.provider and not inventory.provider:
        cluster = cluster._replace(provider="off")
    fleet = with_request(fleet, WatchRequest((cluster,)), context.catalog, context.now)
    scanned = with_inventory(find_watch(fleet, name), inventory)
    return replace(fleet, watches=tuple(scanned if watch.name == name else watch for watch in fleet.watches))


def _awaiting_verdict(connection: ClusterConnection, scanned: datetime) -> ClusterConnection:
    """The old blockers stay, so that the next verdict can say which have cleared."""
    readiness = connection.readiness and replace(connection.readiness, catalog_version="")
    is_untold = connection.is_first_scan_untold or connection.scanned is None
    return replace(
        connection, scanned=scanned, readiness=readiness, skip_stale_warning=False, is_first_scan_untold=is_untold
    )
