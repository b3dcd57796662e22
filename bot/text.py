"""Plain text: decoding it, splitting it into sentences, and putting lists, numbers and ages into words."""

import codecs
import io
import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

# A full stop ends a sentence, unless it ends an abbreviation or an ellipsis.
_SENTENCE_END = re.compile(
    r"(?<=[.!])(?<!\b[Ee]\.g\.)(?<!\b[Ii]\.e\.)(?<!\b(?:vs|eg|ie|cf)\.)(?<!\betc\.(?= [a-z]))(?<!\.\.)[\"']?\s+(?=\S)"
)
_POSSIBLE_END = re.compile(r"[.!][\"']?\s")  # Most notes have none, and this is far quicker to look for.
_ADDRESS = re.compile(r"\]\([^()\s]*\)|https?://[^\s)>`]+")
_STATEMENT_BREAK = re.compile(r";\s+|\n\s*\n|\n(?<!:\n)(?=\s*[-*] (?!`\S+`$))", re.M)
_DEPENDENT_STARTS = (
    "Support ", "This ", "That ", "These ", "It ", "They ", "Otherwise", "However", "Instead", "Then ",
)  # fmt: skip
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
# Control characters, marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(content: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark, or Windows-1252. It never fails."""
    return content.decode(json.detect_encoding(content), "as-windows-1252")


def decode_lines(stream: io.BufferedReader) -> Iterator[str]:
    """As `decode`, but each line as soon as it arrives."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek()), "as-windows-1252", newline="\n")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as-windows-1252", _as_windows_1252)


def listed(names: Sequence[str]) -> str:
    """`a, b and c`."""
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def and_more(left: int) -> str:
    """What follows a list that leaves so many out."""
    return f" and {left:,} more" if left > 0 else ""


def some(names: Sequence[str], most: int) -> str:
    """`a, b, c and 4 more`."""
    return ", ".join(names[:most]) + and_more(len(names) - most)


def few(names: Sequence[str], most: int = 6) -> str:
    """`a, b and c`, or the first few and a count."""
    return listed(names) if len(names) <= most else some(names, most - 1)


def split_sentences(text: str) -> list[str]:
    """The one rule for where a sentence ends. The next may start in lower case, as a program's name does."""
    return _SENTENCE_END.split(text) if _POSSIBLE_END.search(text) else [text]


def without_addresses(markdown: str) -> str:
    return _ADDRESS.sub(" ", markdown)


def split_statements(markdown: str) -> list[str]:
    """Its sentences, also divided at semicolons, paragraphs and list items. There is always at least one."""
    statements = []
    for part in _STATEMENT_BREAK.split(without_addresses(markdown)):
        statements += split_sentences(" ".join(part.split()))
    return statements


def needs_previous_sentence(sentence: str) -> bool:
    """Whether it means something else without what came before it, as "Support for X is removed" does."""
    return sentence.startswith(_DEPENDENT_STARTS)


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def ago(then: datetime, now: datetime) -> str:
    seconds = (now - then).total_seconds()
    for unit, size in _UNITS:
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"


def printable(text: str) -> str:
    """The text without what could steer a terminal or reorder its surroundings."""
    return text if text.isprintable() else _UNPRINTABLE.sub("", text)
