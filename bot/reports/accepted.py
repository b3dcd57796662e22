"""Which risks a channel has accepted, and when an acceptance lapses."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.support import Cve
from bot.model.version import Version
from bot.model.watch import Ack
from bot.reports.fixed import Subject, find_subject


def ack_of(subject: Subject, by: str, at: datetime, reason: str = "") -> Ack:
    """Records what is known of the risk today, so that worse news can bring it back."""
    if subject.cve:
        severity, fixes = subject.cve.severity, subject.cve.fixed
    else:
        severity, fixes = None, tuple(release for change in subject.changes for release in change.releases)
    minors = tuple(sorted({release.minor for release in fixes if not release.prerelease}))
    urgent = any(change.urgent for change in subject.changes)
    return Ack(subject.label, by, at, reason, severity, urgent, minors)


def subject_of(catalog: Catalog, ack: Ack) -> Subject:
    return find_subject(catalog, int(ack.subject[1:]) if ack.subject.startswith("#") else ack.subject)


def lapse(catalog: Catalog, ack: Ack, version: Version) -> str:
    """Why the acceptance no longer holds for that version. Empty while it does."""
    subject = subject_of(catalog, ack)
    now, cve = ack_of(subject, ack.by, ack.at), subject.cve
    if cve and cve.severity and cve.rank < replace(cve, severity=ack.severity).rank:
        return f"it is now rated {cve.severity}"
    if now.urgent and not ack.urgent:
        return "it is now marked urgent"
    if version.minor in now.fixed_minors and version.minor not in ack.fixed_minors:
        return f"{version.line} now has a fix"
    return "a fix now exists" if now.fixed_minors and not ack.fixed_minors else ""


class Accepted:
    """A channel's acks, as they stand for one version."""

    def __init__(self, catalog: Catalog, acks: Iterable[Ack], version: Version) -> None:
        reasons = {ack: lapse(catalog, ack, version) for ack in acks}
        self._holding = {ack.subject: ack for ack, reason in reasons.items() if not reason}
        self.lapsed = {ack.subject: reason for ack, reason in reasons.items() if reason}

    def of(self, risk: Cve | Change | None) -> Ack | None:
        """The ack that covers it. A backport's number stands for the whole change, and its CVEs for a fix's note."""
        if not isinstance(risk, Change):
            return self._holding.get(risk.id) if risk else None
        if risk.cves and not risk.urgent and all(cve in self._holding for cve in risk.cves):
            return self._holding[risk.cves[0]]
        return next((self._holding[f"#{pr}"] for pr in risk.prs if f"#{pr}" in self._holding), None)
