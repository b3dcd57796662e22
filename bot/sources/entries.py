"""Splits a release's Markdown into sections, and finds where one note ends and the next begins.

This goes by lines, not by CommonMark, because upstream pastes authors' text into its lists as it is. A CommonMark
parser nests urgent notes under one another, and lets one unclosed code fence swallow the rest of a list.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from bot.model.support import CVE_PATTERN
from bot.sources.headings import names_a_group
from bot.sources.notes import is_cited

_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_LINKED_CVE = re.compile(rf"^\[({CVE_PATTERN})\]\([^()]{{1,300}}\)")
_BULLET = re.compile(r"( {0,24})[-*+] +(?=\S)")  # The limit bounds how deep lists can nest.
_HORIZONTAL_RULE = re.compile(r" *([-*_=])(?: ?\1){2,}")

_BULLET_MARKER = re.compile(r" *[-*+] +")
_BARE_NAME_ITEM = re.compile(r" *[-*] +`[^`]+`(?: -> `[^`]+`)?")
_GENERIC_LABEL = re.compile(
    r"(?:new )?features?|bug ?fix(?:es)?|changes(?:/deprecations)?|enhancements?|others?|general", re.I
)
_CLOSING_REMARK = re.compile(r"\W*(?:for more|for details|to (?:mitigate|work|avoid)|workaround|mitigation|see )", re.I)
_LABEL_WORDS = 6  # A longer bullet is a note, and not the label of those under it.
_LONGEST_INTRODUCTION = 200  # In characters. A longer paragraph is a note, though it ends with a colon.
_BOILERPLATE = re.compile(
    r"\W*(?:no notable changes|nothing has changed|there (?:are|is) no (?:urgent|known)|no known issues"
    r"|\[documentation\]\(|a complete changelog for|this release contains changes that address"
    r"|no major (?:changes|themes)|see also the \[|please see the \[releases|release notes of older releases"
    r"|this section (?:contains|provides)|check the \[release notes website|features for this release were tracked"
    r"|populated via \[|there are a number of known issues"
    r"|more instructions coming|\[(?:CHANGELOG-|v)1\.\d[^\]]*\]\([^)]*\)$)",
    re.I,
)


@dataclass
class Block:
    """A paragraph, or a list item with all that is nested in it."""

    lines: list[str]
    indent: int | None  # Of its bullet; None for a paragraph.
    bullets: list[int] = field(default_factory=list)  # Which lines are bullets, its own included.


@dataclass
class NoteSection:
    headings: tuple[str, ...]  # Outermost first.
    lines: list[str] = field(default_factory=list)


def sections(text: str) -> Iterator[NoteSection]:
    path: list[tuple[int, str]] = []
    section = NoteSection(())
    lines = text.expandtabs(4).split("\n")
    for line, is_code in zip(lines, _code_lines(lines), strict=True):
        if line.startswith("#") and not is_code and (heading := _HEADING.match(line)):
            yield section
            level = len(heading[1])
            path = [
                *(outer for outer in path if outer[0] < level),
                (level, _LINKED_CVE.sub(r"\1", heading[2]).strip("*: ")),
            ]
            section = NoteSection(tuple(title for depth, title in path if depth > 1))
        else:
            section.lines.append(line.rstrip())
    yield section


def blocks(lines: list[str]) -> list[Block]:
    found: list[Block] = []
    after_blank = True
    for line, is_code in zip(lines, _code_lines(lines), strict=True):
        last = found[-1] if found else None
        if not is_code and (not line or _HORIZONTAL_RULE.fullmatch(line)):
            if last:
                last.lines.append("")
            after_blank = True
            continue
        bullet = None if is_code else _BULLET.match(line)
        if bullet and (last is None or last.indent is None or not _nests(last, len(bullet[1]))):
            found.append(Block([line], len(bullet[1]), [0]))
        elif last and (is_code or not after_blank or line.startswith(" ")):
            if bullet:
                last.bullets.append(len(last.lines))
            last.lines.append(line)
        else:
            found.append(Block([line], None))
        after_blank = False
    return found


def _nests(item: Block, indent: int) -> bool:
    return indent > max(item.indent or 0, 1)


def _code_lines(lines: list[str]) -> list[bool]:
    """Marks the lines in a code fence. A fence that is still open at a citation was a typo, and is ignored."""
    code = [False] * len(lines)
    opened = None
    for number, line in enumerate(lines):
        is_fence = "```" in line and line.count("```") == 1
        if opened is None:
            if is_fence and line.lstrip(" *-").startswith("```") and not is_cited(line):
                opened = number
        elif is_fence:
            start = opened if lines[opened].lstrip().startswith("`") else opened + 1
            code[start : number + 1] = [True] * (number + 1 - start)
            opened = None
        elif is_cited(line):
            opened = None
    return code


class RawNote(NamedTuple):
    markdown: str
    labels: tuple[str, ...] = ()  # The bullets above it that serve as headings.


def raw_notes(lines: list[str], title: str, story: bool) -> Iterator[RawNote]:
    """Splits a section. A story in prose, or a list of bare names, is one note under the section's title."""
    found = [block for block in blocks(lines) if not _BOILERPLATE.match(block.lines[0])]
    if not found:
        return
    is_prose = story and found[0].indent is None and sum(map(_cites, found)) <= 1
    if is_prose or all(_BARE_NAME_ITEM.fullmatch(block.lines[0]) for block in found):
        whole = "\n".join(line for block in found for line in block.lines)
        yield RawNote(f"**{title}**\n\n{whole}" if title else whole)
        return
    found = _rejoined(found)
    for number, block in enumerate(found):
        if block.indent is not None:
            yield from _from_item(block)
        elif not _introduces(block, found[number + 1 : number + 2]):
            yield RawNote(dedent("\n".join(block.lines)))


