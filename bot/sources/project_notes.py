"""Reads other projects' upgrade notes.

Each format is first rewritten as plain Markdown. One rule then divides that into notes: under a heading that only
groups things, such as "Breaking Changes", each list item, paragraph and subsection is a note.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Literal, NamedTuple
from urllib.parse import urljoin

from msgspec.structs import replace

from bot.errors import Unreadable
from bot.model.fingerprint import Fingerprint
from bot.model.project_notes import Mark, NotesFile, ProjectNote
from bot.model.projects import NotesPage, Project
from bot.model.version import ProjectVersion, parse_project_version
from bot.text import split_sentences

# These headings open the notes of a release: "Upgrading to `1.8.0`+", "Kubernetes 1.34", "v3.6.1 (2025-06-06)".
_RELEASE_HEADING = re.compile(
    r"(?:(?:upgrading|upgrade) (?:from \S+ )?to |kubernetes |v?[\d.]+ to )?v?(\d+\.\d\S*)(.*)"
)
_AFTER_RELEASE = re.compile(r"(?: \((.*)\))?")
_GROUP_HEADING = re.compile(
    r"(?:breaking|other|api|security|behaviou?ral) (?:changes|improvements).*|deprecat(?:ions|ed items)|what's \w+"
    r"|important|before any upgrades|next steps|other upgrade information|flags removed"
)
_SKIPPED_HEADING = re.compile(r"dependencies|go")
# These paragraphs are no notes, and neither is a list that one of them leads into.
_FILLER = re.compile(
    r"regular upgrade process|^no breaking changes|^full changelog|this guide|^see \[(?:code changes|list of)"
    r"|is now available in|^for the complete .{0,30}changelog|^please try out|any production code change",
    re.I,
)
_LIST_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)]) +")
_BOX = re.compile(r"\[!(\w+)\]\s*")
_WARNING_BOXES = ("warning", "important", "caution")
_RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^()\s]{1,300})\)")
_LONGEST_NOTE = 6000


class _Block(NamedTuple):
    kind: Literal["item", "box", "text"]
    text: str


@dataclass
class _Section:
    level: int = 0
    title: str = ""
    anchor: str = ""
    blocks: list[_Block] = field(default_factory=list)
    children: list["_Section"] = field(default_factory=list)
    source: list[str] = field(default_factory=list)  # Its lines, with those of its subsections.

    @property
    def name(self) -> str:
        return self.title.lower().replace("`", "").replace("’", "'")


def read_project_notes(
    text: str, line: str = "", previous: str = "", *, project: Project, page: NotesPage
) -> NotesFile:
    """`line` is the release line that the page belongs to, if each has its own. `previous` is the line before it."""
    url = project.notes_url(page, line, previous)
    root = _outline(_from_asciidoc(text) if page.format == "asciidoc" else _from_markdown(text, url))
    if page.format == "one step":
        version = parse_project_version(line or page.line)
        assert version
        if not root.children or version.line not in text:
            raise Unreadable(f"it has no notes on {version.line}, or has changed its form")
        releases = [(version, root)]
    else:
        releases = _released(root)

    notes: list[ProjectNote] = []
    for version, section in sorted(releases, key=lambda release: release[0]):
        blank = ProjectNote(project.id, version, "", url)
        notes += _notes_in(section, blank, lists_only=page.format == "changelog")
    lines = sorted({version.without_patch for version, _ in releases})
    digest = blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
    return NotesFile(
        project.id, url, digest, tuple(lines), tuple(_without_repeated_warnings(notes)), Fingerprint.of(text)
    )


def _released(root: _Section) -> list[tuple[ProjectVersion, _Section]]:
    """The sections of the releases that are out. A candidate's notes count as its final's, once that is out."""
    headed = list(_release_sections(root))
    if not headed:
        raise Unreadable("no heading in it names a release, so it has changed its form")
    finals = {version for version, is_final, _ in headed if is_final}
    return [(version, section) for version, _, section in headed if version in finals]


def _release_sections(parent: _Section) -> Iterator[tuple[ProjectVersion, bool, _Section]]:
    for section in parent.children:
        if release := _release_of(section):
            yield *release, section
        else:
            yield from _release_sections(section)


def _release_of(section: _Section) -> tuple[ProjectVersion, bool] | None:
    """The release that a heading names, and whether that is out: `v3.7.0-rc.0` and `v3.7.2 (TBC)` are not."""
    heading = _RELEASE_HEADING.fullmatch(section.name)
    version = parse_project_version(heading[1]) if heading else None
    rest = _AFTER_RELEASE.fullmatch(heading[2]) if heading else None
    if not (heading and version and rest):
        return None
    is_dated = rest[1] is None or re.fullmatch(r"[\d-]+", rest[1]) is not None
    numbers = version.numbers if any(version.numbers[2:]) else version.numbers[:2]
    return ProjectVersion(numbers), is_dated and "-" not in heading[1]


def _notes_in(group: _Section, blank: ProjectNote, lists_only: bool) -> Iterator[ProjectNote]:
    """`blank` has all but the text of the group's notes. In a changelog, every heading only groups a list."""
    blank = replace(blank, mark=_mark_of(group.name) or blank.mark, url=_at(blank.url, group.anchor))
    yield from _own_notes(group, blank)
    if group.blocks and group.blocks[-1].text.endswith(":"):  # "Read these notes about breaking changes:"
        blank = replace(blank, mark=blank.mark or _mark_of(group.blocks[-1].text))
    for section in group.children:
        release = _release_of(section)
        # One of cert-manager's pages also has a shortcut past several releases, which repeats their own notes.
        if _SKIPPED_HEADING.fullmatch(section.name) or (release and release[0] > blank.version):
            continue
        is_page_title = section.level == 1
        if lists_only or release or is_page_title or _GROUP_HEADING.fullmatch(section.name):
            yield from _notes_in(section, blank, lists_only)
        elif body := "\n".join(section.source).strip():
            mark = blank.mark or _mark_of(section.name)
            url = _at(blank.url, section.anchor)
            yield replace(blank, title=section.title, text=body[:_LONGEST_NOTE], mark=mark, url=url)


