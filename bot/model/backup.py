"""What `export` writes. Every later k8snotes must read this version of it, nested values included."""

from datetime import date, datetime

from msgspec import Struct

from bot.model import subscription, watch
from bot.model.connection import SavedCluster
from bot.model.ledger import Ledger
from bot.model.message import Post

FORMAT = "k8snotes-export"
VERSION = 1  # A new field needs no new version: an older k8snotes refuses it by name.


class SavedWatch(Struct, frozen=True, omit_defaults=True):
    """Has every field of a `Watch` but its channel."""

    name: str
    version: str
    updated: datetime
    provider: str | None = None
    end_of_life: date | None = None
    ping: subscription.Group | None = None
    position: watch.WarningLog = watch.WarningLog()
    page: subscription.Group | None = None


class SavedChannel(Struct, frozen=True, omit_defaults=True):
    """Has every field of a `Subscriber` and of a `Fleet`."""

    team: str
    channel: str
    subscriptions: tuple[subscription.Subscription, ...] = ()
    position: subscription.DigestLog = subscription.DigestLog()
    watches: tuple[SavedWatch, ...] = ()
    shared: bool = False
    outbox: tuple[Post, ...] = ()  # The positions count these as told, so without them they would be lost.
    acks: tuple[watch.Ack, ...] = ()
    clusters: tuple[SavedCluster, ...] = ()
    former_ids: tuple[str, ...] = ()


class Backup(Struct, frozen=True):
    format: str
    version: int
    exported: datetime
    channels: tuple[SavedChannel, ...]
    ledger: Ledger | None  # Without it, a new store would take every release that is still owed for history.