def _cites(block: Block) -> bool:
    return is_cited("\n".join(block.lines))


def _rejoined(found: list[Block]) -> list[Block]:
    """Joins paragraphs to the note that they continue, though they are not indented."""
    if all(block.indent is not None for block in found):
        return found
    joined: list[Block] = []
    still_open = False  # The last note has had no citation yet.
    for block in found:
        if still_open and block.indent is None and _continues(joined[-1], block):
            joined[-1].lines.extend(block.lines)
        else:
            joined.append(block)
        still_open = not _cites(block)
    return joined


def _continues(note: Block, paragraph: Block) -> bool:
    return note.indent is None or _cites(paragraph) or _CLOSING_REMARK.match(paragraph.lines[0]) is not None


def _introduces(paragraph: Block, following: list[Block]) -> bool:
    text = " ".join(paragraph.lines).strip()
    short = len(text) < _LONGEST_INTRODUCTION and not is_cited(text)
    return short and all(block.indent is not None for block in following) and text.rstrip("*").endswith(":")


def _from_item(item: Block, labels: tuple[str, ...] = (), lead: str = "") -> Iterator[RawNote]:
    """Splits a list item by where its citations stand. `lead` is text from an outer bullet, to start each note."""
    if len(item.bullets) == 1:
        yield RawNote(lead + _markdown(item.lines), labels)
        return
    parts = [item.lines[start:end] for start, end in pairwise([*item.bullets, len(item.lines)])]
    cited = [is_cited("\n".join(part)) for part in parts]
    head = _markdown(parts[0])
    label = head.strip("*: ")
    children = _children(item)
    urgent_list = item.lines[0].startswith(" - ")  # The generator indents all but its first note as if nested.
    if not cited[0] and not urgent_list and _is_label(head) and _are_separate_notes(label, children):
        for child in children:
            yield from _from_item(child, (*labels, label), lead if _GENERIC_LABEL.fullmatch(label) else f"{label}: ")
    elif sum(cited) <= 1:
        yield RawNote(lead + _markdown(item.lines), labels)
    elif urgent_list or (item.lines[0].startswith("- ") and (cited[0] or "[SIG " in "".join(parts[-1]))):
        yield from (RawNote(lead + _markdown(run), labels) for run in _ended_by_citations(parts, cited))
    elif cited[0]:
        yield from (RawNote(lead + _markdown(run), labels) for run in _begun_by_citations(parts, cited))
    else:
        yield from _from_summary(head, children, labels, lead)


