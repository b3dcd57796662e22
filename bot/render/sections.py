"""A long answer made of sections: on one screen, a page at a time, in a thread, or whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from itertools import accumulate
from math import ceil
from typing import TypeVar, TypeVarTuple

from bot.errors import BadInput
from bot.render.answer import Aside, Block, Bullets, Button, Controls, Heading, Line, Menu, Text, bold, plain, spans
from bot.text import and_more

SCREEN_ITEMS = 10
_THREAD_ITEMS = 20

Row = Callable[[], Line]  # Most rows of a long answer are never shown, so they are rendered on demand.
_Item = TypeVar("_Item")
_Others = TypeVarTuple("_Others")


class Depth(IntEnum):
    """How much of a note is shown, in characters."""

    SCREEN = 170
    PAGE = 520
    WHOLE = 100_000


@dataclass(frozen=True, slots=True)
class Section:
    name: str  # What follows `section:`.
    label: str  # For its button.
    title: str
    rows: Sequence[Row]
    caveat: str = ""
    upfront: bool = True  # If not, the first screen has only its button.
    page_size: int = 8
    finds: str = ""  # What it holds, if it is worth saying that none were found.
    total: int | None = None  # How many things it holds, unless each has a row of its own.

    @property
    def count(self) -> int:
        return len(self.rows) if self.total is None else self.total

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.count})"


def rows_of(render: Callable[[_Item, *_Others], Line], items: Iterable[_Item], *others: *_Others) -> list[Row]:
    """A row for each item, which is `render(item, *others)`."""
    return [partial(render, item, *others) for item in items]


def screen(sections: Sequence[Section], command: str, items: int = SCREEN_ITEMS) -> Iterator[Block]:
    upfront = [section for section in sections if section.rows and section.upfront]
    for section, shown in zip(upfront, _allot([len(section.rows) for section in upfront], items), strict=True):
        label = f"All {section.count}" if shown < section.count else "Details"
        yield Text(bold(section.heading), Button(label, _section_command(section, command)))
        yield Bullets([row() for row in section.rows[:shown]])
    if others := [section for section in sections if section.rows and not section.upfront]:
        yield Controls([Button(f"{other.label} ({other.count})", _section_command(other, command)) for other in others])


def whole(sections: Iterable[Section]) -> Iterator[Block]:
    for section in sections:
        if section.rows:
            yield from _listing(section, section.rows)


def thread(sections: Iterable[Section], command: str) -> Iterator[Block]:
    """The start of each section, since a thread of hundreds of messages is no help to anyone."""
    for section in sections:
        if section.rows:
            pages = max(_THREAD_ITEMS // section.page_size, 1)
            shown = section.rows[: pages * section.page_size]
            yield from _listing(section, shown)
            if left := len(section.rows) - len(shown):
                yield Controls([Button(f"{left} more", f"{_section_command(section, command)} page:{pages + 1}")])


def page(section: Section, number: int | None, command: str) -> list[Block]:
    """One page of a section, or all of it if there is no number."""
    if number is None:
        return list(_listing(section, section.rows))
    rows, pager = paged(section.rows, section.page_size, number, _section_command(section, command))
    return [*_listing(section, rows), *pager]


def paged(items: Sequence[_Item], size: int, number: int, command: str) -> tuple[Sequence[_Item], list[Block]]:
    """The items of one page, and the blocks that lead to the other pages."""
    last = ceil(len(items) / size)
    if last <= 1:
        return items, []
    number = min(max(number, 1), last)  # The data may have changed since the button was made.
    steps = {"Previous": number - 1, "Next": number + 1}
    buttons = [Button(label, f"{command} page:{to}", "replace") for label, to in steps.items() if 0 < to <= last]
    return items[(number - 1) * size : number * size], [Aside(f"Page {number} of {last}"), Controls(buttons)]


def share_row(command: str, buttons: Sequence[Button] = ()) -> Controls:
    return Controls([*buttons, Button("Share", command, "share")])


def share_with_thread(command: str) -> Button:
    """The thread is costly to render, so only this button's command asks for it."""
    return Button("Share to channel", f"{command} view:shared", "share")


def named(sections: Sequence[Section], name: str) -> Section:
    for section in sections:
        if section.name == name:
            return section
    raise BadInput(f"There is no such section. There are: {', '.join(section.name for section in sections)}.")


def nothing_found(sections: Iterable[Section]) -> Iterator[Block]:
    if empty := [section.finds for section in sections if section.finds and not section.rows]:
        kinds = " or ".join(filter(None, (", ".join(empty[:-1]), empty[-1])))
        yield Aside(f"Found no {kinds}, though the sources may be incomplete.")


def not_checked(gaps: Sequence[str], depth: Depth, words: int | None = None) -> Iterator[Block]:
    """With `words`, the gaps past so many are counted, for an answer that also offers `gaps_section`."""
    if gaps and depth is Depth.WHOLE:
        yield from (Heading("Not checked"), Bullets(gaps))
    elif gaps:
        lengths = accumulate(len(gap.split()) for gap in gaps)
        shown = max(sum(words is None or length <= words for length in lengths), 1)
        said = " ".join(gaps[:shown])
        more = and_more(len(gaps) - shown)
        yield Aside([bold("Not checked."), " ", f"{said.removesuffix('.')};{more}." if more else said])


def gaps_section(gaps: Sequence[str]) -> Section:
    return Section("gaps", "Gaps", "Not checked", rows_of(str, gaps), upfront=False, page_size=20)


def word_count(blocks: Iterable[Block]) -> int:
    """As a reader in Slack meets them: with bullets, buttons and a menu's options."""
    return sum(len(plain(line).split()) for block in blocks for line in _lines(block))


def link_length(blocks: Iterable[Block]) -> int:
    """In characters, with the addresses of links, which count against a Slack message's limit."""
    lines = (line for block in blocks for line in _lines(block))
    return sum(len(span.text) + len(span.target) + 3 for line in lines for span in spans(line))


def _lines(block: Block) -> Sequence[Line]:
    match block:
        case Text(body, button):
            return [body, button.label if button else ""]
        case Heading(text) | Aside(text):
            return [text]
        case Bullets(items):
            return [["• ", item] for item in items]
        case Controls(controls):
            options = [label for each in controls if isinstance(each, Menu) for label, _ in each.options]
            return [*(each.label for each in controls), *options]


def _allot(sizes: list[int], items: int) -> list[int]:
    """Each section gets one item, so that a long one hides no other. Then each in turn takes half of what is left."""
    shown = [1] * len(sizes)
    while (spare := items - sum(shown)) > 0 and shown != sizes:
        for index, size in enumerate(sizes):
            extra = min((spare + 1) // 2, size - shown[index])
            shown[index] += extra
            spare -= extra
    return shown


def _listing(section: Section, rows: Sequence[Row]) -> Iterator[Block]:
    yield Heading(section.heading)
    if section.caveat:
        yield Aside(section.caveat)
    yield Bullets([row() for row in rows]) if rows else Text("Nothing in the sources read. That is not an all-clear.")


def _section_command(section: Section, command: str) -> str:
    return f"{command} section:{section.name}"


def small_print(*sentences: str | None) -> Iterator[Block]:
    if said := [sentence for sentence in sentences if sentence]:
        yield Aside(" ".join(said))
