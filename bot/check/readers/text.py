"""Turns bytes into clean text, and text into documents. No step moves anything to another line."""

import re
from collections.abc import Iterator

from bot import text as decoding

_SAMPLE = 4096
_BINARY_SHARE = 0.05  # Text has fewer control characters than this.
_HUGE = 2**24  # Bytes. A program wrote so much, and only its ASCII can name anything.
_SLICE = re.compile(rb".{1,1000000}[\x00\x80-\xbf]*", re.S)  # It ends between two characters of UTF-8.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u2060\u00ad]")
# YAML forbids the control characters, and would count the separators as line ends.
_BLANK = re.compile("[\x00-\x08\x0b-\x1f\x7f-\xa0\u2000-\u200a\u2028\u2029\u202f\u3000\ud800-\udfff\ufffe\uffff]")
_LONG_DASH = re.compile(r"(?<![\w-])(?:-?[–—]-?|[‐‑−]{2})(?=[a-z])")
_HYPHEN = re.compile("[‐‑−]|–(?= )")
_QUOTES = {"“": '"', "”": '"', "„": '"', "‘": "'", "’": "'"}
_FENCE_LINE = re.compile(r"^(?:`{3,9}|~{3,9})[ \t]?\w{0,12}[ \t]*$", re.M)
_FENCE_BESIDE_TEXT = re.compile(r"^```|(?<=\S)```[ \t]*$", re.M)
_QUOTE_MARK = re.compile(r"^> ?", re.M)
_UNQUOTED_LINE = re.compile(r"^[^>\n]", re.M)
_DIRECTIVE = re.compile(r"^%(?:YAML|TAG) .*", re.M)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
# A document marker, or the seam between two JSON objects as `jq` prints them.
_BOUNDARY = re.compile(r"\n(?:(?:---|\.\.\.)(?=\s|\Z)|(?<=\}\n)(?=\{(?!\{)))")
# The start of a JSON object, or of a list of them.
_OPENING = r'(?:\[\s*+)?\{\s*+(?:"|//|(?:.++\n){1,3}?[ \t]*+"\w++":)'
_AT_LINE_START = re.compile(rf"\n(?={_OPENING})")
_NEXT = re.compile(rf"[\s,]*+(?={_OPENING})")
# All that may stand between two brackets. It stops before a line that starts, unindented, as no line of JSON does.
_BETWEEN = re.compile(
    r"""(?: [ \t,:]++ | "[^"\\\n]*+(?:\\.[^"\\\n]*+)*+" | [-+.\deE]++ | true | false | null | (?://|\#).*+
          | \n(?=[\s"{}\],\#]|//|\[(?![A-Za-z\d])|\Z|(?:[-\d.]++|true|false|null)\s*+[],]) )*+""",
    re.X,
)


def decode(content: bytes) -> str | None:
    """None for a binary file."""
    is_huge = len(content) > _HUGE and b"\x00" not in content[:_SAMPLE]
    text = _narrowed(content) if is_huge else decoding.decode(content)
    sample = text[:_SAMPLE].rstrip("\x00\x1a") or text[:1]
    is_binary = "\x00" in sample or len(_CONTROL.findall(sample)) > len(sample) * _BINARY_SHARE
    return None if is_binary else text


def _narrowed(content: bytes) -> str:
    """With escapes for all but ASCII, since one emoji would have every copy take four bytes for each character."""
    slices = (decoding.decode(found[0]).replace("\ufeff", "") for found in _SLICE.finditer(content))
    return "".join(text.encode("ascii", "backslashreplace").decode() for text in slices)


def clean(text: str) -> str:
    """Undoes what editors, terminals and chat programs do to configuration."""
    text = _COLOUR.sub("", text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n"))
    if not text.isascii():
        text = _INVISIBLE.sub("", text)
        if any(dash in text for dash in "–—‐‑−"):
            text = _HYPHEN.sub("-", _LONG_DASH.sub("--", text))
    text = _BLANK.sub(" ", text)
    if text.startswith(">") and not _UNQUOTED_LINE.search(text):
        text = _QUOTE_MARK.sub("", text)
    if "```" in text or "~~~" in text:
        text = _FENCE_BESIDE_TEXT.sub("", _FENCE_LINE.sub("---", text))
    if "%YAML" in text or "%TAG" in text:
        text = _DIRECTIVE.sub("", text)
    # JSON spells an emoji as two escapes, which libyaml rejects.
    return _SURROGATE_ESCAPE.sub(r"\\ufffd", text)


def straighten(text: str) -> str:
    if text.isascii():
        return text
    for curly, straight in _QUOTES.items():
        text = text.replace(curly, straight)
    return text


def documents(text: str) -> Iterator[tuple[int, str]]:
    """Each document with its first line's number. Each is parsed alone, so an invalid one hides no other."""
    if not text.startswith(("---", "...")) and not _BOUNDARY.search(text):
        yield 1, text  # With no copy, since a list may be very long.
        return
    text = "\n" + text
    start = line = 0
    for boundary in _BOUNDARY.finditer(text):
        yield line, text[start : boundary.start() + 1]
        line += text.count("\n", start, boundary.end())
        start = boundary.end()
    yield line, text[start:]


def split_json(text: str) -> Iterator[tuple[int, str, bool]]:
    """Parts JSON values from other lines, as `kubectl get -o json >file 2>&1` mixes them.

    Yields the line breaks before each part, the part, and whether it is a value.
    From the first value that is damaged on, as by a template, the text is left in one part.
    """
    position = breaks = 0
    while opening := _NEXT.match(text, position) or _AT_LINE_START.search(text, position):
        start = opening.end()
        if (extent := _extent(text, start)) is None:
            break
        end, strays = extent
        if (before := text[position:start]).strip(", \t\n"):
            yield breaks, before, False
        breaks += before.count("\n")
        edges = [start, *strays, end]
        yield breaks, "".join(text[edges[i] : edges[i + 1]] for i in range(0, len(edges), 2)), True
        breaks += text.count("\n", start, end)
        position = end
    if (rest := text[position:]).strip():
        yield breaks, rest, False


def _extent(text: str, position: int) -> tuple[int, list[int]] | None:
    """Where the value ends, and where each stray line within it starts and ends. None if it is not whole JSON."""
    depth = 0
    strays: list[int] = []
    while position < len(text):
        mark = text[position]
        position += 1
        if mark in "{[":
            depth += 1
        elif mark in "}]":
            depth -= 1
            if not depth:
                return position, strays
        elif mark == "\n" and (line_end := text.find("\n", position)) > 0:
            strays += position, line_end
            position = line_end
        else:
            return None
        between = _BETWEEN.match(text, position)
        position = between.end() if between else position
    return None
