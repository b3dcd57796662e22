"""What a watch can be warned of, and which of that is worth waking someone for."""

from datetime import date, datetime
from enum import IntEnum, auto
from typing import Literal, NamedTuple

from bot.check.finding import Finding
from bot.model.change import Change
from bot.model.components import RunningComponent
from bot.model.support import Cve
from bot.model.version import Version
from bot.reports.risks import Exposure

_PAGE_DAYS_BEFORE_END = 7


class Patch(NamedTuple):
    """What a new patch holds for a cluster."""

    release: Version
    cves: tuple[Cve, ...]
    urgent: tuple[Change, ...]
    fixes: tuple[Change, ...]
    hidden: int = 0  # Notes that a provider deals with.
    late: bool = False  # These became known after the patch's own warning.
    grave: bool = False  # One of its CVEs is High or Critical, and affects the cluster.
    accepted: int = 0  # Risks that are left out, since the channel has accepted them.
    on: tuple[RunningComponent, ...] = ()  # What lacks these fixes, unless that is just the control plane.


class Advisory(NamedTuple):
    """A CVE that no new patch of the cluster's line brings news of."""

    exposure: Exposure
    update: bool = False  # The cluster has heard of it before.
    lapsed: str = ""  # Why its acceptance no longer holds.


class NextMinor(NamedTuple):
    release: Version


class EndOfLife(NamedTuple):
    minor: int
    day: date
    own: bool
    provider: str | None = None  # Whose date it is, if it is a provider's.
    extended_end: date | None = None  # Of that provider's paid extension, which may be `day` itself.
    calendar: str | None = None


class Breaks(NamedTuple):
    """What a cluster's inventory has newly shown to break in the next minor."""

    target: Version
    findings: tuple[Finding, ...]
    # "first": it had never been judged against that minor, so nothing in the cluster has changed.
    # "back": all of these had cleared, and have returned.
    occasion: Literal["first", "new", "back"]


class Cleared(NamedTuple):
    """Blockers of the next minor that are gone."""

    target: Version
    subjects: tuple[str, ...]


class Silence(NamedTuple):
    since: datetime


Notice = Patch | Advisory | EndOfLife | NextMinor | Breaks | Cleared | Silence


def pages(notice: Notice, today: date) -> bool:
    """Whether it mentions the channel's pager."""
    match notice:
        case Patch():
            return notice.grave or bool(notice.urgent)
        case Advisory(exposure):
            return exposure.cve.grave and exposure.verdict.answer == "no"
        case EndOfLife(_, day):
            return 0 <= (day - today).days <= _PAGE_DAYS_BEFORE_END
        case Breaks():
            return notice.occasion == "new"
        case _:
            return False


class _Rank(IntEnum):
    """The order of warnings in a message: what can be exploited now comes before what can be planned for."""

    GRAVE_CVE = auto()
    CVE = auto()
    URGENT_OR_BREAKS = auto()
    END_OF_LIFE = auto()
    POSSIBLE_CVE = auto()
    FIXES = auto()
    NEXT_MINOR = auto()
    SILENCE = auto()
    GOOD_NEWS = auto()


def worst_first(notice: Notice) -> tuple[int, int, int]:
    """A sort key."""
    match notice:
        case Patch(release):
            return _patch_rank(notice), release.minor, -release.patch
        case Advisory(exposure):
            if exposure.verdict.answer != "no":
                return _Rank.POSSIBLE_CVE, 0, exposure.cve.rank
            return _Rank.GRAVE_CVE if exposure.cve.grave else _Rank.CVE, 0, exposure.cve.rank
        case Breaks(target):
            return _Rank.URGENT_OR_BREAKS, target.minor, 0
        case EndOfLife(_, day):
            return _Rank.END_OF_LIFE, day.toordinal(), 0
        case NextMinor(release):
            return _Rank.NEXT_MINOR, release.minor, 0
        case Silence():
            return _Rank.SILENCE, 0, 0
        case Cleared(target):
            return _Rank.GOOD_NEWS, target.minor, 0


def _patch_rank(patch: Patch) -> _Rank:
    if patch.cves:
        return _Rank.GRAVE_CVE if patch.grave else _Rank.CVE
    return _Rank.URGENT_OR_BREAKS if patch.urgent else _Rank.FIXES
