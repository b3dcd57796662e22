"""The upgrade notes of projects other than Kubernetes. They are kept apart from its changes, and never dilute them."""

from typing import Literal

from msgspec import Struct

from bot.model.fingerprint import Fingerprint
from bot.model.version import ProjectVersion

# The project's own word for a note: the heading or the box that it stands in.
Mark = Literal["", "important", "breaking", "deprecation"]


class ProjectNote(Struct, frozen=True, omit_defaults=True, gc=False):
    project: str
    version: ProjectVersion  # The release that brings it. A provider's are numbered as Kubernetes' are.
    text: str  # Markdown.
    url: str
    title: str = ""  # Markdown, if the note has a heading of its own.
    mark: Mark = ""
    # These two are filled in when a catalog is built.
    priority: int = 0  # On the scale of Kubernetes' own notes.
    removed_flags: tuple[str, ...] = ()  # Each is a name, or a pattern such as `--experimental-*`.

    @property
    def whole_text(self) -> str:
        return f"{self.title}\n\n{self.text}" if self.title else self.text


class NotesFile(Struct, frozen=True, omit_defaults=True, tag=True):
    """One page of a project's upgrade notes."""

    project: str
    url: str
    digest: str  # Of the page's text, which tells an edit by the project from a change to our reader.
    lines: tuple[ProjectVersion, ...]  # The released lines that it covers, with or without notes. Oldest first.
    notes: tuple[ProjectNote, ...]  # The oldest release's first, and then in the page's order.
    fingerprint: Fingerprint = Fingerprint()
