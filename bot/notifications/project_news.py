"""Which of other projects' upgrade notes are news, at each sync.

A page's first read is silent, unless it is of a line newer than all that the project had when it was first read.
After that, whatever the project adds to the page is news. A note that was only reworded is not.
"""

from collections.abc import Sequence
from datetime import datetime

from rapidfuzz import fuzz, process

from bot.catalog.comparable_text import digest
from bot.catalog.project_notes import notes_of, opening, released_lines, worst_notes_first
from bot.model.catalog import Catalog
from bot.model.ledger import ProjectLedger, SeenNote
from bot.model.project_notes import NotesFile, ProjectNote
from bot.model.projects import PROJECTS
from bot.model.version import parse_project_version

_REWORDING_SCORE = 70  # Out of 100. Two openings at least this alike are wordings of one note.


def find_rewording(text: str, others: Sequence[str]) -> int | None:
    """The place of the text that is most like it, if the two are wordings of one note."""
    best = process.extractOne(text, others, scorer=fuzz.token_sort_ratio, score_cutoff=_REWORDING_SCORE)
    return best[2] if best else None


def advance_projects(old: dict[str, ProjectLedger], catalog: Catalog, revision: datetime) -> dict[str, ProjectLedger]:
    new = dict(old)
    for project in PROJECTS:
        if pages := catalog.project_notes.get(project.id):
            before = old.get(project.id, ProjectLedger())
            baseline = before.baseline
            # Only the calendar tells of pages that are yet to be read.
            if baseline is None and project.id in catalog.calendars:
                baseline = max(released_lines(catalog, project), default=None)
            digests = before.pages | {page.url: page.digest for page in pages}
            new[project.id] = ProjectLedger(baseline, digests, _with_new_notes(before, pages, revision))
    return new


def _with_new_notes(
    old: ProjectLedger, pages: Sequence[NotesFile], revision: datetime
) -> dict[str, dict[str, SeenNote]]:
    """A note that vanishes stays known, since it may come back or move to another page."""
    seen = {line: dict(notes) for line, notes in old.notes.items()}
    present = {(note.version.line, opening(note)) for page in pages for note in page.notes}
    for page in pages:
        for note in page.notes:
            line, text = note.version.line, opening(note)
            known = seen.setdefault(line, {})
            if text in known:
                continue
            vanished = [each for each in known if (line, each) not in present]
            if (former := find_rewording(text, vanished)) is not None:
                known[text] = known.pop(vanished[former])
            elif _has_news(old, page) and not _is_history(old, page, note):
                known[text] = SeenNote(f"{note.project}:{digest(f'{line} {text}')}", revision)
            else:
                known[text] = SeenNote()
    return seen


def _has_news(old: ProjectLedger, page: NotesFile) -> bool:
    if page.url in old.pages:
        return page.digest != old.pages[page.url]  # Otherwise only our reader has changed.
    return old.baseline is not None and page.lines[0] > old.baseline


def _is_history(old: ProjectLedger, page: NotesFile, note: ProjectNote) -> bool:
    """If a long page was cut off when it was first read, its oldest releases turn up later."""
    known_lines = [version for line in old.notes if (version := parse_project_version(line))]
    return note.version.line != page.lines[-1].line and bool(known_lines) and note.version < min(known_lines)


def new_notes(catalog: Catalog, projects: dict[str, ProjectLedger]) -> dict[str, list[tuple[ProjectNote, SeenNote]]]:
    """Each project's notes that are news, worst first."""
    found: dict[str, list[tuple[ProjectNote, SeenNote]]] = {}
    for project in PROJECTS:
        known = projects.get(project.id, ProjectLedger()).notes
        for note in worst_notes_first(notes_of(catalog, project)):
            seen = known.get(note.version.line, {}).get(opening(note))
            if seen and seen.key:
                found.setdefault(project.id, []).append((note, seen))
    return found


def landings(projects: dict[str, ProjectLedger]) -> dict[str, datetime]:
    """When each note that is news was first seen, by its key."""
    found: dict[str, datetime] = {}
    for ledger in projects.values():
        for notes in ledger.notes.values():
            found |= {note.key: note.landed for note in notes.values() if note.key}
    return found


def restored_projects(saved: dict[str, ProjectLedger], current: dict[str, ProjectLedger]) -> dict[str, ProjectLedger]:
    """A store that was refilled took every note for history. Those that were news to the backup become news again."""
    restored = saved | current
    for project in saved.keys() & current.keys():
        notes = {line: dict(known) for line, known in current[project].notes.items()}
        for line, known in saved[project].notes.items():
            own = notes.setdefault(line, {})
            own |= {text: note for text, note in known.items() if text not in own or not own[text].key}
        baseline = saved[project].baseline or current[project].baseline
        restored[project] = ProjectLedger(baseline, saved[project].pages | current[project].pages, notes)
    return restored
