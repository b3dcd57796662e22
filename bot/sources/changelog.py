"""Reads a `CHANGELOG-1.N.md`, in any of its layouts since 1.2."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from bot.errors import Unreadable
from bot.model.change import Changelog, Note, ReleaseNotes
from bot.model.support import CVE_ID
from bot.model.version import RELEASE_PATTERN, Version, minor_name
from bot.sources.entries import NoteSection, raw_notes, sections
from bot.sources.headings import is_title_of_prose, labels_under, lists_dependencies, lists_downloads
from bot.sources.notes import is_cited, make_note

_NAME = rf"v?({RELEASE_PATTERN})"
_RELEASE = re.compile(rf"\n ?##? +(?:Kubernetes )?\[?{_NAME}(?:\]| )?(?:\([^()\n]{{1,200}}\))?[ \t#]*(?=\n)")
_LISTED = re.compile(rf"^[-*] \[{_NAME}\]\(#", re.M)
_DOWNLOAD = re.compile(r"\n\[(?:kubernetes[\w.-]{0,60}\.tar\.gz|[\w.]{1,20}\.io/[\w:.-]{1,80})\]\([^)\n]{1,300}\) \|.*")
_UNCHANGED = re.compile(r"unchanged|remains? |same as|not changed", re.I)
_DEFINITION = re.compile(r"\n {0,3}\[([^\[\]\n]{1,100})\]: +(http\S+)[ \t]*(?=\n)")
_REFERENCE = re.compile(r"\[([^\[\]\n]{1,100})\](?:\[([^\[\]\n]{0,100})\]|(?![(\[]))")


def read_changelog(text: str, minor: int) -> Changelog:
    """Raises Unreadable if the text holds no release of that minor."""
    contents, *parts = _RELEASE.split(f"\n{text}\n")
    bodies: dict[Version, str] = {}
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        version = Version.parse(name)
        if version.minor == minor:
            bodies[version] = bodies.get(version, "") + body
    if not bodies:
        raise Unreadable(f"it holds no release of {minor_name(minor)}, so it is not that changelog")
    listed, oldest = dict.fromkeys(map(Version.parse, _LISTED.findall(contents))), min(bodies)
    return Changelog(
        minor=minor,
        releases=tuple(ReleaseNotes(version, tuple(dict.fromkeys(_notes(body)))) for version, body in bodies.items()),
        missing=tuple(version for version in listed if version.minor == minor and version < oldest),
        contents=tuple(listed),
    )


def _notes(body: str) -> Iterator[Note]:
    body = _inline_links(_DOWNLOAD.sub("", body))
    for section in _with_whole_advisories(sections(body)):
        headings = section.headings
        if headings and CVE_ID.match(headings[-1]):
            yield Note("\n".join([headings[-1], *section.lines]).strip(), advisory=True)
        elif not lists_downloads(headings):
            yield from _section_notes(section)


def _section_notes(section: NoteSection) -> Iterator[Note]:
    headings = section.headings
    only_updates = lists_dependencies(headings)
    if only_updates and not any("/pull/" in line for line in section.lines):
        return
    for raw in raw_notes(section.lines, headings[-1] if headings else "", is_title_of_prose(headings)):
        note = make_note(raw.markdown, labels_under(headings + raw.labels))
        if note and len(headings) > 2 and note.text.count(" ") < 2:  # A bare name means little without its heading.
            note = replace(note, text=f"{headings[-1]}: {note.text}")
        if note and (not only_updates or _announces_update(note)):
            yield note


def _announces_update(note: Note) -> bool:
    """Up to 1.18, some entries in the list of dependencies are the only notes of their PRs."""
    return bool(note.prs and note.authors) and not _UNCHANGED.search(note.text)


def _with_whole_advisories(found: Iterator[NoteSection]) -> list[NoteSection]:
    """Folds the headings that follow a CVE's title into its section, whatever their level."""
    joined: list[NoteSection] = []
    for section in found:
        outer = joined[-1].headings if joined else ()
        inside = outer and CVE_ID.match(outer[-1]) and section.headings[:1] == outer[:1]
        if inside and not CVE_ID.match(section.headings[-1]) and not _lists_notes(section):
            joined[-1].lines += [f"**{section.headings[-1]}**", *section.lines]
        else:
            joined.append(section)
    return joined


def _lists_notes(section: NoteSection) -> bool:
    return any(is_cited(line) and "[@" in line for line in section.lines)


def _inline_links(body: str) -> str:
    """Resolves reference links, since a note is shown without the rest of its file."""
    addresses = {label.lower(): address for label, address in _DEFINITION.findall(body)}
    if not addresses:
        return body

    def inline(link: re.Match[str]) -> str:
        address = addresses.get((link[2] or link[1]).lower())
        return f"[{link[1]}]({address})" if address else link[0]

    return _REFERENCE.sub(inline, _DEFINITION.sub("", body))
