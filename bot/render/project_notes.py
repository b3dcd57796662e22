"""Other projects' upgrade notes: in a search, an upgrade and a digest. Each is shown as that project's word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from bot.model.project_notes import Mark, ProjectNote
from bot.model.projects import Project, project_named
from bot.model.version import ProjectVersion, parse_project_version
from bot.notifications.digest import ProjectDigest
from bot.render import sections
from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Heading,
    Line,
    Text,
    bold,
    code,
    joined,
    link,
    plain,
)
from bot.render.change import mentions
from bot.render.markdown import excerpt, note_spans
from bot.render.sections import Depth, Section
from bot.reports.project_upgrade import ProjectUpgrade
from bot.search.project_notes import ProjectMatches
from bot.text import counted, few, listed

_SIGNS: dict[Mark, str] = {"important": "🚨 ", "breaking": "⚠️ ", "deprecation": "⏳ ", "": ""}
_MARK_WORDS: dict[Mark, str] = {"important": "important", "breaking": "breaking"}
_TITLE = 120  # Characters.
_IN_REPORT, _IN_LIST, _IN_SEARCH, _IN_DIGEST = 170, 330, 280, 1200
_PAGE = 8
_CHARACTERS = 7000  # Of a page with its addresses, so that it fits in one Slack message.


def project_note_line(note: ProjectNote, limit: int, around: Iterable[str] = ()) -> Line:
    """It opens with a link to the note, named for the project and its version."""
    project = _project_of(note)
    # A provider speaks of Kubernetes too, and upstream does not always agree: EKS calls AppArmor deprecated.
    label = [link(f"{project.name} {note.version}", note.url), " says" if project.kind == "provider" else ""]
    title = [bold(_title(note)), " – "] if note.title else ""
    if note.removed_flags and not any("*" in flag for flag in note.removed_flags):
        return [_SIGNS[note.mark], label, ": Removed flags: ", *joined(map(code, note.removed_flags), ", "), "."]
    if limit == Depth.WHOLE:
        # Its own paragraphs and lists are indented, or they would look like further notes.
        body = [span._replace(text=span.text.replace("\n", "\n    ")) for span in note_spans(note.text)]
        return [_SIGNS[note.mark], label, ": ", title, body]
    return [_SIGNS[note.mark], label, ": ", title, excerpt(note.text, limit, around)]


def project_note_in_report(note: ProjectNote) -> Line:
    """Among Kubernetes' own worst items."""
    line = project_note_line(note, _IN_REPORT)
    if not note.removed_flags:
        return line
    stop = "" if plain(line).endswith(".") else "."
    return [line, f"{stop} Unset them first, or {_project_of(note).name} will not start."]


def source_of_notes(upgrade: ProjectUpgrade) -> Line:
    """The credit for the notes that a report quotes, or else where to read them."""
    project = upgrade.project
    if upgrade.notes:
        return credit(project)
    return ["Also read ", link(f"{project.name}'s notes", project.upgrade_notes_url), "."]


def credit(project: Project) -> Line:
    """The licences of EKS's and containerd's pages ask for their name, a link and the licence."""
    page = project.notes[0]
    name = page.title or f"{project.name}'s upgrade notes"
    return ["Quoted in part from ", link(name, project.upgrade_notes_url), f" ({page.licence})."]


def project_note_json(note: ProjectNote) -> dict[str, Any]:
    return {
        "project": note.project,
        "version": str(note.version),
        "title": note.title or None,
        "text": note.text,
        "mark": note.mark or None,
        "removed_flags": list(note.removed_flags),
        "url": note.url,
        "licence": _project_of(note).notes[0].licence,
    }


def _project_of(note: ProjectNote) -> Project:
    project = project_named(note.project)
    assert project
    return project


def _title(note: ProjectNote) -> str:
    return plain(excerpt(note.title, _TITLE)).rstrip(".")


def _figures(notes: Sequence[ProjectNote], noun: str) -> str:
    """`5 notes, 2 marked breaking`."""
    marks = Counter(note.mark for note in notes)
    marked = [f"{marks[mark]} marked {word}" for mark, word in _MARK_WORDS.items() if marks[mark]]
    return ", ".join([counted(len(notes), noun), *marked])


def _worst(notes: Sequence[ProjectNote]) -> str:
    if notes[0].removed_flags:
        return f"It removes {few(notes[0].removed_flags, 3)}"
    return _title(notes[0]) or plain(excerpt(notes[0].text, _TITLE))


