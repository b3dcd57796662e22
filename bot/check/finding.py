"""What a check concludes: its findings, and the report that holds them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bot.check.usage import ClusterObjects, Usage
from bot.check.verdict import Verdict, decide_verdict
from bot.model.change import Change
from bot.model.lifecycle import SourceKind
from bot.model.version import Version

Severity = Literal["breaks", "review", "later"]
WORST_FIRST: tuple[Severity, ...] = ("breaks", "review", "later")
# What it takes to clear a finding: an edit to configuration, another version of an add-on, or other nodes.
FindingKind = Literal["fix", "addon", "nodes"]


class Finding(NamedTuple):
    """What an upgrade does to something in use. A rule makes one for a name, and `at` ties it to a usage."""

    severity: Severity
    subject: str
    minor: int
    problem: str  # A sentence.
    advice: str  # Another, on what to do.
    url: str
    change: Change | None = None  # The note that says so, or that explains what the data shows.
    source: SourceKind = "release note"  # The kind of source at `url`.
    usages: tuple[Usage, ...] = ()  # In files, one for each finding. In a cluster, all that it touches.
    kind: FindingKind = "fix"
    project: str = ""  # The id of the `Project` that it is about, if that is not Kubernetes.
    verify: str = ""  # A shell command that shows whether it still holds.
    is_old: bool = False  # It holds on the start too. Only `check --new-only` works this out.

    def at(self, usage: Usage, uncertainty: str = "") -> "Finding":
        """What may never reach Kubernetes is only for review. A rule may know of an `uncertainty` of its own."""
        uncertainty = uncertainty or usage.uncertainty
        if uncertainty and self.severity == "breaks":
            problem = f"{self.problem} It may not apply: {uncertainty}."
            return self._replace(severity="review", problem=problem, usages=(usage,))
        return self._replace(usages=(usage,))

    @property
    def file(self) -> str:
        return self.usages[0].origin

    @property
    def line(self) -> int:
        return self.usages[0].line

    @property
    def objects(self) -> tuple[str, ...]:
        """The cluster's objects that it touches. Phrases such as "clients of the API server" sort last."""
        return tuple(sorted({name for objects in self._in_cluster() for name in objects.names}))

    @property
    def total(self) -> int:
        """It touches at least so many objects, since an inventory names only a few for each usage."""
        # One object may have several of the usages, but no object is in two sources.
        counts: dict[str, int] = {}
        for objects in self._in_cluster():
            counts[objects.source] = max(objects.count, counts.get(objects.source, 0))
        is_cut_short = any(objects.count > len(objects.names) for objects in self._in_cluster())
        return max(len(self.objects), sum(counts.values()) if is_cut_short else 0)

    def _in_cluster(self) -> list[ClusterObjects]:
        return [usage.location for usage in self.usages if isinstance(usage.location, ClusterObjects)]


@dataclass(frozen=True, slots=True)
class CheckReport:
    start: Version
    target: Version
    findings: list[Finding]  # The worst first.
    recognised: list[str]  # Such as "3 objects"; empty if nothing was.
    unchecked: list[str]  # Sentences on the parts of the text that were not checked.
    caveats: list[str]  # Sentences on what no check covers, which most texts get.
    gaps: list[str]  # Sentences on what upstream's data lacks.
    unsettled: list[Change]  # Urgent notes on the path that no finding accounts for.
    ignored: list[Finding] = field(default_factory=list)  # Left out of `findings` at the user's wish.
    unread: list[str] = field(default_factory=list)  # Files whose Kubernetes configuration was not all read.
    unverified: list[str] = field(default_factory=list)  # Sentences on why finding nothing would prove nothing.

    @property
    def verdict(self) -> Verdict:
        return decide_verdict([each for each in self.new_findings if each.severity == "breaks"], self.unverified)

    @property
    def new_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.is_old]

    @property
    def is_empty(self) -> bool:
        return not (self.recognised or self.findings or self.ignored)

    @property
    def not_checked(self) -> list[str]:
        return self.unchecked + self.caveats + self.gaps

    def count(self, severity: Severity) -> int:
        return sum(finding.severity == severity for finding in self.new_findings)
