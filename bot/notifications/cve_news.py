"""What a cluster has been sent of each CVE, so that only worse or more useful news of it is sent again.

A cluster's log holds one key for each fact, after the CVE's id: `CVE-2025-5187 open`. These words are stored.
"""

from collections.abc import Iterable

from bot.model.support import CVE_ID, Cve
from bot.model.version import ProjectVersion, Version, parse_project_version
from bot.reports.risks import Exposure

_KNOWN = "known"  # It exists.
_OPEN = "open"  # It affects the cluster.
GRAVE = "grave"  # It affects the cluster, and needs someone now.
_PATCHED = "patched"  # Followed by the patch of the cluster's line, or the add-on's version, with the fix.
_RATED = "rated"  # Followed by its severity.
_FIXABLE = "fixable"  # Some line has a fix.

_SUPPORTED_LINES = 3  # An advisory speaks for every line that upstream supports.


def facts_of(exposure: Exposure) -> set[str]:
    facts = {_KNOWN} | fix_fact(exposure)
    if exposure.verdict.answer == "no":
        facts.add(_OPEN)
    if exposure.is_grave:
        facts.add(GRAVE)
    return facts


def fix_fact(exposure: Exposure) -> set[str]:
    return patch_fact(exposure.patch or exposure.verdict.add_on_fix)


def patch_fact(patch: Version | ProjectVersion | None) -> set[str]:
    return {f"{_PATCHED} {patch}"} if patch else set()


def ack_facts(cve: Cve) -> set[str]:
    """The facts that an ack rests on. A change in them is news only when it makes an ack lapse."""
    rating = f"{_RATED} {cve.severity}"
    return {rating, _FIXABLE} if cve.fixed or cve.project_fixed else {rating}


def log_keys(exposure: Exposure) -> list[str]:
    return [f"{exposure.cve.id} {fact}" for fact in sorted(facts_of(exposure) | ack_facts(exposure.cve))]


def facts_sent(keys: Iterable[str]) -> dict[str, set[str]]:
    """By CVE. An earlier k8snotes logged only `RELEASE CVE`, which stands for all that there is to tell."""
    facts: dict[str, set[str]] = {}
    old_style: dict[str, set[str]] = {}
    for key in keys:
        first, _, rest = key.partition(" ")
        if CVE_ID.fullmatch(first):
            word, _, patch = rest.partition(" ")
            facts.setdefault(first, set()).update(_patched_up_to(patch) if word == _PATCHED and patch else {rest})
        elif CVE_ID.fullmatch(rest):
            old_style.setdefault(rest, {_KNOWN, _OPEN, GRAVE}).update(_patched_up_to(first))
    return old_style | facts


def _patched_up_to(release: str) -> set[str]:
    """A fix that turns out to be in an earlier patch changes no advice. One that needs a later patch does."""
    sent = parse_project_version(release)
    return {f"{_PATCHED} {sent.line}.{patch}" for patch in range(sent.numbers[-1] + 1)} if sent else set()


def may_be_affected(exposure: Exposure) -> bool:
    cve, minor = exposure.cve, exposure.version.minor
    if exposure.verdict.answer != "unknown":
        return exposure.verdict.answer == "no"
    if cve.separate:
        return bool(exposure.on)  # Only a cluster that was seen to run the project hears of it.
    if not cve.fixed or exposure.patch:
        return True
    # An advisory that leaves out a supported line clears it. One that leaves out an older line says nothing of it.
    oldest_fixed, newest_fixed = cve.fixed[0].minor, cve.fixed[-1].minor
    return oldest_fixed < minor < newest_fixed or minor <= newest_fixed - _SUPPORTED_LINES
