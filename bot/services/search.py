"""Answers a search."""

from typing import Any

from bot.search.finder import PAGE, Results, find
from bot.services.context import Context
from bot.views.answer import Answer
from bot.views.search import results_answer, results_json


def _search(text: str, context: Context, size: int) -> Results:
    """`text` is as Slack delivered it, or as it was typed."""
    clusters = {watch.name: watch.version for watch in (*context.shared_watches, *context.watches)}
    return find(context.snapshot.index, text, clusters, [watch.version for watch in context.watches], size)


def answer_search(text: str, context: Context, size: int = PAGE) -> Answer:
    return results_answer(_search(text, context, size), context.catalog, context.watches)


def search_json(text: str, context: Context, size: int = PAGE) -> dict[str, Any]:
    return results_json(text, _search(text, context, size))
