"""A note's Markdown as spans, whole or cut around a match."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from bot.render.answer import Span
from bot.text import needs_previous_sentence, split_sentences

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_ADDRESS = re.compile(r"(https?://[^\s<>`\"]*[^\s<>`\".,;:!?')\]])")
# Most notes are one line whose only markup is code, and need no parser.
_MARKS = ("[", "*", "\\", "<", "&", "\0", "\r", "\n", "\t", "``")
_PADDED_CODE = re.compile(r"`\s[^`]*\s`")
_EMPHASIS = re.compile(r"_(?<![^\W_]_)")
_PLAIN_START = re.compile(r"[A-Za-z`]|\Z")
_WORD_ROOM = 20  # Characters that a cut at the end of a word may cost.


@lru_cache(maxsize=4096)  # Searches keep returning the same notes.
def note_spans(markdown: str) -> Sequence[Span]:
    """The whole note, with its paragraphs, lists and code blocks."""
    parts = markdown.split("`")
    if len(parts) % 2 == 0 or _has_markup(markdown):
        return _parsed(markdown)
    found: list[Span] = []
    for index, part in enumerate(parts):
        found += [Span(part, "code")] if index % 2 else _linked(part, "plain")
    return tuple(found)


def _has_markup(markdown: str) -> bool:
    """Apart, these tests take a fraction of the time of one pattern, which is tried at every character."""
    if any(map(markdown.__contains__, _MARKS)) or markdown[-1:].isspace() or not _PLAIN_START.match(markdown):
        return True
    return bool(_PADDED_CODE.search(markdown) or _EMPHASIS.search(markdown))


def excerpt(markdown: str, limit: int, around: Iterable[str] = ()) -> list[Span]:
    """The note on one line of about `limit` characters, showing where it has most of the words `around`.

    It always opens as the note does, and a later sentence is shown from its start, so no "if" or "not" is lost.
    """
    line = list(note_spans(markdown))
    if "\n" in markdown or any(span.style == "pre" for span in line):
        line = [_flat(span, before) for before, span in pairwise([Span(""), *line])]
    text = "".join([span.text for span in line])
    if len(text) <= limit:
        return line
    shown: list[Span] = []
    ranges = _ranges_to_show(text, limit, [word.lower() for word in around if word])
    for start, end in ranges:
        shown += [Span(" … "), *_between(line, start, end)] if start else _between(line, start, end)
    return [*shown, Span("…")] if ranges[-1][1] < len(text) else shown


def _ranges_to_show(text: str, limit: int, words: list[str]) -> list[tuple[int, int]]:
    """The opening alone, unless a later sentence has more of the words that it lacks."""
    opening = [(0, _word_end(text, limit))]
    unseen = [word for word in words if word not in text[: limit - _WORD_ROOM].lower()]
    if not unseen:
        return opening
    first, *others = split_sentences(text)
    kept = _word_end(text, min(len(first), limit // 2))
    unseen = [word for word in words if word not in text[:kept].lower()]
    best, most, start = opening, sum(word in text[kept : limit - _WORD_ROOM].lower() for word in unseen), 0
    for sentence in (first, *others):
        start = text.index(sentence, start)
        places = [at for word in unseen if (at := sentence.lower().find(word)) >= 0]
        if len(places) > most and not (start and needs_previous_sentence(sentence)):
            best, most = _opening_and_match(text, limit, kept, start, start + min(places)), len(places)
        start += len(sentence)
    return best


def _opening_and_match(text: str, limit: int, kept: int, sentence: int, match: int) -> list[tuple[int, int]]:
    """The first `kept` characters, then the match with the start of its sentence."""
    room = limit - kept - 2 * len(" … ")
    if sentence > kept and match - sentence < room - 2 * _WORD_ROOM:
        return [(0, kept), (sentence, _word_end(text, sentence + room))]
    head = [(sentence, _word_end(text, sentence + room // 2))] if sentence > kept else []
    room -= sum(end - start for start, end in head)
    shown = head[-1][1] if head else kept
    start = text.rfind(" ", shown, max(shown, match - _WORD_ROOM)) + 1 or max(shown, match)
    return [(0, kept), *head, (start, _word_end(text, start + room))]


def _word_end(text: str, at: int) -> int:
    if at >= len(text):
        return len(text)
    space = text.rfind(" ", max(0, at - 40), at + 1)
    return space if space > 0 else at


def _between(line: Sequence[Span], start: int, end: int) -> Iterator[Span]:
    at = 0
    for span in line:
        if part := span.text[max(0, start - at) : max(0, end - at)]:
            yield Span(part, span.style, span.target)
        at += len(span.text)


def _flat(span: Span, before: Span) -> Span:
    if span.text == "\n" and before.text[-1:].isalnum():  # A title would run on into its first sentence.
        return Span(" – ")
    if span.style == "pre":
        return Span(" ".join(span.text.split()), "code")
    return span._replace(text=re.sub(r"\n\s*", " ", span.text)) if "\n" in span.text else span


def _linked(text: str, style: Literal["plain", "bold", "italic"]) -> list[Span]:
    if "://" not in text:
        return [Span(text, style)] if text else []
    parts = enumerate(_ADDRESS.split(text))
    return [Span(part, "link", part) if index % 2 else Span(part, style) for index, part in parts if part]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and most answers do without it.

    # `<pod-name>` in a note is a placeholder, and indentation is rarely meant as code.
    return MarkdownIt("commonmark", {"html": False}).disable(["code", "reference"])


def _parsed(markdown: str) -> tuple[Span, ...]:
    if "\n" not in markdown and "\r" not in markdown and markdown[:1].isalpha():  # It is one paragraph.
        return tuple(_inline(_parser().parseInline(markdown.strip())[0].children or [], heading=False))
    found: list[Span] = []
    depth, marker, heading = 0, "", False
    for token in _parser().parse(markdown):
        if token.type.endswith(("_list_open", "_list_close")):
            depth += token.nesting
        elif token.type == "list_item_open":
            marker = "    " * (depth - 1) + (f"{token.info}. " if token.info else "• ")
        elif token.type.startswith("heading"):
            heading = token.nesting > 0
        elif token.content.strip():
            if lead := f"\n{marker}" if found else marker:
                found.append(Span(lead))
            marker = ""
            if token.type == "inline":
                found += _inline(token.children or [], heading)
            else:
                found.append(Span(token.content.strip("\n"), "pre"))
    return tuple(found)


def _inline(tokens: Sequence["Token"], heading: bool) -> Iterator[Span]:
    strong, emphasis = int(heading), 0
    label: list[str] | None = None
    address = ""
    for token in tokens:
        text = " " if token.type.endswith("break") else token.content
        strong += token.nesting * (token.tag == "strong")
        emphasis += token.nesting * (token.tag == "em")
        if token.type == "link_open":
            label, address = [], str(token.attrs["href"])
        elif label is not None and token.type == "link_close":
            # A relative address leads nowhere outside the changelog.
            known = address.startswith(("https://", "http://"))
            yield Span("".join(label) or address, "link", address) if known else Span("".join(label))
            label = None
        elif label is not None:
            label.append(text)
        elif token.type == "code_inline":
            yield Span(text, "code")
        else:
            yield from _linked(text, "bold" if strong else "italic" if emphasis else "plain")
