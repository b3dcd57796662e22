"""What a watch can be warned of, and which of that is worth waking someone for.

What a cluster has been told of each CVE, so that only worse or more useful news of it is told again.

What a cluster's stored inventory gives its channel to hear.
"""

from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

from msgspec.structs import replace

from bot.catalog.cves import cve_verdict
from bot.check.finding import Finding
from bot.model.change import Change
from bot.model.connection import ClusterConnection
from bot.model.support import CVE_ID, Cve
from bot.model.version import Version
from bot.reports.accepted import Accepted
from bot.reports.cluster import Judgement, standing_of
from bot.reports.risks import Exposure

_LAST_WEEK = 7


class Patch(NamedTuple):
    """What a new patch holds for a cluster."""

    release: Version
    cves: tuple[Cve, ...]
    urgent: tuple[Change, ...]
    fixes: tuple[Change, ...]
    folded: int = 0  # Notes that a provider deals with.
    late: bool = False  # These became known after the patch's own warning.
    grave: bool = False  # One of its CVEs is High or Critical, and affects the cluster.
    accepted: int = 0  # Risks that are left out, since the channel has accepted them.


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
    first: bool  # It had never been judged against that minor, so nothing in the cluster has changed.


class Silence(NamedTuple):
    since: datetime


Notice = Patch | Advisory | EndOfLife | NextMinor | Breaks | Silence


def is_cause(notice: Notice, today: date) -> bool:
    """Whether it pages."""
    match notice:
        case Patch():
            return notice.grave or bool(notice.urgent)
        case Advisory(exposure):
            return exposure.cve.grave and exposure.verdict.answer == "no"
        case EndOfLife(_, day):
            return 0 <= (day - today).days <= _LAST_WEEK
        case Breaks():
            return not notice.first
        case _:
            return False


def worst_first(notice: Notice) -> tuple[int, int, int]:
    match notice:
        case Patch(release, cves, urgent):
            return (0 if notice.grave else 1 if cves else 2 if urgent else 5), release.minor, -release.patch
        case Advisory(exposure):
            affected = exposure.verdict.answer == "no"
            return (0 if affected and exposure.cve.grave else 1 if affected else 4), 0, exposure.cve.rank
        case Breaks(target):
            return 2, target.minor, 0
        case EndOfLife(_, day):
            return 3, day.toordinal(), 0
        case NextMinor(release):
            return 6, release.minor, 0
        case Silence():
            return 7, 0, 0


# These are stored, each after a CVE's id.
KNOWN = "known"
_OPEN = "open"  # It affects the cluster.
GRAVE = "grave"
PATCHED = "patched"  # Then the patch of the cluster's line that has the fix.
_RATED = "rated"  # Then its severity.
_FIXABLE = "fixable"  # Some line has a fix.
_LINES_ADVISED = 3  # An advisory speaks for every line that upstream supports.


def exposure_of(cve: Cve, version: Version) -> Exposure:
    return Exposure(cve, version, cve_verdict(cve, version))


def facts_of(exposure: Exposure) -> set[str]:
    affected = exposure.verdict.answer == "no"
    holds = {KNOWN: True, _OPEN: affected, GRAVE: affected and exposure.cve.grave}
    return {fact for fact, true in holds.items() if true} | patch_fact(exposure.patch)


def patch_fact(patch: Version | None) -> set[str]:
    return {f"{PATCHED} {patch}"} if patch else set()


def grounds_of(cve: Cve) -> set[str]:
    """The facts that an acceptance rests on. A change in them is news only when it ends one."""
    return {f"{_RATED} {cve.severity}", *([_FIXABLE] if cve.fixed else [])}


def told_keys(exposure: Exposure) -> list[str]:
    return [f"{exposure.cve.id} {fact}" for fact in sorted(facts_of(exposure) | grounds_of(exposure.cve))]


def facts_told(told: Iterable[str]) -> dict[str, set[str]]:
    """By CVE. An earlier k8snotes logged only `RELEASE CVE`, which stands for all that there is to tell."""
    facts: dict[str, set[str]] = {}
    earlier: dict[str, set[str]] = {}
    for first, _, second in (key.partition(" ") for key in told):
        if CVE_ID.fullmatch(first):
            kind, _, patch = second.partition(" ")
            facts.setdefault(first, set()).update(_patched_by(patch) if kind == PATCHED and patch else {second})
        elif CVE_ID.fullmatch(second):
            earlier.setdefault(second, {KNOWN, _OPEN, GRAVE}).update(_patched_by(first))
    return earlier | facts


def _patched_by(name: str) -> set[str]:
    """A fix that turns out to be in an earlier patch changes no advice. One that needs a later patch does."""
    told = Version.parse(name)
    return {fact for patch in range(told.patch + 1) for fact in patch_fact(Version(told.minor, patch))}


def is_of_concern(exposure: Exposure) -> bool:
    """Whether the version is affected or may be. An advisory's silence clears no line that is out of support."""
    cve, version, verdict = exposure
    if verdict.answer != "unknown":
        return verdict.answer == "no"
    if cve.separate:
        return False
    if not cve.fixed or exposure.patch:
        return True
    first, last = cve.fixed[0].minor, cve.fixed[-1].minor
    return first < version.minor < last or version.minor <= last - _LINES_ADVISED


def is_judged(link: ClusterConnection, start: Version, generation: str) -> bool:
    return link.standing is not None and (link.standing.generation, link.standing.start) == (generation, start)


def with_standing(
    link: ClusterConnection, judgement: Judgement, generation: str, accepted: Accepted
) -> tuple[ClusterConnection, Breaks | None]:
    """Takes in a judgement against the next minor."""
    first = link.standing is None or link.standing.target.minor != judgement.target.minor
    if link.standing and first:
        link = replace(link, told=())
    link, new = with_breaks(replace(link, standing=standing_of(judgement, generation)), judgement, accepted)
    return link, Breaks(judgement.target, new, first) if new else None


def with_breaks(
    link: ClusterConnection, judgement: Judgement, accepted: Accepted
) -> tuple[ClusterConnection, tuple[Finding, ...]]:
    """What is mended stays told, so that a workload that comes and goes is news once."""
    new = tuple(each for each in judgement.breaks if each.subject not in link.told and not accepted.of(each.change))
    return replace(link, told=tuple(dict.fromkeys(link.told + judgement.blockers))), new


def with_silence(link: ClusterConnection, now: datetime) -> tuple[ClusterConnection, Silence | None]:
    """A pipeline stores inventories when it pleases, so only a cluster with a token is expected to report."""
    if link.received is None or link.excused or not link.token_hash or not link.is_stale(now):
        return link, None
    return replace(link, excused=True), Silence(link.received)
