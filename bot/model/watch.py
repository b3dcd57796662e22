"""A cluster whose version a channel has recorded."""

from datetime import date, datetime

from msgspec import Struct

from bot.model.version import Version


class Watch(Struct, frozen=True, omit_defaults=True):
    channel: str
    name: str  # Lower case.
    version: Version
    updated: datetime
    provider: str | None = None
    end_of_life: date | None = None  # The user's own date, which replaces upstream's.
