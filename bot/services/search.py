"""Answers a search."""

from bot.search.finder import PAGE, Results, find
from bot.services.context import Context
from bot.services.verb import Verb
from bot.views.answer import Answer
from bot.views.search import results_answer


def search(text: str, context: Context, size: int = PAGE) -> Results:
    """`text` is as Slack delivered it, or as it was typed."""
    clusters = {watch.name: watch.version for watch in (*context.shared_watches, *context.watches)}
    return find(context.snapshot.index, text, clusters, [watch.version for watch in context.watches], size)


def answer_search(text: str, context: Context, size: int = PAGE) -> Answer:
    return results_answer(search(text, context, size), context.catalog, context.watches, size)


async def _run(text: str, context: Context) -> Answer:
    return answer_search(text, context)


VERBS = (
    Verb("search", "search upgrade 1.30", "Search the notes, whatever the words are", _run, lambda rest, _: bool(rest)),
)
