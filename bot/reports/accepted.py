"""Which risks a channel has accepted, and when an acceptance lapses."""

from collections.abc import Collection, Iterable
from datetime import datetime

from msgspec.structs import replace

from bot.catalog.add_on_cves import add_on_verdict, add_ons_at_risk
from bot.catalog.cves import cve_verdict
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.support import Cve
from bot.model.version import Version, parse_project_version
from bot.model.watch import API_VERSION, Ack, matching
from bot.reports.fixed import Subject, find_subject

_NEARBY_MINORS = 6  # About two years of them.


def ack_of(subject: Subject, clusters: Collection[ChosenVersion], by: str, at: datetime, reason: str = "") -> Ack:
    """Records what is known today of the risk to those clusters, so that worse news can bring it back."""
    cve, add_on_lines = subject.cve, None
    unaffected: tuple[str, ...] = ()
    if cve and cve.project_id:
        unaffected, add_on_lines = _unaffected_add_ons(cve, clusters), tuple(fix.line for fix in cve.project_fixed)
    elif cve:
        unaffected = _unaffected(cve, [each for cluster in clusters for each in _versions_at_risk(subject, cluster)])
    return Ack(
        subject.label,
        by,
        at,
        reason,
        severity=cve.severity if cve else None,
        urgent=_is_urgent(subject),
        fixed_minors=_fixed_minors(subject),
        unaffected=unaffected,
        fixed_add_on_lines=add_on_lines,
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


def _unaffected_add_ons(cve: Cve, clusters: Collection[ChosenVersion]) -> tuple[str, ...]:
    versions = {add_on.version for cluster in clusters for add_on in add_ons_at_risk(cve, cluster)}
    unaffected = {version for version in versions if add_on_verdict(cve, version).answer != "no"}
    return ("*",) if unaffected == versions else tuple(sorted(unaffected))


def subject_of(catalog: Catalog, ack: Ack) -> Subject:
    if API_VERSION.fullmatch(ack.subject):
        return Subject(ack.subject, [])
    return find_subject(catalog, int(ack.subject[1:]) if ack.subject.startswith("#") else ack.subject)


def _versions_at_risk(subject: Subject, chosen: ChosenVersion) -> list[Version]:
    """Those of the cluster's components that the subject is in."""
    return [part.version for part in chosen.running_parts(subject.components)]


def lapse(catalog: Catalog, ack: Ack, chosen: ChosenVersion) -> str:
    """Why the acceptance no longer holds for that cluster. Empty while it does."""
    subject = subject_of(catalog, ack)
    if (cve := subject.cve) and cve.project_id:
        reasons = [_lapse_for_add_on(cve, ack, add_on.version) for add_on in add_ons_at_risk(cve, chosen)]
    else:
        reasons = [_lapse_for(subject, ack, version) for version in _versions_at_risk(subject, chosen)]
    return next(filter(None, reasons), "")


def _lapse_for(subject: Subject, ack: Ack, version: Version) -> str:
    cve, fixed_minors = subject.cve, _fixed_minors(subject)
    if cve and _affects(cve, version) and any(matching(pattern, [str(version)]) for pattern in ack.unaffected):
        return f"it is now known to affect {version}"
    if cve and _is_rated_higher(cve, ack):
        return f"it is now rated {cve.severity}"
    if _is_urgent(subject) and not ack.urgent:
        return "it is now marked urgent"
    if version.minor in fixed_minors and version.minor not in ack.fixed_minors:
        return f"{version.line} now has a fix"
    return "a fix now exists" if fixed_minors and not ack.fixed_minors else ""


def _lapse_for_add_on(cve: Cve, ack: Ack, version: str) -> str:
    is_affected = add_on_verdict(cve, version).answer == "no"
    if is_affected and any(matching(pattern, [version.lower()]) for pattern in ack.unaffected):
        return f"it is now known to affect {cve.project} {version}".strip()
    if _is_rated_higher(cve, ack):
        return f"it is now rated {cve.severity}"
    if ack.fixed_add_on_lines is None:
        return ""
    new_lines = {fix.line for fix in cve.project_fixed}.difference(ack.fixed_add_on_lines)
    if (running := parse_project_version(version)) and running.line in new_lines:
        return f"{cve.project} {running.line} now has a fix"
    return "a fix now exists" if new_lines and not ack.fixed_add_on_lines else ""


def _is_rated_higher(cve: Cve, ack: Ack) -> bool:
    return cve.severity is not None and cve.rank < replace(cve, severity=ack.severity).rank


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
