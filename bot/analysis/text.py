"""A note's Markdown as plain sentences, which is the form that the rules read."""

import re
from typing import NamedTuple

from bot.model.change import Change
from bot.text import split_sentences

_MAX_NOTE = 12_000  # The longest real note is about half of this.
_MAX_SENTENCE = 1_200
_MAX_LEAD_IN = 300

_FENCE = re.compile(r"^[ \t]*```.*?^[ \t]*```", re.M | re.S)
_ONE_FLAG = re.compile(r"--[a-z][\w-]*")
_LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\([^()\s]{0,500}\)")
_ADDRESS = re.compile(r"https?://[^\s)>]*[^\s)>.,]")
_BULLET = re.compile(r"(?:[*+-]|\d{1,2}[.)])\s+")
_BARE_WORD = re.compile(r"[A-Za-z][\w-]*")
_MARKER = re.compile(r"^[\W_]{0,4}(?:action[ -]required|breaking(?: change)?|note|warning)[\]:!*. -]+", re.I)


class NoteText(NamedTuple):
    """A change with its text prepared once for all the rules."""

    change: Change
    plain: str
    lower: str  # The plain text in lower case, on one line and without backticks.

    @classmethod
    def of(cls, change: Change) -> "NoteText":
        text = plain(change.text)
        return cls(change, text, lower_case(text))


def lower_case(plain_text: str) -> str:
    return " ".join(plain_text.lower().replace("`", "").split())


def plain(markdown: str) -> str:
    """The text without code blocks, addresses and emphasis. Backticks stay, since they mark names."""
    text = markdown[:_MAX_NOTE]
    if "```" in text:
        text = _FENCE.sub(_as_list, text).replace("```", "`")
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if "://" in text:
        text = _ADDRESS.sub("", text)
    if not text.isascii():
        text = text.replace("“", '"').replace("”", '"').replace("‘", "'").replace("’", "'").replace("→", "->")
    text = text.replace("**", "").replace("\\_", "_").replace("&gt;", ">")
    return _MARKER.sub("", text).strip()


def _as_list(fence: re.Match[str]) -> str:
    """A block of nothing but flags is a list. Any other is an example."""
    lines = [line.strip() for line in fence[0].splitlines()[1:-1]]
    return "\n".join(f"- `{line}`" for line in lines) if all(map(_ONE_FLAG.fullmatch, lines)) else ""


def sentences(text: str) -> list[str]:
    """Splits plain text. An item under "Removed these flags:" comes twice: after that lead-in, and alone."""
    found: list[str] = []
    lead_in = ""
    for block, is_item in _blocks(text):
        parts = [part[:_MAX_SENTENCE] for part in split_sentences(block)]
        if is_item and lead_in:
            found.append(f"{lead_in}: " + (f"`{block}`" if _BARE_WORD.fullmatch(block) else parts[0]))
        found += parts
        if parts[-1].endswith(":") or (not is_item and "following" in parts[-1]):
            lead_in = parts[-1].rstrip(":. ")[-_MAX_LEAD_IN:]
        elif not is_item:
            lead_in = ""
    return found


def _blocks(text: str) -> list[tuple[str, bool]]:
    """Paragraphs and list items, each on one line, and whether it is an item."""
    blocks: list[tuple[list[str], bool]] = []
    open_block = False
    for line in map(str.strip, text.splitlines()):
        bullet = _BULLET.match(line)
        if bullet:
            blocks.append(([line[bullet.end() :]], True))
        elif line and open_block and not _starts_new_block(blocks[-1][0][-1], line):
            blocks[-1][0].append(line)
        elif line:
            # Some lists have no bullets, only a name to a line.
            blocks.append(([line], bool(blocks) and (" " not in line or "->" in line)))
        open_block = bool(line)
    return [(" ".join(lines), is_item) for lines, is_item in blocks]


def _starts_new_block(previous: str, line: str) -> bool:
    """Whether a line break was meant, as opposed to a paragraph being wrapped."""
    return previous.endswith(":") or "->" in line or " " not in previous or line.split()[0].istitle()
