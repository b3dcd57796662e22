"""Whether a version has a pull request's change, or a CVE's fix."""

from typing import Literal, NamedTuple

from bot.catalog.add_on_cves import cluster_verdict
from bot.catalog.bugs import nearest_fix, predates_bug
from bot.catalog.coverage import covered
from bot.catalog.cves import FixStatus, cve_verdict
from bot.catalog.presence import first_with, has
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.components import RunningAddOn, RunningComponent, worth_naming
from bot.model.support import Cve
from bot.model.version import Version, minor_name

_LINES_NAMED = 5

FixState = Literal["affected", "fixed", "never", "unknown", "has", "lacks"]  # The last two are for what fixes no bug.
_WORST_FIRST: tuple[FixState, ...] = ("affected", "lacks", "unknown", "fixed", "has", "never")


class Subject(NamedTuple):
    """What was asked about, with all that is known of it."""

    name: int | str  # A PR's number, or a CVE's id.
    changes: list[Change]
    cve: Cve | None = None

    @property
    def label(self) -> str:
        return f"#{self.name}" if isinstance(self.name, int) else self.name

    @property
    def components(self) -> set[str]:
        if self.cve:
            return set(self.cve.components)
        return {name for change in self.changes for name in change.analysis.components}


class ClusterFix(NamedTuple):
    """How one version or cluster stands with a subject."""

    chosen: ChosenVersion
    state: FixState
    version: Version  # That of the component which is worst off.
    verdict: FixStatus
    # All that are in that state, unless that is just the control plane.
    on: tuple[RunningComponent | RunningAddOn, ...]


def find_subject(catalog: Catalog, name: int | str) -> Subject:
    if isinstance(name, int):
        # A "Known Issues" entry cites the PR that will fix it, which does not mean that it has shipped.
        return Subject(name, [change for change in catalog.by_pr.get(name, ()) if not change.known_issue])
    cve = next((cve for cve in catalog.cves if cve.id == name), None)
    return Subject(name, [] if cve else [change for change in catalog.changes if name in change.cves], cve)


def cluster_fix(catalog: Catalog, subject: Subject, chosen: ChosenVersion) -> ClusterFix:
    """Judges each component that the subject is in by its own version. The worst off speaks for the cluster."""
    if subject.cve and subject.cve.project_id:
        verdict, add_ons = cluster_verdict(subject.cve, chosen)
        return ClusterFix(chosen, _state_of(subject, chosen.version, verdict), chosen.version, verdict, add_ons)
    verdicts = {part: fix_verdict(catalog, subject, part.version) for part in chosen.running_parts(subject.components)}
    states = {part: _state_of(subject, part.version, verdict) for part, verdict in verdicts.items()}
    worst = min(states, key=lambda part: _WORST_FIRST.index(states[part]))
    alike = [part for part, state in states.items() if state == states[worst]]
    return ClusterFix(chosen, states[worst], worst.version, verdicts[worst], worth_naming(alike))


def fix_verdict(catalog: Catalog, subject: Subject, version: Version) -> FixStatus:
    if subject.cve:
        return cve_verdict(subject.cve, version)
    if isinstance(subject.name, str):
        found = "A note mentions it, but none says that it is fixed." if subject.changes else "No source names it."
        return FixStatus("unknown", None, f"{found} It may be too new, or not be in Kubernetes itself.")
    if not subject.changes:
        reason = "No release note cites it. Many pull requests have no note, and it may not have shipped yet."
        return FixStatus("unknown", None, reason)
    # Several notes may cite one PR, and it has shipped if any of them has.
    verdicts = [_change_verdict(catalog, change, version) for change in subject.changes]
    return min(verdicts, key=lambda verdict: ("yes", "unknown", "no").index(verdict.answer))


def bug_began(changes: list[Change], version: Version) -> Version | None:
    """When their notes say that the bug began: on the version's own line if they name that, or else at the earliest."""
    began = [each for change in changes for each in change.analysis.introduced_in]
    return min([each for each in began if each.minor == version.minor] or began, default=None)


def _state_of(subject: Subject, version: Version, verdict: FixStatus) -> FixState:
    """What the verdict means for a cluster. To lack a fix is no harm to a version from before the bug."""
    if verdict.answer != "yes" and subject.changes and all(predates_bug(version, change) for change in subject.changes):
        return "never"
    if verdict.answer == "unknown":
        return "unknown"
    if not (subject.cve or any(change.analysis.fix for change in subject.changes)):
        return "has" if verdict.answer == "yes" else "lacks"
    if verdict.answer == "yes":
        return "fixed" if verdict.fix else "never"
    return "affected"


def _change_verdict(catalog: Catalog, change: Change, version: Version) -> FixStatus:
    answer = has(catalog, version, change)
    minors = dict.fromkeys(release.minor for release in change.releases)
    # The first release with the change, on each line that has it.
    firsts = [first for minor in minors if (first := first_with(catalog, minor, change))]
    if answer == "yes":
        shipped = min(_shipped_in(version, firsts), version)
        return FixStatus("yes", shipped, f"It shipped in {shipped}.")
    if not firsts:
        return FixStatus(answer, None, f"It was reverted before {minor_name(change.reverted[0])}.0 was released.")
    if answer == "no":
        return _lacking(change, version, nearest_fix(catalog, change, version))
    seen = f"It is in {', '.join(map(str, firsts[-_LINES_NAMED:]))}"
    if not covered(catalog, version):
        return FixStatus("unknown", None, f"{seen}, but the notes of {version.line} up to {version} were not all read.")
    reason = f"{seen}, but no note of {version.line} mentions it."
    if firsts[-1].minor < version.minor:
        reason += " Fixes usually reach newer minors first, but a .0's notes may leave one out."
    return FixStatus("unknown", None, reason)


def _shipped_in(version: Version, firsts: list[Version]) -> Version:
    """The release through which the version got a change: a backport to its own line, or else a `.0`."""
    backports = [first for first in firsts if first.minor == version.minor and first.patch]
    mainline = [first for first in firsts if first.patch == 0]
    return [*backports, *mainline, *firsts, version][0]


def _lacking(change: Change, version: Version, fixed: Version | None) -> FixStatus:
    if fixed is None:
        reason = f"It was reverted before {version.line}.0 was released."
    elif fixed.minor == version.minor:
        reason = f"The first release of {version.line} that has it is {fixed}."
    else:
        reason = f"It first shipped in {fixed}, and no backport to {version.line} is known."
    if predates_bug(version, change):
        reason += f" Its note says that the bug began later, in {bug_began([change], version)}."
    return FixStatus("no", fixed, reason)
