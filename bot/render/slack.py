"""Answers as Block Kit messages that are within Slack's limits, in which only what we mean as markup is markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

from msgspec import json

from bot.lists import packed
from bot.model.message import Message
from bot.render.answer import Aside, Block, Bullets, Button, Controls, Heading, Line, Menu, Span, Text, spans
from bot.text import printable

_MENTIONS = {"user": "<@{}>", "group": "<!subteam^{}>", "channel": "<#{}>"}
_MARKS = {"bold": "*", "italic": "_", "code": "`"}
_OPENER = re.compile(r"(?<![^\W_])[*_~](?=\S)")
_UNSAFE_IN_ADDRESS = re.compile(r"[^!#-;=?-_a-{}~]")
_LONGEST_ADDRESS = 1000
Json = dict[str, Any]
MESSAGE_SIZE = 10_000  # Slack documents no limit, but has refused blocks of 11,341 characters.
MESSAGE_BLOCKS = 50
_TEXT = 3000
_SUMMARY = 300
_LABEL = 75
_BUTTON_VALUE = 2000
_ACTION_ID = 255
_MENU_OPTIONS = 30  # Slack takes 100, which would fill a message by themselves.


def escape(text: str) -> str:
    return printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def mrkdwn(line: Line) -> str:
    return "".join(map(_span_mrkdwn, spans(line)))


def _mrkdwn_parts(line: Line) -> list[str]:
    """The whole line, in parts that each fit in a block, are well formed and are not blank."""
    whole = mrkdwn(line)
    if len(whole) <= _TEXT:
        return [whole] if whole.strip() else []
    pieces = (piece for span in spans(line) for piece in _pieces(span))
    return [part for part in packed(pieces, _TEXT) if part.strip()]


def _pieces(span: Span) -> Iterator[str]:
    rendered, text = _span_mrkdwn(span), span.text
    if len(rendered) <= _TEXT // 2 or len(text) <= 1 or (len(rendered) <= _TEXT and span.style != "plain"):
        yield rendered
        return
    middle = len(text) // 2
    cut = text.rfind("\n", middle // 2, middle) + 1 or text.rfind(" ", middle // 2, middle) + 1 or middle
    yield from _pieces(span._replace(text=text[:cut]))
    yield from _pieces(span._replace(text=text[cut:]))


def _span_mrkdwn(span: Span) -> str:
    text, style, target = span
    if style == "plain":
        return _literal(text)
    if style == "link":
        if not target.startswith(("https://", "http://")) or len(address := _address(target)) > _LONGEST_ADDRESS:
            return _literal(text)
        label = escape(text).replace("\n", " ")
        return f"<{address}|{label}>" if label.strip() else f"<{address}>"
    if style in _MENTIONS:
        return _MENTIONS[style].format(target) if target.isascii() and target.isalnum() else _literal(text)
    inner = _literal(text) if style in ("bold", "italic") else escape(text).replace("`", "ˋ")
    core = inner.strip()
    if not core:
        return inner
    if style == "pre":
        return f"```{inner}```"
    # A mark must touch its text, and does not reach across lines.
    return inner.replace(core, _MARKS[style] + core.replace("\n", " ") + _MARKS[style], 1)


def _literal(text: str) -> str:
    """mrkdwn has no escape for its marks, so backticks get a look-alike, and an opening mark a zero-width space."""
    # A pattern would look at every character, which takes several times as long.
    if not ("&" in text or "<" in text or ">" in text or "`" in text or "*" in text or "_" in text or "~" in text):
        return printable(text)
    return _OPENER.sub("\u200b\\g<0>\u200b", escape(text).replace("`", "ˋ"))


def _address(url: str) -> str:
    return _UNSAFE_IN_ADDRESS.sub(lambda found: quote(found[0], errors="replace"), url).replace("&", "&amp;")


def to_messages(summary: str, blocks: Sequence[Block]) -> list[Message]:
    """As many messages as it takes to drop nothing."""
    rendered = to_blocks(blocks)
    text = escape(_clip(summary, _SUMMARY)) or "k8snotes"
    if len(rendered) <= MESSAGE_BLOCKS and len(json.encode(rendered)) <= MESSAGE_SIZE:
        return [{"text": text, "blocks": rendered}]
    pages = _pages(rendered)
    return [
        {"text": f"{text} (part {number} of {len(pages)})" if number > 1 else text, "blocks": page}
        for number, page in enumerate(pages, 1)
    ]


def to_blocks(blocks: Iterable[Block]) -> list[Json]:
    return [rendered for block in blocks for rendered in _render(block)]


def plain_text(text: str, limit: int = _LABEL) -> Json:
    return {"type": "plain_text", "text": _clip(printable(text), limit).strip() or "…"}


def _clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _pages(blocks: list[Json]) -> list[list[Json]]:
    pages: list[list[Json]] = [[]]
    size = 2
    for block in blocks:
        length = len(json.encode(block)) + 1
        if pages[-1] and (size + length > MESSAGE_SIZE or len(pages[-1]) == MESSAGE_BLOCKS):
            # A heading stays with what it heads.
            orphan = len(pages[-1]) > 1 and pages[-1][-1]["type"] == "header"
            pages.append([pages[-1].pop()] if orphan else [])
            size = len(json.encode(pages[-1])) + 1
        pages[-1].append(block)
        size += length
    return pages


def _render(block: Block) -> list[Json]:
    match block:
        case Text():
            sections = [_section(part) for part in _mrkdwn_parts(block.body)]
            if sections and block.button and (element := _button(block.button, 0)):
                sections[-1]["accessory"] = element
            return sections
        case Aside():
            return [{"type": "context", "elements": [_text(part)]} for part in _mrkdwn_parts(block.body)]
        case Heading():
            return _heading(block.text)
        case Bullets():
            lines = (part for item in block.items for part in _mrkdwn_parts(["• ", item]))
            return [_section(text) for text in packed(lines, _TEXT, "\n")]
        case Controls(items):
            made = [_button(item, at) if isinstance(item, Button) else _menu(item, at) for at, item in enumerate(items)]
            return [{"type": "actions", "elements": row} for row in _rows(list(filter(None, made)))]


def _text(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}  # Otherwise a bare `@here` is a mention.


def _section(text: str) -> Json:
    return {"type": "section", "text": _text(text)}


def _heading(text: Line) -> list[Json]:
    """A header block holds no links or styles, so a heading that has some is a section."""
    if isinstance(text, str) and 0 < len(text.strip()) <= 150:
        return [{"type": "header", "text": plain_text(text, 150)}]
    if not isinstance(text, str):
        text = [span._replace(style="bold") if span.style == "plain" else span for span in spans(text)]
    return [_section(part) for part in _mrkdwn_parts(text)]


def _rows(elements: list[Json]) -> Iterator[list[Json]]:
    if len(elements) > 25 or (len(elements) > 1 and len(json.encode(elements)) > MESSAGE_SIZE - 1000):
        middle = len(elements) // 2
        yield from _rows(elements[:middle])
        yield from _rows(elements[middle:])
    elif elements:
        yield elements


def _button(button: Button, index: int) -> Json | None:
    """None if its command does not fit: a shortened command would do something else."""
    if not 0 < len(button.command) <= _BUTTON_VALUE:
        return None
    value = printable(button.command)
    return {"type": "button", "text": plain_text(button.label), "action_id": f"{button.mode}:{index}", "value": value}


def _menu(menu: Menu, index: int) -> Json | None:
    action = f"menu:{index}:{printable(menu.command)}"
    options = [{"text": plain_text(label), "value": words} for label, words in menu.options if 0 < len(words) <= _LABEL]
    if len(action) > _ACTION_ID or not options:
        return None
    placeholder, options = plain_text(menu.label), options[:_MENU_OPTIONS]
    return {"type": "static_select", "placeholder": placeholder, "action_id": action, "options": options}


def read_control(action: Json) -> tuple[str, str]:
    """The mode and the command of a button or menu of ours that was used."""
    mode, _, rest = action["action_id"].partition(":")
    if mode == "menu":
        return "replace", f"{rest.partition(':')[2]} {action['selected_option']['value']}"
    return mode, action.get("value", "")
