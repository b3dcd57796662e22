"""What a check concludes."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from bot.catalog.presence import brings
from bot.catalog.references import flag_pages
from bot.check.usage import ClusterObjects, Usage
from bot.check.verdict import Verdict, decide_verdict
from bot.errors import BadInput
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import Event, SourceKind
from bot.model.reference import ApiSpec, FlagPage, Reference
from bot.model.version import Version

Severity = Literal["breaks", "review", "later"]
WORST_FIRST: tuple[Severity, ...] = ("breaks", "review", "later")
_NAME = re.compile(r"[\w-]+")
_GENERATED_SINCE = 19  # The minor from which a `.0` lists nearly all that its pre-releases did.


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
    unread: list[str] = field(default_factory=list)  # Files that were not checked, or only in part.
    unverified: list[str] = field(default_factory=list)  # Sentences on why finding nothing would prove nothing.

    @property
    def verdict(self) -> Verdict:
        return decide_verdict([each for each in self.findings if each.severity == "breaks"], self.unverified)

    @property
    def is_empty(self) -> bool:
        return not (self.recognised or self.findings or self.ignored)

    @property
    def not_checked(self) -> list[str]:
        return self.unchecked + self.caveats + self.gaps

    def count(self, severity: Severity) -> int:
        return sum(finding.severity == severity for finding in self.findings)


@dataclass(frozen=True)
class Upgrade:
    catalog: Catalog
    start: Version
    target: Version

    def __post_init__(self) -> None:
        if self.target.minor < self.start.minor:
            raise BadInput(f"{self.target} is older than {self.start}. Give the version that you run now first.")

    @cached_property
    def changes(self) -> list[Change]:
        return brings(self.catalog, self.start, self.target)

    @cached_property
    def references(self) -> list[Reference]:
        return list(self.catalog.references.values())

    @cached_property
    def spec(self) -> ApiSpec | None:
        """The target's, or else the newest before it."""
        return next((r.api for r in reversed(self.references) if r.api and r.minor <= self.target.minor), None)

    @cached_property
    def flag_pages(self) -> dict[str, list[FlagPage]]:
        return flag_pages(self.references)

    def is_named_after(self, minor: int, name: str) -> bool:
        """Whether a note names it between a reference that is older than the target, and the target."""
        if minor not in self._named_after:
            notes = brings(self.catalog, Version(minor), self.target) if minor < self.target.minor else []
            self._named_after[minor] = {word for change in notes for word in _NAME.findall(change.text.lower())}
        return name.lower() in self._named_after[minor]

    def finding(self, severity: Severity, event: Event, problem: str, advice: str) -> Finding:
        source = event.url, self.change(event.change), event.source
        return Finding(severity, event.name, event.version.minor, problem, advice, *source)

    def events(self, name: str) -> list[Event]:
        return self._events.get(name, [])

    def replaced_by(self, name: str) -> list[Event]:
        return [event for event in self.catalog.events if event.replacement == name]

    def crosses(self, event: Event) -> bool:
        return self.start.final < event.version <= self.target.final or event.change in self._change_ids

    def change(self, change_id: str | None) -> Change | None:
        return self.catalog.by_id.get(change_id or "")

    def unless_withdrawn(self, finding: Finding) -> Finding:
        """A removal may be reverted with no note, and then the `.0` leaves it out."""
        releases, final = finding.change.releases if finding.change else (), Version(finding.minor)
        complete = finding.minor >= _GENERATED_SINCE and self.catalog.origins.get(final) == "changelog"
        if finding.severity == "breaks" and complete and releases and all(each.prerelease for each in releases):
            problem = f"A pre-release's note removes it, but {final}'s notes do not, so that may have been reverted."
            return finding._replace(
                severity="review", problem=problem, advice="See whether the target's --help has it."
            )
        return finding

    def already(self, minor: int) -> str:
        """A sentence to append, if the start is no better off than the target."""
        return f" {self.start.line} already rejects it." if minor <= self.start.minor else ""

    @cached_property
    def _events(self) -> dict[str, list[Event]]:
        found: dict[str, list[Event]] = {}
        for event in self.catalog.events:
            found.setdefault(event.name, []).append(event)
        return found

    @cached_property
    def _named_after(self) -> dict[int, set[str]]:
        return {}

    @cached_property
    def _change_ids(self) -> set[str]:
        return {change.id for change in self.changes}