def _children(item: Block) -> list[Block]:
    starts: list[int] = []
    depth = 0
    for start in item.bullets[1:]:
        indent = len(item.lines[start]) - len(item.lines[start].lstrip())
        if not starts or indent <= depth + 1:
            starts.append(start)
            depth = indent
    return [
        Block(item.lines[start:end], depth, [bullet - start for bullet in item.bullets if start <= bullet < end])
        for start, end in pairwise([*starts, len(item.lines)])
    ]


def _is_label(head: str) -> bool:
    """Whether a bullet only names a subject, as `kube-apiserver` or `**Taints**` does."""
    words = head.strip("*: ")
    return len(words.split()) <= _LABEL_WORDS and not words.endswith(".") and "\n" not in words


def _are_separate_notes(label: str, children: list[Block]) -> bool:
    """False where the bullets are the parts of one note, whose citation follows the last of them."""
    cited = [_cites(child) for child in children]
    if any(cited):
        return any(cited[:-1]) or len(children) == 1
    return names_a_group(label) or _GENERIC_LABEL.fullmatch(label) is not None


def _from_summary(head: str, children: list[Block], labels: tuple[str, ...], lead: str) -> Iterator[RawNote]:
    """A hand-written summary, whose bullets cite PRs of their own."""
    plain = [line for child in children if not _cites(child) for line in child.lines]
    opens_list = head.endswith(":")
    if plain or not opens_list:
        yield RawNote(f"{lead}{head}\n" + dedent("\n".join(plain)), labels)
    for child in filter(_cites, children):
        yield from _from_item(child, labels, f"{lead}{head} " if opens_list else lead)


def _ended_by_citations(parts: list[list[str]], cited: list[bool]) -> list[list[str]]:
    """Today's layout: a note's citation follows its last line."""
    runs: list[list[str]] = [[]]
    remaining = sum(cited)
    for part, ends in zip(parts, cited, strict=True):
        runs[-1].extend(part)
        remaining -= ends
        if ends and remaining:
            runs.append([])
    return runs


def _begun_by_citations(parts: list[list[str]], cited: list[bool]) -> list[list[str]]:
    """The layout up to 1.17: the citation follows the first line, and further lines become nested bullets."""
    runs: list[list[str]] = []
    for part, begins in zip(parts, cited, strict=True):
        if begins:
            runs.append([])
        runs[-1].extend(part)
    return runs


def _markdown(lines: list[str]) -> str:
    """A list item's content, without its bullet and its indentation."""
    first = _BULLET_MARKER.sub("", lines[0], count=1)
    if not any(lines[1:]):
        return first
    rest = _unwrapped(lines) if lines[0].startswith("* ") and is_cited(first) else lines[1:]
    return f"{first}\n" + dedent("\n".join(rest)).rstrip()


def _unwrapped(lines: list[str]) -> list[str]:
    """Up to 1.17, the generator made a bullet of each further line, even in the middle of a sentence."""
    rest = []
    in_sentence = not lines[0].rpartition("([#")[0].rstrip().endswith((":", "."))
    for line in lines[1:]:
        wrapped = line.startswith("    * ") and (
            line[6:8] in ("- ", "* ") or (in_sentence and (line[6].islower() or line[6] == '"'))
        )
        rest.append(f"    {line[6:]}" if wrapped else line)
        in_sentence = wrapped and not line.endswith((":", "."))
    return rest