def _own_notes(group: _Section, blank: ProjectNote) -> list[ProjectNote]:
    """The notes between a group's heading and its first subsection."""
    notes: list[ProjectNote] = []
    lead_in = ""
    for kind, text in group.blocks:
        if kind != "item":
            lead_in = text if text.endswith(":") else ""
        if _FILLER.search(lead_in or text[:200]) or (kind == "text" and lead_in):
            continue
        if kind == "text" and text.startswith("```") and notes:  # The command that the note before it ends with.
            notes[-1] = replace(notes[-1], text=f"{notes[-1].text}\n\n{text}"[:_LONGEST_NOTE])
            continue
        mark = blank.mark or _mark_of(lead_in)
        if box := _BOX.match(text):
            text, mark = text[box.end() :], "important" if box[1].lower() in _WARNING_BOXES else mark
        if text:
            notes.append(replace(blank, text=text[:_LONGEST_NOTE], mark=mark))
    return notes


def _mark_of(heading: str) -> Mark:
    heading = heading.lower()
    if "breaking" in heading:
        return "breaking"
    if heading == "important":
        return "important"
    return "deprecation" if "deprecat" in heading else ""


def _at(url: str, anchor: str) -> str:
    return f"{url.partition('#')[0]}#{anchor}" if anchor else url


def _without_repeated_warnings(oldest_first: list[ProjectNote]) -> Iterator[ProjectNote]:
    """Karpenter copies a warning into each later version's notes. It belongs to the first."""
    first_under: dict[str, ProjectVersion] = {}
    for note in oldest_first:
        if note.mark != "important" or note.title:
            yield note
            continue
        kept = []
        for paragraph in note.text.split("\n\n"):
            if first_under.setdefault(split_sentences(paragraph)[0], note.version) == note.version:
                kept.append(paragraph)
        if kept:
            yield replace(note, text="\n\n".join(kept))


def _outline(markdown: str) -> _Section:
    from markdown_it import MarkdownIt  # Slow to import, and only the process that parses needs it.

    lines, path = markdown.split("\n"), [_Section()]
    tokens = MarkdownIt("commonmark").disable("inline").parse(markdown)
    for at, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        is_block = token.level == 0 and token.type not in ("bullet_list_open", "ordered_list_open", "hr")
        if not token.map or not (is_block or is_item):  # A list is read item by item.
            continue
        own = lines[token.map[0] : token.map[1]]
        if token.type == "heading_open":
            section = _heading(int(token.tag[1]), tokens[at + 1].content)
            while path[-1].level >= section.level:
                path.pop()
            path[-1].children.append(section)
            holders, path = path, [*path, section]
        else:
            path[-1].blocks.append(_block(token.type, own))
            holders = path
            if token.type == "blockquote_open":
                own = [_BOX.sub("", path[-1].blocks[-1].text, count=1)]
        for holder in holders:
            holder.source += own if is_item else ["", *own, ""]
    return path[0]


