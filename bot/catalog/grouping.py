"""Decides which notes are one change."""

from bot.catalog.merge import Placed
from bot.catalog.wording import plain_words


def group_notes(notes: list[Placed]) -> list[list[Placed]]:
    """Each change's notes, oldest release first."""
    by_key: dict[object, list[Placed]] = {}
    for placed in notes:
        note = placed.note
        if note.advisory:
            key: object = note.text.split(":")[0]
        else:
            key = note.prs if note.prs and not note.known_issue else plain_words(note.text)
        by_key.setdefault(key, []).append(placed)
    groups: list[list[Placed]] = []
    by_words: dict[str, list[Placed]] = {}
    for group in by_key.values():
        wordings = [plain_words(placed.note.text) for placed in group]
        lines = {placed.release.minor for placed in group}
        twins = (by_words[words] for words in wordings if words in by_words)
        twin = next((twin for twin in twins if all(placed.release.minor not in lines for placed in twin)), None)
        if twin is None:
            groups.append(twin := [])
        twin += group
        by_words.update(dict.fromkeys(wordings, twin))
    return [sorted(group, key=lambda placed: placed.release) for group in groups]
