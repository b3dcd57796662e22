"""A cluster whose version a channel has recorded."""

from datetime import date, datetime

from msgspec import Struct

from bot.model.version import Version

MAX_WATCHES = 50  # For one channel.


class Watch(Struct, frozen=True, omit_defaults=True):
    channel: str
    name: str  # Lower case.
    version: Version
    updated: datetime
    provider: str | None = None
    end_of_life: date | None = None  # The user's own date, which replaces upstream's.


class Fleet(Struct, frozen=True, omit_defaults=True):
    """A channel's watches, and the choices that hold for all of them."""

    team: str
    channel: str
    watches: tuple[Watch, ...] = ()
    ping: str | None = None  # The id of a user group.
    shared: bool = False  # The whole workspace may look these clusters up by name.


class Position(Struct, frozen=True, omit_defaults=True):
    """How far one cluster's warnings have got."""

    history: tuple[str, ...] = ()  # Releases that had landed before it was watched on this line.
    told: tuple[str, ...] = ()  # The keys of its warnings.
