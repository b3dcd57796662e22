"""What a cluster has been sent of each CVE, so that only worse or more useful news of it is sent again."""

from collections.abc import Iterable

from bot.catalog.cves import cve_verdict
from bot.model.support import CVE_ID, Cve
from bot.model.version import Version
from bot.reports.risks import Exposure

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
