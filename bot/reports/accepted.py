"""Which risks a channel has accepted, and when an acceptance lapses."""

from collections.abc import Collection, Iterable
from datetime import datetime

from msgspec.structs import replace

from bot.catalog.cves import cve_verdict
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.support import Cve
from bot.model.version import Version
from bot.model.watch import API_VERSION, Ack, matching
from bot.reports.fixed import Subject, find_subject

_NEARBY_MINORS = 6  # About two years of them.


def ack_of(subject: Subject, versions: Collection[Version], by: str, at: datetime, reason: str = "") -> Ack:
    """Records what is known today of the risk to clusters on those versions, so that worse news can bring it back."""
    cve = subject.cve
    return Ack(
        subject.label,
        by,
        at,
        reason,
        severity=cve.severity if cve else None,
        urgent=_is_urgent(subject),
        fixed_minors=_fixed_minors(subject),
        unaffected=_unaffected(cve, versions) if cve else (),
    )


def _is_urgent(subject: Subject) -> bool:
    return any(change.urgent for change in subject.changes)


def _fixed_minors(subject: Subject) -> tuple[int, ...]:
    fixes = subject.cve.fixed if subject.cve else [release for change in subject.changes for release in change.releases]
    return tuple(sorted({release.minor for release in fixes if not release.prerelease}))


def _affects(cve: Cve, version: Version) -> bool:
    return cve_verdict(cve, version).answer == "no"


def _unaffected(cve: Cve, versions: Collection[Version]) -> tuple[str, ...]:
    """The clusters' versions that the CVE is not known to affect, and such lines that a cluster may run later."""
    affected_minors = {version.minor for version in versions if _affects(cve, version)}
    if not affected_minors:
        return ("*",)
    patterns = [str(version) for version in sorted(set(versions)) if not _affects(cve, version)]
    for minor in range(max(0, min(versions).minor - _NEARBY_MINORS), max(versions).minor + _NEARBY_MINORS + 1):
        if minor not in affected_minors and not _affects(cve, Version(minor)):
            patterns.append(f"{Version(minor).line}.*")
    return tuple(patterns)


def subject_of(catalog: Catalog, ack: Ack) -> Subject:
    if API_VERSION.fullmatch(ack.subject):
        return Subject(ack.subject, [])
    return find_subject(catalog, int(ack.subject[1:]) if ack.subject.startswith("#") else ack.subject)


def versions_at_risk(subject: Subject, chosen: ChosenVersion) -> list[Version]:
    """Those of the cluster's components that the subject is in."""
    return [part.version for part in chosen.running_parts(subject.components)]


def lapse(catalog: Catalog, ack: Ack, chosen: ChosenVersion) -> str:
    """Why the acceptance no longer holds for that cluster. Empty while it does."""
    subject = subject_of(catalog, ack)
    reasons = (_lapse_for(subject, ack, version) for version in versions_at_risk(subject, chosen))
    return next(filter(None, reasons), "")


def _lapse_for(subject: Subject, ack: Ack, version: Version) -> str:
    cve, fixed_minors = subject.cve, _fixed_minors(subject)
    if cve and _affects(cve, version) and any(matching(pattern, [str(version)]) for pattern in ack.unaffected):
        return f"it is now known to affect {version}"
    if cve and cve.severity and cve.rank < replace(cve, severity=ack.severity).rank:
        return f"it is now rated {cve.severity}"
    if _is_urgent(subject) and not ack.urgent:
        return "it is now marked urgent"
    if version.minor in fixed_minors and version.minor not in ack.fixed_minors:
        return f"{version.line} now has a fix"
    return "a fix now exists" if fixed_minors and not ack.fixed_minors else ""


class Accepted:
    """A channel's acks, as they stand for one cluster."""

    def __init__(self, catalog: Catalog, acks: Iterable[Ack], chosen: ChosenVersion) -> None:
        reasons = {ack: lapse(catalog, ack, chosen) for ack in acks}
        self._holding = {ack.subject: ack for ack, reason in reasons.items() if not reason}
        self.lapsed = {ack.subject: reason for ack, reason in reasons.items() if reason}

    def of(self, risk: Cve | Change | None) -> Ack | None:
        """The ack that covers it. A backport's number stands for the whole change, and its CVEs for a fix's note."""
        if not isinstance(risk, Change):
            return self._holding.get(risk.id) if risk else None
        if risk.cves and not risk.urgent and all(cve in self._holding for cve in risk.cves):
            return self._holding[risk.cves[0]]
        return next((self._holding[f"#{pr}"] for pr in risk.prs if f"#{pr}" in self._holding), None)
