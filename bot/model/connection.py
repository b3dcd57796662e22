"""What is kept about a cluster that reports to a channel, apart from its inventory."""

from datetime import datetime, timedelta

from msgspec import Struct

from bot.model.inventory import ClusterInventory
from bot.model.version import Version

STALE_AFTER = timedelta(days=3)  # Clusters send daily, so one failed run is not yet silence.


class UpgradeReadiness(Struct, frozen=True, omit_defaults=True):
    """The verdict on a cluster's next upgrade, so that a fleet's table loads no inventory."""

    generation: str  # Of the catalog that it was judged by. Empty once another inventory has come.
    start: Version
    target: Version
    blockers: tuple[str, ...] = ()  # The subjects of what breaks.
    unread: int = 0  # Resources that the scan could not read.
    review: int = 0  # Findings that may break.


class ClusterConnection(Struct, frozen=True, omit_defaults=True):
    token_hash: str = ""  # Empty if a pipeline stores its inventories, or after `disconnect`.
    received: datetime | None = None  # When the stored inventory came.
    standing: UpgradeReadiness | None = None
    told: tuple[str, ...] = ()  # What is known to break in the standing's target, and so is no news.
    excused: bool = False  # Its silence has been mentioned, or is expected.

    def is_stale(self, now: datetime) -> bool:
        return self.received is not None and now - self.received >= STALE_AFTER


class SavedCluster(Struct, frozen=True, omit_defaults=True):
    """As `export` writes it."""

    name: str
    link: ClusterConnection
    inventory: ClusterInventory | None = None
