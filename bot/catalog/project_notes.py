"""Looks up other projects' upgrade notes by version."""

from fnmatch import fnmatchcase

from bot.catalog.comparable_text import plain_words
from bot.model import layout
from bot.model.catalog import Catalog
from bot.model.project_notes import ProjectNote
from bot.model.projects import Project
from bot.model.source import Freshness
from bot.model.version import ProjectVersion, parse_project_version
from bot.text import few

_OPENING = 160  # A note is known by this much of its text, so that an edit further on does not make it another.


def notes_of(catalog: Catalog, project: Project) -> list[ProjectNote]:
    """The oldest release's first. A note counts once, though EKS's move from one page to another."""
    notes: dict[tuple[ProjectVersion, str], ProjectNote] = {}
    for page in catalog.project_notes.get(project.id, ()):
        notes |= {(note.version, note.whole_text): note for note in page.notes}
    return sorted(notes.values(), key=lambda note: note.version)


def notes_between(
    catalog: Catalog, project: Project, start: ProjectVersion, target: ProjectVersion
) -> list[ProjectNote]:
    """What that upgrade brings, worst first. Without a patch, `start` is its line's first, and `target` its last."""
    first, last = (*start.numbers, 0)[:3], target.numbers
    notes: dict[str, ProjectNote] = {}
    for note in notes_of(catalog, project):
        if first < (*note.version.numbers, 0)[:3] and note.version.numbers[: len(last)] <= last:
            # A later release may repeat a note, with nothing changed but its own number.
            notes.setdefault(plain_words(note.whole_text.replace(note.version.line, "")), note)
    return worst_notes_first(list(notes.values()))


def worst_notes_first(notes: list[ProjectNote]) -> list[ProjectNote]:
    return sorted(notes, key=lambda note: -note.priority)


def opening(note: ProjectNote) -> str:
    """The ledger recognises a note by this, so a change here must keep the two forms alike, or notes are sent again."""
    return plain_words(note.whole_text)[:_OPENING]


def flag_removal(
    catalog: Catalog, project: Project, flag: str, start: ProjectVersion, target: ProjectVersion
) -> ProjectNote | None:
    """The note that removes a flag in that upgrade. The flag may have one dash or two, as Go's may."""
    removals = (note for note in notes_between(catalog, project, start, target) if removes_flag(note, flag))
    return min(removals, key=lambda note: note.version, default=None)


def removes_flag(note: ProjectNote, flag: str) -> bool:
    return any(fnmatchcase(f"--{flag.lstrip('-')}", pattern) for pattern in note.removed_flags)


def read_lines(catalog: Catalog, project: Project) -> list[ProjectVersion]:
    """The lines whose notes were read, oldest first."""
    return sorted({line for page in catalog.project_notes.get(project.id, ()) for line in page.lines})


def released_lines(catalog: Catalog, project: Project) -> list[ProjectVersion]:
    """Those that its calendar or its notes know, oldest first."""
    listed = (parse_project_version(line.name) for line in catalog.release_lines.get(project.id, ()))
    return sorted({*read_lines(catalog, project), *(line.without_patch for line in listed if line)})


def unread_lines(catalog: Catalog, project: Project, start: ProjectVersion, target: ProjectVersion) -> list[str]:
    """The lines that the upgrade reaches or passes, and whose notes were not read."""
    first, (major, minor) = start.numbers[:2], target.numbers[:2]
    lines = {line.numbers for line in released_lines(catalog, project)} | {(major, each) for each in range(minor + 1)}
    unread = lines - {line.numbers for line in read_lines(catalog, project)}
    return [str(ProjectVersion(line)) for line in sorted(unread) if first < line <= (major, minor)]


def notes_gaps(
    catalog: Catalog, freshness: Freshness, project: Project, start: ProjectVersion, target: ProjectVersion
) -> list[str]:
    gaps = []
    if unread := unread_lines(catalog, project, start, target):
        gaps.append(f"{project.name}'s notes for {few(unread)} were not read.")
    return gaps + stale_notes(freshness, project)


def stale_notes(freshness: Freshness, project: Project) -> list[str]:
    names = tuple(layout.project_folder(project) + page.file.partition("{")[0] for page in project.notes)
    failed = sorted(name for name in freshness.project_failures if name.startswith(names))
    return [f"The last sync could not read {few(failed, 3)}, so those notes are old or missing."] if failed else []