def project_upgrade_answer(upgrade: ProjectUpgrade, page: int | None) -> Answer:
    """One page, or every note if there is no number."""
    project, notes = upgrade.project, upgrade.notes
    title = f"Upgrade {project.name} {upgrade.start} → {upgrade.target}"
    if not notes:
        found = "not checked" if upgrade.gaps else "its upgrade notes list nothing for this step"
        where = ["Read ", link(f"{project.name}'s own notes", project.upgrade_notes_url), "."]
        blocks: list[Block] = [Text([bold(f"{title}: {found}."), " ", where if project.upgrade_notes_url else ""])]
        return Answer(f"{title}: {found}", [*blocks, *sections.not_checked(upgrade.gaps, Depth.PAGE)])

    figures = f"{'at least ' if upgrade.gaps else ''}{_figures(notes, 'note')}"
    blocks = [Text(bold(f"{title}: {figures}"))]
    if page is None:
        blocks += [Bullets([project_note_line(note, Depth.WHOLE) for note in notes]), Aside(credit(project))]
        blocks += sections.not_checked(upgrade.gaps, Depth.WHOLE)
    else:
        command = f"upgrade {project.id} {upgrade.start} {upgrade.target}"
        shown, pager = sections.paged(notes, _PAGE, page, command)
        blocks += [_fitted(shown, _IN_LIST), *sections.not_checked(upgrade.gaps, Depth.PAGE), Aside(credit(project))]
        blocks += [*pager, sections.share_row(f"{command} page:{page}")]
    return Answer(f"{title}: {figures}. First: {_worst(notes)}", blocks)


def _fitted(notes: Sequence[ProjectNote], limit: int) -> Bullets:
    """Notes that are full of links are cut shorter."""
    lines = Bullets([project_note_line(note, limit) for note in notes])
    return lines if sections.link_length([lines]) <= _CHARACTERS or limit <= 1 else _fitted(notes, limit // 2)


def project_upgrade_json(upgrade: ProjectUpgrade) -> dict[str, Any]:
    return {
        "project": upgrade.project.id,
        "from": str(upgrade.start),
        "to": str(upgrade.target),
        "notes": [project_note_json(note) for note in upgrade.notes],
        "url": upgrade.project.upgrade_notes_url or None,
        "gaps": upgrade.gaps,
    }


def what_a_move_brings(project: Project, line: str, move_to: ProjectVersion) -> list[Block]:
    """Points to the notes of a move that an answer advises. There are none for a move back, or within a line."""
    start = parse_project_version(line)
    if start is None or move_to.without_patch <= start:
        return []
    command = f"upgrade {project.id} {start} {move_to}"
    return [Text(["For what that move brings: ", code(command)], Button("Upgrade notes", command))]


def project_section(upgrade: ProjectUpgrade, depth: Depth) -> Section:
    """For the report of a Kubernetes upgrade."""
    project = upgrade.project
    rows = sections.rows_of(project_note_line, upgrade.notes, depth)
    is_provider = project.kind == "provider"
    title = f"What {project.name} says" if is_provider else f"What {project.name} {upgrade.target.line} breaks"
    caveat = f"These are {project.name}'s words, not Kubernetes'. {plain(credit(project))}" if rows else ""
    return Section(project.id, project.name, title, rows, caveat, page_size=6)


def matches_answer(matches: ProjectMatches, size: int) -> Answer:
    shown = matches.notes[:size]
    projects = list(dict.fromkeys(map(_project_of, shown)))
    first = shown[0]
    name = f"{_project_of(first).name} {first.version}"
    if matches.removed_flag in first.removed_flags:
        headline: Line = [
            bold(f"{name} removed"),
            " ",
            code(matches.removed_flag),
            ". Take it out of the command line.",
        ]
    elif matches.removed_flag:
        headline = [bold(f"{name} likely removed"), " ", code(matches.removed_flag), ", with all of its kind."]
    else:
        owners = listed([f"{project.name}'s" for project in projects])
        best = f"the first {len(shown)} of {len(matches.notes)}" if len(matches.notes) > size else str(len(shown))
        headline = [bold(f"From {owners} own notes"), f" ({best})"]
    lines = [project_note_line(note, _IN_SEARCH, matches.words) for note in shown]
    summary = plain(headline) if matches.removed_flag else f"{name}: {_worst(shown)}"
    return Answer(summary, [Text(headline), Bullets(lines), Aside(joined(map(credit, projects), " "))])


def no_match(projects: Sequence[Project]) -> Block:
    pages = [link(f"{project.name}'s upgrade notes", project.upgrade_notes_url) for project in projects]
    return Aside(["Nothing matches in ", *joined(pages, " or "), " either."])


def project_digest_answer(digest: ProjectDigest) -> Answer:
    project, notes = digest.project, digest.notes
    versions = few([str(version) for version in sorted({note.version for note in notes}, reverse=True)])
    title, figures = f"{project.name} {versions}", _figures(notes, "new upgrade note")
    blocks: list[Block] = [
        Heading(title),
        Text([mentions(digest.pings), bold(figures), f" · subscribed to {project.name}"]),
        Aside(credit(project)),
        Bullets([project_note_line(note, _IN_DIGEST) for note in notes]),
    ]
    return Answer(f"{title}: {figures}. First: {_worst(notes)}", blocks)
