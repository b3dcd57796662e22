"""Answers as terminal text, or as Markdown for a ticket."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from rich.console import Group, RenderableType
from rich.style import Style
from rich.text import Text as RichText

from bot.render.answer import Answer, Aside, Block, Bullets, Controls, Heading, Line, Span, Text, spans
from bot.text import printable

_STYLES = {"bold": "bold", "italic": "italic", "code": "cyan", "pre": "cyan"}
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>&~|]|(?<!\w)_|_(?!\w)|^[#+=-]", re.M)
_MENTION = re.compile(r"(?<!\w)@(?=\w)")


def to_terminal(answer: Answer, hyperlinks: bool = False) -> RenderableType:
    """Without `hyperlinks`, addresses are spelled out, so that a pipe or a log keeps every source."""
    return Group(*_paragraphs(answer, hyperlinks))


def to_markdown(answer: Answer) -> str:
    return "\n\n".join(filter(None, map(_markdown_block, answer.blocks))) + "\n"


def _paragraphs(answer: Answer, hyperlinks: bool) -> Iterator[RichText]:
    previous: Block | None = None
    for block in answer.blocks:
        if isinstance(block, Controls):
            continue
        if previous and isinstance(block, Heading | Text) and not isinstance(previous, Heading):
            yield RichText()
        if isinstance(block, Bullets):
            yield from (_rich(["• ", item], "", hyperlinks) for item in block.items)
        elif isinstance(block, Heading):
            yield _rich(block.text, "bold underline", hyperlinks)
        else:
            yield _rich(block.body, "dim" if isinstance(block, Aside) else "", hyperlinks)
        previous = block


def _rich(line: Line, style: str, hyperlinks: bool) -> RichText:
    text = RichText(style=style)
    for span in spans(line):
        words = printable(span.text)
        if span.style != "link":
            text.append(words, _STYLES.get(span.style))
        elif hyperlinks:
            text.append(words, Style(color="blue", underline=True, link=_address(span.target)))
        else:
            text.append(words if span.text == span.target else f"{words} <{_address(span.target)}>")
    return text


def _address(url: str) -> str:
    return quote(url, safe="/:#?=&%@+,;!$'*~", errors="replace")


def _markdown_block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {_markdown(text)}"
        case Text(body) | Aside(body):
            return _markdown(body).replace("\n", "  \n")
        case Bullets(items):
            return "\n".join("- [ ] " + _markdown(item).replace("\n", "\n  ") for item in items)
        case Controls():
            return ""


def _markdown(line: Line) -> str:
    return "".join(map(_markdown_span, spans(line)))


def _markdown_span(span: Span) -> str:
    text = printable(span.text)
    if span.style in ("code", "pre") and text.strip():
        fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
        if span.style == "pre":
            return f"\n``{fence}\n{text}\n``{fence}\n"
        pad = " " if "`" in text else ""
        return f"{fence}{pad}{' '.join(text.split())}{pad}{fence}"
    # A ticket system would notify whoever a note names.
    text = _MENTION.sub("@\u200b", _MARKDOWN_MARKS.sub(r"\\\g<0>", text))
    if span.style == "link":
        return f"[{text}]({_address(span.target)})"
    mark = {"bold": "**", "italic": "*"}.get(span.style)
    return text.replace(text.strip(), f"{mark}{text.strip()}{mark}", 1) if mark and text.strip() else text
