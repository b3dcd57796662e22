"""Support dates and vulnerabilities.

The support dates of Kubernetes, its providers and its add-ons, from endoflife.date.

How a CVE's id is written.
"""

import re
from datetime import date

from msgspec import Struct

from bot.model.version import Version

_WORST_FIRST = ("Critical", "High", "Medium", None, "Low")
ANY_PATCH = 999


class Support(Struct, frozen=True, omit_defaults=True):
    minor: int
    end_of_life: date | None = None
    newest_patch: Version | None = None  # The newest that the website knows to have shipped.
    from_calendar: bool = False  # The schedule lacks its end of life, which is endoflife.date's.


class Schedule(Struct, frozen=True, tag=True):
    """`schedule.yaml` or `eol.yaml`."""

    lines: tuple[Support, ...]


class Affected(Struct, frozen=True, array_like=True):
    """Releases that an advisory lists as vulnerable, both ends included. An end that is None is open."""

    first: Version | None
    last: Version | None  # Its patch is ANY_PATCH where the whole line is meant.

    def holds(self, version: Version) -> bool:
        return (self.first is None or self.first <= version) and (self.last is None or version <= self.last)


class Cve(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    url: str
    severity: str | None = None  # Low, Medium, High or Critical.
    fixed: tuple[Version, ...] = ()  # The first fixed patch of each line, oldest first.
    affected: tuple[Affected, ...] = ()
    components: tuple[str, ...] = ()
    announced: bool = True  # False where only ordinary notes name it, as with most flaws in dependencies.
    separate: bool = False  # It is in a project with versions of its own, such as an ingress controller.
    project: str = ""  # That project's name, if it is known.
    in_feed: bool = False
    status: str | None = None  # The feed's word: fixed, unfixed, open or unknown.
    summary: str = ""  # The opening of its item in the feed, as Markdown.

    @property
    def rank(self) -> int:
        """0 for the most severe. An unrated CVE comes before one that is known to be Low."""
        return _WORST_FIRST.index(self.severity)

    @property
    def grave(self) -> bool:
        return self.severity in ("Critical", "High")

    @property
    def unpatched(self) -> bool:
        """No release is known to fix it, so no upgrade helps."""
        return not self.fixed and self.status != "fixed"


class CveFeed(Struct, frozen=True, tag=True):
    cves: tuple[Cve, ...]
    updated: date | None = None


class Cycle(Struct, frozen=True, omit_defaults=True):
    name: str  # "1.34", "2.1".
    released: date | None = None
    active_end: date | None = None  # Upstream's `eoas`: only maintenance follows.
    end: date | None = None  # `eol`: the end of standard support.
    extended_end: date | None = None  # `eoes`: the end of the paid extension.
    ended: bool = False  # It is over, on a date that is not given.
    latest: str = ""  # Its newest release, as the product spells it.
    oldest_kubernetes: int | None = None  # The minors that an add-on's cycle supports.
    newest_kubernetes: int | None = None  # None also for an open range, such as `1.16+`.


class Calendar(Struct, frozen=True, tag=True):
    product: str  # endoflife.date's name for it: `amazon-eks`.
    title: str
    cycles: tuple[Cycle, ...]  # Newest first.

    @property
    def url(self) -> str:
        return f"https://endoflife.date/{self.product}"

    def cycle(self, name: str) -> Cycle | None:
        return next((cycle for cycle in self.cycles if cycle.name == name), None)


# Notes and people also put spaces for the hyphens.
CVE_PATTERN = r"CVE[- ][0-9]{4}[- ][0-9]{4,9}"
CVE_ID = re.compile(CVE_PATTERN, re.I | re.ASCII)


def cve_id(written: str) -> str:
    """A match of `CVE_ID`, as the CVE list spells it."""
    return written.upper().replace(" ", "-")
