"""An answer, before it takes the form of Block Kit, terminal text or Markdown.

A plain `str` is always shown literally, so text from users or upstream is safe anywhere in an answer.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Span(NamedTuple):
    text: str
    style: Literal["plain", "bold", "italic", "code", "pre", "link", "user", "group", "channel"] = "plain"
    target: str = ""  # A link's address, or the Slack id to mention.


Line = str | Span | Sequence["Line"]


@dataclass(frozen=True, slots=True)
class Button:
    """Runs `command` as if the user had typed it, so any replica can serve the click."""

    label: str
    command: str
    mode: Literal["open", "replace", "share"] = "open"  # A new private answer, this one replaced, or a public one.


@dataclass(frozen=True, slots=True)
class Menu:
    """Replaces the answer with that to `command` followed by the chosen option's words."""

    label: str
    command: str
    options: Sequence[tuple[str, str]]  # Each option's label and words.


@dataclass(frozen=True, slots=True)
class Heading:
    text: Line


@dataclass(frozen=True, slots=True)
class Text:
    body: Line
    button: Button | None = None


@dataclass(frozen=True, slots=True)
class Bullets:
    """Things to read or do, one to a line. In Markdown, a checklist."""

    items: Sequence[Line]


@dataclass(frozen=True, slots=True)
class Aside:
    """Small print."""

    body: Line


@dataclass(frozen=True, slots=True)
class Controls:
    items: Sequence[Button | Menu]


Block = Heading | Text | Bullets | Aside | Controls


@dataclass(frozen=True, slots=True)
class Answer:
    summary: str  # One line for notifications and screen readers.
    blocks: Sequence[Block]
    thread: Sequence[Block] = ()  # Details that go in the thread when the answer is posted to a channel.
    private: bool = False  # It holds a secret, so only whoever asked may see it.

    @property
    def controls(self) -> list[Button | Menu]:
        """Those in its rows of controls, and not the buttons beside its paragraphs."""
        return [item for block in self.blocks if isinstance(block, Controls) for item in block.items]


def notice(*body: Line) -> Answer:
    """An answer of a single paragraph."""
    return Answer(plain(body), [Text(body)])


def bold(text: str) -> Span:
    return Span(text, "bold")


def italic(text: str) -> Span:
    return Span(text, "italic")


def code(text: str) -> Span:
    return Span(text, "code")


def link(text: str, url: str) -> Span:
    return Span(text, "link", url)


def joined(parts: Iterable[Line], separator: str = " · ") -> list[Line]:
    """The parts that are not empty, with the separator between them."""
    line: list[Line] = []
    for part in parts:
        if part:
            line += (separator, part) if line else (part,)
    return line


def spans(line: Line) -> list[Span]:
    if isinstance(line, str):
        return [Span(line)]
    if isinstance(line, Span):
        return [line]
    found: list[Span] = []
    for part in line:
        if isinstance(part, Span):  # Most are, and a call for each would slow every answer.
            found.append(part)
        else:
            found += spans(part)
    return found


def plain(line: Line) -> str:
    return "".join(span.text for span in spans(line))
