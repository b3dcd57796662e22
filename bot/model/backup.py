"""What `export` writes. Every later k8snotes must read this version of it, nested values included."""

from datetime import date, datetime, timedelta

from msgspec import Struct, field

from bot.model import subscription, watch
from bot.model.components import RunningComponent, ScanSummary
from bot.model.connection import SavedCluster
from bot.model.ledger import Ledger
from bot.model.message import Post

FORMAT = "k8snotes-export"
VERSION = 1  # A new field needs no new version: an older k8snotes refuses it by name.
SCHEMA = 3  # Of the store. An export names it too, so that an import can migrate what an older store wrote.
UNDO_WITHIN = timedelta(days=7)


class SavedWatch(Struct, frozen=True, omit_defaults=True):
    """Has every field of a `Watch` but its channel."""

    name: str
    version: str
    updated: datetime
    provider: str | None = None
    end_of_life: date | None = None
    ping: subscription.Group | None = None
    log: watch.WarningLog = field(default=watch.WarningLog(), name="position")
    page: subscription.Group | None = None
    components: tuple[RunningComponent, ...] = ()
    emulated_minor: int | None = None
    scan: ScanSummary | None = None
    last_change: watch.VersionChange | None = None


class SavedChannel(Struct, frozen=True, omit_defaults=True):
    """Has every field of a `Subscriber` and of a `Fleet`."""

    team: str
    channel: str
    subscriptions: tuple[subscription.Subscription, ...] = ()
    log: subscription.DigestLog = field(default=subscription.DigestLog(), name="position")
    watches: tuple[SavedWatch, ...] = ()
    shared: bool = False
    outbox: tuple[Post, ...] = ()  # The logs count these as sent, so they would be lost if left out.
    acks: tuple[watch.Ack, ...] = ()
    clusters: tuple[SavedCluster, ...] = ()
    former_ids: tuple[str, ...] = ()
    page: subscription.Group | None = None
    ping: subscription.Group | None = None
    removal: "Removal | None" = None
    weekly_plan: watch.WeeklyPlan | None = None


class Removal(Struct, frozen=True):
    """What a channel's last `unwatch` or `unsubscribe` took away, which `undo` brings back."""

    at: datetime
    removed: SavedChannel
    # The defaults that the channel was left with, so that `undo` can tell whether they have changed since.
    page: subscription.Group | None = None
    ping: subscription.Group | None = None

    @property
    def id(self) -> str:
        """Goes in the Undo button, so that an old button cannot undo a later removal."""
        return str(int(self.at.timestamp() * 1000))

    @property
    def expires(self) -> datetime:
        return self.at + UNDO_WITHIN


class Backup(Struct, frozen=True, omit_defaults=True):
    format: str
    version: int
    exported: datetime
    channels: tuple[SavedChannel, ...]
    ledger: Ledger | None  # Without it, a new store would take every release that is still owed for history.
    schema: int = 2  # Exports name it from schema 3 on.
    uninstalled: dict[str, datetime] = {}  # When each workspace whose data is still kept lost the app.
