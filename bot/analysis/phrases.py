"""A rule about a note's wording, kept beside the examples that test it. All are matched in lower case.

A note's Markdown as plain sentences. Backticks stay, since they mark names.
"""

import re
from typing import Literal, NamedTuple

from bot.model.analysis import Effect
from bot.text import split_sentences

# A note that opens with "Fixed" mostly describes the bug, and one that opens with "Added" what one may opt in to.
Opening = Literal["fix", "novelty"]


class Phrase(NamedTuple):
    cues: str  # Comma-separated. Only a note that holds one is tried, so each branch of the pattern needs one.
    pattern: str
    matches: str
    spares: str


class Wording(NamedTuple):
    impact: int
    reason: str
    cues: frozenset[str]  # Those of its phrases. Looking for them is much quicker than the pattern.
    pattern: re.Pattern[str]
    not_after: tuple[Opening, ...]
    removal: bool = False
    effect: Effect = "behavior"
    phrases: tuple[Phrase, ...] = ()

    def found_in(self, text: str) -> bool:
        return any(cue in text for cue in self.cues) and self.pattern.search(text) is not None


def wording(
    impact: int,
    effect: Effect,
    reason: str,
    *phrases: Phrase,
    not_after: tuple[Opening, ...] = ("fix", "novelty"),
    removal: bool = False,
) -> Wording:
    cues = frozenset(cue for phrase in phrases for cue in phrase.cues.split(","))
    pattern = re.compile("|".join(phrase.pattern for phrase in phrases))
    return Wording(impact, reason, cues, pattern, not_after, removal, effect, phrases)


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


def plain(markdown: str) -> str:
    """The text without code blocks, addresses and emphasis."""
    text = markdown[:_MAX_NOTE]
    if "```" in text:
        text = _FENCE.sub(_as_list, text).replace("```", "`")
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if "://" in text:
        text = _ADDRESS.sub("", text)
    if not text.isascii():
        text = text.replace("“", '"').replace("”", '"').replace("‘", "'").replace("’", "'").replace("→", "->")
    return _MARKER.sub("", text.replace("**", "").replace("\\_", "_").replace("&gt;", ">")).strip()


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
        elif line and open_block and not _starts_anew(blocks[-1][0][-1], line):
            blocks[-1][0].append(line)
        elif line:
            # Some lists have no bullets, only a name to a line.
            blocks.append(([line], bool(blocks) and (" " not in line or "->" in line)))
        open_block = bool(line)
    return [(" ".join(lines), is_item) for lines, is_item in blocks]


def _starts_anew(previous: str, line: str) -> bool:
    return previous.endswith(":") or "->" in line or " " not in previous or line.split()[0].istitle()
