"""What a watch can be warned of, and which of that is worth waking someone for."""

from datetime import date, datetime
from enum import IntEnum, auto
from typing import Literal, NamedTuple

from bot.catalog.bugs import Bug, bug_priority
from bot.catalog.compatibility import Life
from bot.check.finding import Finding
from bot.check.verdict import Verdict
from bot.model.analysis import SLIGHT
from bot.model.change import Change
from bot.model.components import RunningAddOn, RunningComponent
from bot.model.projects import Project
from bot.model.support import Cve
from bot.model.version import Version
from bot.reports.risks import Exposure

_PAGE_DAYS_BEFORE_END = 7

# These extend the scale of notes and bugs, which ends near 100. What pages must be what the headline names.
_CVE_PRIORITIES = {"Critical": 500, "High": 400, "Medium": 200, None: 190, "Low": SLIGHT}
_URGENT_PRIORITY = 300


class Patch(NamedTuple):
    """What a new patch holds for a cluster."""

    release: Version
    cves: tuple[Cve, ...]
    urgent: tuple[Change, ...]
    fixes: tuple[Change, ...]
    hidden: int = 0  # Notes that a provider deals with.
    late: bool = False  # These became known after the patch's own warning.
    grave: bool = False  # One of its CVEs needs someone now.
    accepted: int = 0  # Risks that are left out, since the channel has accepted them.
    on: tuple[RunningComponent, ...] = ()  # What lacks these fixes, unless that is just the control plane.
    spared: tuple[str, ...] = ()  # The ids of its CVEs and notes on Windows, if the cluster has only Linux nodes.

    @property
    def risks(self) -> list[Cve | Change]:
        """Each thing once, the worst first. The note of a CVE's fix counts as that CVE."""
        listed = {cve.id for cve in self.cves}
        risks: list[Cve | Change] = [*self.cves, *self.urgent]
        risks += (change for change in self.fixes if listed.isdisjoint(change.cves))
        return sorted(risks, key=lambda risk: (risk.id in self.spared, -risk_priority(risk)))


class Advisory(NamedTuple):
    """A CVE that no new patch of the cluster's line brings news of."""

    exposure: Exposure
    update: bool = False  # The cluster has heard of it before.
    lapsed: str = ""  # Why its acceptance no longer holds.


class Landed(NamedTuple):
    """The known regressions that a cluster has taken on by changing its version."""

    before: Version
    version: Version
    bugs: tuple[Bug, ...]  # The worst first.


class AddOnEnded(NamedTuple):
    project: Project
    line: str  # Empty if the whole project is retired.
    life: Life
    running: tuple[RunningAddOn, ...]
    advice: str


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


class FirstScan(NamedTuple):
    """A cluster has reported for the first time, and no other notice says what its scan found."""

    target: Version | None  # None if it was not judged, as when no later minor is out.
    verdict: Verdict | None


class Silence(NamedTuple):
    since: datetime


Notice = Patch | Advisory | Landed | EndOfLife | AddOnEnded | NextMinor | Breaks | Cleared | FirstScan | Silence


def risk_priority(risk: Cve | Change) -> int:
    """How much a CVE, a note or a fix deserves the headline."""
    if isinstance(risk, Cve):
        return _CVE_PRIORITIES[risk.severity]
    if risk.analysis.developer_only:
        return 0
    if risk.urgent:
        return _URGENT_PRIORITY
    return max(risk.analysis.priority, bug_priority(risk) if risk.analysis.fix else 0)


def pages(notice: Notice, today: date) -> bool:
    """Whether it mentions the channel's pager."""
    match notice:
        case Patch():
            for_operators = (change for change in notice.urgent if not change.analysis.developer_only)
            return notice.grave or any(change.id not in notice.spared for change in for_operators)
        case Advisory(exposure):
            return exposure.is_grave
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
    LANDED = auto()
    URGENT_OR_BREAKS = auto()
    END_OF_LIFE = auto()
    ADD_ON_ENDED = auto()
    POSSIBLE_CVE = auto()
    FIXES = auto()
    NEXT_MINOR = auto()
    SILENCE = auto()
    GOOD_NEWS = auto()


def worst_first(notice: Notice) -> tuple[int, ...]:
    """A sort key."""
    match notice:
        case Patch(release):
            return _patch_rank(notice), -risk_priority(notice.risks[0]), release.minor, -release.patch
        case Advisory(exposure):
            if exposure.verdict.answer != "no" or exposure.spared:
                return _Rank.POSSIBLE_CVE, -risk_priority(exposure.cve)
            return _Rank.GRAVE_CVE if exposure.is_grave else _Rank.CVE, -risk_priority(exposure.cve)
        case Landed(_, _, bugs):
            return _Rank.LANDED, -risk_priority(bugs[0].change)
        case AddOnEnded():
            return (_Rank.ADD_ON_ENDED,)
        case Breaks(target):
            return _Rank.URGENT_OR_BREAKS, target.minor
        case EndOfLife(_, day):
            return _Rank.END_OF_LIFE, day.toordinal()
        case NextMinor(release):
            return _Rank.NEXT_MINOR, release.minor
        case Silence():
            return (_Rank.SILENCE,)
        case Cleared(target):
            return _Rank.GOOD_NEWS, target.minor
        case FirstScan():
            return (_Rank.GOOD_NEWS,)


def _patch_rank(patch: Patch) -> _Rank:
    if any(cve.id not in patch.spared for cve in patch.cves):
        return _Rank.GRAVE_CVE if patch.grave else _Rank.CVE
    return _Rank.URGENT_OR_BREAKS if patch.urgent else _Rank.FIXES
