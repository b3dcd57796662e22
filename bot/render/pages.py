"""An answer as pages of plain text, for a coding agent, whose context is small."""

import json
from collections.abc import Sequence
from dataclasses import replace

from bot.errors import BadInput
from bot.lists import packed
from bot.render.answer import Answer, Block, Bullets, Button, Controls, Heading, Text, bold, plain
from bot.render.terminal import to_text
from bot.text import counted, printable

# Sizes are of the text as JSON carries it, where one arrow takes six characters.
PAGE_SIZE = 20_000
_GAPS_SIZE = 6_000
_BUTTONS_SIZE = 1_500
_FRAME_SIZE = 500  # Room for the titles, and for the sentence about the next page.
_LONGEST_HEADLINE = 600  # Characters. It may repeat a pasted log.


def page_of(answer: Answer, gaps: Sequence[str], number: int) -> str:
    """Every page has the headline and the gaps, so that none can be mistaken for a complete answer."""
    headline = printable(answer.summary)[:_LONGEST_HEADLINE]
    shown_gaps = _first_that_fit([f"• {printable(gap)}\n" for gap in gaps], _GAPS_SIZE)
    buttons = _first_that_fit(_button_lines(answer), _BUTTONS_SIZE)
    room = PAGE_SIZE - _FRAME_SIZE - sum(map(_size, [headline, *shown_gaps, *buttons]))

    blocks = _without(answer.blocks, {answer.summary, *gaps[: len(shown_gaps)]})
    pages = _pages(to_text(replace(answer, blocks=blocks)), room)
    if number > len(pages):
        raise BadInput(f"There is no page {number}: this answer has {counted(len(pages), 'page')}.")

    parts = [headline, pages[number - 1]]
    if gaps:
        left_out = len(gaps) - len(shown_gaps)
        rest = f"• {counted(left_out, 'more gap')}, near the end of the last page." if left_out else ""
        parts.append("Gaps (what was not checked):\n" + "".join(shown_gaps) + rest)
    if buttons:
        parts.append("For more, give one of these to the `ask` tool:\n" + "".join(buttons))
    if number < len(pages):
        parts.append(f"This is page {number} of {len(pages)}. For more, repeat the call with page={number + 1}.")
    return "\n\n".join(part.strip() for part in parts if part.strip())


def _size(text: str) -> int:
    return len(json.dumps(text)) - len('""')


def _first_that_fit(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        room -= _size(line)
        if room < 0:
            return lines[:count]
    return lines


def _button_lines(answer: Answer) -> list[str]:
    buttons = []
    for block in answer.blocks:
        if isinstance(block, Controls):
            buttons += [item for item in block.items if isinstance(item, Button)]
        elif isinstance(block, Text) and block.button:
            buttons.append(block.button)
    return [printable(f"• {each.label}: {each.command}") + "\n" for each in buttons if each.mode != "share"]


def _without(blocks: Sequence[Block], sentences: set[str]) -> list[Block]:
    """Leaves out what every page says anyway, with the title of a list that is then empty."""
    kept: list[Block] = []
    for block in blocks:
        if isinstance(block, Bullets):
            items = [item for item in block.items if plain(item) not in sentences]
            if items:
                kept.append(Bullets(items))
            elif block.items and kept and _is_title(kept[-1]):
                kept.pop()
        elif not (isinstance(block, Text) and plain(block.body) in sentences):
            kept.append(block)
    return kept


def _is_title(block: Block) -> bool:
    return isinstance(block, Heading) or (isinstance(block, Text) and block.body == bold(plain(block.body)))


def _pages(text: str, room: int) -> list[str]:
    """A page ends with a line, unless that line alone is too long for one."""
    pieces = []
    for line in text.splitlines(keepends=True):
        pieces += [line] if _size(line) <= room else list(line)
    return packed(pieces, room, size=_size) or [""]
