"""Support dates and vulnerabilities."""

from datetime import date

from msgspec import Struct

from bot.model.version import Version


class Support(Struct, frozen=True, omit_defaults=True):
    minor: int
    end_of_life: date | None = None
    newest_patch: Version | None = None  # The newest that the website knows to have shipped.


class Schedule(Struct, frozen=True, tag=True):
    """`schedule.yaml` or `eol.yaml`."""

    lines: tuple[Support, ...]


class Cve(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    url: str
    severity: str | None = None  # Low, Medium, High or Critical.
    fixed: tuple[Version, ...] = ()  # The first fixed patch of each line.


class CveFeed(Struct, frozen=True, tag=True):
    cves: tuple[Cve, ...]
    updated: date | None = None
