"""Answers as terminal text, or as Markdown for a ticket."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import quote

from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Controls,
    Heading,
    Line,
    Span,
    Text,
    bold,
    code,
    spans,
)
from bot.text import printable

if TYPE_CHECKING:  # A pipe or a log gets plain text, and need not wait for Rich to be imported.
    from rich.console import RenderableType
    from rich.text import Text as RichText

_STYLES = {"bold": "bold", "italic": "italic", "code": "cyan", "pre": "cyan"}
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>&~|]|(?<!\w)_|_(?!\w)|^[#+=-]", re.M)
_OPENS_SECTION = re.compile(r"(?P<report>.+) section:(?P<name>\S+)")
_COUNT = re.compile(r"\d[\d,]*")
_MENTION = re.compile(r"(?<!\w)@(?=\w)")


def with_section_commands(answer: Answer, options: str = "") -> Answer:
    """A terminal shows no buttons, so this ends by saying what to type for each one that opens a section."""
    buttons = [block.button for block in answer.blocks if isinstance(block, Text)]
    report, names = "", []
    for button in (*buttons, *answer.controls):
        if isinstance(button, Button) and (opens := _OPENS_SECTION.fullmatch(button.command)):
            count = _COUNT.search(button.label)
            report = f"k8snotes {opens['report']}{options}"
            names.append(f"{opens['name']} ({count[0]})" if count else opens["name"])
    if not names:
        return answer
    ways = [bold("Sections: "), ", ".join(names), "\nTo see one: ", code(f"{report} section:NAME")]
    return replace(answer, blocks=[*answer.blocks, Text([ways, "\nTo see everything: ", code(f"{report} --all")])])


def to_terminal(answer: Answer) -> "RenderableType":
    from rich.console import Group

    return Group(*(_rich(line, style) for line, style in _paragraphs(answer)))


def to_text(answer: Answer) -> str:
    """Addresses are spelled out, so that a pipe or a log keeps every source."""
    return "".join("".join(map(_spelled_out, spans(line))) + "\n" for line, _ in _paragraphs(answer))


def to_markdown(answer: Answer, backticks: bool = True) -> str:
    """Without `backticks`, code is escaped as any other text is."""
    return "\n\n".join(filter(None, (_markdown_block(block, backticks) for block in answer.blocks))) + "\n"


def _paragraphs(answer: Answer) -> Iterator[tuple[Line, str]]:
    """Each with its style in a terminal."""
    previous: Block | None = None
    for block in answer.blocks:
        if isinstance(block, Controls):
            continue
        if previous and isinstance(block, Heading | Text) and not isinstance(previous, Heading):
            yield "", ""
        if isinstance(block, Bullets):
            yield from ((["• ", item], "") for item in block.items)
        elif isinstance(block, Heading):
            yield block.text, "bold underline"
        else:
            yield block.body, "dim" if isinstance(block, Aside) else ""
        previous = block


def _rich(line: Line, style: str) -> "RichText":
    from rich.style import Style
    from rich.text import Text as RichText

    text = RichText(style=style)
    for span in spans(line):
        if span.style == "link":
            text.append(printable(span.text), Style(color="blue", underline=True, link=_address(span.target)))
        else:
            text.append(printable(span.text), _STYLES.get(span.style))
    return text


def _spelled_out(span: Span) -> str:
    words = printable(span.text)
    return f"{words} <{_address(span.target)}>" if span.style == "link" and span.text != span.target else words


def _address(url: str) -> str:
    return quote(url, safe="/:#?=&%@+,;!$'*~", errors="replace")


def _markdown_block(block: Block, backticks: bool) -> str:
    match block:
        case Heading(text):
            return f"## {_markdown(text, backticks)}"
        case Text(body) | Aside(body):
            return _markdown(body, backticks).replace("\n", "  \n")
        case Bullets(items):
            return "\n".join("- [ ] " + _markdown(item, backticks).replace("\n", "\n  ") for item in items)
        case Controls():
            return ""


def _markdown(line: Line, backticks: bool) -> str:
    return "".join(_markdown_span(span, backticks) for span in spans(line))


def _markdown_span(span: Span, backticks: bool) -> str:
    text = printable(span.text)
    if backticks and span.style in ("code", "pre") and text.strip():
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
