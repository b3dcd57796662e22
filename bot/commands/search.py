"""`search`: the notes that match some words, or explain a pasted error."""

from dataclasses import replace

from bot.commands.command import Lookup, LookupContext, Result
from bot.commands.last_upgrade import read_symptom, with_scope
from bot.commands.project_notes import with_project_notes
from bot.commands.topics import current_features
from bot.render.search import results_answer, results_json
from bot.search.finder import PAGE, find

_ROOM_FOR_SCOPE = 400  # Bytes of a Slack message, for the line that says which upgrade was searched.


def search_result(text: str, context: LookupContext, size: int = PAGE) -> Result:
    """`text` is as Slack delivered it, or as it was typed."""
    symptom = read_symptom(text, context)
    if symptom is None:
        return _found(text, context, size)
    result = _found(symptom.query, context, size, reserved=_ROOM_FOR_SCOPE + len(symptom.words))
    return replace(result, answer=lambda: with_scope(result.answer(), symptom, context))


def _found(text: str, context: LookupContext, size: int, reserved: int = 0) -> Result:
    clusters = {watch.name: watch.version for watch in (*context.shared_watches, *context.watches)}
    found = find(context.snapshot.index, text, clusters, [watch.version for watch in context.watches], size)
    features = current_features(found, context.snapshot.index)
    result = Result(
        lambda: results_answer(found, context.catalog, context.watches, features, reserved),
        lambda: [results_json(text, found, features)],
    )
    return with_project_notes(result, found, text, context)


async def _search(rest: str, context: LookupContext) -> Result:
    return search_result(rest, context)


SEARCH = Lookup("search", "cert rotation", "Search the notes, or paste an error", _search, lambda rest, _: bool(rest))
