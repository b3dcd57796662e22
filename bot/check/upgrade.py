"""The upgrade that is being judged, with what the rules look up about it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from bot.catalog.presence import brings
from bot.catalog.references import flag_pages
from bot.check.finding import Finding, Severity
from bot.errors import BadInput
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import ApiRemoval, Event, State
from bot.model.reference import ApiSpec, FlagPage, Reference
from bot.model.version import Version

_NAME = re.compile(r"[\w-]+")
_GENERATED_SINCE = 19  # The minor from which a `.0` lists nearly all that its pre-releases did.
_CLOSE = 80  # Of 100: a slip or two, or one word of several.


@dataclass(frozen=True)
class Upgrade:
    catalog: Catalog
    start: Version
    target: Version
    _named_after: dict[int, set[str]] = field(default_factory=dict, compare=False)  # The notes' words, by minor.

    def __post_init__(self) -> None:
        if self.target.minor < self.start.minor:
            raise BadInput(f"{self.target} is older than {self.start}. Give the version that you run now first.")

    @cached_property
    def changes(self) -> list[Change]:
        """Those that the target has, and the start is not known to have."""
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

    def flag_page(self, component: str) -> FlagPage | None:
        """The target's, or else the newest before it."""
        return next((p for p in reversed(self.flag_pages.get(component, ())) if p.minor <= self.target.minor), None)

    def finding(self, severity: Severity, event: Event, problem: str, advice: str, subject: str = "") -> Finding:
        """Its subject is the event's name, unless the input spells that differently."""
        return self.citing(event, severity, subject or event.name, event.version.minor, problem, advice)

    def citing(
        self, fact: Event | State | ApiRemoval, severity: Severity, subject: str, minor: int, problem: str, advice: str
    ) -> Finding:
        return Finding(severity, subject, minor, problem, advice, fact.url, self.change(fact.change), fact.source)

    def crosses(self, event: Event) -> bool:
        """Whether the upgrade brings the event, be it through a backport of its note."""
        return self.start.final < event.version <= self.target.final or event.change in self._change_ids

    def change(self, change_id: str | None) -> Change | None:
        return self.catalog.by_id.get(change_id or "")

    def unless_withdrawn(self, finding: Finding) -> Finding:
        """A removal may be reverted with no note, and then the `.0` leaves it out."""
        releases, final = finding.change.releases if finding.change else (), Version(finding.minor)
        complete = finding.minor >= _GENERATED_SINCE and self.catalog.origins.get(final) == "changelog"
        if finding.severity == "breaks" and complete and releases and all(each.prerelease for each in releases):
            problem = f"A pre-release's note removes it, but {final}'s notes do not, so that may have been reverted."
            advice = "See whether the target's --help has it."
            return finding._replace(severity="review", problem=problem, advice=advice)
        return finding

    def already(self, minor: int) -> str:
        """A sentence to append, if the start is no better off than the target."""
        return f" {self.start.line} already rejects it." if minor <= self.start.minor else ""

    @cached_property
    def _change_ids(self) -> set[str]:
        return {change.id for change in self.changes}


def since(deprecation: Event) -> str:
    """As "since 1.30", or "by 1.30" if it may have been earlier."""
    return f"{'since' if deprecation.exact else 'by'} {deprecation.version.line}"


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The name that was probably meant. Letter case and the dashes that start a flag do not count."""
    from rapidfuzz import fuzz, process  # Slow to import, and most checks meet no unknown name.

    found = process.extractOne(name, sorted(names), scorer=fuzz.ratio, processor=_compared, score_cutoff=_CLOSE)
    return found[0] if found else None


def _compared(name: str) -> str:
    return name.lstrip("-").lower()
