"""What a command is run against where there is a store: who asked, and their channel's records."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from bot.commands.command import LookupContext, StoredScan
from bot.model.connection import ClusterConnection
from bot.model.inventory import ClusterInventory
from bot.model.operations import Outage
from bot.model.watch import Ack, Watch
from bot.render.answer import Answer

if TYPE_CHECKING:  # A lookup in a terminal starts faster without the Slack SDK and Redis' client.
    from slack_sdk.web.async_client import AsyncWebClient

    from bot.store.connection import Store


class StoredChannel(NamedTuple):
    """Where a channel's records are. The store's functions take these three, in this order."""

    store: "Store"
    team: str
    channel: str


@dataclass(frozen=True, slots=True)
class Caller:
    """Who asked in Slack, and where."""

    team: str
    channel: str
    user: str
    store: "Store"
    slack: "AsyncWebClient"
    may_edit: bool = True  # Whether the allow-list lets them change subscriptions and watches.
    trigger: str | None = None  # Opens a dialog, within three seconds.
    outsider: bool = False  # From another organisation, in a Slack Connect channel.


@dataclass(frozen=True, slots=True, kw_only=True)
class Context(LookupContext):
    caller: Caller | None = None  # None in a terminal.
    terminal_channel: StoredChannel | None = None  # The one that `--channel` names.
    store_away: bool = False  # Redis did not answer, so the watches are unknown rather than none.
    public_url: str | None = None  # The bot's address, as clusters reach it.
    waiting: Callable[[Answer], Awaitable[object]] | None = None  # Says at once that the answer will take a while.
    outage: Outage | None = None  # In a terminal, where there is no caller whose store could be asked.

    @property
    def in_slack(self) -> bool:
        return self.caller is not None

    @property
    def channel(self) -> StoredChannel | None:
        """The channel whose clusters these are, in Slack or in a terminal."""
        if self.caller is None:
            return self.terminal_channel
        return StoredChannel(self.caller.store, self.caller.team, self.caller.channel)

    def why_not_loaded(self) -> str:
        if self.store_away:
            return "Redis cannot be reached, and no notes are loaded yet, so nothing was checked."
        return LookupContext.why_not_loaded(self)

    async def acks(self) -> tuple[Ack, ...]:
        if self.channel is None or not self.watches:
            return ()
        from bot.store import watches as stored_watches

        return (await stored_watches.load(*self.channel)).fleet.acks

    async def last_scan(self, watch: Watch) -> tuple[ClusterConnection, ClusterInventory] | None:
        if self.channel is None:
            return None
        from bot.store import inventories

        store, team, _ = self.channel
        connection = (await inventories.load(store, team, watch.channel)).connections.get(watch.name)
        inventory = await inventories.load_inventory(store, team, watch.channel, watch.name)
        return (connection, inventory) if connection and inventory else None

    async def stored_scans(self, watches: Sequence[Watch]) -> dict[str, StoredScan]:
        if self.channel is None:
            return {}
        from bot.store import inventories

        store, team, _ = self.channel
        scans = {}
        for channel in {watch.channel for watch in watches}:
            connections = (await inventories.load(store, team, channel)).connections
            for name in (watch.name for watch in watches if watch.channel == channel and watch.name in connections):
                packed, scanned = await inventories.load_packed(store, team, channel, name), connections[name].scanned
                if packed and scanned:
                    scans[name] = StoredScan(packed, scanned)
        return scans
