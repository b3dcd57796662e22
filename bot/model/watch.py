"""A cluster whose version a channel has recorded."""

from datetime import date, datetime

from msgspec import Struct

from bot.model.subscription import Group
from bot.model.version import Version

MAX_WATCHES = 50  # For one channel.


class Watch(Struct, frozen=True, omit_defaults=True):
    channel: str
    name: str  # Lower case.
    version: Version
    updated: datetime
    provider: str | None = None
    end_of_life: date | None = None  # The user's own date, which replaces upstream's.
    ping: Group | None = None


class Fleet(Struct, frozen=True, omit_defaults=True):
    """A channel's watches."""

    team: str
    channel: str
    watches: tuple[Watch, ...] = ()
    shared: bool = False  # The whole workspace may look these clusters up by name.


class Position(Struct, frozen=True, omit_defaults=True):
    """How far one cluster's warnings have got."""

    history: tuple[str, ...] = ()  # Releases that had landed before it was watched on this line.
    told: tuple[str, ...] = ()  # Releases that it was warned of, and their CVEs and PRs: "1.33.4", "1.33.4 133471".
    reminders: tuple[tuple[date, int], ...] = ()  # The last few sent: an end of life, and how many days before it.
