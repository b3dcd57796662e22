"""What is kept about a cluster that reports to a channel, apart from its inventory.

A field's `name=` is its key in Redis and in exports, and must not change.
"""

from datetime import datetime, timedelta

from msgspec import Struct, field

from bot.model.inventory import ClusterInventory
from bot.model.version import Version

STALE_AFTER = timedelta(days=3)  # Clusters send daily, so one failed run is not yet silence.


def is_stale(scanned: datetime | None, now: datetime) -> bool:
    return scanned is not None and now - scanned >= STALE_AFTER


class UpgradeReadiness(Struct, frozen=True, omit_defaults=True):
    """What was found for a cluster's next upgrade, so that a fleet's table loads no inventory."""

    # The catalog that it was judged by. Empty once another inventory has come.
    catalog_version: str = field(name="generation")
    start: Version
    target: Version
    blockers: tuple[str, ...] = ()  # The subjects of what breaks.
    unread: int = 0  # How many resources the scan could not read.
    review: int = 0  # How many findings may break.
    # Why finding nothing would prove nothing. None if an earlier k8snotes judged it, which did not ask.
    unverified: tuple[str, ...] | None = None
    accepted_calls: tuple[str, ...] = ()  # The API versions whose calls were left out, as the channel accepts them.

    def is_current(self, start: Version) -> bool:
        """Whether it speaks of the stored inventory, and of the version that the cluster now runs."""
        return bool(self.catalog_version) and self.unverified is not None and self.start == start


class ClusterConnection(Struct, frozen=True, omit_defaults=True):
    token_hash: str = ""  # Empty if a pipeline stores its inventories, or after `disconnect`.
    # When the stored inventory was made or, if its sender does not say, when it came.
    scanned: datetime | None = field(default=None, name="received")
    readiness: UpgradeReadiness | None = field(default=None, name="standing")
    # Blockers of the next upgrade that the channel has been warned of. They page nobody again.
    known_blockers: tuple[str, ...] = field(default=(), name="told")
    # True once we have warned that reports stopped, or if none are expected.
    skip_stale_warning: bool = field(default=False, name="excused")
    cluster_id: str = ""  # Of the cluster that first used the token. No other may use it.
    # True from its first inventory until the channel hears of it, which waits for the verdict.
    is_first_scan_untold: bool = False


class SavedCluster(Struct, frozen=True, omit_defaults=True):
    """As `export` writes it."""

    name: str
    connection: ClusterConnection = field(name="link")
    inventory: ClusterInventory | None = None
