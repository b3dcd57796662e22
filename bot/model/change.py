"""Release notes as upstream published them, and changes, each of which joins all the notes about one thing."""

from typing import Literal

from msgspec import Struct

from bot.model.analysis import NoteAnalysis
from bot.model.version import Version

REPOSITORY = "https://github.com/kubernetes/kubernetes"


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """One note of a change."""

    release: Version
    prs: tuple[int, ...]
    digest: str  # A short hash of that note's wording where it has no PR, else empty.


class Cited(Struct, frozen=True, array_like=True, gc=False):
    """Another change, with enough to link to it."""

    id: str
    url: str
    release: Version  # The first final release that has it.


class Undoing(Struct, frozen=True, omit_defaults=True, gc=False):
    """Why a note no longer holds.

    What was reverted never shipped. What was retracted seems not to have, though no note reverts it. What was reversed
    did ship, and a later release undid it.
    """

    how: Literal["reverted", "retracted", "reversed"]
    by: Cited | None = None
    again: Cited | None = None  # What made the same change once more.
    partly: bool = False


class Change(Struct, frozen=True, omit_defaults=True, gc=False, cache_hash=True):
    """All the notes about one thing, across its pre-releases, its `.0` and its backports."""

    id: str  # Its main PR's number, or `n` and a hash of its text. Groups merge and split, so never store it.
    text: str  # The final wording, as Markdown.
    entries: tuple[Entry, ...]  # Oldest release first.
    releases: tuple[Version, ...]  # Oldest first, without repeats.
    prs: tuple[int, ...] = ()  # The main PR first.
    authors: tuple[str, ...] = ()
    sigs: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    areas: tuple[str, ...] = ()
    cves: tuple[str, ...] = ()
    wordings: tuple[str, ...] = ()  # Its other wordings, which a search should find too.
    urgent: bool = False
    deprecation: bool = False
    known_issue: bool = False
    advisory: bool = False
    reverted: tuple[int, ...] = ()  # Minors in which it was reverted before the `.0`.
    analysis: NoteAnalysis = NoteAnalysis()
    undone: Undoing | None = None

    @property
    def url(self) -> str:
        return pr_url(self.prs[0]) if self.prs else release_url(self.releases[-1])

    @property
    def security(self) -> bool:
        return bool(self.cves or self.advisory)

    @property
    def backported(self) -> bool:
        return any(release.patch for release in self.releases)

    @property
    def warns(self) -> bool:
        """Whether upstream or its wording tells operators to take care."""
        return bool(self.urgent or self.deprecation or self.analysis.breaking or self.analysis.role == "deprecates")


def note_order(change: Change) -> tuple[object, ...]:
    """The sort key of every list of notes: the worst first, and then the oldest."""
    analysis = change.analysis
    return analysis.developer_only, analysis.chore is not None, -analysis.priority, change.releases[:1], change.prs


def pr_url(pr: int) -> str:
    return f"{REPOSITORY}/pull/{pr}"


def release_url(release: Version) -> str:
    return f"{REPOSITORY}/blob/master/CHANGELOG/CHANGELOG-{release.line}.md#v{str(release).replace('.', '')}"


class Note(Struct, frozen=True, omit_defaults=True, gc=False):
    """One entry of one release, as upstream published it."""

    text: str  # Markdown, without the citation and the SIG suffix.
    prs: tuple[int, ...] = ()
    authors: tuple[str, ...] = ()
    sigs: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()  # Upstream's `kind/` labels: bug, api-change, deprecation...
    areas: tuple[str, ...] = ()  # Upstream's `area/` labels, or a component named by a heading.
    urgent: bool = False
    deprecation: bool = False
    known_issue: bool = False
    advisory: bool = False  # A whole CVE section, whose first line is its title.
    unpublished: bool = False  # The JSON's `do_not_publish`.


class ReleaseNotes(Struct, frozen=True, omit_defaults=True, tag=True):
    """One release's section of a changelog, or its JSON file."""

    version: Version
    notes: tuple[Note, ...] = ()


class Changelog(Struct, frozen=True, omit_defaults=True, tag=True):
    minor: int
    releases: tuple[ReleaseNotes, ...]  # In the file's order: newest first.
    missing: tuple[Version, ...] = ()  # Listed in its contents, but past the point where the file is cut off.
    contents: tuple[Version, ...] = ()  # What its table of contents lists.
    withdrawn: tuple[Version, ...] = ()  # It once had these, so their JSON notes must not stand in.