def _heading(level: int, text: str) -> _Section:
    """Its anchor is the one that GitHub makes, unless it ends with one such as `{#kubernetes-1-34}`."""
    title, _, anchor = text.removesuffix("}").partition(" {#")
    return _Section(level, title, anchor or re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))


def _block(token_type: str, lines: list[str]) -> _Block:
    if token_type == "list_item_open":
        first = _LIST_MARKER.sub("", lines[0], count=1)
        return _Block("item", "\n".join([first, textwrap.dedent("\n".join(lines[1:]))]).strip())
    if token_type == "blockquote_open":
        return _Block("box", "\n".join(re.sub(r"^ *> ?", "", line) for line in lines).strip())
    return _Block("text", "\n".join(lines).strip())


def _from_markdown(text: str, url: str) -> str:
    """Drops comments, turns front matter's title into a heading and Hugo's alerts into boxes, and completes links."""

    def title(front_matter: re.Match[str]) -> str:
        found = re.search(r"^title: *[\"']?(.*?)[\"']?$", front_matter[1], re.M)
        return f"# {found[1]}\n" if found else ""

    def box(alert: re.Match[str]) -> str:
        indent, kind = alert[1], "WARNING" if 'color="warning"' in alert[2] else "NOTE"
        body = textwrap.dedent(alert[3]).strip()
        if indent:  # It is part of a list item.
            return "\n" + textwrap.indent(f"**{kind.capitalize()}:** {body}", indent)
        return "\n" + "".join(f"> {line}\n" for line in [f"[!{kind}]", *body.split("\n")])

    text = re.sub(r"\A\s*---\n(.{0,2000}?)\n---\n", title, text, flags=re.S)
    text = re.sub(r"<!--.{0,2000}?-->|~~.{1,2000}?~~", "", text, flags=re.S)
    text = re.sub(r"^( *)\{\{% alert([^\n]*)\n(.{0,6000}?)\{\{% /alert %\}\}", box, text, flags=re.S | re.M)
    text = re.sub(r"\(\{\{< ?ref [^{}]{0,300}\}\}\)", f"({url})", text)  # Only Hugo knows where these lead.
    return _RELATIVE_LINK.sub(lambda link: f"]({urljoin(url, link[1])})", text)


def _from_asciidoc(text: str) -> str:
    """The part of AsciiDoc that EKS's guide uses. An `[IMPORTANT]` block becomes a group of that name."""
    # Other pages of the guide are named by ids that have no address here, so sentences that point to them go.
    text = re.sub(
        r"(?:(?<=\. )|(?<=\* )|^)(?:[^.*\n]|\.(?=\S)){0,300}(?:<<[^>\n]*>>|link:(?!http)).*", "", text, flags=re.M
    )
    text = re.sub(r"(?:link:)?(https?://[^\s\[]{1,500})\[([^\]\n]{1,300})\]", r"[\2](\1)", text)
    text = re.sub(r"\[\.\w+\]", "", text.replace("{aws}", "AWS"))
    text = re.sub(r"(?<![\w*])\*([^\s*][^*\n]{0,200})\*(?![\w*])", r"**\1**", text)
    markdown, anchor, is_important = [], "", False
    for line in map(str.rstrip, text.split("\n")):
        if named := re.fullmatch(r"\[#([\w-]+)\]", line):
            anchor = named[1]
        elif heading := re.fullmatch(r"(={1,5}) (.*)", line):
            markdown.append(f"{'#' * len(heading[1])} {heading[2]} {{#{anchor}}}")
        elif line == "[IMPORTANT]":
            markdown.append(f"### Important {{#{anchor}}}")
        elif line == "====":
            if is_important:
                markdown.append(f"### Other changes {{#{anchor}}}")
            is_important = bool(markdown) and markdown[-1].startswith("### Important ")
        elif bullet := re.fullmatch(r"(\*{1,5})(?: (.*))?", line):
            markdown += [f"{'  ' * (len(bullet[1]) - 1)}* {bullet[2]}"] if bullet[2] else []
        elif not re.fullmatch(r"\+|\[[^]]*\]", line):
            markdown.append("```" if line == "----" else line)
    return "\n".join(markdown)
