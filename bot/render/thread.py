"""An answer as messages for a whole channel, and simpler forms for a message that Slack refuses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.lists import packed
from bot.model.message import Message
from bot.render.answer import Answer, Aside, Block, Button, Controls, Menu, Span, notice
from bot.render.slack import Json, escape, to_messages

_PLAIN_SIZE = 3900  # Slack splits longer text where it likes.


def to_thread(answer: Answer) -> list[Message]:
    """The parent, then its replies: whatever did not fit it, and the details."""
    return [*to_messages(answer.summary, answer.blocks), *details(answer.summary, answer.thread)]


def details(summary: str, blocks: Sequence[Block]) -> list[Message]:
    return to_messages(f"Details: {summary}", blocks) if blocks else []


def halved(message: Message) -> list[Message]:
    blocks = message["blocks"]
    if len(blocks) < 2:
        return without_blocks(message)
    middle = (len(blocks) + 1) // 2
    continued = message["text"].removesuffix(" (continued)") + " (continued)"
    return [Message(text=message["text"], blocks=blocks[:middle]), Message(text=continued, blocks=blocks[middle:])]


def without_blocks(message: Message) -> list[Message]:
    """The same words and links as text alone. Empty if the message is text already."""
    lines = (line for block in message["blocks"] for line in _lines(block))
    texts = packed(lines, _PLAIN_SIZE, "\n")
    if message["blocks"] and not texts:
        texts = [message["text"]]
    return [Message(text=text, blocks=[]) for text in texts]


def _lines(element: Json) -> Iterator[str]:
    match element:
        case {"type": "mrkdwn", "text": str(text)}:
            yield text
        case {"type": "header", "text": {"text": str(text)}}:
            yield f"*{escape(text)}*"
        case {"type": "button", "text": {"text": str(label)}, "value": str(command)}:
            yield escape(f"{label}: `/k8snotes {command}`")
        case _:
            for part in (element.get("text"), *element.get("elements", ()), element.get("accessory")):
                if isinstance(part, dict):
                    yield from _lines(part)


def shared(answer: Answer, user: str) -> Answer | None:
    """None if the answer does not offer to be shared, as an error does not."""
    if answer.private or not any(map(_shares, answer.controls)):
        return None
    answer = public(answer)
    return replace(answer, blocks=[*answer.blocks, Aside(["Shared by ", Span(user, "user", user)])])


def public(answer: Answer) -> Answer:
    if answer.private:
        return notice("That answer holds a secret, so it is not posted. Ask with the slash command.")
    return replace(answer, blocks=[_without_sharing(block) for block in answer.blocks])


def _without_sharing(block: Block) -> Block:
    return Controls([item for item in block.items if not _shares(item)]) if isinstance(block, Controls) else block


def _shares(item: Button | Menu) -> bool:
    return isinstance(item, Button) and item.mode == "share"
