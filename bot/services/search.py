"""Answers a search."""

from bot.search.typed import undo_formatting
from bot.services.context import Context
from bot.views.answer import Answer, Text


def answer_search(text: str, context: Context) -> Answer:
    changes = context.snapshot.index.find(undo_formatting(text))
    return Answer(f"{len(changes)} changes", [Text(change.text) for change in changes])
